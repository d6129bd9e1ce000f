"""Fit a graph that has been read, and report on it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgg_graph.core.graph import Graph
from rgg_graph.core.memory import require_memory
from rgg_graph.core.report import Evidence, Report
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.methods.components import Method, fit_components
from rgg_graph.methods.footprint import peak_bytes
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.methods.ties.reading import Ties, read_ties


class Parts(NamedTuple):
    """What a `Reconstruction` is made of."""

    graph: Graph
    geometry: Patchwork
    report: Report


def read_evidence(graph: Graph, recipe: Recipe) -> Ties:
    """Decide what the weights and directions mean. The paper's model knows only whether two nodes are joined."""
    if recipe.name != "likelihood":
        return Ties(graph.with_zeros_as_no_edge(), Evidence("absent" if graph.weights is None else "ignored"))
    choices = recipe.choices
    return read_ties(graph, weighted=choices.weighted, directed=choices.directed, seed=choices.seed)


def fitted(ties: Ties, recipe: Recipe, method: Method | None = None) -> Parts:
    """Fit each component by the recipe's method, or by a `method` that goes on from an earlier fit."""
    graph = ties.graph
    if recipe.name == "likelihood":  # cluster-net's needs follow from its scales, and it checks them itself
        nodes, edges = graph.node_count, graph.adjacency.nnz // 2
        work = f"Fitting {nodes:,} nodes and {edges:,} edges"
        needed = peak_bytes(nodes, edges, ties.evidence.directions)
        require_memory(needed, work, "Fit a part of the graph, or use a larger machine.")
    options = replace(recipe.options, marks=ties.marks, nodes=np.arange(graph.node_count) if method else None)
    geometry, finding, components = fit_components(graph, method or recipe.method, options)
    report = Report(
        **vars(finding),
        method=recipe.name,
        unit="mean edge length" if recipe.link is None else "the link's unit",
        components=components,
        sides=geometry.side_sizes,
        evidence=_unused(ties.evidence) if finding.shape == "paths" else ties.evidence,
        choices=recipe.choices,
    )
    return Parts(graph, geometry, report)


def _unused(evidence: Evidence) -> Evidence:
    """Hop counts have no use for weights or directions."""
    return Evidence("ignored" if evidence.uses_weights else evidence.weights)
