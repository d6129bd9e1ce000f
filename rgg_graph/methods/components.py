"""Fit a graph of any number of components."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.errors import InputError, NoGeometryError
from rgg_graph.core.graph import edge_ends
from rgg_graph.core.report import Components, Finding, LinkCurve
from rgg_graph.methods.geometry import Fit, Geometry, Options
from rgg_graph.methods.patchwork import NOT_FITTED, Patchwork
from rgg_graph.queries.search import component_labels

FEWEST_NODES = 6
# A component gets a model of its own if it is this large, or if it is among the first few and not tiny.
_LARGE, _FIRST_FEW, _NOT_TINY = 2000, 4, 100


class Method(NamedTuple):
    """`one` fits a connected graph. `many` fits small components together, given dimension, edge length and seed."""

    one: Callable[[sparse.csr_array, Options], Fit]
    many: Callable[[sparse.csr_array, IntArray, int, float, int], Geometry] | None


def fit_components(
    adjacency: sparse.csr_array, method: Method, options: Options
) -> tuple[Patchwork, Finding, Components]:
    """Fit each component that can be fitted. The finding is that of the largest of them."""
    if not adjacency.nnz:
        raise InputError(f"The graph has {adjacency.shape[0]} nodes and no edges between different nodes.")
    component = component_labels(adjacency)
    sizes = np.bincount(component)
    edges = (np.bincount(component, np.diff(adjacency.indptr)) // 2).astype(int)
    waiting = (sizes >= FEWEST_NODES) & (edges < sizes * (sizes - 1) // 2)
    if not waiting.any() and (np.count_nonzero(edges) == 1 or sizes[edges > 0].sum() < FEWEST_NODES or options.link):
        raise InputError(_why_nothing_fits(int(sizes[0])))
    part, local = np.full(len(component), NOT_FITTED, np.int32), np.zeros(len(component), np.int32)
    parts: list[Geometry] = []

    def subgraph(nodes: IntArray) -> sparse.csr_array:
        return adjacency if len(nodes) == len(component) else adjacency[nodes][:, nodes]

    def add(nodes: IntArray, geometry: Geometry) -> None:
        part[nodes], local[nodes] = len(parts), np.arange(len(nodes))
        parts.append(geometry)

    finding, edge_length = _NOTHING_FITTED, 1.0
    for label in np.flatnonzero(_deserve_a_model(sizes, waiting)):
        nodes, waiting[label] = np.flatnonzero(component == label), False
        try:
            fit = method.one(subgraph(nodes), replace(options, sparsity=options.sparsity or finding.sparsity))
        except (InputError, NoGeometryError):
            if not parts:
                raise
            continue  # a lesser component without geometry is reported as not fitted
        add(nodes if fit.order is None else nodes[fit.order], fit.geometry)
        if len(parts) == 1:
            finding = fit.finding
            if options.link:
                edge_length = float(
                    fit.geometry.distances(*(local[nodes][end] for end in edge_ends(subgraph(nodes)))).mean()
                )
    if waiting.any() and method.many:
        nodes = np.flatnonzero(waiting[component])
        labels = (np.cumsum(waiting) - 1)[component[nodes]]
        add(nodes, method.many(subgraph(nodes), labels, min(finding.dimension, 3), edge_length, options.seed))
    fitted = np.bincount(component, part != NOT_FITTED) > 0
    return Patchwork(component, part, local, tuple(parts), edge_length), finding, Components(sizes, edges, fitted)


def _deserve_a_model(sizes: IntArray, can_be_fitted: BoolArray) -> BoolArray:
    rank = np.cumsum(can_be_fitted)
    return can_be_fitted & ((rank == 1) | (sizes >= _LARGE) | ((rank <= _FIRST_FEW) & (sizes >= _NOT_TINY)))


def _why_nothing_fits(largest: int) -> str:
    if largest < FEWEST_NODES:
        return f"The largest component has {largest} nodes, and at least {FEWEST_NODES} are needed."
    return (
        f"The graph is complete: each of {largest} nodes is joined to every other, so no pair is nearer than another."
    )


_NOTHING_FITTED = Finding(
    "weak",
    "Every component is complete or too small to fit, so every edge has the same length.",
    1,
    "paths",
    False,
    None,
    LinkCurve(np.array([0.0, 1.0]), np.ones(2)),
    None,
)
