"""A rival without geometry: two nodes are joined because they have neighbours in common."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import log_expit

from rgg_graph.methods.likelihood.selection.candidates import Candidate

# Held-out edges are tried until they give a standard error of 0.05 nats, or have this many paths from their starts.
_MOST_EDGES, _MOST_PATHS = 1500, 3_000_000
# Fewer than this would fit the rival to its own test. Degrees are then so high that the dimension search sees all.
_FEWEST_EDGES = 50


def lead_of_common_neighbours(best: Candidate, rng: Generator) -> tuple[float, float]:
    """Return by how many nats common neighbours guess the end of a held-out edge better, and the standard error.

    In a geometric graph they only echo the distance, and lose. In a line graph or in noise of many dimensions they win.
    """
    observed, degrees = best.observed, best.observed.degrees
    adjacency, steps = observed.adjacency, 2 if observed.side is None else 3
    held, ways = observed.held_ties, 1 + observed.directed
    chosen, kept = rng.permutation(len(held.sources))[:_MOST_EDGES], rng.random(len(held.sources)) < ways / 2
    sources, targets = (ends[chosen] for ends in np.where(kept, held[:2], held[1::-1]))
    paths = degrees
    for _ in range(steps - 1):
        paths = adjacency @ paths
    count = int(np.searchsorted(np.cumsum(paths[sources]), _MOST_PATHS))
    if count < _FEWEST_EDGES:
        return 0.0, np.inf
    chosen, sources, targets, rows = chosen[:count], sources[:count], targets[:count], np.arange(count)
    seen = shared = adjacency[sources]
    for _ in range(steps - 1):
        shared = shared @ adjacency
    shared = shared - shared * (seen + sparse.csr_array((np.ones(count, np.float32), (rows, sources)), seen.shape))
    shared.data = np.ceil(2 * np.log2(1 + shared.data))  # classes, which widen as the counts grow
    weights = degrees if best.parameters.hubs else np.ones_like(degrees)
    entries, class_count = shared.tocoo(), int(shared.data.max(initial=0)) + 1
    places = entries.row * class_count + entries.data.astype(int)
    exposure = np.bincount(places, weights[entries.col], count * class_count).reshape(count, -1)
    possible = (
        weights.sum() if observed.side is None else np.bincount(~observed.side, weights)[1 * observed.side[sources]]
    )
    exposure[:, 0] = np.maximum(possible - seen @ weights - exposure[:, 1:].sum(axis=1), 1)
    found = shared[rows, targets].astype(int)
    rates = np.bincount(found, minlength=class_count) / np.maximum(exposure.sum(axis=0), 1)
    theirs = np.log(rates[found] * weights[targets] / (exposure @ rates))
    expected = best.latest.information.degrees[sources] / ways * (1 - observed.kept) / observed.kept
    leads = theirs - (log_expit(best.held_logits[chosen]) - np.log(expected + 1e-6))
    return float(leads.mean()), float(leads.std() / np.sqrt(count))
