"""How fast the balls and shells around a node grow with their radius in hops."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.graph import edge_ends
from rgg_graph.queries.search import path_lengths, to_igraph

# A ball of twice the radius holds about 4 times the nodes in a plane, and far more in a random graph.
_SPATIAL_GROWTH = 6.0
# A dozen balls average out the border; larger ones than this show nothing new.
_BALLS, _LARGEST_BALL = 12, 20_000


def grows_as_in_space(adjacency: sparse.csr_array, rng: Generator) -> bool:
    """Return whether balls grow no faster than in a plane. A few false edges in a thousand make them."""
    return _ball_growth(adjacency, rng) < _SPATIAL_GROWTH


def growth_dimension(adjacency: sparse.csr_array, rng: Generator) -> int:
    """Return the dimension, from 1 to 3, in which shells grow as they do around this graph's inner nodes."""
    graph = to_igraph(adjacency.shape[0], *edge_ends(adjacency))
    probes = rng.permutation(graph.vcount())[: _BALLS**2].tolist()
    # Around the nodes with the largest shells, since a border cuts the others short.
    shells = [np.quantile(graph.neighborhood_size(probes, hops, mindist=hops), 0.9) for hops in (1, 2, 4, 8)]
    growth = max(outer / max(inner, 1) for inner, outer in pairwise(shells))
    return int(np.clip(1 + np.round(np.log2(max(growth, 1)) - 0.05), 1, 3))


def _ball_growth(adjacency: sparse.csr_array, rng: Generator) -> float:
    """Return how many times more nodes a ball holds than one of half its radius, for balls of up to half the graph."""
    count = adjacency.shape[0]
    hops = path_lengths(to_igraph(count, *edge_ends(adjacency)), rng.permutation(count)[:_BALLS])
    sizes = np.cumsum(np.bincount(hops[np.isfinite(hops)].astype(int))) / len(hops)
    largest = min(sizes[-1] / 2, _LARGEST_BALL)
    radius = np.interp(np.log(largest), np.log(sizes), np.arange(len(sizes)))
    # With a radius of a hop or two, there is no growth to measure.
    return (
        float(largest / np.exp(np.interp(radius / 2, np.arange(len(sizes)), np.log(sizes)))) if radius > 3.5 else np.inf
    )
