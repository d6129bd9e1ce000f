"""The ways a layout may move in one round, scaled so that each is about equally well determined.

Each node moves along the surface, each cell carries its nodes with it, each pull changes, and a sphere may swell.
The cells act as a coarse grid: without them, news would cross the graph at one edge a sweep.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.lanes import add_scaled, dot, lanes_of, load, store, zero
from rgg_graph.methods.likelihood.cells import Cells
from rgg_graph.methods.likelihood.pairs import Pairs

_STRONGEST_PULL = 10.0
_DAMPING = 0.01
_EDGES_A_CELL = 120
_ROWS_A_THREAD = 5000


def cell_stiffness(cells: Cells, edges: Pairs, per_edge: FloatArray) -> FloatArray:
    """Return the Laplacian that resists the cells' moves, given each node's information for each of its edges."""
    stride = max(1, len(edges.sources) // (_EDGES_A_CELL * cells.size))
    sources, targets = edges.sources[::stride].copy(), edges.targets[::stride].copy()
    springs = (stride * (per_edge[sources] + per_edge[targets]) / 2).astype(np.float32)
    return _galerkin(sources, targets, springs, cells.members, cells.weights, cells.size)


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
    """Maps a flat vector of moves to points and pulls, and gradients back.

    Attributes:
        steps: Each node's tangent directions times its step length, (nodes, directions, axes).
        coarse: Turns unit moves into the cells' moves, (cells, cells).
        radius: The sphere's radius, or 0 on any other shape.
    """

    points: FloatArray
    pulls: FloatArray
    steps: FloatArray
    pull_steps: FloatArray
    cells: Cells
    coarse: FloatArray
    radius: float
    swell_step: float

    @property
    def size(self) -> int:
        return len(self.points) * (self.steps.shape[1] + 1) + self.cells.size * self.points.shape[1] + 1

    def _parts(self, vector: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        count, directions = self.steps.shape[:2]
        along, pulls, by_cell = np.split(vector[:-1], [count * directions, count * (directions + 1)])
        return along.reshape(count, directions), pulls, by_cell.reshape(self.cells.size, -1)

    def apply(self, vector: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the moved points and pulls, and the factor that put each point back on the sphere."""
        along, pulls, by_cell = self._parts(vector)
        shifts = self.coarse @ by_cell
        radius = self.radius * np.exp(np.clip(self.swell_step * float(vector[-1]), -1, 1))
        moved, factors = np.empty_like(self.points), np.empty(len(self.points), np.float32)
        in_parallel(
            lambda rows: _apply(
                self.points[rows], self.steps[rows], along[rows], self.cells.members[rows], self.cells.weights[rows],
                shifts, radius, moved[rows], factors[rows], lanes_of(moved),
            ),
            blocks(len(moved), _ROWS_A_THREAD),
        )  # fmt: skip
        return moved, np.clip(self.pulls + self.pull_steps * pulls, -_STRONGEST_PULL, _STRONGEST_PULL), factors

    def pull_back(
        self, moved: FloatArray, factors: FloatArray, by_point: FloatArray, by_pull: FloatArray
    ) -> FloatArray:
        """Return the gradient in the moves, given the gradient in the points as a stack of partial sums."""
        vector = np.empty(self.size, np.float32)
        along, pulls, by_cell = self._parts(vector)
        sums = in_parallel(
            lambda rows: _pull_back(
                rows.start, rows.stop, by_point, moved, factors, self.steps, self.cells.members, self.cells.weights,
                self.cells.size, self.radius > 0, along, lanes_of(moved),
            ),
            blocks(len(moved), _ROWS_A_THREAD),
        )  # fmt: skip
        pulls[:] = self.pull_steps * by_pull
        by_cell[:] = self.coarse.T @ sum(on_cells for on_cells, _ in sums)
        vector[-1] = self.swell_step * sum(outwards for _, outwards in sums)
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
    radius: float,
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
        factors[node] = radius / np.sqrt(dot(point, point)) if radius else 1
        store(moved, node, add_scaled(zero(lanes), factors[node], point))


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
    on_sphere: bool,
    along: FloatArray,
    lanes: tuple[int, ...],
) -> tuple[FloatArray, float]:
    directions, on_cells, outwards = steps.shape[1], np.zeros((cell_count, len(lanes)), np.float32), 0.0
    for node in range(start, stop):
        force = zero(lanes)
        for part in range(len(by_point)):
            force = add_scaled(force, factors[node], load(by_point, part * len(moved) + node, lanes))
        if on_sphere:
            point = load(moved, node, lanes)
            radial = dot(force, point)
            force = add_scaled(force, -radial / dot(point, point), point)
            outwards += radial / factors[node]
        for direction in range(directions):
            along[node, direction] = dot(force, load(steps, node * directions + direction, lanes))
        for rank in range(members.shape[1]):
            cell = members[node, rank]
            store(on_cells, cell, add_scaled(load(on_cells, cell, lanes), weights[node, rank], force))
    return on_cells, outwards
