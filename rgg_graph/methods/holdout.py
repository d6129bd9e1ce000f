"""Hold some edges out, to judge a model by."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.graph import edge_ends, simple_adjacency
from rgg_graph.queries.search import component_labels, joining_edges

_HELD_SHARE = 1 / 8


class Split(NamedTuple):
    """The edges that a model may see, the ends of the others, and each node's side if the graph is bipartite."""

    seen: sparse.csr_array
    sources: IntArray
    targets: IntArray
    side: BoolArray | None


def hold_out(adjacency: sparse.csr_array, side: BoolArray | None, rng: Generator) -> Split:
    """Hold out about one edge in eight, sparing any that are needed to keep a component whole."""
    count, (sources, targets) = adjacency.shape[0], edge_ends(adjacency)
    draws = rng.random(len(sources), np.float32)
    held = np.flatnonzero(draws < _HELD_SHARE)
    if side is not None:  # the model is of pairs across the sides, and is judged on those alone
        held = held[side[sources[held]] != side[targets[held]]]
    seen = adjacency - simple_adjacency(count, sources[held], targets[held])
    spared = joining_edges(component_labels(seen), sources[held], targets[held], -draws[held])
    if len(spared):
        seen = seen + simple_adjacency(count, sources[held[spared]], targets[held[spared]])
        held = np.delete(held, spared)
    return Split(seen, sources[held], targets[held], side)
