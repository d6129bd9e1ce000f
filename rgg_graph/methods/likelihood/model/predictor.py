"""The log-odds of a pair, `link(distance) + effects[u] + effects[v]`, and the sums over pairs that a fit needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import kernel
from rgg_graph.methods.likelihood.model.family import LOGITS, Family, look_up
from rgg_graph.methods.likelihood.model.link import FARTHEST_SQUARE, SQUARES, LearnedLink, bin_of
from rgg_graph.methods.simd import add_scaled, dot, lanes_of, load, minus, store, zero

# The sum of two nodes' effects is counted at the nearest of these, which is out by 0.3 % in the mean chance.
OFFSETS = np.arange(-10, 10.1, 0.25)

NO_VALUES = np.empty(0, np.float32)


class Pairs(NamedTuple):
    """Pairs of nodes. Empty `weights` or `stretch` (geodesic over chord, squared) mean ones."""

    sources: IntArray
    targets: IntArray
    weights: FloatArray = NO_VALUES
    stretch: FloatArray = NO_VALUES

    def part(self, rows: slice) -> Pairs:
        return Pairs(*(np.ascontiguousarray(column[rows]) for column in self))


NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))


@kernel
def _predict(lines: FloatArray, square: np.float32, offset: np.float32) -> tuple[np.float32, np.float32]:
    """Return the log-odds, and their slope in the squared distance."""
    square = min(square, FARTHEST_SQUARE)
    line = bin_of(square)
    return lines[line, 0] + lines[line, 1] * square + offset, lines[line, 1]


@kernel
def add_gradient(
    pairs: Pairs,
    points: FloatArray,
    effects: FloatArray,
    lines: FloatArray,
    slopes: FloatArray,
    by_point: FloatArray,
    by_effect: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    """Add the gradient of a loss with these `slopes` to `by_point` and `by_effect`. Runs of one source are fastest.

    With no `effects`, `lines` are those of `folded`, which saves a third of the work.
    """
    sources, targets, weights, stretch = pairs
    one = np.float32(1)
    index, count = np.uint64(0), np.uint64(len(sources))
    while index < count:
        source = np.uint32(sources[index])
        here, effect = load(points, source, lanes), effects[source] if len(effects) else one
        force, total = zero(lanes), np.float32(0)
        while index < count and np.uint32(sources[index]) == source:
            target = np.uint32(targets[index])
            gap = minus(here, load(points, target, lanes))
            factor = stretch[index] if len(stretch) else one
            square, weight = dot(gap, gap) * factor, weights[index] if len(weights) else one
            if len(effects):
                logit, fall = _predict(lines, square, effect + effects[target])
                slope = look_up(slopes, logit) * weight
                total += slope
                by_effect[target] += slope
                slope *= np.float32(2) * factor * fall
            else:
                slope = _predict(lines, square, np.float32(0))[0] * factor * weight
            force = add_scaled(force, slope, gap)
            store(by_point, target, add_scaled(load(by_point, target, lanes), -slope, gap))
            index += np.uint64(1)
        if len(effects):
            by_effect[source] += total
        store(by_point, source, add_scaled(load(by_point, source, lanes), one, force))


def folded(link: LearnedLink, slopes: FloatArray) -> FloatArray:
    """Return lines that give twice a loss's slope in the squared distance at once, for nodes without effects."""
    at_ends, falls = np.interp(link.logits, LOGITS, slopes), 2 * link.lines[:, 1]
    rises = falls * np.diff(at_ends) / np.diff(SQUARES)
    return np.column_stack([falls * at_ends[:-1] - rises * SQUARES[:-1], rises]).astype(np.float32)


def squared_lengths(pairs: Pairs, points: FloatArray) -> FloatArray:
    """Return each pair's squared chord, times its stretch."""
    return _squared_lengths(pairs, points, lanes_of(points))


@kernel
def _squared_lengths(pairs: Pairs, points: FloatArray, lanes: tuple[int, ...]) -> FloatArray:
    sources, targets, _, stretch = pairs
    squares = np.empty(len(sources), np.float32)
    for index in range(len(sources)):
        gap = minus(load(points, sources[index], lanes), load(points, targets[index], lanes))
        squares[index] = dot(gap, gap) * (stretch[index] if len(stretch) else np.float32(1))
    return squares


@kernel
def pair_logits(pairs: Pairs, squares: FloatArray, effects: FloatArray, lines: FloatArray) -> FloatArray:
    logits = np.empty(len(squares), np.float32)
    for index in range(len(squares)):
        offset = effects[np.uint32(pairs.sources[index])] + effects[np.uint32(pairs.targets[index])]
        logits[index] = _predict(lines, squares[index], offset)[0]
    return logits


@kernel
def add_information(
    pairs: Pairs,
    squares: FloatArray,
    effects: FloatArray,
    lines: FloatArray,
    family: Family,
    bend: float,
    by_node: FloatArray,
) -> None:
    """Add to `by_node` the Fisher information on each position (over all directions) and effect, and the mean degree.

    `bend` is one over a sphere's squared diameter: only the part of a chord that lies along the sphere informs.
    """
    information, mean = family.information, family.mean
    for index in range(len(squares)):
        source, target, square = np.uint32(pairs.sources[index]), np.uint32(pairs.targets[index]), squares[index]
        logit, fall = _predict(lines, square, effects[source] + effects[target])
        on_effect = look_up(information, logit) * pairs.weights[index]
        on_position = on_effect * np.float32(4) * square * fall * fall
        on_position *= max(np.float32(1) - bend * square, np.float32(0))
        edges = look_up(mean, logit) * pairs.weights[index]
        for node in (source, target):
            by_node[node, 0] += on_position
            by_node[node, 1] += on_effect
            by_node[node, 2] += edges


@kernel
def add_counts(pairs: Pairs, squares: FloatArray, effects: FloatArray, counts: FloatArray) -> None:
    """Count pairs by distance (shared between the two nearest of DISTANCES) and by the nearest of OFFSETS."""
    first, scale = np.float32(OFFSETS[0]), np.float32(1 / (OFFSETS[1] - OFFSETS[0]))
    for index in range(len(squares)):
        square = min(squares[index], FARTHEST_SQUARE)
        row = bin_of(square)
        upper = (square - SQUARES[row]) / (SQUARES[row + np.uint32(1)] - SQUARES[row])
        offset = effects[np.uint32(pairs.sources[index])] + effects[np.uint32(pairs.targets[index])]
        column = min(max(int((offset - first) * scale + np.float32(0.5)), 0), len(OFFSETS) - 1)
        weight = pairs.weights[index] if len(pairs.weights) else np.float32(1)
        counts[row, column] += weight * (np.float32(1) - upper)
        counts[row + np.uint32(1), column] += weight * upper
