"""Tie a fit to known positions, and report on that in figures and in words."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from rgg_graph.adapters.columns import listed
from rgg_graph.anchors.geometry import Anchored, fewest_to_fix
from rgg_graph.core.graph import Graph
from rgg_graph.core.places import Anchors
from rgg_graph.core.progress import stage
from rgg_graph.core.report import AnchorReport
from rgg_graph.fitting.afresh import Parts
from rgg_graph.methods.geometry import scaled

# With fewer anchors than this, the radii held under 80 % of the nodes in some draws on real networks.
_FEW = 20
_MOST_NAMED = 5


def anchored(parts: Parts, anchors: Anchors) -> Parts:
    """Return the same fit, tied to these anchors in place of any others."""
    from rgg_graph.anchors.placing import place

    graph, before, report = parts
    with stage("Anchoring"):
        geometry = Anchored.of(before.free, place(graph, before.free, report, anchors))
    finding, found = scaled(report, geometry.scale / before.scale), anchor_report(graph, geometry)
    if found.contradicted:
        warnings.warn(contradictions_in_words(found, anchors.frame.is_earth), stacklevel=3)
    report = replace(report, link=finding.link, held_out=finding.held_out, unit=anchors.frame.unit, anchors=found)
    return Parts(graph, geometry, report)


def anchor_report(graph: Graph, geometry: Anchored) -> AnchorReport:
    placement = geometry.placement
    anchors, radii = placement.anchors, placement.radii
    misses, placed = placement.misses[~placement.contradicted & ~np.isnan(placement.misses)], ~np.isnan(radii)
    wrong = np.flatnonzero(placement.contradicted)
    wrong = wrong[np.argsort(-placement.misses[wrong], kind="stable")]
    report = AnchorReport(
        count=len(anchors.nodes),
        columns=anchors.frame.columns,
        median_miss=float(np.median(misses)) if len(misses) else None,
        median_radius=float(np.median(radii[radii > 0])) if (radii > 0).any() else None,
        contradicted=dict(zip(graph.ids[anchors.nodes[wrong]].tolist(), placement.misses[wrong].tolist(), strict=True)),
        nodes_loosely_placed=int(np.count_nonzero((radii > 0) & ~placement.fixed[geometry.component])),
        nodes_not_placed=int(np.count_nonzero(~placed)),
        in_words="",
    )
    return replace(report, in_words=_in_words(report, len(misses), anchors.frame.is_earth))


def contradictions_in_words(report: AnchorReport, is_earth: bool) -> str:
    named = [f"{node!r:.40} by {_length(miss, is_earth)}" for node, miss in report.contradicted.items()]
    more = f" and {len(named) - _MOST_NAMED:,} more" * (len(named) > _MOST_NAMED)
    return (
        f"The graph contradicts {len(named):,} of the anchors: {', '.join(named[:_MOST_NAMED])}{more}. Look for typing "
        "errors and swapped coordinates. Such an anchor is not used, and gets the position that the graph gives it."
    )


def _in_words(report: AnchorReport, tested: int, is_earth: bool) -> str:
    sentences = [f"{report.count:,} anchors, in {listed(report.columns)}."]
    if report.median_miss is not None:
        sentences.append(
            f"Left out in turn, half of them are placed to within {_length(report.median_miss, is_earth)}."
        )
    if report.median_radius is not None:
        sentences.append(
            f"A typical other node lies within {_length(report.median_radius, is_earth)} of its position, "
            "with a chance of 95 %."
        )
    if 0 < tested < _FEW:
        sentences.append(f"So few anchors measure this error only roughly: {_FEW} or more do better.")
    if report.nodes_loosely_placed:
        sentences.append(
            f"For {report.nodes_loosely_placed:,} nodes the anchors fix little more than the unit, being too few or "
            f"too nearly in one place or line: a component needs at least {fewest_to_fix(len(report.columns))}, "
            "spread over it. Those positions and radii are rough, and those distances are the fit's, scaled."
        )
    if report.nodes_not_placed:
        sentences.append(
            f"{report.nodes_not_placed:,} nodes are in components without anchors. They have no position, and their "
            "distances assume edges as long as elsewhere."
        )
    if report.contradicted:
        sentences.append(contradictions_in_words(report, is_earth))
    return " ".join(sentences)


def _length(value: float, is_earth: bool) -> str:
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + " km" * is_earth
