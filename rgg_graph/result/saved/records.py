"""The graph, the components and the report of a result, as plain records and back."""

from dataclasses import replace
from typing import Any, cast, get_args

import numpy as np

from rgg_graph.anchors.geometry import Anchored
from rgg_graph.core.arrays import MOST_COORDINATES
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Components, Evidence, HeldOut, Reading, Report, Verdict
from rgg_graph.fitting.anchoring import anchor_report
from rgg_graph.methods.patchwork import NO_SIDE, NOT_FITTED, Bearings, Patchwork, Placed
from rgg_graph.result.saved.fields import Fields
from rgg_graph.result.saved.geometries import read_curve, read_geometry, take, write_curve, write_geometry
from rgg_graph.result.saved.history import read_choices, read_update, write_history
from rgg_graph.result.saved.ids import decode_ids, encode_ids
from rgg_graph.result.saved.placement import read_anchored, write_anchored


def write_records(graph: Graph, geometry: Patchwork, report: Report) -> dict[str, Any]:
    return {
        "graph": take(graph, "sources targets end_names side prefixed id_attribute")
        | take(graph, "weights weight_name other_numbers no_edge")
        | {
            "nodes": {"ids": encode_ids(graph.ids)} if graph.ids.dtype == object else graph.ids,
            # A file goes by names alone if they are numbers, since its reader could not say which are meant.
            "vertex_numbers": None if graph.has_numbers_for_ids else graph.vertex_numbers,
        },
        "geometry": take(geometry, "component part local edge_length side chance_within_a_side")
        | {"parts": list(map(write_geometry, geometry.parts))}
        | {"placed": geometry.placed and take(geometry.placed, "nodes first_row")}
        | {"bearings": geometry.bearings and take(geometry.bearings, "nodes points")},
        "anchors": write_anchored(geometry) if isinstance(geometry, Anchored) else None,
        "report": take(report, "verdict reason dimension shape hubs sparsity method unit")
        | write_history(report)
        | {
            "link": write_curve(report.link),
            "held_out": report.held_out and take(report.held_out, "edges gain gain_error distances observed predicted"),
            "component_edges": report.components.edges,
            "evidence": take(report.evidence, "weights repeats directions"),
        },
    }


def read_records(stored: Fields) -> tuple[Graph, Patchwork, Report]:
    graph = _read_graph(stored.record("graph"))
    geometry = _read_patchwork(stored.record("geometry"), graph.node_count)
    sources, targets = graph.joined
    stored.require((geometry.component[sources] == geometry.component[targets]).all(), "geometry/component")
    report = _read_report(stored.record("report"), geometry)
    if not stored.has("anchors"):
        return graph, geometry, report
    anchored = read_anchored(stored.record("anchors"), geometry)
    return graph, anchored, replace(report, anchors=anchor_report(graph, anchored))


def _read_graph(stored: Fields) -> Graph:
    if isinstance(nodes := stored.value("nodes", object), dict):
        ids = np.fromiter(decode_ids(nodes["ids"]), object)
    else:
        ids = stored.array("nodes", "i", None).astype(np.int64)
        stored.require((ids[1:] > ids[:-1]).all(), "nodes")
    count = len(ids)
    sources = stored.indices("sources", count, None)
    return Graph(
        ids,
        sources,
        stored.indices("targets", count, len(sources)),
        stored.indices("vertex_numbers", count, count) if stored.has("vertex_numbers") else None,
        cast(tuple[str, str], tuple(stored.value("end_names", list))) if stored.has("end_names") else None,
        stored.array("side", "b", count) if stored.has("side") else None,
        stored.value("prefixed", bool),
        stored.value("id_attribute", str) if stored.has("id_attribute") else None,
        stored.array("weights", "f", len(sources)).astype(float, copy=False) if stored.has("weights") else None,
        stored.value("weight_name", str) if stored.has("weight_name") else None,
        tuple(map(str, stored.value("other_numbers", list))) if stored.has("other_numbers") else (),
        stored.array("no_edge", "b", len(sources)) if stored.has("no_edge") else None,
    )


def _read_patchwork(stored: Fields, count: int) -> Patchwork:
    parts = stored.records("parts")
    component, part = (
        stored.indices("component", count, count),
        stored.indices("part", len(parts), count, least=NOT_FITTED),
    )
    sizes = np.bincount(part[part != NOT_FITTED], minlength=len(parts))
    part_of_component = np.empty(component.max() + 1, np.int32)
    part_of_component[component] = part
    stored.require(np.bincount(component).all() and (part_of_component[component] == part).all(), "part")
    return Patchwork(
        component,
        part,
        stored.indices("local", np.r_[sizes, count][part], count),
        tuple(read_geometry(record, int(size)) for record, size in zip(parts, sizes, strict=True)),
        stored.size("edge_length"),
        stored.indices("side", 2, count, least=NO_SIDE, dtype=np.int8) if stored.has("side") else None,
        stored.size("chance_within_a_side"),
        _read_placed(stored.record("placed"), count) if stored.has("placed") else None,
        _read_bearings(stored.record("bearings"), part) if stored.has("bearings") else None,
    )


def _read_placed(stored: Fields, count: int) -> Placed:
    placed = Placed(stored.array("nodes", "b", count), stored.value("first_row", int))
    stored.require(not placed.nodes.all() and placed.first_row > 0, "nodes")
    return placed


def _read_bearings(stored: Fields, part: np.ndarray) -> Bearings:
    nodes = stored.indices("nodes", len(part), None)
    stored.require(len(np.unique(nodes)) == len(nodes) and (part[nodes] != NOT_FITTED).all(), "nodes")
    return Bearings(nodes, stored.floats("points", len(nodes), MOST_COORDINATES))


def _read_report(stored: Fields, geometry: Patchwork) -> Report:
    sizes, fitted = np.bincount(geometry.component), np.bincount(geometry.component, geometry.fitted) > 0
    stored.require(stored.value("verdict", str) in get_args(Verdict), "verdict")
    return Report(
        verdict=cast(Verdict, stored.value("verdict", str)),
        reason=stored.value("reason", str),
        dimension=stored.value("dimension", int),
        shape=stored.value("shape", str),
        hubs=stored.value("hubs", bool),
        sparsity=stored.size("sparsity") if stored.has("sparsity") else None,
        link=read_curve(stored.record("link")),
        held_out=_read_held_out(stored.record("held_out")) if stored.has("held_out") else None,
        method=stored.value("method", str),
        unit=stored.value("unit", str),
        components=Components(sizes, stored.array("component_edges", "i", len(sizes)), fitted),
        sides=geometry.side_sizes,
        evidence=_read_evidence(stored.record("evidence")) if stored.has("evidence") else Evidence(),
        choices=read_choices(stored.record("choices")) if stored.has("choices") else None,
        update=read_update(stored.record("update")) if stored.has("update") else None,
    )


def _read_evidence(stored: Fields) -> Evidence:
    stored.require(stored.value("weights", str) in get_args(Reading), "weights")
    reading = cast(Reading, stored.value("weights", str))
    return Evidence(reading, stored.value("repeats", bool), stored.value("directions", bool))


def _read_held_out(stored: Fields) -> HeldOut:
    distances = stored.array("distances", "f", None)
    shares = (stored.array(name, "f", len(distances)) for name in ("observed", "predicted"))
    return HeldOut(stored.value("edges", int), stored.number("gain"), stored.number("gain_error"), distances, *shares)
