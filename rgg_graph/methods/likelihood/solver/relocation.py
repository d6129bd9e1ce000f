"""Bring nodes back to their neighbours. Where the link's tail is flat, no gradient would."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.likelihood.model.link import bin_of
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.simd import add_scaled, dot, lanes_of, load, minus, store, zero

# A node tries the places of some of its neighbours, and asks enough of the others to judge each.
_PLACES_TRIED, _NEIGHBOURS_ASKED = 5, 24
# It moves for this many nats. Unless no neighbour is near, it needs more for each edge asked: crowding is rough.
_LEAST_GAIN, _GAIN_AN_EDGE = 1.5, 0.5
# It must also have this many times more neighbours near it, which means within so many median edges.
_TIMES_NEARER, _NEAR = 4.0, 2.0
# The weight of its near neighbours in a node's final place, in edges; with hubs, more. A weak effect and a place far
# from them explain a node's edges about equally well, so the likeliest place lies outside the mean one.
_SHRINKAGE, _SHRINKAGE_WITH_HUBS = 1.0, 5.0


def relocated(observed: Observed, parameters: Parameters, rng: Generator, free: BoolArray | None = None) -> Parameters:
    """Move each node that would fit its edges much better among some of its neighbours."""
    if observed.sizes is not None or observed.directed:  # groups have edges to most others, and do not stray
        return parameters
    adjacency, points, link = observed.adjacency, parameters.points, parameters.link
    # Nearer than a usual edge earns nothing, or every node would jump on to a neighbour.
    logits = np.minimum(link.logits, link(np.ones(1))).astype(np.float32)
    # Where there are more nodes to join, each edge says less. Without this, hubs would all leave for the densest place.
    crowding = (np.log(observed.degrees) - parameters.effects) * parameters.hubs
    phases, places = rng.random(len(points)), np.empty(len(points), np.int32)
    in_parallel(
        lambda nodes: _best_places(
            nodes.start, nodes.stop, adjacency.indptr, adjacency.indices, points, logits, crowding, phases, places,
            lanes_of(points),
        ),
        blocks(len(points), 2000),
    )  # fmt: skip
    strays = np.flatnonzero((places != np.arange(len(points))) & (True if free is None else free)).astype(np.int32)
    moved = points.copy()
    moved[strays] = _nearby_means(observed, parameters, strays, places[strays])
    return replace(parameters, points=moved)


def shrunk(whole: Observed, parameters: Parameters) -> Parameters:
    """Move each node from its likeliest place towards its mean one."""
    if whole.directed:
        return parameters
    weight, nodes = _SHRINKAGE_WITH_HUBS if parameters.hubs else _SHRINKAGE, np.arange(whole.node_count, dtype=np.int32)
    steps = _nearby_means(whole, parameters, nodes, nodes) - parameters.points
    return replace(parameters, points=parameters.points + (weight / (weight + whole.degrees))[:, None] * steps)


def _nearby_means(observed: Observed, parameters: Parameters, nodes: IntArray, places: IntArray) -> FloatArray:
    """Return the mean of those of each node's neighbours that are near another node's place."""
    adjacency, points = observed.adjacency, parameters.points
    trust = np.exp(-parameters.effects / 2)  # a hub may be far from its neighbours
    means = np.empty((len(nodes), points.shape[1]), np.float32)
    in_parallel(
        lambda at: _mean_around(
            nodes[at], places[at], adjacency.indptr, adjacency.indices, points, trust, means[at], lanes_of(points)
        ),
        blocks(len(nodes), 2000),
    )
    return means


@kernel
def _best_places(
    start: int,
    stop: int,
    offsets: IntArray,
    neighbours: IntArray,
    points: FloatArray,
    logits: FloatArray,
    crowding: FloatArray,
    phases: FloatArray,
    places: IntArray,
    lanes: tuple[int, ...],
) -> None:
    """Write the neighbour at whose place each node's edges are much likelier, or else the node itself."""
    for node in range(start, stop):
        first, degree = offsets[node], offsets[node + 1] - offsets[node]
        stride, tried, best = 1 + (degree - 1) // _NEIGHBOURS_ASKED, min(degree, _PLACES_TRIED), np.float32(0)
        needed = -1.0
        for attempt in range(-1, tried):
            place = node if attempt < 0 else neighbours[first + int((attempt + phases[node]) * degree / tried) % degree]
            there, total, asked, near = load(points, place, lanes), np.float32(0), 0, 0
            for index in range(first, first + degree, stride):
                gap = minus(there, load(points, neighbours[np.uint64(index)], lanes))
                square = dot(gap, gap)
                total, asked, near = (
                    total + logits[bin_of(square)] - crowding[place],
                    asked + 1,
                    near + (square < _NEAR**2),
                )
            if attempt < 0:
                best, places[node], needed = (
                    total + np.float32(_LEAST_GAIN + _GAIN_AN_EDGE * asked * (near > 0)),
                    node,
                    _TIMES_NEARER * near,
                )
                if needed >= asked:
                    break
            elif total > best and near > needed:
                best, places[node] = total, place


@kernel
def _mean_around(
    nodes: IntArray,
    places: IntArray,
    offsets: IntArray,
    neighbours: IntArray,
    points: FloatArray,
    trust: FloatArray,
    means: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    for row in range(len(nodes)):
        there, mean, mass = load(points, places[row], lanes), zero(lanes), np.float32(0)
        for index in range(offsets[nodes[row]], offsets[nodes[row] + 1]):
            point = load(points, neighbours[index], lanes)
            gap = minus(there, point)
            weight = trust[neighbours[index]] / (np.float32(_NEAR**2) + dot(gap, gap)) ** 2
            mean, mass = add_scaled(mean, weight, point), mass + weight
        store(means, row, add_scaled(zero(lanes), 1 / mass, mean))
