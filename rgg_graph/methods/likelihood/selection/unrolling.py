"""Which rigid manifold, if any, a set of places suggests; and places that would suit one."""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.manifold.rigid import Flat, Sphere, Torus
from rgg_graph.methods.likelihood.model.predictor import Pairs, squared_lengths
from rgg_graph.methods.likelihood.selection.starts import Start
from rgg_graph.methods.likelihood.solver.rounds import Round
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.simd import WIDE

# Geodesics are found among this many landmarks, and every node is placed by its distance to some of them.
_LANDMARKS, _ANCHORS = 200, 32
# A start lies in some axes if the next one has less than this share of the last one's variance, or of the first's.
_THIN_AXIS, _NOISE = 0.25, 0.02
# It lies on a sphere or a circle if its distances from the centre vary by less than this share.
_ROUND = 0.15
# A few thousand points show a start's outline.
_POINTS_SEEN = 4000


def evident_manifold(start: Start, dimension: int) -> Manifold | None:
    """Return the simplest rigid manifold that the start already nearly lies in, if any."""
    points = start.points[:: 1 + len(start.points) // _POINTS_SEEN]
    spread = points.var(axis=0)
    for manifold in (Flat(dimension), Sphere(dimension), Torus(dimension))[: 1 + dimension]:  # a circle is both
        axes = manifold.axis_count
        if axes < len(spread) and spread[axes] < max(_THIN_AXIS * spread[axes - 1], _NOISE * spread[0]):
            radii = np.sqrt(np.square(manifold.embed(points)) @ manifold.round_factors(axes)[0].T)
            if (radii.std(axis=0) < _ROUND * radii.mean(axis=0)).all():
                return manifold
    return None


def unrolled(fit: Round, rng: Generator) -> Start | None:
    """Return the places in flat axes that best keep a fit's geodesics; None if its surface is in pieces."""
    _, points, frames, _ = fit.settled
    chosen, geodesics = landmark_geodesics(points, frames, _LANDMARKS, rng)
    if not np.isfinite(geodesics).all():
        return None
    anchors, count = chosen[:: max(1, len(chosen) // _ANCHORS)], len(points)
    pairs = Pairs(np.repeat(anchors, count).astype(np.int32), np.tile(np.arange(count, dtype=np.int32), len(anchors)))
    ratios = measure_detours(points, frames, chosen, geodesics)(pairs.sources, pairs.targets, grouped=True)
    return Start(landmark_mds((np.sqrt(squared_lengths(pairs, points)) * ratios).reshape(-1, count), anchors, WIDE))


def map_of_sphere(points: FloatArray, rng: Generator) -> Start:
    """Return the flat places that best keep the angles between points on a sphere."""
    units, anchors = points / np.linalg.norm(points, axis=1, keepdims=True), rng.permutation(len(points))[:_LANDMARKS]
    return Start(landmark_mds(np.arccos(np.clip(units[anchors] @ units.T, -1, 1)), anchors, WIDE))
