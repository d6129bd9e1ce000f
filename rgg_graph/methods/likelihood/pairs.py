"""Lists of node pairs, and the sums over them that a fit needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import kernel
from rgg_graph.methods.lanes import add_scaled, dot, load, minus, store, zero
from rgg_graph.methods.likelihood.link import FARTHEST_SQUARE, SQUARES, bin_of

# Functions of the log-odds are tabulated from -_LOGIT_RANGE to _LOGIT_RANGE, in _STEPS steps a unit.
_LOGIT_RANGE, _STEPS = 24, 8
_LOGITS = np.arange(-_LOGIT_RANGE * _STEPS, _LOGIT_RANGE * _STEPS + 2) / _STEPS
# The sum of two nodes' pulls is counted in these bins.
OFFSETS = np.arange(-10, 10.1, 0.5)

NO_VALUES = np.empty(0, np.float32)


class Pairs(NamedTuple):
    """Pairs grouped by source. Empty `weights` or `stretch` (geodesic over chord, squared) mean ones."""

    sources: IntArray
    targets: IntArray
    weights: FloatArray = NO_VALUES
    stretch: FloatArray = NO_VALUES

    def part(self, rows: slice) -> Pairs:
        return Pairs(*(np.ascontiguousarray(column[rows]) for column in self))


class Responses(NamedTuple):
    """Functions of the log-odds, as tables.

    Attributes:
        absent: The slope of the loss that every pair pays, as if it were no edge.
        present: The slope of what an edge pays on top of that.
        information: The Fisher information.
        chance: The chance of seeing an edge.
    """

    absent: FloatArray
    present: FloatArray
    information: FloatArray
    chance: FloatArray


def responses(kept: float) -> Responses:
    """Return the tables for a graph that keeps a share `kept` of its edges."""
    chance = expit(_LOGITS)
    absent = kept * chance * (1 - chance) / (1 - kept * chance)
    return Responses(*np.array([absent, chance - 1 - absent, absent * (1 - chance), kept * chance], np.float32))


@kernel
def _look_up(table: FloatArray, logit: np.float32) -> np.float32:
    place = min(max(logit, np.float32(-_LOGIT_RANGE)), np.float32(_LOGIT_RANGE)) * np.float32(_STEPS)
    place += np.float32(_LOGIT_RANGE * _STEPS)
    row = min(np.uint32(np.int32(place)), np.uint32(len(_LOGITS) - 2))
    return table[row] + (place - np.float32(np.int32(place))) * (table[row + np.uint32(1)] - table[row])


@kernel
def add_gradient(
    pairs: Pairs,
    points: FloatArray,
    pulls: FloatArray,
    lines: FloatArray,
    response: FloatArray,
    by_point: FloatArray,
    by_pull: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    """Add the gradient of the pairs' loss to `by_point` and `by_pull`."""
    sources, targets, weights, stretch = pairs
    one = np.float32(1)
    index, count = np.uint64(0), np.uint64(len(sources))
    while index < count:
        source = np.uint32(sources[index])
        here, pull = load(points, source, lanes), pulls[source]
        force, total = zero(lanes), np.float32(0)
        while index < count and np.uint32(sources[index]) == source:
            target = np.uint32(targets[index])
            gap = minus(here, load(points, target, lanes))
            factor = stretch[index] if len(stretch) else one
            square = min(dot(gap, gap) * factor, FARTHEST_SQUARE)
            line = bin_of(square)
            slope = _look_up(response, lines[line, 0] + lines[line, 1] * square + pull + pulls[target])
            slope *= weights[index] if len(weights) else one
            total += slope
            by_pull[target] += slope
            slope *= np.float32(2) * factor * lines[line, 1]
            force = add_scaled(force, slope, gap)
            store(by_point, target, add_scaled(load(by_point, target, lanes), -slope, gap))
            index += np.uint64(1)
        by_pull[source] += total
        store(by_point, source, add_scaled(load(by_point, source, lanes), one, force))


@kernel
def squared_lengths(pairs: Pairs, points: FloatArray, lanes: tuple[int, ...]) -> FloatArray:
    sources, targets, _, stretch = pairs
    squares = np.empty(len(sources), np.float32)
    for index in range(len(sources)):
        gap = minus(load(points, sources[index], lanes), load(points, targets[index], lanes))
        squares[index] = dot(gap, gap) * (stretch[index] if len(stretch) else np.float32(1))
    return squares


@kernel
def pair_logits(pairs: Pairs, squares: FloatArray, pulls: FloatArray, lines: FloatArray) -> FloatArray:
    logits = np.empty(len(squares), np.float32)
    for index in range(len(squares)):
        square = min(squares[index], FARTHEST_SQUARE)
        line = bin_of(square)
        offset = pulls[np.uint32(pairs.sources[index])] + pulls[np.uint32(pairs.targets[index])]
        logits[index] = lines[line, 0] + lines[line, 1] * square + offset
    return logits


@kernel
def add_information(
    pairs: Pairs,
    squares: FloatArray,
    pulls: FloatArray,
    lines: FloatArray,
    table: FloatArray,
    bend: float,
    by_node: FloatArray,
) -> None:
    """Add each node's Fisher information on its position (summed over directions) and on its pull to `by_node`.

    `bend` is one over a sphere's squared diameter: only the part of a chord that lies along the sphere informs.
    """
    for index in range(len(squares)):
        source, target = np.uint32(pairs.sources[index]), np.uint32(pairs.targets[index])
        square = min(squares[index], FARTHEST_SQUARE)
        line = bin_of(square)
        logit = lines[line, 0] + lines[line, 1] * square + pulls[source] + pulls[target]
        on_pull = _look_up(table, logit) * pairs.weights[index]
        on_position = on_pull * np.float32(4) * square * lines[line, 1] * lines[line, 1]
        on_position *= max(np.float32(1) - bend * square, np.float32(0))
        by_node[source, 0] += on_position
        by_node[source, 1] += on_pull
        by_node[target, 0] += on_position
        by_node[target, 1] += on_pull


@kernel
def add_counts(pairs: Pairs, squares: FloatArray, pulls: FloatArray, counts: FloatArray) -> None:
    """Count pairs by distance (shared between the two nearest of DISTANCES) and by the nearest of OFFSETS."""
    for index in range(len(squares)):
        square = min(squares[index], FARTHEST_SQUARE)
        row = bin_of(square)
        upper = (square - SQUARES[row]) / (SQUARES[row + 1] - SQUARES[row])
        offset = pulls[np.uint32(pairs.sources[index])] + pulls[np.uint32(pairs.targets[index])]
        column = min(max(int((offset - OFFSETS[0]) / (OFFSETS[1] - OFFSETS[0]) + 0.5), 0), len(OFFSETS) - 1)
        weight = pairs.weights[index] if len(pairs.weights) else np.float32(1)
        counts[row, column] += weight * (1 - upper)
        counts[row + 1, column] += weight * upper
