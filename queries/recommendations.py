"""Each node's likeliest new links.

The likeliest are not the nearest: a hub, or a node of long reach, is likely from afar. But chances are symmetric, so
such a node finds its own takers. Every node searches outwards, offers each pair to both of its ends, and goes on while
they have a use for them. That needs no knowledge of the model, and the work follows the size of the answer.
It can fail where all the targets are far away, so a sample checks it, and trying every pair is the way out.

A taker is a node that gets recommendations, and a target is one that may be recommended.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.memory import require_memory
from rgg_graph.core.progress import stage
from rgg_graph.queries.latent_graph import LatentGraph, Measure
from rgg_graph.queries.links import EdgeSet
from rgg_graph.queries.shortlist import BYTES_A_PAIR, Shortlist

# A search costs each node about as much as trying this many targets, and this many more for each that it keeps.
_SEARCH_COST, _SEARCH_COST_A_LINK = 1500, 30
# Every node tries this many of the largest, which may be likely from anywhere.
_HUBS = 16
# A pair that a search meets costs about as much as this many that are tried in order.
_COST_OF_MEETING = 4
# A search stands if it found this share of what a sample should have. Checking tries this many pairs for each node.
_LEAST_RECALL, _PAIRS_CHECKED = 0.99, 50
# A pair is left to the search of its larger end, if that has this many times the edges of the other, and the usual.
_LARGER = 3
# A search goes on beyond a shell with this many useful pairs, and this share. Fewer leave little for the next shell,
# and the other end finds most of that. From simulations, for a recall of 0.995.
_FEWEST_USEFUL, _LEAST_USEFUL, _LEAST_USEFUL_IF_BLURRED = 3, 0.45, 0.1
_PAIRS_A_BATCH = 500_000


class Recommendations(NamedTuple):
    """Pairs in the order of the asked nodes, likeliest first; `ranks` count from 1."""

    sources: IntArray
    targets: IntArray
    probabilities: FloatArray
    ranks: IntArray


@dataclass(frozen=True, eq=False)
class LinkModel:
    """What a search needs of a fit. Arrays have a value for each node.

    Attributes:
        latent: Builds the graph of near nodes, which few questions are large enough to need.
        probabilities: The chance of an edge, whatever the sides of its ends.
        side: 0 or 1, or -1 in a component without sides.
        hop_part: Where distances are hop counts, a label within which the chance follows from the count; otherwise -1.
        is_blurred: Whether likely pairs are scattered over many shells, as among hubs.
    """

    latent: Callable[[], LatentGraph]
    probabilities: Measure
    edges: EdgeSet
    degrees: IntArray
    component: IntArray
    side: IntArray
    hop_part: IntArray
    is_blurred: bool


def recommend(model: LinkModel, nodes: IntArray, k: int, among: BoolArray) -> Recommendations:
    """Return for each of `nodes` the `k` likeliest of the nodes marked in `among` that it could be newly joined to."""
    search = _Search(model, among)
    asked = np.unique(nodes[search.choices[nodes] > 0])
    k = min(k, int(search.choices[asked].max(initial=1)))
    by_hops = model.hop_part[asked] >= 0
    askers = np.bincount(search.sought[asked])[search.sought[asked]]
    is_large = ~by_hops & (np.minimum(askers, search.choices[asked]) > _SEARCH_COST + _SEARCH_COST_A_LINK * k)
    # A hub's search ends where nobody has a use for it, so the nodes that were not asked about take part too.
    takers = np.flatnonzero(np.isin(search.sought, search.sought[asked[is_large]])).astype(np.int32)
    search.open(np.union1d(asked, takers), k)
    if len(takers):
        with suppress(_TooCostlyError):
            search.meet(takers, int(search.choices[asked[is_large]].sum()) // _COST_OF_MEETING)
        search.try_largest(takers, _HUBS)
        # Trying every pair can take long, so a small sample's bad luck must not decide it.
        is_large &= any(search.recall(asked[is_large], effort) >= _LEAST_RECALL for effort in (1, 10))
    search.try_largest(asked[~is_large & ~by_hops])
    if by_hops.any():
        search.count_hops(asked[by_hops], k)
    positions, targets, costs, ranks = search.best.entries(search.row[nodes])
    return Recommendations(nodes[positions], targets, -costs, ranks)


def measure_alike(measure: Measure, sources: IntArray, targets: IntArray, kinds: IntArray) -> FloatArray:
    """Measure one pair of each kind, for all of that kind. Hop counts would cost a search for each source."""
    _, firsts, kind = np.unique(kinds, return_index=True, return_inverse=True)
    return measure(sources[firsts], targets[firsts])[kind]


class _TooCostlyError(Exception):
    """A search has cost as much as trying every pair would."""


class _Search:
    """A group is one side of a component, or all of a component without sides. Costs are chances, negated.

    Attributes:
        group: Each node's group as a target; 0, which nobody seeks, if it is none.
        sought: The group in which each node's targets lie.
        choices: The size of that group.
        row: Each node's row in `best`. Those that seek nothing share the last, which nothing can enter.
    """

    def __init__(self, model: LinkModel, among: BoolArray) -> None:
        self.model, first = model, 1 + 2 * model.component.astype(np.int64)
        self.group, self.sought = among * (first + (model.side == 1)), first + (model.side == 0)
        self._sizes = np.bincount(self.group, minlength=self.sought.max() + 1)
        self.choices = self._sizes[self.sought]

    def open(self, sources: IntArray, k: int) -> None:
        require_memory(
            BYTES_A_PAIR * len(sources) * k,
            f"{k:,} recommendations for each of {len(sources):,} nodes",
            "Choose a smaller k, or fewer nodes at a time.",
        )
        self.row = np.full(len(self.group), len(sources))
        self.row[sources] = np.arange(len(sources))
        self.best = Shortlist(len(sources) + 1, k, ceiling=0.0)
        self.best.limits[-1] = -np.inf

    def try_largest(self, sources: IntArray, most: int | None = None) -> None:
        """Try all of each source's targets, or `most`, in ever larger rounds, so that few of them need sorting."""
        ordered = np.lexsort((-self.model.degrees, self.group)).astype(np.int32)
        starts, tried = (np.cumsum(self._sizes) - self._sizes)[self.sought], 0
        counts = self.choices.clip(max=most)
        with stage("Ranking candidates", int(counts[sources].sum())) as advance:
            while len(sources := sources[counts[sources] > tried]):
                width = min(max(2 * tried, _HUBS), _PAIRS_A_BATCH)
                for batch in np.array_split(sources, -(-len(sources) * width // _PAIRS_A_BATCH)):
                    repeats = np.minimum(counts[batch] - tried, width)
                    here = batch.repeat(repeats)
                    offsets = (starts[batch] + tried - np.cumsum(repeats) + repeats).repeat(repeats)
                    there = ordered[offsets + np.arange(len(here))]
                    self._offer(here, there, -self.model.probabilities(here, there))
                    advance(len(here))
                tried += width

    def recall(self, sources: IntArray, effort: int) -> float:
        """Return the share of the right targets that a sample of `sources` has, and give it the rest."""
        count = effort * _PAIRS_CHECKED * len(self.group) // int(self.choices[sources].mean())
        sample = np.random.default_rng(effort).permutation(sources)[:count]
        rows = self.row[sample]
        positions, _, costs, _ = self.best.entries(rows)
        self.try_largest(sample)
        right = len(self.best.entries(rows)[0])
        return np.count_nonzero(costs <= self.best.limits[rows[positions]]) / right if right else 1.0

    def meet(self, takers: IntArray, most_pairs: int) -> None:
        """Search outwards from the takers and from their targets."""
        is_offered = np.isin(self.group, self.sought[takers])
        nodes = np.union1d(takers, np.flatnonzero(is_offered)).astype(np.int32)
        usual = np.median(self.model.degrees[nodes])
        share = _LEAST_USEFUL_IF_BLURRED if self.model.is_blurred else _LEAST_USEFUL

        def inspect(rows: IntArray, found: IntArray, _: int | None) -> BoolArray:
            nonlocal most_pairs
            if (most_pairs := most_pairs - len(rows)) < 0:
                raise _TooCostlyError
            own, useful = nodes[rows], np.zeros(len(rows), bool)
            across = np.flatnonzero((self.model.side[own] != self.model.side[found]) | (self.model.side[own] < 0))
            ends = own[across], found[across]
            costs = -self.model.probabilities(*ends)
            useful[across] = self._offer(*ends, costs) | self._offer(*ends[::-1], costs)
            useful &= self.model.degrees[found] <= _LARGER * self.model.degrees[own].clip(min=usual)
            tried, reasons = (np.bincount(rows[which], minlength=len(nodes)) for which in (across, useful))
            enough = np.maximum(_FEWEST_USEFUL, share * tried)
            # A shell that lies wholly on a target's own side says nothing of the takers beyond it.
            return np.where(tried > 0, reasons >= enough, is_offered[nodes])[rows]

        self.model.latent().explore(nodes, inspect)

    def count_hops(self, sources: IntArray, k: int) -> None:
        """Take the first that each source meets, since the chance only falls from hop to hop."""
        model = self.model

        def search(nodes: IntArray, enough: int | None) -> None:
            def inspect(rows: IntArray, found: IntArray, hops: int | None) -> BoolArray:
                own = nodes[rows]
                kinds = np.arange(len(rows)) if hops is None else model.hop_part[own]
                chances = measure_alike(model.probabilities, own, found, kinds)
                self._offer(own, found, -chances)
                return (chances > 0) & ~self.best.is_full(self.row[own])

            model.latent().explore(nodes, inspect, enough)

        # Where any node will do, k of a hub's edges are enough, beside as many as the source has itself.
        is_free = self.choices[sources] == np.bincount(model.component)[model.component[sources]]
        spare = is_free * 4 ** np.ceil(np.log2(k + model.degrees[sources]) / 2).astype(int)
        for enough in np.unique(spare).tolist():
            search(sources[spare == enough], enough or None)

    def _offer(self, sources: IntArray, targets: IntArray, costs: FloatArray) -> BoolArray:
        """Keep the pairs that are new links and likely enough, and return which pairs are a reason to search on."""
        rows = self.row[sources]
        useful = costs < self.best.limits[rows]
        likely = np.flatnonzero(useful)
        rows, sources, targets = rows[likely], sources[likely], targets[likely]
        joined = self.model.edges.holds(sources, targets)
        wanted = (self.group[targets] == self.sought[sources]) & (sources != targets)
        new = np.flatnonzero(wanted & ~joined)
        new = new[self.best.lacks(rows[new], targets[new])]
        self.best.add(rows[new], targets[new], costs[likely[new]])
        # Edges are a reason too: in a dense graph the first pair not joined lies beyond many that are.
        useful[likely] = (wanted | joined) & (costs[likely] <= self.best.limits[rows])
        return useful
