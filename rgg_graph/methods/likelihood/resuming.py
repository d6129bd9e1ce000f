"""Go on with an earlier fit on a graph that has changed, as long as its model still suits."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import logit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Finding
from rgg_graph.methods.geometry import Fit, Geometry, Options
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.measure import last_round, measure
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.method import even_if_thin, observed_in
from rgg_graph.methods.likelihood.newcomers import resumed_parameters
from rgg_graph.methods.likelihood.solver.refinement import refine
from rgg_graph.methods.likelihood.suitability import (
    Change,
    UnsuitedError,
    require_no_hubs,
    require_same_kind,
    require_suited,
)
from rgg_graph.methods.likelihood.supernodes import Tethered

# Sampled pairs for each edge, and sweeps. Fewer than in a first fit, since the last one's work is not lost.
_RATE, _SWEEPS = 4.0, 6
# One more round comes before that for each such share of the edges or the weights that has changed, up to so many.
_CHANGE_A_ROUND, _MOST_ROUNDS = 0.06, 3


def surfaces_of(geometry: Geometry, rows: IntArray) -> tuple[tuple[Surface, ...], IntArray]:
    """Return any surfaces that a geometry is made of, and its `rows` as theirs: ABSENT for a node that is on none."""
    match geometry:
        case Tethered():
            on_it = (rows != ABSENT) & (geometry.slack[rows] == 0)
            return surfaces_of(geometry.core, np.where(on_it, geometry.hosts[rows], ABSENT))
        case Ensemble(members):
            return members, rows
        case EvenEdges(surface) | (Surface() as surface):
            return (surface,), rows
    return (), rows


def resumed(old: Geometry, finding: Finding, change: Change, adjacency: sparse.csr_array, options: Options) -> Fit:
    """Return the fit of a connected graph, started from `old`. Its verdict and held-out figures stay as they were.

    Raises:
        UnsuitedError: If the graph should be fitted afresh.
    """
    surfaces, rows = surfaces_of(old, change.rows)
    if not surfaces:
        raise UnsuitedError("hop counts have no state to go on from")
    # A node that has lost most of its neighbours may have moved, and is better placed anew.
    rows = np.where(2 * np.diff(change.kept.indptr) >= np.diff(adjacency.indptr), rows, ABSENT)
    order = _old_order(adjacency, rows)
    whole = observed_in(adjacency, options).among(order)
    require_same_kind(surfaces[0], whole, change.share)
    rng = np.random.default_rng([options.seed, whole.edge_count])  # the same sample again would add its noise again
    whole, rows = replace(whole, all_short=surfaces[0].state.all_short), rows[order]
    members = []
    for surface in surfaces:
        with stage("Testing the old model"):
            parameters = resumed_parameters(surface, rows, whole, rng)
            if parameters.levels and whole.scale:
                cuts = _cuts_at(whole.scale.shares, surface.state.shares, parameters.levels.cuts)
                parameters = replace(parameters, levels=replace(parameters.levels, cuts=cuts))
            if not members:
                added = (adjacency - change.kept)[order].nonzero()
                require_suited(surface, whole, parameters, rows != ABSENT, (added[0], np.argsort(order)[added[1]]))
        with stage("Refining the old fit"):
            rounds = min(int(max(change.share, change.reweighted) / _CHANGE_A_ROUND), _MOST_ROUNDS)
            # Reaches trade off against the density so softly that a short descent leaves them adrift.
            effort = () if whole.directed else (_RATE, _SWEEPS)
            final = last_round(whole, refine(whole, parameters, rng, rounds), rng, *effort)
        fresh = measure(final, rng)
        if not members:
            require_no_hubs(surface, fresh)
        state = fresh.state._replace(misfits=surface.state.misfits, changed=surface.state.changed + change.share)
        members.append(
            replace(
                fresh,
                state=state,
                scale=surface.scale,
                scale_error=max(fresh.scale_error, surface.scale_error * bool(options.link)),
            )
        )
    best, *others = members
    geometry = Ensemble.in_unit_of(best, others, whole.adjacency) if others else best
    fit = even_if_thin(whole, Fit(geometry, replace(finding, link=best.link_curve())), options, rng)
    return replace(fit, order=order)


def _cuts_at(shares: FloatArray, old_shares: FloatArray, cuts: FloatArray) -> FloatArray:
    """Return the cuts for levels with these shares of the edges below them. Only a weight's rank has a meaning."""
    if np.array_equal(shares, old_shares):
        return cuts
    inner = (old_shares[:-1] > 0) & (old_shares[:-1] < 1)
    known, firsts = np.unique(logit(old_shares[:-1][inner]), return_index=True)
    lower, wanted = cuts[inner, 0][firsts], logit(shares.clip(1e-9, 1 - 1e-9))
    # Beyond the old levels the cuts go on rising, but stay above the cut-off.
    slope = np.ptp(lower) / np.ptp(known) if len(known) > 1 else 1.0
    moved = np.interp(wanted, known, lower) + slope * np.maximum(wanted - known[-1], 0)
    moved = cuts[0, 0] + (moved - cuts[0, 0]) * np.minimum(shares / old_shares[:-1][inner].min(), 1)
    moved[shares == 1] = cuts[0, 1]
    bounds = np.column_stack([moved[:-1], moved[1:]]).astype(np.float32)
    bounds[:2, 1] = cuts[0, 1]
    return bounds


def _old_order(adjacency: sparse.csr_array, rows: IntArray) -> IntArray:
    """The old fit had neighbours near each other in memory. A newcomer goes beside one of its own."""
    beside = np.maximum.reduceat(rows[adjacency.indices], adjacency.indptr[:-1])
    return np.argsort(np.where(rows == ABSENT, beside, rows), kind="stable").astype(np.int32)
