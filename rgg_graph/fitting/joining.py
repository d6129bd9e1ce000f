"""Add rows to a graph that has been fitted, and find the component and the side of each new node."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, pair_keys
from rgg_graph.core.ids import ABSENT, merged_ids
from rgg_graph.fitting.afresh import Parts
from rgg_graph.methods.patchwork import NO_SIDE
from rgg_graph.methods.waves import waves
from rgg_graph.queries.search import component_labels

# Rows are renumbered this many at a time, which stay in the cache.
_ROWS = 1 << 16


class Joined(NamedTuple):
    """An old graph with more rows.

    Attributes:
        later: The number in `graph` of each old node.
        added: The graph of the new rows alone.
        numbers: The number in `graph` of each node of `added`.
        earlier: The old number of each node of `added`, or ABSENT.
        component: The old component of each node of `added`. New components are numbered after the old.
        side: The side of each node of `added`, as in a `Patchwork`.
    """

    graph: Graph
    later: IntArray
    added: Graph
    numbers: IntArray
    earlier: IntArray
    component: IntArray
    side: IntArray


def joined(before: Parts, added: Graph) -> Joined:
    """Append the rows. One between two components is no edge, since to join them would change old distances."""
    old = before.graph
    ids, later, numbers = merged_ids(old.ids, added.ids)
    earlier = np.minimum(np.searchsorted(later, numbers), len(later) - 1)
    if not (np.diff(later) > 0).all():  # ids that have no order may have changed places
        earlier = old.find(added.ids)
    earlier = np.where(later[earlier] == numbers, earlier, ABSENT)
    no_edge = _no_edge(before, added)
    component = _components(before, replace(added, no_edge=no_edge), earlier)
    if (across := (component[added.sources] != component[added.targets]) & ~no_edge).any():
        source, target = (added.ids.item(ends[across.argmax()]) for ends in (added.sources, added.targets))
        warnings.warn(
            f"{across.sum():,} of the new edges would join two components, as that from {source!r:.40} to "
            f"{target!r:.40} does. They are left out, and have an infinite distance. To join them, call update.",
            stacklevel=4,
        )
    added = replace(added, no_edge=no_edge | across)
    side = _sides(before, added, earlier)

    def appended(values: np.ndarray | None, more: np.ndarray | None, fill: float) -> np.ndarray:
        pieces = zip((values, more), (old, added), strict=True)
        return np.concatenate([np.full(len(of.sources), fill) if piece is None else piece for piece, of in pieces])

    def ends(old_ends: IntArray, new_ends: IntArray) -> IntArray:
        values = np.empty(len(old_ends) + len(new_ends), np.int32)
        values[len(old_ends) :] = numbers[new_ends]
        in_parallel(
            lambda rows: later.take(old_ends[rows], out=values[rows], mode="clip"), chunks(len(old_ends), _ROWS)
        )
        return values

    graph = replace(
        old,
        ids=ids,
        sources=ends(old.sources, added.sources),
        targets=ends(old.targets, added.targets),
        vertex_numbers=None,
        side=None if old.side is None else spread(len(ids), later, old.side, numbers, side == 1),
        weights=None if old.weights is None else appended(old.weights, added.weights, np.nan),
        no_edge=appended(old.no_edge, added.no_edge, False) if old.no_edge_count + added.no_edge_count else None,
    )
    return Joined(graph, later, added, numbers, earlier, component, side)


def spread(count: int, later: IntArray, old: np.ndarray, numbers: IntArray, new: np.ndarray) -> np.ndarray:
    """Return a value for each of `count` nodes: the `new` ones at `numbers`, but the `old` ones at `later`."""
    values = np.empty((count, *old.shape[1:]), old.dtype)
    values[numbers] = new
    values[later] = old
    return values


def new_edges_by_component(before: Parts, grown: Joined) -> IntArray:
    """Return the component of each distinct edge that the old graph did not have."""
    sources, targets = grown.added.adjacency.nonzero()
    sources, targets = sources[sources < targets], targets[sources < targets]
    ends, inside = (grown.earlier[sources], grown.earlier[targets]), np.zeros(before.graph.node_count, bool)
    if not (among_old := np.minimum(*ends) != ABSENT).any():
        return grown.component[sources]
    inside[ends[0][among_old]] = inside[ends[1][among_old]] = True
    old = before.graph.joined
    rows = np.flatnonzero(inside[old[0]])
    return grown.component[sources[~(among_old & np.isin(pair_keys(*ends), pair_keys(old[0][rows], old[1][rows])))]]


def _no_edge(before: Parts, added: Graph) -> BoolArray:
    """A weight of 0 or infinity means what it did in the old rows or, if they have none such, what it usually does."""
    old, reading, no_edge = before.graph, before.report.evidence.weights, np.zeros(len(added.sources), bool)
    if added.weights is None:
        return no_edge
    for marker in np.intersect1d(added.weights, [0, np.inf, -np.inf]):
        if old.weights is not None and len(
            alike := np.flatnonzero((old.weights == marker) & (old.sources != old.targets))
        ):
            absent = old.no_edge is not None and old.no_edge[alike[0]]
        elif reading == "lengths":
            absent = marker == np.inf
        else:
            absent = marker == -np.inf or (marker == 0 and (old.weights is None or not (old.weights < 0).any()))
        no_edge |= absent & (added.weights == marker)
    return no_edge


def _components(before: Parts, added: Graph, earlier: IntArray) -> IntArray:
    """New nodes that hang together go to the old component that they have most edges to, a fitted one if any."""
    new, components = earlier == ABSENT, before.report.components
    component, count = np.where(new, ABSENT, before.geometry.component[earlier]), len(components.sizes)
    if not new.any():
        return component
    sources, targets = added.adjacency.nonzero()
    group = np.zeros(len(new), np.int64)
    group[new] = component_labels(added.adjacency[new][:, new])
    out = new[sources] & ~new[targets]
    keys, votes = np.unique(group[sources[out]] * count + component[targets[out]], return_counts=True)
    groups, olds = np.divmod(keys, count)
    order = np.lexsort((olds, -votes, ~components.fitted[olds]))
    attached, firsts = np.unique(groups[order], return_index=True)
    chosen = np.full(group.max() + 1, ABSENT)
    chosen[attached] = olds[order[firsts]]
    chosen[chosen == ABSENT] = count + np.arange(len(chosen) - len(attached))
    return np.where(new, chosen[group], component)


def _sides(before: Parts, added: Graph, earlier: IntArray) -> IntArray:
    """A new node is on the side that the input gives it, or else across from most of its neighbours."""
    old, new = before.geometry, earlier == ABSENT
    side = np.full(len(new), NO_SIDE, np.int8)
    if old.side is None:
        return side
    if before.graph.side is not None:  # every node has one, even if no edge leads to an old node
        side[:] = np.bincount(added.targets, minlength=len(new)) > 0 if added.side is None else added.side
    side[~new] = old.side[earlier[~new]]
    for nodes, owners, around in [] if added.prefixed else waves(added.adjacency, ~new):
        usual = np.bincount(owners, side[around]) / np.bincount(owners)
        side[nodes] = np.where(usual < 0, NO_SIDE, usual < 0.5)
    sources, targets = added.joined
    within = (side[sources] == side[targets]) & (sources != targets)
    if before.graph.side is not None and not old.chance_within_a_side and within.any():
        source, target = (added.ids.item(ends[within.argmax()]) for ends in (sources, targets))
        raise InputError(
            f"The graph has two sides, and the new edge from {source!r:.40} to {target!r:.40} would lie within one. "
            "If an id names a node of each kind, or the graph is two-sided no more, call update."
        )
    return side
