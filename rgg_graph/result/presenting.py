"""Gather from a fit what its report, its plot and its map show."""

from dataclasses import replace
from typing import Any

import numpy as np

from rgg_graph.anchors.geometry import Anchored, Placement
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.patchwork import NO_SIDE
from rgg_graph.reporting.colourings import Categories, Scale, categories, scale
from rgg_graph.reporting.node_map import Anchoring, NodeMap, Pairs
from rgg_graph.reporting.overview import Overview, Surprise
from rgg_graph.reporting.views import views_of
from rgg_graph.result.described import Described
from rgg_graph.result.map_sample import nearest_among, sampled_edges, sampled_nodes
from rgg_graph.result.searches import Searches
from rgg_graph.result.space import Space

_SURPRISES = 15
# A sample keeps this many anchors of each kind for certain. More would crowd out the other nodes.
_ANCHORS_KEPT = 1000


def overview_of(
    searches: Searches, summary: dict[str, Any], points: FloatArray, distances: FloatArray, errors: FloatArray
) -> Overview:
    """Return the overview, given three coordinates for each node, and the distances and errors of the fitted edges."""
    geometry, measures, ends = searches.geometry, searches.measures, searches.surprises(_SURPRISES)
    columns = (
        *(searches.graph.ids[nodes] for nodes in ends),
        *(measure(*ends) for measure in (measures.distances, measures.standard_errors, measures.probabilities)),
    )
    overview = Overview(
        report=searches.report,
        summary=summary,
        points=points,
        component=geometry.component,
        edges=searches.edges,
        distances=distances,
        standard_errors=errors,
        surprises=[Surprise(*row) for row in zip(*(column.tolist() for column in columns), strict=True)],
        surprise_ends=ends,
    )
    return overview.in_frame_of(geometry.placement) if isinstance(geometry, Anchored) else overview


def map_of(searches: Searches, space: Space, overview: Overview, described: Described, focus: IntArray) -> NodeMap:
    """Return the map of a sample of the nodes, which is all of them unless they are many."""
    graph, geometry = searches.graph, searches.geometry
    placement = geometry.placement if isinstance(geometry, Anchored) else None
    anchors = [kind[:: 1 + len(kind) // _ANCHORS_KEPT] for kind in _anchors(placement)] if placement else []
    nodes = sampled_nodes(searches, focus, [*overview.surprise_ends, *anchors])
    position = np.full(graph.node_count, ABSENT, np.int32)
    position[nodes] = np.arange(len(nodes))

    is_held = position != ABSENT
    touching = np.flatnonzero(is_held[searches.edges[0]] | is_held[searches.edges[1]])
    chosen = sampled_edges(searches, touching, is_held, focus)
    sources, targets = (ends[chosen] for ends in searches.edges)
    sources, targets = np.where(is_held[sources], (sources, targets), (targets, sources))
    inner = is_held[targets]
    edges = position[sources[inner]], position[targets[inner]]
    outside, far_ends = np.unique(targets[~inner], return_inverse=True)
    near = nearest_among(searches, nodes, edges)
    surprises = position[np.stack(overview.surprise_ends)]

    return NodeMap(
        node_count=graph.node_count,
        edge_count=len(searches.edges[0]),
        suffix=_suffix(overview.report.unit),
        warning="" if overview.has_fit and overview.report.verdict == "geometric" else f"{overview.headline}.",
        ids=list(map(str, graph.ids[nodes].tolist())),
        names=described.names(nodes),
        degrees=searches.degrees[nodes],
        component=geometry.component[nodes],
        main_component=overview.shown,
        views=[
            replace(view, points=view.points[np.r_[nodes, outside]].astype(np.float32))
            for view in views_of(overview, geometry)
        ],
        colourings=described.colourings(nodes) + _own_colourings(searches, space, nodes, touching, placement),
        edges=Pairs(*edges, searches.measures.distances(sources[inner], targets[inner]).astype(np.float32)),
        edges_leaving=(position[sources[~inner]], len(nodes) + far_ends),
        nearest=Pairs(near.sources, near.targets, near.distances.astype(np.float32)),
        surprises=tuple(surprises[:, (surprises != ABSENT).all(axis=0)]),
        anchoring=_anchoring(placement, nodes, geometry.component[nodes]) if placement else None,
        focus=position[focus[is_held[focus]]][:1],
    )


def _suffix(unit: str) -> str:
    """Other units are too long to repeat."""
    return " km" if unit == "km" else ""


def _anchors(placement: Placement) -> tuple[IntArray, IntArray]:
    """Return the trusted anchors and the contradicted ones."""
    return placement.anchors.nodes[~placement.contradicted], placement.anchors.nodes[placement.contradicted]


def _anchoring(placement: Placement, nodes: IntArray, component: IntArray) -> Anchoring:
    return Anchoring(
        placement.anchors.frame.columns,
        list(placement.coordinates[nodes].T),
        placement.radii[nodes].astype(np.float32),
        placement.fixed[component],
        *(np.flatnonzero(np.isin(nodes, kind)) for kind in _anchors(placement)),
    )


def _own_colourings(
    searches: Searches, space: Space, nodes: IntArray, touching: IntArray, placement: Placement | None
) -> list[Scale | Categories]:
    """Return what the fit knows of each node, the most telling first."""
    geometry, unit = searches.geometry, searches.report.unit

    def held(values: FloatArray) -> FloatArray:
        return values[nodes].astype(np.float32)

    def lengths(title: str, values: FloatArray, meaning: str) -> Scale | None:
        return scale(title, held(values), meaning=f"{meaning} Unit: {unit}.", suffix=_suffix(unit))

    found: list[Scale | Categories | None] = []
    if geometry.side is not None:
        found.append(
            categories("Side", ["" if side == NO_SIDE else str(side) for side in geometry.side[nodes].tolist()])
        )
    if placement:
        estimated = np.where(placement.radii > 0, placement.radii, np.nan)
        found.append(lengths("Radius", estimated, "A node is this near its position, with a chance of 95 %."))
    bending = f"Positive as on a ball, negative as on a saddle. Unit: 1 / ({unit})\N{SUPERSCRIPT TWO}."
    found += [
        lengths("Error", _mean_edge_errors(searches, touching), "The mean standard error of a node's edges."),
        scale("Curvature", held(space.curvature.values), held(space.curvature.errors), signed=True, meaning=bending),
        scale("Density", held(space.density.values), held(space.density.errors), meaning="Nodes in a unit of volume."),
        scale("Degree", held(searches.degrees)),
    ]
    if geometry.component.any():
        found.append(categories("Component", list(map(str, geometry.component[nodes].tolist()))))
    return [colouring for colouring in found if colouring]


def _mean_edge_errors(searches: Searches, edges: IntArray) -> FloatArray:
    """Return the mean standard error of each node's edges, right for the nodes that have all theirs among `edges`."""
    ends = [each[edges] for each in searches.edges]
    errors = np.tile(searches.measures.standard_errors(*ends), 2)
    sums = np.bincount(np.concatenate(ends), errors, searches.graph.node_count)
    return np.where(searches.geometry.fitted, sums / np.maximum(searches.degrees, 1), np.nan)
