"""From chords to geodesics on a curved surface, without a table of all pairs.

Dijkstra among landmarks gives the ratio of geodesic to chord. Any pair's ratio is interpolated at both its ends.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel, kernel
from rgg_graph.methods.likelihood.manifold.cells import farthest_points, nearest, subsample, tree_order
from rgg_graph.methods.simd import lanes_of
from rgg_graph.queries.search import nearest_pairs, path_lengths, to_igraph

# A step may span this many landmarks for each dimension; with fewer, paths zigzag and read long.
_STEPS_A_DIMENSION = 12
# A chord that leaves the surface more steeply than this (squared sine) jumps a gap.
_STEEPEST = 0.6


@dataclass(frozen=True, eq=False)
class Detours:
    """Geodesic over chord among landmarks, and each node as an affine mix of a few of them."""

    ratios: FloatArray
    landmarks: IntArray
    weights: FloatArray

    def __call__(self, sources: IntArray, targets: IntArray, grouped: bool = False) -> FloatArray:
        """Return each pair's ratio. `grouped` is faster on runs of one source, but rounds differently."""
        return _interpolate(self.ratios, self.landmarks, self.weights, sources, targets, grouped)


def landmark_geodesics(
    points: FloatArray, frames: FloatArray, count: int, rng: Generator
) -> tuple[IntArray, FloatArray]:
    """Return up to `count` well-spread nodes, and the geodesic distances among them; infinite across a gap."""
    candidates = subsample(np.arange(len(points)), 16 * count, rng)
    chosen = candidates[farthest_points(points[candidates], min(count, len(points)), lanes_of(points))]
    chosen = chosen[tree_order(points[chosen])]  # a node's landmarks then share cache lines
    places = points[chosen]
    starts, ends = nearest_pairs(places, _STEPS_A_DIMENSION * frames.shape[1])
    arcs = _arc_lengths(places[starts] - places[ends], frames[chosen[starts]], frames[chosen[ends]])
    return chosen, path_lengths(to_igraph(len(chosen), starts, ends), np.arange(len(chosen)), arcs)


def measure_detours(points: FloatArray, frames: FloatArray, chosen: IntArray, geodesics: FloatArray) -> Detours:
    """Extend the geodesics among the `chosen` landmarks to all pairs."""
    places, dimension = points[chosen], frames.shape[1]
    centred = (places - places.mean(axis=0)).astype(float)
    norms = (centred**2).sum(axis=1)
    chords = np.sqrt(np.maximum(norms + norms[:, None] - 2 * centred @ centred.T, 1e-12))
    ratios = np.where(np.isfinite(geodesics), np.maximum(geodesics / chords, 1), 1)

    near, squares = nearest(points, places, min(2 * dimension + 3, len(chosen)))
    weights = in_parallel(
        lambda rows: _affine_weights(points[rows], frames[rows], places[near[rows, :-1]], squares[rows]),
        chunks(len(points), 8192),
    )
    return Detours(((ratios + ratios.T) / 2).astype(np.float32), near[:, :-1].astype(np.int16), np.concatenate(weights))


def _arc_lengths(chords: FloatArray, *frames_at_ends: FloatArray) -> FloatArray:
    """Return the length of the circular arc over each chord that meets the surface at the chord's angle."""
    squares = (chords.astype(float) ** 2).sum(axis=1)
    along = sum((np.einsum("edk,ek->ed", frames, chords) ** 2).sum(axis=1) for frames in frames_at_ends)
    sine_squared = np.clip(1 - along / (2 * squares), 1e-9, 1)
    sine = np.sqrt(sine_squared)
    return np.sqrt(squares) * np.arcsin(sine) / sine * (1 + 4 * np.maximum(sine_squared - _STEEPEST, 0))


def _affine_weights(points: FloatArray, frames: FloatArray, places: FloatArray, squares: FloatArray) -> FloatArray:
    """Return weights on each point's landmarks that reproduce any function that is linear along the surface."""
    reach = np.maximum(squares[:, -1:], 1e-20)
    # Sharp weights, since geodesic distance has a kink wherever two routes tie.
    closeness = (1.001 - squares[:, :-1] / reach) ** 3
    offsets = (places - points[:, None]) @ frames.transpose(0, 2, 1) / np.sqrt(reach)[:, None]
    design = np.concatenate([np.ones_like(offsets[:, :, :1]), offsets], axis=2)
    gram = (design.transpose(0, 2, 1) * closeness[:, None]) @ design + np.diag([0] + [2e-4] * frames.shape[1])
    first = np.linalg.solve(gram, np.eye(frames.shape[1] + 1)[0])
    return (closeness * np.einsum("nld,nd->nl", design, first)).astype(np.float32)


@kernel
def _interpolate(
    ratios: FloatArray, landmarks: IntArray, weights: FloatArray, sources: IntArray, targets: IntArray, grouped: bool
) -> FloatArray:
    found, row = np.empty(len(sources), np.float32), np.empty(len(ratios), np.float32)
    mix, prepared = landmarks.shape[1], -1
    for index in range(len(sources)):
        source, target = np.uint32(sources[index]), np.uint32(targets[index])
        ahead = index + len(ratios) // 32
        # A long run of pairs from one source pays for mixing that source's rows once.
        if grouped and sources[index] != prepared and ahead < len(sources) and sources[ahead] == source:
            prepared = sources[index]
            for column in range(len(row)):
                row[column] = 0
            for rank in range(mix):
                weight, landmark = weights[source, rank], np.uint16(landmarks[source, rank])
                for column in range(len(row)):
                    row[column] += weight * ratios[landmark, column]
        total = np.float32(0)
        for rank in range(mix):
            end = np.uint16(landmarks[target, rank])
            if sources[index] == prepared:
                total += weights[target, rank] * row[end]
            else:
                for other in range(mix):
                    ratio = ratios[np.uint16(landmarks[source, other]), end]
                    total += weights[target, rank] * weights[source, other] * ratio
        found[index] = max(total, np.float32(1))
    return found
