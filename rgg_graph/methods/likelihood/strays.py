"""Bring nodes back to their neighbours. Where the link's tail is flat, no gradient would."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.lanes import add_scaled, dot, lanes_of, load, minus, store, zero
from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.link import bin_of
from rgg_graph.methods.likelihood.observed import Observed

_PLACES_TRIED, _NEIGHBOURS_ASKED = 5, 24
# A node moves for this many nats, and this many more for each edge, since the gain ignores its non-edges.
_LEAST_GAIN, _GAIN_AN_EDGE = 1.5, 0.3
# It must also have this many times more neighbours near it, or hubs would all leave for the densest place.
_TIMES_NEARER, _NEAR = 4, 2.0
# The pull of a node's neighbours on its final place, in edges; with hubs, more. A weak pull and a place far from its
# neighbours explain a node's edges about equally well, so the likeliest place lies outside the mean one.
_SHRINKAGE, _SHRINKAGE_WITH_HUBS = 1.0, 5.0


def reseated(observed: Observed, layout: Layout, rng: Generator) -> Layout:
    """Move each node that would fit its edges much better among some of its neighbours."""
    # Nearer than a usual edge earns nothing, or every node would jump on to a neighbour.
    logits = np.minimum(layout.link.logits, layout.link(np.ones(1))).astype(np.float32)
    return replace(layout, points=_nearby_means(observed, layout, logits, rng.random(observed.node_count)))


def shrunk(whole: Observed, layout: Layout) -> Layout:
    """Move each node from its likeliest place towards its mean one."""
    weight = _SHRINKAGE_WITH_HUBS if layout.hubs else _SHRINKAGE
    means = _nearby_means(whole, layout, np.empty(0, np.float32), np.empty(0))
    return replace(
        layout, points=layout.points + (weight / (weight + whole.degrees))[:, None] * (means - layout.points)
    )


def _nearby_means(observed: Observed, layout: Layout, logits: FloatArray, phases: FloatArray) -> FloatArray:
    adjacency, points, moved = observed.adjacency, layout.points, layout.points.copy()
    trust = np.exp(-layout.pulls / 2)  # a hub may be far from its neighbours
    in_parallel(
        lambda nodes: _move(
            nodes.start,
            nodes.stop,
            adjacency.indptr,
            adjacency.indices,
            points,
            trust,
            logits,
            phases,
            moved,
            lanes_of(points),
        ),
        blocks(len(points), 2000),
    )
    return moved


@kernel
def _move(
    start: int,
    stop: int,
    offsets: IntArray,
    neighbours: IntArray,
    points: FloatArray,
    trust: FloatArray,
    logits: FloatArray,
    phases: FloatArray,
    moved: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    """Write the mean of each node's nearby neighbours; with `logits`, only for nodes that find a better place."""
    for node in range(start, stop):
        first, degree, place = offsets[node], offsets[node + 1] - offsets[node], node
        if len(logits):
            stride, tried, best, needed = (
                1 + (degree - 1) // _NEIGHBOURS_ASKED,
                min(degree, _PLACES_TRIED),
                np.float32(0),
                0,
            )
            for attempt in range(-1, tried):
                candidate = (
                    node if attempt < 0 else neighbours[first + int((attempt + phases[node]) * degree / tried) % degree]
                )
                there, total, near = load(points, candidate, lanes), np.float32(0), 0
                for index in range(first, first + degree, stride):
                    gap = minus(there, load(points, neighbours[np.uint64(index)], lanes))
                    total, near = total + logits[bin_of(dot(gap, gap))], near + (dot(gap, gap) < _NEAR**2)
                if attempt < 0:
                    best, needed = total + _LEAST_GAIN + _GAIN_AN_EDGE * degree / stride, _TIMES_NEARER * near
                    if needed * stride >= degree:
                        break
                elif total > best and near > needed:
                    best, place = total, candidate
            if place == node:
                continue
        there, mean, mass = load(points, place, lanes), zero(lanes), np.float32(0)
        for index in range(first, first + degree):
            point = load(points, neighbours[index], lanes)
            gap = minus(there, point)
            weight = trust[neighbours[index]] / (np.float32(4) + dot(gap, gap)) ** 2
            mean, mass = add_scaled(mean, weight, point), mass + weight
        store(moved, node, add_scaled(zero(lanes), 1 / mass, mean))
