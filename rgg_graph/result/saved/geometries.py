"""Each kind of geometry as a plain record and back. This table is all that ties the file to the engine."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rgg_graph.core.graph import pair_keys
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.cluster_net.distances import NetDistances
from rgg_graph.methods.cluster_net.geometry import NetGeometry
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.hop_counts import HopCounts
from rgg_graph.methods.likelihood.inference.misfits import Misfits
from rgg_graph.methods.likelihood.inference.surface import NO_SWELLS, State, Surface, Weights
from rgg_graph.methods.likelihood.manifold.curved import Curved
from rgg_graph.methods.likelihood.manifold.geodesics import Detours
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.manifold.rigid import Flat, Sphere, Torus
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES
from rgg_graph.methods.likelihood.supernodes import Tethered
from rgg_graph.methods.simd import WIDE, padded
from rgg_graph.methods.ties.ranking import LEVELS, WEAKEST
from rgg_graph.result.saved.fields import Fields

Record = dict[str, Any]


def take(value: Any, names: str) -> Record:
    """Return these attributes under their own names."""
    return {name: getattr(value, name) for name in names.split()}


def write_geometry(geometry: Geometry) -> Record:
    tag, kind = next(entry for entry in _KINDS.items() if entry[1].geometry is type(geometry))
    return {"kind": tag} | kind.write(geometry)


def read_geometry(stored: Fields, count: int) -> Geometry:
    """Read a geometry of `count` nodes."""
    return stored.kind(_KINDS).read(stored, count)


def write_curve(curve: LinkCurve) -> Record:
    return take(curve, "distances probabilities")


def read_curve(stored: Fields) -> LinkCurve:
    distances = stored.array("distances", "f", None)
    return LinkCurve(distances, stored.array("probabilities", "f", len(distances)))


def _write_surface(surface: Surface) -> Record:
    manifold = surface.manifold
    detours = getattr(manifold, "detours", None)
    return take(surface, "effects variances drift scale_error scale") | {
        "swells": surface.swells if surface.swells.size else None,
        "reaches": surface.reaches if len(surface.reaches) else None,
        "weights": (weights := surface.weights)
        and take(weights, "effects cuts relative tops") | {"link": _write_link(weights.link)},
        "state": (state := surface.state)
        and state._asdict() | {"link": _write_link(state.link), "misfits": state.misfits._asdict()},
        "points": surface.points[:, : manifold.axis_count],
        "link": _write_link(surface.link),
        "manifold": {
            "kind": manifold.name,
            "dimension": manifold.dimension,
            "cells": manifold.cell_count,
            "link_follows_geodesics": manifold.wide,
            "radii": np.array(getattr(manifold, "radii", ()), float),
            "detours": detours and take(detours, "ratios landmarks weights"),
        },
    }


def _read_surface(stored: Fields, count: int) -> Surface:
    points, drift = (stored.floats(name, count, None) for name in ("points", "drift"))
    stored.require(max(points.shape[1], drift.shape[1]) <= WIDE, "points")
    variances = stored.floats("variances", count, dtype=np.float32)
    reaches = stored.floats("reaches", count, dtype=np.float32) if stored.has("reaches") else NO_VALUES
    stored.require((variances >= 0).all(), "variances")
    return Surface(
        manifold=_read_manifold(stored.record("manifold"), points),
        points=padded(points),
        effects=stored.floats("effects", count, dtype=np.float32),
        link=_read_link(stored.record("link")),
        variances=variances,
        drift=padded(drift),
        scale_error=stored.size("scale_error"),
        scale=stored.size("scale"),
        swells=stored.floats("swells", count, None, dtype=np.float32) if stored.has("swells") else NO_SWELLS,
        reaches=reaches,
        weights=_read_weights(stored.record("weights"), count, len(reaches) > 0) if stored.has("weights") else None,
        state=_read_state(stored.record("state"), stored.has("weights")) if stored.has("state") else None,
    )


def _read_state(stored: Fields, has_weights: bool) -> State:
    state = State(
        link=_read_link(stored.record("link")),
        effect_variance=stored.size("effect_variance"),
        all_short=stored.value("all_short", bool),
        misfits=Misfits(*map(stored.record("misfits").number, Misfits._fields)),
        coupling=stored.number("coupling"),
        weight_variance=stored.size("weight_variance"),
        shares=stored.floats("shares", (LEVELS + 1) * has_weights),
        changed=stored.size("changed"),
    )
    stored.require(state.weight_variance > 0 or not has_weights, "weight_variance")
    return state


def _write_link(link: LearnedLink) -> Record:
    return {"distances": DISTANCES, "logits": link.logits}


def _read_link(stored: Fields) -> LearnedLink:
    grid = stored.floats("distances", None)
    stored.require(len(grid) > 1 and (np.diff(grid) > 0).all(), "distances")
    return LearnedLink(np.interp(DISTANCES**2, grid**2, stored.floats("logits", len(grid))))


def _read_weights(stored: Fields, count: int, has_reaches: bool) -> Weights:
    cuts, tops = stored.floats("cuts", LEVELS, 2, dtype=np.float32), stored.array("tops", "f", None)
    stored.require(WEAKEST + len(tops) < LEVELS, "tops")
    stored.require((relative := stored.value("relative", bool)) <= has_reaches, "relative")
    effects = stored.floats("effects", count, dtype=np.float32)
    return Weights(_read_link(stored.record("link")), effects, cuts, relative, tops)


def _read_manifold(stored: Fields, points: np.ndarray) -> Manifold:
    kind = stored.kind({"flat": Flat, "sphere": Sphere, "torus": Torus, "curved": Curved})
    dimension, wide = stored.value("dimension", int), stored.value("link_follows_geodesics", bool)
    stored.require(0 < dimension <= points.shape[1], "dimension")
    stored.require((cells := stored.value("cells", int) if stored.has("cells") else 0) >= 0, "cells")
    if kind is Curved:
        return Curved(dimension, cells, wide, _read_detours(stored.record("detours"), len(points)))
    manifold = kind(dimension, cells, wide)
    stored.require(manifold.axis_count <= points.shape[1], "dimension")
    if not isinstance(manifold, Sphere | Torus):
        return manifold
    radii = stored.floats("radii", manifold.factor_count)
    stored.require((radii > 0).all(), "radii")
    return manifold.at(tuple(radii.tolist()), padded(points))


def _read_detours(stored: Fields, count: int) -> Detours:
    size = len(stored.array("ratios", "f", None, None))
    landmarks = stored.indices("landmarks", min(size, 2**15), count, None, dtype=np.int16)
    ratios = stored.floats("ratios", size, size, dtype=np.float32)
    return Detours(ratios, landmarks, stored.floats("weights", *landmarks.shape, dtype=np.float32))


def _read_ensemble(stored: Fields, count: int) -> Ensemble:
    stored.require(len(members := stored.records("members")) > 1, "members")
    return Ensemble(tuple(_read_surface(member, count) for member in members))


def _write_even_edges(even: EvenEdges) -> Record:
    ends = {"sources": (even.keys >> 32).astype(np.int32), "targets": even.keys.astype(np.int32)}
    return {"surface": _write_surface(even.surface), "edge_length": even.edge_length} | ends


def _read_even_edges(stored: Fields, count: int) -> EvenEdges:
    keys = np.sort(pair_keys(*_read_edges(stored, count)))
    return EvenEdges(_read_surface(stored.record("surface"), count), keys, stored.size("edge_length"))


def _read_hop_counts(stored: Fields, count: int) -> HopCounts:
    stored.require(len(chances := stored.floats("chances", None)), "chances")
    return HopCounts(count, *_read_edges(stored, count), chances, stored.size("scale"))


def _read_edges(stored: Fields, count: int) -> tuple[np.ndarray, np.ndarray]:
    stored.require(len(sources := stored.indices("sources", count, None)), "sources")
    return sources, stored.indices("targets", count, len(sources))


def _write_tethered(tethered: Tethered) -> Record:
    return take(tethered, "hosts slack chances scale") | {"core": write_geometry(tethered.core)}


def _read_tethered(stored: Fields, count: int) -> Tethered:
    hosts, slack = stored.indices("hosts", count, count), stored.floats("slack", count)
    stored.require((slack >= 0).all(), "slack")
    core = read_geometry(stored.record("core"), int(hosts.max()) + 1)
    return Tethered(core, hosts, slack, stored.floats("chances", count), stored.size("scale"))


def _write_net(net: NetGeometry) -> Record:
    runs = [take(run, "cover table variances padding") for run in net.runs]
    return take(net, "longest_hop relative_error") | {"runs": runs, "link": write_curve(net.link)}


def _read_net(stored: Fields, count: int) -> NetGeometry:
    def read_run(run: Fields) -> NetDistances:
        size = len(variances := run.array("variances", "f", None))
        cover = run.indices("cover", size, count, least=-1)
        return NetDistances(cover, run.array("table", "f", size, size), variances, run.size("padding"))

    stored.require(runs := tuple(map(read_run, stored.records("runs"))), "runs")
    return NetGeometry(
        runs, stored.number("longest_hop"), stored.size("relative_error"), read_curve(stored.record("link"))
    )


class _Kind(NamedTuple):
    geometry: type[Geometry]
    write: Callable[[Any], Record]
    read: Callable[[Fields, int], Geometry]


_KINDS = {
    "surface": _Kind(Surface, _write_surface, _read_surface),
    "ensemble": _Kind(
        Ensemble, lambda ensemble: {"members": list(map(_write_surface, ensemble.members))}, _read_ensemble
    ),
    "even-edges": _Kind(EvenEdges, _write_even_edges, _read_even_edges),
    "hop-counts": _Kind(HopCounts, lambda hops: take(hops, "sources targets chances scale"), _read_hop_counts),
    "tethered": _Kind(Tethered, _write_tethered, _read_tethered),
    "net": _Kind(NetGeometry, _write_net, _read_net),
}
