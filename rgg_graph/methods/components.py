"""Fit a graph of any number of components."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.errors import InputError, NoGeometryError
from rgg_graph.core.graph import Graph, edge_ends
from rgg_graph.core.report import Components, Finding, LinkCurve
from rgg_graph.methods.geometry import Fit, Geometry, Options
from rgg_graph.methods.patchwork import NO_SIDE, NOT_FITTED, Patchwork
from rgg_graph.methods.triangles import look_random
from rgg_graph.queries.search import component_labels
from rgg_graph.queries.sides import find_sides

FEWEST_NODES = 6
# A component gets a model of its own if it is this large, or if it is among the first few and not tiny.
_LARGE, _FIRST_FEW, _NOT_TINY = 2000, 4, 100
_EDGES_FOR_A_MEAN = 100_000  # which give it to 0.2 %


class Method(NamedTuple):
    """`one` fits a connected graph. `many` fits small components together, given their mean edge length."""

    one: Callable[[sparse.csr_array, Options], Fit]
    many: Callable[[sparse.csr_array, IntArray, float, Options], Geometry] | None


def fit_components(graph: Graph, method: Method, options: Options) -> tuple[Patchwork, Finding, Components]:
    """Fit each component that can be fitted. The finding is that of the largest of them."""
    adjacency, options = graph.adjacency, replace(options, keys=graph.keys)
    if not adjacency.nnz:
        raise InputError(f"The graph has {adjacency.shape[0]} nodes and no edges between different nodes.")
    component = component_labels(adjacency)
    sizes = np.bincount(component)
    edges = (np.bincount(component, np.diff(adjacency.indptr)) // 2).astype(int)
    weighted = bool(options.marks and len(options.marks.tops))
    waiting = (sizes >= FEWEST_NODES) & ((edges < sizes * (sizes - 1) // 2) | weighted)
    if not waiting.any() and (np.count_nonzero(edges) == 1 or sizes[edges > 0].sum() < FEWEST_NODES or options.link):
        raise InputError(_why_nothing_fits(int(sizes[0])))
    part, local = np.full(len(component), NOT_FITTED, np.int32), np.zeros(len(component), np.int32)
    parts: list[Geometry] = []
    side = np.full(len(component), NO_SIDE, np.int8) if graph.side is None else graph.side.astype(np.int8)

    def subgraph(nodes: IntArray) -> sparse.csr_array:
        return adjacency if len(nodes) == len(component) else adjacency[nodes][:, nodes]

    def sides_of(nodes: IntArray, among: sparse.csr_array) -> BoolArray | None:
        found = find_sides(among) if graph.side is None else graph.side[nodes]
        if found is None:
            return None
        side[nodes] = found
        return found ^ found[0]  # which side the input calls the first must not change the fit

    def add(nodes: IntArray, geometry: Geometry) -> None:
        part[nodes], local[nodes] = len(parts), np.arange(len(nodes))
        parts.append(geometry)

    finding, edge_length = _NOTHING_FITTED, 1.0
    for label in np.flatnonzero(_deserve_a_model(sizes, waiting)):
        nodes, waiting[label] = np.flatnonzero(component == label), False
        among, sparsity = subgraph(nodes), options.sparsity or finding.sparsity
        try:
            fit = method.one(among, replace(options.among(nodes), sparsity=sparsity, side=sides_of(nodes, among)))
        except (InputError, NoGeometryError):
            if not parts:
                raise
            continue  # a lesser component without geometry is reported as not fitted
        add(nodes if fit.order is None else nodes[fit.order], fit.geometry)
        if len(parts) == 1:
            finding = fit.finding
            if options.link or options.nodes is not None:  # or it is the unit
                step = 1 if options.link else 1 + among.nnz // _EDGES_FOR_A_MEAN
                ends = (local[nodes][end[::step]] for end in edge_ends(among))
                edge_length = float(fit.geometry.distances(*ends).mean())
    if waiting.any() and method.many and options.require_geometry and not weighted:
        nodes = np.flatnonzero(waiting[component])
        waiting[waiting] = ~look_random(subgraph(nodes), (np.cumsum(waiting) - 1)[component[nodes]])
    if waiting.any() and method.many:
        nodes = np.flatnonzero(waiting[component])
        labels = (np.cumsum(waiting) - 1)[component[nodes]]
        among = subgraph(nodes)
        shared = replace(options.among(nodes), dimension=min(finding.dimension, 3), side=sides_of(nodes, among))
        add(nodes, method.many(among, labels, edge_length, shared))
    fitted = np.bincount(component, part != NOT_FITTED) > 0
    geometry = Patchwork(component, part, local, tuple(parts), edge_length)
    if (side != NO_SIDE).any():
        side = side if graph.side is not None else _starts_first(graph, component, side)
        geometry = replace(geometry, side=side, chance_within_a_side=_chance_within_a_side(adjacency, component, side))
    return geometry, finding, Components(sizes, edges, fitted)


def _starts_first(graph: Graph, component: IntArray, side: IntArray) -> IntArray:
    """Number each component's sides so that most edges start on side 0, which tells kinds of node in a table."""
    sources, targets = graph.joined
    balance = np.bincount(component[sources], side[sources] - side[targets], component.max() + 1)
    return np.where((balance > 0)[component] & (side != NO_SIDE), 1 - side, side).astype(np.int8)


def _chance_within_a_side(adjacency: sparse.csr_array, component: IntArray, side: IntArray) -> float:
    sources, targets = (side[end] for end in edge_ends(adjacency))
    sizes = np.bincount((2 * component + side)[side != NO_SIDE]).astype(float)
    return np.count_nonzero((sources == targets) & (sources != NO_SIDE)) / max(float(sizes @ (sizes - 1)) / 2, 1)


def _deserve_a_model(sizes: IntArray, can_be_fitted: BoolArray) -> BoolArray:
    rank = np.cumsum(can_be_fitted)
    return can_be_fitted & ((rank == 1) | (sizes >= _LARGE) | ((rank <= _FIRST_FEW) & (sizes >= _NOT_TINY)))


def _why_nothing_fits(largest: int) -> str:
    if largest < FEWEST_NODES:
        return f"The largest component has {largest} nodes, and at least {FEWEST_NODES} are needed."
    return (
        f"The graph is complete: each of {largest} nodes is joined to every other, and no weights show which pairs "
        "are nearer than others."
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
