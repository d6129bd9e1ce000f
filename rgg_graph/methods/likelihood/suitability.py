"""Whether an old model still suits a graph that has changed. Each test raises `UnsuitedError`, which says why not.

The old fit ended on all of its edges, so those that it held out are not unseen any more. Only the added ones are, and
they are tested before the fit has moved to meet them. Misfits are compared with those of the last full fit, so that
many small changes add up.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.methods.likelihood.inference.misfits import Misfits, rare_weights, some_ties, too_long
from rgg_graph.methods.likelihood.inference.surface import State, Surface
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.waves import hops_from

# Shares of the edges. Beyond the first a warm start saves little; beyond the second the verdict is another graph's.
_MOST_AT_ONCE, _MOST_IN_ALL = 1 / 3, 2 / 3
# The share of misfits may grow by this much, by this part of itself, and by this part of the edges that are unseen.
_LEEWAY, _LEEWAY_A_MISFIT, _LEEWAY_AN_UNSEEN = 0.005, 0.2, 0.1
# Node effects of this variance would change distances.
_NEW_EFFECTS = 0.04
# In hops. So many newcomers this far from any old node are a new region, which only a search for a start unfolds.
_FAR_OUT, _MOST_FAR_OUT = 3, 10
# In median edges. Where all edges were short, the link pulls one that is longer than this with no limit.
_TEARING = 8.0
# An edge is in a seam if so many others have both ends within about this many median edges of its own.
_COMPANIONS, _SIDE_BY_SIDE = 3, 3.0
# A seam has this many ends, more than one node's move explains, and these times the long edges that chance would add.
_SEAM, _TIMES_THE_USUAL = 40, 3

NO_STATE = "the file was saved by an earlier release, without the state of its fit"


class UnsuitedError(Exception):
    """The message completes "Fitted afresh, since"."""


class Change(NamedTuple):
    """How a connected graph differs from the one that was fitted.

    Attributes:
        rows: Each node's number in the old geometry, or ABSENT.
        kept: The edges that the old fit saw.
        share: The greatest of the shares of the edges that were added, or removed, and of the nodes that have left.
        reweighted: The share of the edges that have another weight.
    """

    rows: IntArray
    kept: sparse.csr_array
    share: float
    reweighted: float


def state_to_resume(old: Surface, whole: Observed, share: float) -> State:
    """Return the old fit's state, with this `share` of change added, if the graph is still of the same kind."""
    if not old.state:
        raise UnsuitedError(NO_STATE)
    if share > _MOST_AT_ONCE:
        raise UnsuitedError(f"{share:.0%} of the graph has changed")
    if old.state.changed + share > _MOST_IN_ALL:
        raise UnsuitedError("most of the graph has changed since its model was chosen")
    if bool(old.weights) != bool(whole.scale):
        raise UnsuitedError(f"weights {'now' if whole.scale else 'no longer'} tell which nodes are nearer")
    if bool(len(old.reaches)) != whole.directed:
        raise UnsuitedError(f"directions {'now' if whole.directed else 'no longer'} show how far each node reaches")
    return old.state._replace(changed=old.state.changed + share)


def require_suited(usual: Misfits, whole: Observed, start: Parameters, known: BoolArray, unseen: Pairs) -> None:
    """Test the edges at the `start` of the refit, where the `known` nodes are as the old fit left them.

    `unseen` lists the added edges, each both ways.
    """
    if np.count_nonzero(hops_from(whole.adjacency, known) >= _FAR_OUT) > _MOST_FAR_OUT:
        raise UnsuitedError("the new nodes reach far beyond the old map")
    ties, share = some_ties(whole), len(unseen.sources) / whole.adjacency.nnz
    settled = known[ties.sources] & known[ties.targets]  # a newcomer's start is too rough for precise weights
    for found, before, what in (
        (too_long(whole, start, ties), usual.long_edges, "edges join nodes that the old map has far apart"),
        (rare_weights(start, ties)[settled], usual.rare_weights, "weights are far from what the old map expects"),
    ):
        if found.sum() > (before + _LEEWAY + _LEEWAY_A_MISFIT * before + _LEEWAY_AN_UNSEEN * share) * len(found):
            raise UnsuitedError(f"{found.mean():.1%} of the {what}, against {before:.1%} at the last full fit")
    _require_no_seam(usual, whole, start, unseen)


def _require_no_seam(usual: Misfits, whole: Observed, start: Parameters, unseen: Pairs) -> None:
    """A few long edges change every geodesic if they lie side by side, as false ones do not."""
    long = too_long(whole, start, unseen)
    ends = [start.points[nodes[long], : start.manifold.axis_count] for nodes in unseen[:2]]
    if whole.all_short and (np.linalg.norm(ends[0] - ends[1], axis=1) > _TEARING).any():
        raise UnsuitedError("a new edge is far longer than any before, and would tear the map")
    if long.sum() > (least := _SEAM + _TIMES_THE_USUAL * usual.long_edges * len(long)):
        gaps = cKDTree(both := np.hstack(ends)).query(both, [1 + _COMPANIONS])[0]
        if np.count_nonzero(gaps < _SIDE_BY_SIDE) > least:
            raise UnsuitedError("new edges run side by side between regions that the old map has far apart")


def require_no_hubs(old: State, found: Misfits) -> None:
    if old.all_short:  # whose nearly certain edges make any change of degree look like an effect; hubs would tear it
        return
    if not old.effect_variance and found.spare_variance > max(old.misfits.spare_variance, 0) + _NEW_EFFECTS:
        raise UnsuitedError("some nodes have become hubs")
