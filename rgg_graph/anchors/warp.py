"""Place a component that has enough anchors to show how its map is distorted, and how far to trust the result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.anchors.blend import Blend
from rgg_graph.anchors.cells import nearest_among, some_of
from rgg_graph.anchors.process import standardised
from rgg_graph.anchors.views import other_views
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.places import Frame

# One miss in twenty is this many times the mean one. The anchors' own tail has an equal say once there are so many.
_USUAL_TAIL, _ANCHORS_FOR_A_TAIL = 2.4, 100
# Where the map has no fault to mend, the misses are normal, and have this tail.
_NORMAL_TAIL = 2.0
# The anchors also choose the process, which flatters their misses, and few of them may be a lucky draw. Radii grow by
# this many parts in their number: with 12, that leaves one draw in a hundred that holds under 75 % of the nodes.
_FLATTERY = 8
# Misses grow with this power of a node's standard error: most of a miss is the map's, and not the node's.
_OWN_ERROR_POWER = 0.25
# The graph contradicts an anchor that is off by this many radii. On real networks true ones hardly ever are.
_CONTRADICTED = 3
# An anchor that is off by this many times the median is put aside until it has been tested.
_SUSPECT = 4
# The median position of this many anchors stands up to two wrong ones among them.
_WITNESSES = 5
# Wrong anchors hide each other, so the worst are put aside one by one: this many, and one in so many, at most.
_MOST_TRIMMED, _ANCHORS_A_TRIMMED = 3, 6
# Testing ends when no more than this share of the verdicts changes, or after this many rounds.
_SETTLED, _MOST_ROUNDS = 0.002, 4
# Where anchors miss by no more than this many standard errors of an edge, the fitted map has no fault to mend.
_UNDISTORTED = 1.5
# This many anchors tell a median.
_SAMPLE = 2000


class Warped(NamedTuple):
    """Every node's point and radius, an anchor's as found without it; and which anchors the graph contradicts.

    Attributes:
        own_share: As in `Estimates`.
        spacing: The usual distance from an anchor to the next, over which errors are alike.
    """

    points: FloatArray
    radii: FloatArray
    contradicted: BoolArray
    own_share: float
    spacing: float


@dataclass(frozen=True, eq=False)
class Component:
    """A connected graph with anchors.

    Attributes:
        points: The fitted map.
        errors: The standard error of an edge at each node, in the map's unit.
        hubs: Whether nodes have effects, which trade off against the map and so distort it, however small the misses.
        ties: Returns the strength of each edge, both ways.
        anchors: The rising numbers of the anchors.
        known: Their true points.
    """

    frame: Frame
    points: FloatArray
    errors: FloatArray
    hubs: bool
    ties: Callable[[], sparse.csr_array]
    anchors: IntArray
    known: FloatArray

    def warped(self) -> Warped:
        layouts = [standardised(self.points)]
        doubted, miss = self._suspects(layouts)
        errors = self._scale(~doubted) * self.errors
        tail = _NORMAL_TAIL
        if self.hubs or miss > _UNDISTORTED * np.median(errors):
            tail = _USUAL_TAIL
            layouts += map(standardised, other_views(self.points, self.ties(), self.frame.dimension))
        blend = self._blend(layouts, ~doubted)
        for _round in range(_MOST_ROUNDS):
            points, radii, _ = self._placed(blend, self.anchors, tail)
            # However well the others agree, the graph cannot contradict what is within the fit's own error.
            far = self.frame.lengths(points, self.known) > _CONTRADICTED * np.maximum(radii, errors[self.anchors])
            if not self._leaves_a_map(far):
                break
            changed, doubted = np.mean(far != doubted), far
            if changed:
                blend = self._blend(layouts, ~doubted)
            if changed <= _SETTLED:
                break
        points, radii, own_share = self._placed(blend, np.arange(len(self.points)), tail)
        trusted = self.known[~doubted]
        spacing = np.median(nearest_among(trusted, trusted[some_of(len(trusted), _SAMPLE)], 2)[0][:, 1])
        return Warped(points, radii, doubted, own_share, float(spacing))

    def _blend(self, layouts: list[FloatArray], trusted: BoolArray) -> Blend:
        return Blend.fit(layouts, self.anchors[trusted], self.known[trusted], self.frame.dimension)

    def _placed(self, blend: Blend, nodes: IntArray, usual_tail: float) -> tuple[FloatArray, FloatArray, float]:
        """Return points, and radii that hold 95 % of the misses of the anchors that were left out."""
        points, spreads, own_share = blend.estimate(nodes)
        points, spreads = self.frame.nearest_points(points), spreads * self.errors[nodes] ** _OWN_ERROR_POWER
        rows = np.searchsorted(nodes, blend.anchors)
        misses = self.frame.lengths(points[rows], blend.known) / spreads[rows]
        say = len(rows) / (len(rows) + _ANCHORS_FOR_A_TAIL)
        tail = np.quantile(misses, 0.95) ** say * (usual_tail * misses.mean()) ** (1 - say)
        return points, spreads * tail * (1 + _FLATTERY / len(rows)), own_share

    def _suspects(self, layouts: list[FloatArray]) -> tuple[BoolArray, float]:
        """Return the anchors that may be wrong, and the median miss of the others by these layouts."""
        sites = self.points[self.anchors]
        around = self.known[nearest_among(sites, sites, _WITNESSES + 1)[1][:, 1:]]
        gaps = self.frame.lengths(self.known, np.median(around, axis=1))
        doubted = gaps > _SUSPECT * np.median(gaps)
        doubted &= self._leaves_a_map(doubted)
        for left in range(min(_MOST_TRIMMED, len(sites) // _ANCHORS_A_TRIMMED), -1, -1):
            blend = self._blend(layouts, ~doubted)
            process = blend.members[0].process
            misses = np.linalg.norm(process.residuals, axis=1)
            surprises = misses / np.sqrt(process.left_out_variances)
            fewer = doubted.copy()
            fewer[np.flatnonzero(~doubted)[blend.basis[surprises.argmax()]]] = True
            # One wrong anchor makes the others miss too, so it stands out by less than it should.
            if not left or surprises.max() <= _SUSPECT / 2 * np.median(surprises) or not self._leaves_a_map(fewer):
                break
            doubted = fewer
        return doubted, float(np.median(misses))

    def _leaves_a_map(self, doubted: BoolArray) -> bool:
        """Whether most anchors are left, and in more than one place."""
        return bool(doubted.mean() < 0.5 and np.ptp(self.known[~doubted], axis=0).any())

    def _scale(self, trusted: BoolArray) -> float:
        true, fitted = (points[trusted].var(axis=0).sum() for points in (self.known, self.points[self.anchors]))
        return float(np.sqrt(true / fitted)) if fitted else 0.0
