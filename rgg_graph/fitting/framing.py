"""Put a new fit of a component in the unit and the axes of an older one."""

from dataclasses import replace

import numpy as np

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.charting import moved_on_to
from rgg_graph.methods.geometry import Fit, Geometry, scaled
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.hop_counts import HopCounts
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.manifold.rigid import Sphere, Torus
from rgg_graph.methods.likelihood.supernodes import Tethered

# The pairs between so many nodes give the unit to a fraction of its error. Hop counts cost a search for each source.
_SOURCES, _TARGETS = 32, 1000
# Two maps whose distances correlate less than this are different maps, and the new one's edges are the better measure.
_SAME_MAP = 0.9


def in_frame_of(old: Geometry, rows: IntArray, fit: Fit, keep_unit: bool) -> Fit:
    """Return `fit` as near to `old` as a rigid motion and, with `keep_unit`, a factor can bring it.

    `rows` holds each node's number in `old`, or ABSENT.
    """
    rows, rng = rows if fit.order is None else rows[fit.order], np.random.default_rng(0)
    shared = np.flatnonzero(rows != ABSENT).astype(np.int32)
    sources, targets = (subsample(shared, count, rng) for count in (_SOURCES, _TARGETS))
    pairs = np.repeat(sources, len(targets)), np.tile(targets, len(sources))
    pairs = tuple(ends[pairs[0] != pairs[1]] for ends in pairs)
    was, now = old.distances(rows[pairs[0]], rows[pairs[1]]), fit.geometry.distances(*pairs)
    if keep_unit and len(shared) > 2 and np.cov(was, now)[0, 1] > _SAME_MAP * was.std() * now.std():
        factor = float(np.median(was[now > 0] / now[now > 0]))
        fit = replace(fit, geometry=_rescaled(fit.geometry, factor), finding=scaled(fit.finding, factor))
    return replace(fit, geometry=_turned(fit.geometry, old, targets, rows[targets]))


def _rescaled(geometry: Geometry, factor: float) -> Geometry:
    match geometry:
        case Ensemble(members):
            return Ensemble(tuple(replace(member, scale=factor * member.scale) for member in members))
        case EvenEdges(surface, keys, length):
            return EvenEdges(replace(surface, scale=factor * surface.scale), keys, factor * length)
    assert isinstance(geometry, Surface | HopCounts | Tethered)
    return replace(geometry, scale=factor * geometry.scale)


def _turned(new: Geometry, old: Geometry, nodes: IntArray, rows: IntArray) -> Geometry:
    """Turn the axes of `embedding`, where both fits have the same ones. A torus can only slide along its circles."""
    match new, old:
        case Tethered(), Tethered():
            return replace(new, core=_turned(new.core, old.core, new.hosts[nodes], old.hosts[rows]))
        case EvenEdges(), EvenEdges():
            return replace(new, surface=_turned(new.surface, old.surface, nodes, rows))  # type: ignore[arg-type]
        case Surface(manifold), Surface() if (
            not isinstance(manifold, Torus) and manifold.axis_count <= old.points.shape[1]
        ):
            axes, points = manifold.axis_count, new.points.copy()
            goals = old.points[rows, :axes] * (old.scale / new.scale)
            points[:, :axes] = moved_on_to(points[:, :axes], points[nodes, :axes], goals, isinstance(manifold, Sphere))
            return replace(new, points=points)
    return new
