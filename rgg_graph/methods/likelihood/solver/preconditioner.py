"""The ways a fit may move in one round, scaled so that each is about equally well determined.

Each node moves along the surface, each cell carries its nodes with it, each effect changes, and a sphere may swell.
The cells act as a coarse grid: without them, news would cross the graph at one edge a sweep.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.likelihood.manifold.cells import Cells
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.solver.rounds import Round
from rgg_graph.methods.simd import add_scaled, dot, lanes_of, load, store, times, zero

# A share of its stiffness holds each cell in place, so that loose ones do not fly off.
_DAMPING = 0.01
# A node that has strayed has no information where it is, yet must not leap: it gets this share of the usual, and more.
_LEAST_SHARE, _LEAST_INFORMATION = 0.05, 0.02
# The cells' stiffness is estimated from about this many edges for each.
_EDGES_A_CELL = 120
_ROWS_A_THREAD = 5000


def cell_stiffness(
    cells: Cells, edges: Pairs, per_edge: FloatArray, tautness: Callable[[Pairs], FloatArray]
) -> FloatArray:
    """Return the Laplacian that resists the cells' moves, given each node's information for each of its edges."""
    some = edges.part(slice(None, None, stride := max(1, len(edges.sources) // (_EDGES_A_CELL * cells.size))))
    springs = (stride * tautness(some) * (per_edge[some.sources] + per_edge[some.targets]) / 2).astype(np.float32)
    if len(some.weights):
        springs *= some.weights
    return _galerkin(some.sources, some.targets, springs, cells.members, cells.weights, cells.size)


@kernel
def _galerkin(
    sources: IntArray, targets: IntArray, springs: FloatArray, members: IntArray, weights: FloatArray, count: int
) -> FloatArray:
    matrix, overlap = np.zeros((count, count)), members.shape[1]
    touched, change = np.empty(2 * overlap, np.uint32), np.empty(2 * overlap)
    for edge in range(len(sources)):
        for rank in range(overlap):
            touched[rank], change[rank] = members[sources[edge], rank], weights[sources[edge], rank]
            touched[overlap + rank], change[overlap + rank] = (
                members[targets[edge], rank],
                -weights[targets[edge], rank],
            )
        for row in range(2 * overlap):
            for column in range(2 * overlap):
                matrix[touched[row], touched[column]] += springs[edge] * change[row] * change[column]
    return matrix


@dataclass(frozen=True, eq=False)
class Moves:
    """Maps a flat vector of moves to points and effects, and gradients back.

    Attributes:
        steps: Each node's tangent directions times its step length, (nodes, directions, axes).
        effect_steps: The step of each of the nodes' `effects`, which have a row for each kind that the model has.
        coarse: Turns unit moves into the cells' moves, (cells, cells).
        masks: The manifold's `round_factors`, with their `radii`.
        swell_step: The step of the logarithm of each radius.
    """

    points: FloatArray
    effects: FloatArray
    steps: FloatArray
    effect_steps: FloatArray
    cells: Cells
    coarse: FloatArray
    masks: FloatArray
    radii: FloatArray
    swell_step: float

    @classmethod
    def of(cls, fit: Round, effects: FloatArray, on_effects: FloatArray, free: BoolArray | None) -> Moves:
        """Scale the moves by the Fisher information. With `free`, the other nodes, the cells and the radii stay."""
        observed, settled, own, shared = fit.observed, fit.settled, 1 if free is None else free, free is None
        on_position, degrees = fit.information.on_position + fit.information.from_weights, observed.degrees
        scales = fit.parameters.scales if observed.directed else 1
        least = (_LEAST_SHARE * np.median(on_position / scales) + _LEAST_INFORMATION) * scales
        on_position = on_position + least * (1 + degrees / np.median(degrees))
        stiffness = cell_stiffness(settled.cells, observed.edges, on_position / degrees, fit.tautness)
        return cls(
            settled.points,
            effects,
            np.ascontiguousarray(settled.frames * (own * on_position**-0.5)[:, None, None]),
            own * on_effects**-0.5,
            settled.cells,
            shared * coarse_steps(stiffness, _DAMPING * float(np.mean(on_position / scales) * np.min(scales))),
            *settled.manifold.round_factors(settled.points.shape[1]),
            shared * float(on_position.sum() / 2) ** -0.5,
        )

    @property
    def _sizes(self) -> list[int]:
        count, directions, axes = self.steps.shape
        return [count * directions, self.effect_steps.size, self.cells.size * axes, len(self.radii)]

    @property
    def size(self) -> int:
        return sum(self._sizes)

    def parts(self, vector: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        along, effects, by_cell, swell = np.split(vector, np.cumsum(self._sizes[:-1]))
        return (
            along.reshape(self.steps.shape[:2]),
            effects.reshape(self.effects.shape),
            by_cell.reshape(self.cells.size, -1),
            swell,
        )

    def apply(self, vector: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the moved points and effects, and the factors that put each point back on the manifold."""
        along, changes, by_cell, swell = self.parts(vector)
        shifts, radii = self.coarse @ by_cell, self.radii * np.exp(np.clip(self.swell_step * swell, -1, 1))
        moved, factors = np.empty_like(self.points), np.empty((len(self.points), len(radii)), np.float32)
        in_parallel(
            lambda rows: _apply(
                self.points[rows], self.steps[rows], along[rows], self.cells.members[rows], self.cells.weights[rows],
                shifts, self.masks, radii, moved[rows], factors[rows], lanes_of(moved),
            ),
            blocks(len(moved), _ROWS_A_THREAD),
        )  # fmt: skip
        return moved, self.effects + self.effect_steps * changes, factors

    def pull_back(
        self, moved: FloatArray, factors: FloatArray, by_point: FloatArray, by_effect: FloatArray
    ) -> FloatArray:
        """Return the gradient in the moves, given that in the points as a stack of partial sums, which is cleared."""
        vector = np.empty(self.size, np.float32)
        along, effects, by_cell, swell = self.parts(vector)
        sums = in_parallel(
            lambda rows: _pull_back(
                rows.start, rows.stop, by_point, moved, factors, self.steps, self.cells.members, self.cells.weights,
                self.cells.size, self.masks, along, lanes_of(moved),
            ),
            blocks(len(moved), _ROWS_A_THREAD),
        )  # fmt: skip
        effects[:] = self.effect_steps * by_effect
        by_cell[:] = self.coarse.T @ sum(on_cells for on_cells, _ in sums)
        swell[:] = self.swell_step * sum(outwards for _, outwards in sums)
        return vector


def coarse_steps(stiffness: FloatArray, least: float) -> FloatArray:
    """Return a square root of the stiffness's inverse, damped so that loose cells do not fly off."""
    diagonal = np.diag(stiffness)
    damped = stiffness + np.diag(_DAMPING * (diagonal + np.median(diagonal) / 3) + least)
    return np.ascontiguousarray(linalg.solve_triangular(linalg.cholesky(damped), np.eye(len(damped))), np.float32)


@kernel
def _apply(
    points: FloatArray,
    steps: FloatArray,
    along: FloatArray,
    members: IntArray,
    weights: FloatArray,
    shifts: FloatArray,
    masks: FloatArray,
    radii: FloatArray,
    moved: FloatArray,
    factors: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    directions = steps.shape[1]
    for node in range(len(points)):
        point = load(points, node, lanes)
        for direction in range(directions):
            point = add_scaled(point, along[node, direction], load(steps, node * directions + direction, lanes))
        for rank in range(members.shape[1]):
            point = add_scaled(point, weights[node, rank], load(shifts, members[node, rank], lanes))
        for factor in range(len(radii)):
            part = times(point, load(masks, factor, lanes))
            factors[node, factor] = radii[factor] / np.sqrt(dot(part, part))
            point = add_scaled(point, factors[node, factor] - 1, part)
        store(moved, node, point)


@kernel
def _pull_back(
    start: int,
    stop: int,
    by_point: FloatArray,
    moved: FloatArray,
    factors: FloatArray,
    steps: FloatArray,
    members: IntArray,
    weights: FloatArray,
    cell_count: int,
    masks: FloatArray,
    along: FloatArray,
    lanes: tuple[int, ...],
) -> tuple[FloatArray, FloatArray]:
    directions, on_cells, outwards = (
        steps.shape[1],
        np.zeros((cell_count, len(lanes)), np.float32),
        np.zeros(len(masks)),
    )
    for node in range(start, stop):
        force = zero(lanes)
        for part in range(len(by_point)):
            force = add_scaled(force, 1, load(by_point, part * len(moved) + node, lanes))
            store(by_point, part * len(moved) + node, zero(lanes))
        for factor in range(len(masks)):
            mask = load(masks, factor, lanes)
            point = times(load(moved, node, lanes), mask)
            radial = dot(force, point)
            force = add_scaled(force, -radial / dot(point, point), point)
            force = add_scaled(force, factors[node, factor] - 1, times(force, mask))
            outwards[factor] += radial
        for direction in range(directions):
            along[node, direction] = dot(force, load(steps, node * directions + direction, lanes))
        for rank in range(members.shape[1]):
            cell = members[node, rank]
            store(on_cells, cell, add_scaled(load(on_cells, cell, lanes), weights[node, rank], force))
    return on_cells, outwards
