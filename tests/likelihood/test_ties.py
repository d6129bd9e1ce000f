"""How weights and directions are read. None of this needs a fit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from rgg_graph import simulate
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Evidence
from rgg_graph.methods.ties.reading import edge_strengths, read_ties


def read(sources, targets, weights=None, **settings):
    graph = replace(Graph.from_ends(sources, targets), weights=None if weights is None else np.asarray(weights, float))
    return read_ties(graph, **{"weighted": True, "directed": True, "seed": 0} | settings)


def same_marks(first, second):
    return first.marks.directed == second.marks.directed and not (first.marks.levels != second.marks.levels).nnz


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def town():
    world = simulate(600, "box", mean_degree=20, hubs=0.5)
    return world.graph.sources, world.graph.targets, world.edge_distances / world.edge_distances.mean()


@pytest.fixture(scope="module")
def nearest():
    points = np.random.default_rng(0).normal(size=(500, 2))
    lengths, chosen = (found[:, 1:].ravel() for found in cKDTree(points).query(points, 11))
    return np.arange(500).repeat(10), chosen, lengths


def test_weights_are_strengths_lengths_or_neither(town, rng):
    *ends, lengths = town
    noise = rng.lognormal(0, 0.5, len(lengths))
    degrees = np.bincount(np.concatenate(ends))
    cases = {
        "lengths": [lengths * noise, np.log(lengths * noise)],
        "strengths": [noise / lengths, -40 - np.log(lengths * noise), np.clip(np.round(4 * noise - lengths), 1, 5)],
        "uninformative": [noise, np.ones_like(noise), noise * degrees[ends[0]] * degrees[ends[1]]],
    }
    for reading, columns in cases.items():
        for weights in columns:
            ties = read(*ends, weights)
            assert (ties.evidence, ties.marks is None) == (Evidence(reading), reading == "uninformative")


def test_hubs_whose_long_edges_are_heaviest_do_not_turn_strengths_into_lengths(town):
    sources, targets, lengths = town
    masses = np.bincount(np.r_[sources, targets]) ** 3.0
    assert read(sources, targets, masses[sources] * masses[targets] / lengths).evidence.weights == "strengths"


def test_neither_unit_nor_order_nor_mirroring_changes_a_level(town, rng):
    sources, targets, lengths = town
    counts, order = 1 + rng.poisson(5 / (0.3 + lengths)), rng.permutation(len(lengths))
    clean = read(sources, targets, counts)
    assert same_marks(clean, read(sources, targets, 0.1 * counts))
    assert same_marks(clean, read(targets[order], sources[order], 1e-60 * counts[order]))
    assert same_marks(clean, read(np.r_[sources, targets], np.r_[targets, sources], np.r_[counts, counts]))


def test_repeated_rows_are_counts_and_flows_each_way_add_up(town, rng):
    sources, targets, lengths = town
    out, back = 1 + rng.poisson(3 / (0.3 + lengths), (2, len(lengths)))
    clean, ends = read(sources, targets, out + back), (np.r_[sources, targets], np.r_[targets, sources])
    repeated = [end.repeat(np.r_[out, back]) for end in ends]
    for ties in (read(*repeated), read(*repeated, np.full(len(repeated[0]), 0.1)), read(*ends, np.r_[out, back])):
        assert ties.evidence == Evidence("strengths", repeats=True)
        assert same_marks(clean, ties)
    assert read(*repeated, weighted=False).marks is None


def test_repeated_lengths_are_averaged(town):
    sources, targets, lengths = town
    times = 1 + np.arange(len(lengths)) % 3
    ties = read(sources.repeat(times), targets.repeat(times), lengths.repeat(times))
    assert ties.evidence == Evidence("lengths")
    assert np.sort(-edge_strengths(ties.graph, ties.evidence)) == pytest.approx(np.sort(lengths))


@pytest.mark.parametrize(
    ("kind", "marker", "near", "is_edge"),
    [
        ("strengths", 0, True, False),
        ("strengths", 0, False, False),
        ("strengths", np.inf, True, True),
        ("strengths", -np.inf, True, False),
        ("lengths", 0, True, True),
        ("lengths", 0, False, False),
        ("lengths", np.inf, True, False),
        ("signed", 0, True, True),
        ("signed", 0, False, False),
        ("lengths", np.nan, True, True),
    ],
)
def test_zero_and_infinity_are_edges_only_where_that_makes_sense(town, rng, kind, marker, near, is_edge):
    sources, targets, lengths = (column.copy() for column in town)
    weights = {"strengths": 1 / lengths, "lengths": lengths, "signed": 1.001 - lengths}[kind]
    marked = np.arange(len(lengths)) % 20 == 0
    weights[marked] = marker
    if not near:
        targets[marked] = (sources[marked] + rng.integers(1, 600, marked.sum())) % 600
    ties = read(sources, targets, weights)
    assert ties.evidence.weights == ("lengths" if kind == "lengths" else "strengths")
    assert ties.graph.no_edge_count == (0 if is_edge else marked.sum())
    assert ties.marks.levels.nnz == ties.graph.adjacency.nnz


@pytest.mark.parametrize("table", ["complete", "two-sided", "sampled"])
def test_geometry_is_found_in_the_weights_alone(table, rng):
    points = rng.random((300, 2))
    listed = {"complete": np.ones((60, 60)), "two-sided": np.outer(np.arange(150) < 60, np.arange(150) >= 60)}
    ends = np.triu(listed.get(table, rng.random((300, 300)) < 0.15), 1).nonzero()
    lengths = cdist(points, points)[ends] * rng.lognormal(0, 0.1, len(ends[0]))
    assert read(*ends, lengths).evidence.weights == "lengths"
    assert read(*ends, np.exp(-3 * lengths)).evidence.weights == "strengths"
    assert read(*ends, rng.permutation(lengths)).evidence.weights == "uninformative"


def test_directions_count_where_each_node_chose_its_nearest(nearest, rng):
    sources, targets, lengths = nearest
    clean, kept = read(sources, targets), rng.random(len(sources)) < 0.6
    assert clean.evidence == Evidence(directions=True)
    assert (clean.marks.levels[sources, targets] > 0).all() and clean.marks.levels.nnz == len(sources)
    assert same_marks(clean, read(targets, sources))
    assert read(sources[kept], targets[kept]).evidence.directions
    assert read(sources, targets, lengths).evidence == Evidence("lengths", directions=True)
    assert read(sources, targets, directed=False).marks is None


def test_directions_that_were_dropped_are_found_again_from_the_lengths(nearest):
    sources, targets, lengths = nearest
    once = np.unique(np.sort([sources, targets], axis=0), axis=1, return_index=True)[1]
    found = read(sources[once], targets[once], lengths[once]).marks.levels
    assert found.nnz == len(sources) and (found[sources, targets] > 0).all()


@pytest.mark.parametrize("both_ways", [0, 0.3, 0.7, 1])
def test_directions_that_mean_nothing_are_not_used(town, rng, both_ways):
    for ends in (np.array(town[:2]), np.where(rng.random(len(town[0])) < 0.5, town[:2], town[1::-1])):
        assert read(*np.hstack([ends, ends[::-1, rng.random(ends.shape[1]) < both_ways]])).marks is None
