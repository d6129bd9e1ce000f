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

NO_VALUES, NO_LEVELS, NO_CUTS = np.empty(0, np.float32), np.empty(0, np.uint8), np.empty((0, 2), np.float32)


class Pairs(NamedTuple):
    """Pairs of nodes. Empty `weights` or `stretch` (geodesic over chord, squared) mean ones."""

    sources: IntArray
    targets: IntArray
    weights: FloatArray = NO_VALUES
    stretch: FloatArray = NO_VALUES
    levels: IntArray = NO_LEVELS

    def part(self, rows: slice) -> Pairs:
        return Pairs(*(np.ascontiguousarray(column[rows]) for column in self))


NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))


class Predictor(NamedTuple):
    """The log-odds of an edge or, with `cuts`, of its level.

    Attributes:
        lines: The link's `lines`. With no `effects` they are those of `folded`, which saves a third of the work.
        scales: One over the square of each node's reach, which scales the pairs that it is the source of; or empty.
        cuts: The cuts below and above each level.
    """

    lines: FloatArray
    effects: FloatArray
    scales: FloatArray = NO_VALUES
    cuts: FloatArray = NO_CUTS


@kernel
def _predict(lines: FloatArray, square: np.float32, offset: np.float32) -> tuple[np.float32, np.float32]:
    """Return the log-odds, and their slope in the squared distance."""
    square = min(square, FARTHEST_SQUARE)
    line = bin_of(square)
    return lines[line, 0] + lines[line, 1] * square + offset, lines[line, 1]


@kernel
def _at_level(table: FloatArray, logit: np.float32, cuts: FloatArray, level: np.uint8) -> np.float32:
    return (
        look_up(table, logit - cuts[level, 0])
        + look_up(table, logit - cuts[level, 1])
        - look_up(table, logit - cuts[0, 0])
    )


@kernel
def add_gradient(
    pairs: Pairs,
    points: FloatArray,
    predictor: Predictor,
    slopes: FloatArray,
    by_point: FloatArray,
    by_effect: FloatArray,
    by_reach: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    """Add the gradient of a loss with these `slopes`, by points, effects and log reaches. Sort pairs by source."""
    sources, targets, weights, stretch, levels = pairs
    lines, effects, scales, cuts = predictor
    one = np.float32(1)
    index, count = np.uint64(0), np.uint64(len(sources))
    while index < count:
        source = np.uint32(sources[index])
        here, effect = load(points, source, lanes), effects[source] if len(effects) else one
        scale = scales[source] if len(scales) else one
        force, total, outwards = zero(lanes), np.float32(0), np.float32(0)
        while index < count and np.uint32(sources[index]) == source:
            target = np.uint32(targets[index])
            gap = minus(here, load(points, target, lanes))
            factor = scale * stretch[index] if len(stretch) else scale
            chord, weight = dot(gap, gap), weights[index] if len(weights) else one
            if len(effects):
                logit, fall = _predict(lines, chord * factor, effect + effects[target])
                slope = _at_level(slopes, logit, cuts, levels[index]) if len(cuts) else look_up(slopes, logit) * weight
                total += slope
                by_effect[target] += slope
                slope *= np.float32(2) * factor * fall
            else:
                slope = _predict(lines, chord * factor, np.float32(0))[0] * factor * weight
            force, outwards = add_scaled(force, slope, gap), outwards + slope * chord
            store(by_point, target, add_scaled(load(by_point, target, lanes), -slope, gap))
            index += np.uint64(1)
        if len(effects):
            by_effect[source] += total
        if len(scales):
            by_reach[source] -= outwards
        store(by_point, source, add_scaled(load(by_point, source, lanes), one, force))


def folded(link: LearnedLink, slopes: FloatArray) -> FloatArray:
    """Return lines that give twice a loss's slope in the squared distance at once, for nodes without effects."""
    at_ends, falls = np.interp(link.logits, LOGITS, slopes), 2 * link.lines[:, 1]
    rises = falls * np.diff(at_ends) / np.diff(SQUARES)
    return np.column_stack([falls * at_ends[:-1] - rises * SQUARES[:-1], rises]).astype(np.float32)


def squared_lengths(pairs: Pairs, points: FloatArray, scales: FloatArray = NO_VALUES) -> FloatArray:
    """Return each pair's squared chord, times its stretch and its source's scale."""
    squares = _squared_lengths(pairs, points, lanes_of(points))
    return squares * scales[pairs.sources] if len(scales) else squares


@kernel
def _squared_lengths(pairs: Pairs, points: FloatArray, lanes: tuple[int, ...]) -> FloatArray:
    sources, targets, stretch = pairs.sources, pairs.targets, pairs.stretch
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
    pairs: Pairs, squares: FloatArray, predictor: Predictor, family: Family, bend: float, by_node: FloatArray
) -> None:
    """Add to `by_node` the information on each position (over all directions), effect and log reach; and the degree.

    `bend` is one over a sphere's squared diameter: only the part of a chord that lies along the sphere informs.
    """
    information, mean = family.information, family.mean
    lines, effects, scales, cuts = predictor
    for index in range(len(squares)):
        source, target, square = np.uint32(pairs.sources[index]), np.uint32(pairs.targets[index]), squares[index]
        logit, fall = _predict(lines, square, effects[source] + effects[target])
        if len(cuts):
            on_effect, edges = _at_level(information, logit, cuts, pairs.levels[index]), np.float32(0)
        else:
            on_effect = look_up(information, logit) * pairs.weights[index]
            edges = look_up(mean, logit) * pairs.weights[index]
        on_position = on_effect * np.float32(4) * square * fall * fall
        if len(scales):
            by_node[source, 2] += on_position * square
            on_position, square = on_position * scales[source], square / scales[source]
        on_position *= max(np.float32(1) - bend * square, np.float32(0))
        for node in (source, target):
            by_node[node, 0] += on_position
            by_node[node, 1] += on_effect
            by_node[node, 3] += edges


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
