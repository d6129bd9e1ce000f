"""Keep points on a smooth surface: a quadratic patch in each cell, blended by the cells' weights."""

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.likelihood.manifold.cells import Cells
from rgg_graph.methods.simd import add_scaled, dot, lanes_of, load, minus, store, zero

# Keeps a patch flat where few points support its bend; in points of average weight.
_RIDGE = 0.3


def project(points: FloatArray, cells: Cells, dimension: int) -> tuple[FloatArray, FloatArray]:
    """Return the points moved on to the surface, and their tangent frames, (points, dimension, axes)."""
    lanes, width = lanes_of(points), points.shape[1]
    parts = blocks(len(points), 2000)

    def rows_of(rows: slice) -> tuple[FloatArray, FloatArray, FloatArray]:
        return points[rows], cells.members[rows], cells.weights[rows]

    anchors = np.zeros((cells.size, width), np.float32)
    anchors[cells.members[:, 0]] = points  # moments about a nearby point keep their precision in float32
    moments = np.sum(in_parallel(lambda rows: _moments(*rows_of(rows), anchors, lanes), parts), axis=0, dtype=float)
    mass, size = np.maximum(moments[:, -1, 0], 1e-12), np.maximum(moments[:, -1, 1], 1)
    shift = moments[:, width] / mass[:, None]
    spread, axes = np.linalg.eigh(moments[:, :width] / mass[:, None, None] - shift[:, :, None] * shift[:, None])
    tangents = np.ascontiguousarray(axes[:, :, ::-1][:, :, :dimension].transpose(0, 2, 1), np.float32)
    scales = (np.maximum(spread[:, -dimension:].mean(axis=1), 1e-8) ** -0.5).astype(np.float32)
    charts = (anchors + shift).astype(np.float32), tangents, scales

    sums = in_parallel(lambda rows: _normal_equations(*rows_of(rows), *charts, lanes), parts)
    gram, right = (np.sum(column, axis=0, dtype=float) for column in zip(*sums, strict=True))
    gram += (_RIDGE * mass / size + 1e-5 * mass + 1e-9)[:, None, None] * np.eye(gram.shape[1])
    bends = np.linalg.solve(gram, right).astype(np.float32)

    moved, frames = np.empty_like(points), np.empty((len(points), dimension, width), np.float32)
    in_parallel(lambda rows: _blend(*rows_of(rows), *charts, bends, moved[rows], frames[rows], lanes), parts)
    return moved, frames


@kernel
def _moments(
    points: FloatArray, members: FloatArray, weights: FloatArray, anchors: FloatArray, lanes: tuple[int, ...]
) -> FloatArray:
    """Return each cell's second moments, then its first, then a row with its mass and its number of points."""
    width = len(lanes)
    moments = np.zeros((len(anchors), width + 2, width), np.float32)
    for point in range(len(points)):
        for rank in range(members.shape[1]):
            cell, weight = members[point, rank], np.sqrt(weights[point, rank])
            gap = minus(load(points, point, lanes), load(anchors, cell, lanes))
            for axis in range(width + 1):
                factor = weight * (points[point, axis] - anchors[cell, axis]) if axis < width else weight
                row = cell * (width + 2) + axis
                store(moments, row, add_scaled(load(moments, row, lanes), factor, gap))
            moments[cell, width + 1, 0] += weight
            moments[cell, width + 1, 1] += 1
    return moments


@kernel
def _monomials(
    gap: FloatArray, cell: int, tangents: FloatArray, scale: float, terms: FloatArray, lanes: tuple[int, ...]
) -> FloatArray:
    """Fill `terms` with 1, the chart's coordinates and their products; return the part of `gap` off the chart."""
    dimension, off = tangents.shape[1], gap
    terms[0], term = 1, dimension + 1
    for axis in range(dimension):
        tangent = load(tangents, cell * dimension + axis, lanes)
        along = dot(gap, tangent)
        off, terms[axis + 1] = add_scaled(off, -along, tangent), along * scale
        for other in range(axis + 1):
            terms[term] = terms[axis + 1] * terms[other + 1]
            term += 1
    return off


@kernel
def _normal_equations(
    points: FloatArray,
    members: FloatArray,
    weights: FloatArray,
    centres: FloatArray,
    tangents: FloatArray,
    scales: FloatArray,
    lanes: tuple[int, ...],
) -> tuple[FloatArray, FloatArray]:
    count = (tangents.shape[1] + 1) * (tangents.shape[1] + 2) // 2
    gram, right = (
        np.zeros((len(centres), count, count), np.float32),
        np.zeros((len(centres), count, len(lanes)), np.float32),
    )
    terms = np.empty(count, np.float32)
    for point in range(len(points)):
        for rank in range(members.shape[1]):
            cell, weight = members[point, rank], np.sqrt(weights[point, rank])
            gap = minus(load(points, point, lanes), load(centres, cell, lanes))
            off = _monomials(gap, cell, tangents, scales[cell], terms, lanes)
            for term in range(count):
                factor, row = weight * terms[term], cell * count + term
                store(right, row, add_scaled(load(right, row, lanes), factor, off))
                for other in range(count):
                    gram[np.uint32(cell), term, other] += factor * terms[other]
    return gram, right


@kernel
def _blend(
    points: FloatArray,
    members: FloatArray,
    weights: FloatArray,
    centres: FloatArray,
    tangents: FloatArray,
    scales: FloatArray,
    bends: FloatArray,
    moved: FloatArray,
    frames: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    dimension, count = tangents.shape[1], bends.shape[1]
    terms = np.empty(count, np.float32)
    for point in range(len(points)):
        here = target = load(points, point, lanes)
        for rank in range(members.shape[1]):
            cell, weight = members[point, rank], weights[point, rank]
            off = _monomials(minus(here, load(centres, cell, lanes)), cell, tangents, scales[cell], terms, lanes)
            target = add_scaled(target, -weight, off)
            for term in range(count):
                target = add_scaled(target, weight * terms[term], load(bends, cell * count + term, lanes))
        store(moved, point, target)
        # The nearest cell's frame, passed through the blend of all the cells' projectors and made orthonormal.
        for axis in range(dimension):
            first, direction = load(tangents, members[point, 0] * dimension + axis, lanes), zero(lanes)
            for rank in range(members.shape[1]):
                for other in range(dimension):
                    tangent = load(tangents, members[point, rank] * dimension + other, lanes)
                    direction = add_scaled(direction, weights[point, rank] * dot(first, tangent), tangent)
            for other in range(axis):
                earlier = load(frames, point * dimension + other, lanes)
                direction = add_scaled(direction, -dot(direction, earlier), earlier)
            length = np.sqrt(dot(direction, direction)) + np.float32(1e-12)
            store(frames, point * dimension + axis, add_scaled(zero(lanes), 1 / length, direction))
