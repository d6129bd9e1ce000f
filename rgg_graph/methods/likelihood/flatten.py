"""Unroll a curved fit, if a plane or a sphere would hold its geodesics."""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.lanes import lanes_of
from rgg_graph.methods.likelihood.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.layout import Shape
from rgg_graph.methods.likelihood.pairs import Pairs, squared_lengths
from rgg_graph.methods.likelihood.rounds import Round
from rgg_graph.methods.mds import landmark_mds

_LANDMARKS, _ANCHORS = 200, 32
# A shape is worth fitting if it gives the geodesics within this share of their mean.
_TOLERABLE_STRAIN = 0.05


def unrolled(fit: Round, rng: Generator) -> tuple[FloatArray, Shape] | None:
    """Return every node's place on the simplest rigid shape that nearly keeps the fit's geodesics, if any."""
    points, dimension = fit.layout.points, fit.layout.dimension
    chosen, geodesics = landmark_geodesics(points, fit.frames, _LANDMARKS, rng)
    if not np.isfinite(geodesics).all():
        return None
    # A radius of 0 stands for the plane; the smallest sphere that could hold the longest geodesic comes next.
    radii = np.r_[0, geodesics.max() / np.pi * np.array([0.97, 1.05, 1.2, 1.5, 2, 3])]
    strains = np.array([_strain(geodesics, radius, dimension) for radius in radii])
    if strains.min() > _TOLERABLE_STRAIN:
        return None
    radius = 0 if strains[0] < 1.5 * strains.min() + 0.003 else radii[strains.argmin()]
    anchors, count = chosen[:: max(1, len(chosen) // _ANCHORS)], len(points)
    pairs = Pairs(np.repeat(anchors, count).astype(np.int32), np.tile(np.arange(count, dtype=np.int32), len(anchors)))
    ratios = measure_detours(points, fit.frames, chosen, geodesics)(pairs.sources, pairs.targets, grouped=True)
    to_anchors = (np.sqrt(squared_lengths(pairs, points, lanes_of(points))) * ratios).reshape(len(anchors), count)
    return landmark_mds(_chords(to_anchors, radius), anchors, dimension + 1), "sphere" if radius else "flat"


def map_of_sphere(points: FloatArray, rng: Generator) -> FloatArray:
    """Return the flat points that best keep the angles between points on a sphere."""
    units, landmarks = points / np.linalg.norm(points, axis=1, keepdims=True), rng.permutation(len(points))[:_LANDMARKS]
    return landmark_mds(np.arccos(np.clip(units[landmarks] @ units.T, -1, 1)), landmarks, points.shape[1])


def _chords(geodesics: FloatArray, radius: float) -> FloatArray:
    return 2 * radius * np.sin(geodesics / (2 * radius)) if radius else geodesics


def _strain(geodesics: FloatArray, radius: float, dimension: int) -> float:
    chords = _chords(geodesics[::2, ::2], radius)
    places = landmark_mds(chords, np.arange(len(chords)), dimension + (radius > 0))
    return float(np.sqrt(np.mean((np.linalg.norm(places[:, None] - places, axis=2) - chords) ** 2)) / chords.mean())
