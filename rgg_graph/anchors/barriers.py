"""Latent against physical distance, along edges whose ends both have known positions."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from rgg_graph.anchors.geometry import Anchored
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError

# What is usual at a distance is the median of a band of at least this many edges; there are at most so many bands.
_EDGES_A_BAND, _MOST_BANDS = 50, 200
# Bands are narrowest at both ends, where the bias changes fastest. This is the log-odds of the outermost.
_OUTERMOST = 7


class Stretches(NamedTuple):
    """How many times as far the fit puts some ends as is usual at their physical distance; and its standard error."""

    ratios: FloatArray
    errors: FloatArray


def edge_barriers(geometry: Anchored, edges: tuple[IntArray, IntArray]) -> tuple[IntArray, IntArray, dict[str, Any]]:
    """Return the fitted edges between anchors, and their columns."""
    ends, physical, stretches = _compared(geometry, edges)
    columns = {"physical_distance": physical, "latent_distance": physical * stretches.ratios}
    return *ends, columns | {"stretch": stretches.ratios, "stretch_error": stretches.errors}


def node_barriers(geometry: Anchored, edges: tuple[IntArray, IntArray]) -> dict[str, Any]:
    """Return columns with a value for each node."""
    ends, _, stretches = _compared(geometry, edges)
    means, counts = _node_stretches(len(geometry.component), ends, stretches)
    return {"stretch": means.ratios, "stretch_error": means.errors, "edges": counts}


def _compared(
    geometry: Anchored, edges: tuple[IntArray, IntArray]
) -> tuple[tuple[IntArray, IntArray], FloatArray, Stretches]:
    """Anchors that the graph contradicts count as given: with all positions known, those are what is looked for."""
    anchors, fit = geometry.placement.anchors, geometry.free
    number = np.full(len(fit.component), -1)
    number[anchors.nodes] = np.arange(len(anchors.nodes))
    kept = (number[edges[0]] >= 0) & (number[edges[1]] >= 0) & fit.fitted[edges[0]]
    ends, points = (edges[0][kept], edges[1][kept]), anchors.points
    physical = anchors.frame.lengths(points[number[ends[0]]], points[number[ends[1]]])
    scales = geometry.placement.scales[fit.component[ends[0]]]
    return ends, physical, _edge_stretches(physical, scales * fit.distances(*ends), scales * fit.standard_errors(*ends))


def _edge_stretches(physical: FloatArray, latent: FloatArray, latent_errors: FloatArray) -> Stretches:
    """Compare distinct edges. Noise makes short distances read long, so each is set against others of its length."""
    if len(physical) < _EDGES_A_BAND:
        raise InputError(
            f"Only {len(physical):,} fitted edges join two anchors, and it takes {_EDGES_A_BAND} to compare them. "
            "Barriers compare the fit with known positions, so give as anchors all the nodes that have one."
        )
    order = np.argsort(physical, kind="stable")
    shares = 1 / (1 + np.exp(np.linspace(_OUTERMOST, -_OUTERMOST, _MOST_BANDS)))
    whole_bands = len(order) // _EDGES_A_BAND
    cuts = np.unique(np.rint(shares * whole_bands).astype(int))
    cuts = cuts[(cuts > 0) & (cuts < whole_bands)] * len(order) // whole_bands
    # Edges of one length stay in one band, as on a grid.
    cuts = np.unique(np.searchsorted(physical[order], physical[order[cuts]]))
    bands = np.split(order, cuts[cuts > 0])
    middles, usual = (np.array([np.median(values[band]) for band in bands]) for values in (physical, latent))
    usual = isotonic_regression(usual, weights=list(map(len, bands))).x
    # Beyond the last band there is no bias left, and one distance is in proportion to the other.
    expected = np.interp(physical, middles, usual) * np.maximum(physical / (middles[-1] or np.inf), 1)
    expected = np.maximum(expected, 1e-9 * usual[-1])
    return Stretches(latent / expected, latent_errors / expected)


def _node_stretches(count: int, ends: tuple[IntArray, IntArray], edges: Stretches) -> tuple[Stretches, IntArray]:
    """Return the mean over each node's edges, NaN without any; and their number."""
    nodes = np.concatenate(ends)
    degrees = np.bincount(nodes, minlength=count)
    divisor = np.where(degrees > 0, degrees, np.nan)

    def mean(values: FloatArray) -> FloatArray:
        return np.bincount(nodes, np.tile(values, 2), count) / divisor

    # Half an edge's variance is the node's own, which all its edges share. The other ends' halves average out.
    return Stretches(mean(edges.ratios), np.sqrt(mean(edges.errors**2) * (1 + 1 / divisor) / 2)), degrees
