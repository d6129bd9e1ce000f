"""Add new nodes to a fit, and change nothing that it says about the old ones."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from rgg_graph.adapters.weights import Weight
from rgg_graph.anchors.geometry import Anchored
from rgg_graph.anchors.newcomers import with_positions
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.graph import Graph, simple_adjacency
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Components, Report, Update
from rgg_graph.fitting.afresh import Parts
from rgg_graph.fitting.anchoring import anchor_report
from rgg_graph.fitting.growing import Growth, grown
from rgg_graph.fitting.joining import Joined, joined, new_edges_by_component, spread
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.fitting.rereading import reread
from rgg_graph.methods.patchwork import NO_SIDE, NOT_FITTED, Patchwork, Placed


def extended(
    graph: Graph, geometry: Patchwork, report: Report, new_edges: Any, weight: Weight, node_id: str | None
) -> Parts:
    """Return the parts of a result that also has the rows of `new_edges`, after its own, and their new nodes."""
    before, choices = Parts(graph, geometry, report), Recipe.of(report).choices
    both = joined(before, reread(before, choices, new_edges, weight, node_id))
    new, old = both.earlier == ABSENT, report.components
    if len(new) and new.all():
        warnings.warn(
            f"No new edge touches a node of the result, whose ids look like {graph.ids.item(0)!r:.40}, so the likes of "
            f"{both.added.ids.item(0)!r:.40} have no place. To fit new components, call update.",
            stacklevel=3,
        )
    count = max(len(old.sizes), both.component.max(initial=0) + 1)
    sizes, edges, fitted = (np.pad(column, (0, count - len(column))) for column in (old.sizes, old.edges, old.fitted))
    added = new_edges_by_component(before, both)
    sizes, edges = (
        sizes + np.bincount(both.component[new], minlength=count),
        edges + np.bincount(added, minlength=count),
    )
    order = np.argsort(-sizes, kind="stable")
    with stage("Placing new nodes"):
        after = _patchwork(before, both, np.argsort(order).astype(np.int32), choices.seed)
        if isinstance(geometry, Anchored):
            after = with_positions(geometry, after, both.later, both.numbers, order)
    unplaced = np.count_nonzero(~fitted[both.component[new]])
    reason = "New nodes were placed, and nothing old has moved."
    reason += f" New nodes in components that are not fitted: {unplaced:,}." * bool(unplaced)
    reason += f" Rows that count as no edge: {both.added.no_edge_count:,}." * bool(both.added.no_edge_count)
    bearings = geometry.bearings and geometry.bearings._replace(nodes=both.later[geometry.bearings.nodes])
    return Parts(
        both.graph,
        replace(after, bearings=bearings),
        replace(
            report,
            components=Components(sizes[order], edges[order], fitted[order]),
            sides=after.side_sizes,
            anchors=anchor_report(both.graph, after) if isinstance(after, Anchored) else None,
            update=Update(False, reason, nodes_added=int(new.sum()), edges_added=len(added)),
        ),
    )


def _patchwork(before: Parts, both: Joined, ranks: IntArray, seed: int) -> Patchwork:
    """Return the fit with the new nodes, without anchors. `ranks` holds the new number of each component."""
    old, count, new = before.geometry, both.graph.node_count, both.earlier == ABSENT

    def by_node(values: np.ndarray, more: Any) -> np.ndarray:
        return spread(count, both.later, values, both.numbers, more)

    part_of = np.full(len(ranks), NOT_FITTED, np.int32)
    part_of[old.component] = old.part
    owner, parts, rng = part_of[both.component], list(old.parts), np.random.default_rng(seed)
    part, local = by_node(old.part, owner), by_node(old.local, 0)
    side = None if old.side is None else by_node(old.side, both.side)
    sources, targets = both.added.joined
    for index in np.unique(owner[new & (owner != NOT_FITTED)]):
        nodes, newcomers = np.flatnonzero(part == index), both.numbers[new & (owner == index)]
        local[newcomers] = np.arange(size := len(nodes) - len(newcomers), len(nodes))
        members = np.empty_like(nodes)
        members[local[nodes]] = nodes
        rows = (owner[sources] == index) & (new[sources] | new[targets])
        links = simple_adjacency(len(nodes), *(local[both.numbers[ends[rows]]] for ends in (sources, targets)))
        sides = None if side is None or side[newcomers[0]] == NO_SIDE else side == 1
        growth = Growth(both.graph, before.report.evidence, members, size, links, sides, old.edge_length, rng)
        parts[index] = grown(parts[index], growth)
    placed = old.placed or Placed(np.zeros(len(both.later), bool), len(before.graph.sources))
    return replace(
        old.free,
        component=ranks[by_node(old.component, both.component)],
        part=part,
        local=local,
        parts=tuple(parts),
        side=side,
        placed=placed._replace(nodes=by_node(placed.nodes, True)),
    )
