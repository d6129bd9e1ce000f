"""Go on with an earlier fit on a graph that has changed, as long as its model still suits."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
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
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.newcomers import resumed_parameters
from rgg_graph.methods.likelihood.solver.refinement import refine
from rgg_graph.methods.likelihood.suitability import (
    Change,
    UnsuitedError,
    require_no_hubs,
    require_suited,
    state_to_resume,
)
from rgg_graph.methods.likelihood.supernodes import Tethered
from rgg_graph.methods.ties.ranking import WEAKEST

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
    # A node most of whose edges are new may have moved, and is better placed anew.
    rows = np.where(2 * np.diff(change.kept.indptr) >= np.diff(adjacency.indptr), rows, ABSENT)
    order = _old_order(adjacency, rows)
    whole, number = observed_in(adjacency, options).among(order), np.argsort(order).astype(np.int32)
    unseen = Pairs(*(number[ends] for ends in (adjacency - change.kept).nonzero()))
    rng = np.random.default_rng([options.seed, whole.edge_count])  # the same sample again would add its noise again
    best, *others = (_refitted(surface, rows[order], whole, unseen, change, rng) for surface in surfaces)
    if options.link:  # whose unit is no surer than it was
        best = replace(best, scale_error=max(best.scale_error, surfaces[0].scale_error))
    geometry = Ensemble.in_unit_of(best, others, whole.adjacency) if others else best
    fit = even_if_thin(whole, Fit(geometry, replace(finding, link=best.link_curve())), options, rng)
    return replace(fit, order=order)


def _refitted(old: Surface, rows: IntArray, whole: Observed, unseen: Pairs, change: Change, rng: Generator) -> Surface:
    state = state_to_resume(old, whole, change.share)
    if state.all_short:
        whole = replace(whole, all_short=True)
    with stage("Testing the old model"):
        start = resumed_parameters(old, rows, whole, rng)
        if start.levels and whole.scale:
            cuts = _cuts_at(whole.scale.shares, state.shares, start.levels.cuts)
            start = replace(start, levels=replace(start.levels, cuts=cuts))
        require_suited(state.misfits, whole, start, rows != ABSENT, unseen)
    with stage("Refining the old fit"):
        rounds = min(int(max(change.share, change.reweighted) / _CHANGE_A_ROUND), _MOST_ROUNDS)
        # Reaches trade off against the density so softly that a short descent leaves them adrift.
        effort = () if whole.directed else (_RATE, _SWEEPS)
        final = last_round(whole, refine(whole, start, rng, rounds), rng, *effort)
    new = measure(final, rng)
    assert new.state
    require_no_hubs(state, new.state.misfits)
    return replace(new, state=new.state._replace(misfits=state.misfits, changed=state.changed), scale=old.scale)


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
    bounds[:WEAKEST, 1] = cuts[0, 1]
    return bounds


def _old_order(adjacency: sparse.csr_array, rows: IntArray) -> IntArray:
    """The old fit had neighbours near each other in memory. A newcomer goes beside one of its own."""
    beside = np.maximum.reduceat(rows[adjacency.indices], adjacency.indptr[:-1])
    return np.argsort(np.where(rows == ABSENT, beside, rows), kind="stable").astype(np.int32)
