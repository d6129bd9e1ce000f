"""Bring a fit up to date with its graph, in the same frame and unit."""

from dataclasses import replace
from typing import Any

import numpy as np

from rgg_graph.adapters.sides import with_sides
from rgg_graph.adapters.weights import Weight
from rgg_graph.anchors.geometry import Anchored, require_anchored
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import ABSENT, id_array
from rgg_graph.core.places import NO_UNIT, Anchors
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Report, Update
from rgg_graph.fitting.afresh import Parts, fitted, read_evidence
from rgg_graph.fitting.anchoring import anchored
from rgg_graph.fitting.changes import changes
from rgg_graph.fitting.continuing import Continuation
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.fitting.rereading import earlier_numbers, is_weighted, reread
from rgg_graph.methods.charting import carried_bearings
from rgg_graph.methods.components import Method
from rgg_graph.methods.likelihood.suitability import NO_STATE
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.queries.search import component_labels


def updated(
    graph: Graph, geometry: Patchwork, report: Report, whole_graph: Any, weight: Weight, node_id: str | None
) -> Parts:
    """Return the fit of `whole_graph`, given that of an earlier `graph`."""
    before, recipe = Parts(graph, geometry, report), Recipe.of(report)
    given = reread(before, recipe.choices, whole_graph, weight, node_id)
    # Whether an id names one node or two was settled by the first fit, unless the two columns had none in common.
    given = with_sides(given, recipe.choices.two_sided if graph.side is not None else bool(recipe.choices.two_sided))
    recipe = recipe._replace(choices=replace(recipe.choices, weighted=is_weighted(recipe.choices, weight)))
    earlier = earlier_numbers(graph, given)
    if len(given.sources) and (earlier == ABSENT).all():
        raise InputError(
            f"None of these nodes is in the result: its ids look like {graph.ids.item(0)!r}, and these like "
            f"{given.ids.item(0)!r}. Give ids of the same kind or, for another graph, call reconstruct."
        )
    ties = read_evidence(given, recipe)
    with stage("Comparing the graphs"):
        changed = changes(before, ties.graph, earlier)
    if (
        report.choices
        and geometry.placed is None
        and not any(changed.counts.values())
        and (np.diff(earlier) == 1).all()
    ):
        return Parts(ties.graph, geometry, replace(report, update=Update(False, "Nothing has changed.")))
    if isinstance(geometry, Anchored):
        anchors, absent = _anchors_now(graph, geometry, ties.graph, changed.later)
    continuation = Continuation(before, recipe, changed, _why_afresh(report))
    method = Method(continuation.one, recipe.method.many and continuation.many)
    after = fitted(ties, recipe, method)
    if isinstance(geometry, Anchored):
        after = anchored(after, anchors)
        after = after._replace(geometry=replace(require_anchored(after.geometry), absent=absent))
    afresh, reason = continuation.outcome
    return Parts(
        after.graph,
        replace(after.geometry, bearings=carried_bearings(geometry, changed.later, after.geometry)),
        replace(
            after.report,
            unit=report.unit,
            sparsity=after.report.sparsity or report.sparsity,
            update=Update(afresh, reason, **changed.counts),
        ),
    )


def _why_afresh(report: Report) -> str | None:
    """Return why no component can go on from the old fit, or None."""
    if report.method != "likelihood":
        return "cluster-net has no state to go on from"
    if report.choices is None:
        return NO_STATE
    return None


def _anchors_now(old: Graph, geometry: Anchored, new: Graph, later: IntArray) -> tuple[Anchors, dict]:
    """Return the anchors whose nodes are in the graph now, and the others by id."""
    anchors = geometry.placement.anchors
    ids = [*old.ids[anchors.nodes].tolist(), *geometry.absent]
    nodes = np.r_[later[anchors.nodes], new.find(id_array(list(geometry.absent)))].astype(np.int32)
    coordinates = np.vstack([anchors.coordinates, *geometry.absent.values()])
    present = np.argsort(nodes)[np.count_nonzero(nodes == ABSENT) :]
    if np.bincount(component_labels(new.adjacency)[nodes[present]], minlength=1).max() < 2:
        raise InputError(
            f"Only {len(present):,} of the {len(ids):,} anchors are still in the graph. {NO_UNIT} "
            "Give others with result.anchored before the update, or call reconstruct."
        )
    absent = {ids[row]: coordinates[row] for row in np.flatnonzero(nodes == ABSENT)}
    return Anchors(anchors.frame, nodes[present], coordinates[present]), absent
