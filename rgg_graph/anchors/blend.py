"""Where the anchors put every node of one component: a process for each layout, weighted by leaving anchors out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgg_graph.anchors.cells import nearest_among, some_of
from rgg_graph.anchors.process import NEGLIGIBLE, Process
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel

# A process costs the cube of its anchors, and their number at every node. Any others correct it locally.
_MOST_IN_A_PROCESS = 160
# From this many anchors the correction does nearly all the work, and a process needs only so many.
_CROWD, _IN_A_CROWD = 10_000, 64
# Predicting this many points takes a third of a second. A large graph keeps fewer layouts, to keep to that.
_MOST_PREDICTIONS = 60_000
# A miss below this share of the usual one is luck, and earns a layout nothing more.
_LUCK = 0.3
# How sharply the layout with the least misses is preferred. From 1 to 1.5 did equally well.
_DECISIVENESS = 1.25
# The correction is a mean over this many anchors, which leaves little of their own errors in it.
_NEIGHBOURS = 12
# How much more the nearest of those counts than the farthest: from an even mean to little more than the nearest.
_SHARPNESSES = (0.0, 10.0, 100.0)
# This many anchors suffice to choose among those.
_MOST_TRIED = 5000
_NODES_A_CHUNK = 512  # whose kernels stay in the cache
_ROWS_A_CHUNK = 1 << 14


class Estimates(NamedTuple):
    """Each node's point, and the spread of its error up to a common factor. An anchor's are those without it.

    `own_share` is the share of a typical error's variance that a node does not have in common with those near it.
    """

    points: FloatArray
    spreads: FloatArray
    own_share: float


class Member(NamedTuple):
    weight: float
    layout: FloatArray
    process: Process


@dataclass(frozen=True, eq=False)
class Blend:
    """Processes on the `basis`, a sample of the `anchors`, whose true points are `known`. The best comes first."""

    anchors: IntArray
    known: FloatArray
    basis: IntArray
    members: list[Member]

    @classmethod
    def fit(cls, layouts: Sequence[FloatArray], anchors: IntArray, known: FloatArray, dimension: int) -> Blend:
        basis = some_of(len(anchors), _MOST_IN_A_PROCESS if len(anchors) < _CROWD else _IN_A_CROWD)
        processes = [Process.fit(layout[anchors[basis]], known[basis], dimension) for layout in layouts]
        misses = np.array([np.linalg.norm(each.residuals, axis=1) for each in processes]) + np.finfo(float).tiny
        # Logs keep a few far misses from deciding. Their mean is known to about one over the root of their number.
        losses = np.log(misses + _LUCK * misses.min(axis=0).mean()).mean(axis=1)
        weights = np.exp(_DECISIVENESS * np.sqrt(len(basis)) * (losses.min() - losses))
        kept = [index for index in np.argsort(-weights) if weights[index] >= NEGLIGIBLE]
        most = max(_MOST_PREDICTIONS // len(layouts[0]), 1)
        # The first layout is the fitted map, which is safe at nodes that another puts far from any anchor.
        kept = [index for rank, index in enumerate(kept) if rank < most or index == 0]
        members = [Member(weights[index], layouts[index], processes[index]) for index in kept]
        return cls(anchors, known, basis, members)

    def estimate(self, nodes: IntArray) -> Estimates:
        """Estimate `nodes`, which are in rising order and include the anchors."""
        pieces = in_parallel(lambda rows: self._at(nodes[rows]), chunks(len(nodes), _NODES_A_CHUNK))
        points, variances = map(np.concatenate, zip(*pieces, strict=True))
        rows, best = np.searchsorted(nodes, self.anchors), self.members[0].process
        residuals, basis = self.known - points[rows], rows[self.basis]
        points[basis], variances[basis] = self._mixed(
            [(self.known[self.basis] - each.residuals, each.left_out_variances) for _, _, each in self.members]
        )
        spreads = np.sqrt(variances)
        if len(self.anchors) > len(self.basis):
            return _corrected(points, spreads, rows, self.known, residuals)
        return Estimates(points, spreads, best.own_variance / best.usual_variance)

    def _at(self, nodes: IntArray) -> tuple[FloatArray, FloatArray]:
        return self._mixed([process.predict(layout[nodes]) for _, layout, process in self.members])

    def _mixed(self, predictions: list[tuple[FloatArray, FloatArray]]) -> tuple[FloatArray, FloatArray]:
        """A layout counts less at a node that it puts far from any anchor. Where they disagree, the variance grows."""
        means, variances = map(np.array, zip(*predictions, strict=True))
        weights = np.array([[weight * process.usual_variance] for weight, _, process in self.members]) / variances
        weights /= weights.sum(axis=0)
        mean = np.einsum("vn,vnk->nk", weights, means)
        return mean, np.einsum("vn,vn->n", weights, variances + np.square(means - mean).sum(axis=2))


def _corrected(
    points: FloatArray, spreads: FloatArray, anchors: IntArray, known: FloatArray, residuals: FloatArray
) -> Estimates:
    """Add to each point the residuals of the anchors around it, as far as that brings the anchors themselves nearer."""
    gaps, near = nearest_among(points[anchors], points, _NEIGHBOURS + 1)
    number = np.full(len(points), -1)
    number[anchors] = np.arange(len(anchors))

    def shares(rows: IntArray | slice, sharpness: float) -> FloatArray:
        relative = gaps[rows] / (gaps[rows, -1:] + np.finfo(float).tiny)
        weights = (near[rows] != number[rows, None]) / (1 + sharpness * relative**2)
        return weights / weights.sum(axis=1, keepdims=True)

    def around(values: FloatArray, rows: IntArray | slice, sharpness: float) -> FloatArray:
        return np.einsum("nk,nk...->n...", shares(rows, sharpness), values[near[rows]])

    def everywhere(values: FloatArray, sharpness: float) -> FloatArray:
        return np.concatenate(
            in_parallel(lambda rows: around(values, rows, sharpness), chunks(len(points), _ROWS_A_CHUNK))
        )

    def trial(sharpness: float) -> tuple[float, float, float]:
        tried = some_of(len(anchors), _MOST_TRIED)
        wanted, offered = known[tried] - points[anchors[tried]], around(residuals, anchors[tried], sharpness)
        amount = np.clip(np.vdot(wanted, offered) / (np.vdot(offered, offered) + np.finfo(float).tiny), 0, 1)
        return np.linalg.norm(wanted - amount * offered, axis=1).mean(), amount, sharpness

    _, amount, sharpness = min(map(trial, _SHARPNESSES))
    points = points + amount * everywhere(residuals, sharpness)
    # The misses nearby tell the size of an error as well as the process does, so each has an equal say.
    nearby = everywhere(np.linalg.norm(known - points[anchors], axis=1), 0.0)
    return Estimates(points, np.sqrt(spreads * (nearby + 1e-9 * spreads)), 1.0)
