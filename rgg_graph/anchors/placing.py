"""Place every component of a graph by its anchors."""

from functools import cache, partial

import numpy as np
from scipy import sparse

from rgg_graph.anchors.cells import some_of
from rgg_graph.anchors.geometry import Placement, fewest_to_fix
from rgg_graph.anchors.sketch import scales_of, sketch
from rgg_graph.anchors.warp import Component
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, edge_ends
from rgg_graph.core.places import NO_UNIT, Anchors
from rgg_graph.core.report import Evidence, Report
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.methods.ties.ranking import as_strengths, levels_of
from rgg_graph.methods.ties.reading import edge_strengths

# A warp costs some milliseconds however small the component, so only this many get one: those with the most anchors.
_MOST_WARPED = 256
# Anchors fix a map if a plane through them is no less sure at a typical node than one anchor is by itself.
_MOST_LEVERAGE = 1.0
# This many nodes or edges tell a mean or a median.
_SAMPLE = 20_000


def place(graph: Graph, fit: Patchwork, report: Report, anchors: Anchors) -> Placement:
    """Return where the anchors put every node.

    Raises:
        InputError: If they do not even give a unit.
    """
    frame, known, component = anchors.frame, anchors.points, fit.component
    fitted, errors, owner = fit.embedding(), _edge_errors(graph, fit), component[anchors.nodes]
    scales = scales_of(fitted, component, anchors.nodes, known)
    counts = np.bincount(owner, minlength=len(scales)) * np.isfinite(scales)
    if not counts.any():
        raise InputError(NO_UNIT)
    points, radii = np.full((len(fitted), known.shape[1]), np.nan), np.full(len(fitted), np.nan)
    misses, contradicted = np.full(len(owner), np.nan), np.zeros(len(owner), bool)
    fixed, own_shares, spacings = np.zeros(len(scales), bool), np.ones(len(scales)), np.ones(len(scales))

    ties = cache(partial(_ties, graph, report.evidence))

    def ties_among(nodes: IntArray) -> sparse.csr_array:
        return ties() if len(nodes) == len(fitted) else ties()[nodes][:, nodes]

    most_first = np.argsort(-counts, kind="stable")[:_MOST_WARPED]
    for label in most_first[counts[most_first] >= fewest_to_fix(frame.dimension)]:
        nodes, mine = np.flatnonzero(component == label), np.flatnonzero(owner == label)
        local, own_map = np.searchsorted(nodes, anchors.nodes[mine]), fitted[nodes]
        own_map = own_map[:, own_map.any(axis=0)]
        own_ties = partial(ties_among, nodes)
        warped = Component(frame, own_map, errors[nodes], report.hubs, own_ties, local, known[mine]).warped()
        points[nodes], radii[nodes], contradicted[mine] = warped.points, warped.radii, warped.contradicted
        misses[mine] = frame.lengths(warped.points[local], known[mine])
        trusted = local[~warped.contradicted]
        fixed[label] = _leverage(own_map, trusted, frame.dimension) <= _MOST_LEVERAGE
        own_shares[label], spacings[label] = warped.own_share, warped.spacing or 1.0
        if fixed[label]:
            ends = _some_edges(graph, nodes)
            scales[label] = frame.lengths(points[ends[0]], points[ends[1]]).mean() / fit.distances(*ends).mean()
        else:
            (scales[label],) = scales_of(own_map, np.zeros(len(nodes), int), trusted, known[mine][~warped.contradicted])

    # Edges are taken to be as long in any other component as in the one with the most anchors.
    scales[~(scales > 0)] = scales[most_first[0]]
    rest = np.flatnonzero(np.isnan(radii) & np.isin(component, owner))
    if len(rest):
        mine = np.isnan(misses)
        local = np.searchsorted(rest, anchors.nodes[mine])
        sketched, radii[rest] = sketch(fitted[rest], errors[rest], component[rest], local, known[mine], scales)
        points[rest] = frame.nearest_points(sketched)
    points[anchors.nodes[~contradicted]], radii[anchors.nodes[~contradicted]] = known[~contradicted], 0
    return Placement(anchors, points, radii, misses, contradicted, scales, fixed, own_shares, spacings)


def _edge_errors(graph: Graph, fit: Patchwork) -> FloatArray:
    """Return for each node the lesser standard error of two of its edges, which is mostly the node's own."""
    starts, neighbours = graph.adjacency.indptr, graph.adjacency.indices
    nodes, errors = np.flatnonzero(np.diff(starts)).astype(np.int32), np.zeros(graph.node_count)
    ends = neighbours[starts[nodes]], neighbours[starts[nodes + 1] - 1]
    errors[nodes] = np.minimum(*(fit.standard_errors(nodes, end) for end in ends))
    return np.maximum(errors, 1e-6 * fit.edge_length)


def _ties(graph: Graph, evidence: Evidence) -> sparse.csr_array:
    if evidence.weights not in ("strengths", "lengths"):
        return graph.adjacency
    levels = sparse.csr_array(
        (levels_of(edge_strengths(graph, evidence)), edge_ends(graph.adjacency)), graph.adjacency.shape
    )
    return as_strengths(levels + levels.T)


def _some_edges(graph: Graph, nodes: IntArray) -> tuple[IntArray, IntArray]:
    sources = nodes[some_of(len(nodes), _SAMPLE)]
    rows, targets = graph.adjacency[sources].nonzero()
    some = some_of(len(rows), _SAMPLE)
    return sources[rows[some]].astype(np.int32), targets[some].astype(np.int32)


def _leverage(fitted: FloatArray, anchors: IntArray, dimension: int) -> float:
    """Return how far a typical node lies from the anchors along the map's main axes, in their spread along each."""
    some = fitted[some_of(len(fitted), _SAMPLE)]
    axes = np.linalg.svd(some - some.mean(axis=0), full_matrices=False)[2][:dimension].T
    middle = fitted[anchors].mean(axis=0)
    sites, offsets = (fitted[anchors] - middle) @ axes, (some - middle) @ axes
    products = sites.T @ sites + 1e-9 * offsets.var(axis=0).sum() * np.eye(axes.shape[1])
    return float(np.median(np.einsum("nk,kn->n", offsets, np.linalg.solve(products, offsets.T))))
