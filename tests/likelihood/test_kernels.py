"""Each compiled kernel beside a NumPy statement of the same thing."""

import igraph
import numpy as np
import pytest
from scipy.special import expit

from rgg_graph import simulate
from rgg_graph.methods.lanes import lanes_of, padded
from rgg_graph.methods.likelihood.cells import cover, nearest
from rgg_graph.methods.likelihood.descent import descend
from rgg_graph.methods.likelihood.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.link import BINS, DISTANCES, LearnedLink, fit_link
from rgg_graph.methods.likelihood.moves import Moves
from rgg_graph.methods.likelihood.pairs import Pairs, add_gradient, add_information, responses, squared_lengths
from rgg_graph.methods.likelihood.patches import project
from rgg_graph.methods.likelihood.sampling import sample_pairs
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.spectral import slow_modes
from rgg_graph.queries.search import component_labels, hop_counts

LINK = LearnedLink(np.maximum(1 - DISTANCES**2 / 2, -30))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def some_pairs(rng):
    sources, targets = np.triu_indices(30, 1)
    weights, stretch = rng.uniform(1, 2, (2, len(sources))).astype(np.float32)
    return Pairs(sources.astype(np.int32), targets.astype(np.int32), weights, stretch)


def on_a_sphere(rng, count):
    points = rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def test_the_gradient_is_that_of_the_loss(rng, some_pairs):
    points, pulls = padded(rng.normal(size=(30, 3))), rng.normal(0, 0.5, 30).astype(np.float32)
    sources, targets, weights, stretch = some_pairs

    def loss(points, pulls):
        squares = stretch * ((points[sources] - points[targets]) ** 2).sum(axis=1)
        return -weights @ np.log1p(-0.875 * expit(1 - squares / 2 + pulls[sources] + pulls[targets]))

    by_point, by_pull = np.zeros_like(points), np.zeros_like(pulls)
    add_gradient(some_pairs, points, pulls, LINK.lines, responses(0.875).absent, by_point, by_pull, lanes_of(points))
    move, change = 1e-5 * rng.normal(size=points.shape), 1e-5 * rng.normal(size=30)
    rise = (loss(points + move, pulls + change) - loss(points - move, pulls - change)) / 2
    assert (by_point * move).sum() + by_pull @ change == pytest.approx(rise, rel=5e-3)


def test_information_is_the_squared_slope_times_the_variance(rng, some_pairs):
    points, found = padded(rng.normal(size=(30, 2))), np.zeros((30, 2), np.float32)
    squares = squared_lengths(some_pairs, points, lanes_of(points))
    table = responses(0.999999).information
    add_information(some_pairs, squares, np.zeros(30, np.float32), LINK.lines, table, np.float32(0), found)
    chance = expit(1 - squares / 2)
    each = some_pairs.weights * chance * (1 - chance) * squares
    expected = np.bincount(some_pairs.sources, each, 30) + np.bincount(some_pairs.targets, each, 30)
    assert found[:, 0] == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("bipartite", [False, True])
def test_a_sample_stands_for_all_pairs(rng, bipartite):
    points, pulls = padded(rng.uniform(0, 30, (1500, 2))), rng.normal(0, 0.7, 1500).astype(np.float32)
    side = rng.random(1500) < 0.3 if bipartite else None
    parts = sample_pairs(points, pulls, LINK, side, 3, 1000, 2, rng)
    sources, targets, weights = (np.concatenate(column) for column in list(zip(*parts, strict=True))[:3])
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    chances = expit(1 - squares / 2 + pulls + pulls[:, None])
    possible = side != side[:, None] if bipartite else ~np.eye(1500, dtype=bool)
    assert possible[sources, targets].all()
    assert len(sources) < possible.sum() / 20
    assert weights @ chances[sources, targets] == pytest.approx(chances[possible].sum() / 2, rel=0.01)
    assert weights.sum() == pytest.approx(possible.sum() / 2, rel=0.08)


def test_the_link_is_recovered_from_counts_and_never_rises(rng):
    bins = np.flatnonzero(DISTANCES < 6)
    pairs = 1e5 * DISTANCES[bins] * np.gradient(DISTANCES[bins])
    edges = rng.poisson(pairs * expit(LINK.logits[bins])).astype(float)
    found = fit_link(bins, np.zeros(len(bins)), edges, pairs, LearnedLink(np.zeros(BINS + 1)))
    at = np.array([0.5, 1, 2, 3, 4])
    assert found(at) == pytest.approx(LINK(at), abs=0.1)
    assert (np.diff(found.logits) <= 1e-12).all()


def test_nearest_centres_are_those_of_a_full_sort(rng):
    points, centres = padded(rng.normal(size=(500, 5))), padded(rng.normal(size=(40, 5)))
    order = ((points[:, None] - centres) ** 2).sum(axis=2).argsort(axis=1)
    assert np.array_equal(nearest(points, centres, 6)[0], order[:, :6])


@pytest.mark.parametrize("radius", [0.0, 3.0])
def test_moves_carry_gradients_back(rng, radius):
    points = padded(3 * on_a_sphere(rng, 200))
    cells, steps = cover(points, 8, 3, rng), padded(rng.normal(size=(200, 3, 3)))
    pulls, coarse = np.zeros(200, np.float32), rng.normal(size=(cells.size, cells.size)).astype(np.float32)
    moves = Moves(points, pulls, steps, pulls + 0.5, cells, coarse, radius, 0.7)
    by_point, by_pull = padded(rng.normal(size=(2, 200, 3))), rng.normal(size=200).astype(np.float32)
    vector = (1e-3 * rng.normal(size=moves.size)).astype(np.float32)
    (ahead, more, _), (behind, less, _) = moves.apply(vector), moves.apply(-vector)
    rise = (((ahead - behind) * by_point.sum(axis=0)).sum() + (more - less) @ by_pull) / 2
    here, _, factors = moves.apply(0 * vector)
    assert moves.pull_back(here, factors, by_point, by_pull) @ vector == pytest.approx(rise, rel=1e-2)


def test_the_descent_finds_the_bottom_of_a_bowl(rng):
    stiffness, bottom = rng.uniform(0.2, 3, 50).astype(np.float32), rng.normal(size=50).astype(np.float32)
    assert descend(lambda place: stiffness * (place - bottom), 50, 30, 1e-9) == pytest.approx(bottom, abs=1e-2)


def test_projection_removes_noise_across_a_surface(rng):
    true = on_a_sphere(rng, 3000)
    noisy = padded(true * (1 + 0.03 * rng.normal(size=(3000, 1))))
    moved, frames = project(noisy, cover(noisy, 60, 7, rng), 2)
    assert np.linalg.norm(moved, axis=1).std() < 0.005
    assert np.abs(np.einsum("ndk,nk->nd", frames[:, :, :3], true)).mean() < 0.05


def test_detours_turn_chords_into_great_circles(rng):
    exact = padded(on_a_sphere(rng, 3000))
    points, frames = project(exact, cover(exact, 80, 7, rng), 2)
    detours = measure_detours(points, frames, *landmark_geodesics(points, frames, 400, rng))
    sources, targets = (
        np.sort(rng.integers(20, size=4000)).astype(np.int32),
        rng.integers(3000, size=4000).astype(np.int32),
    )
    found = np.linalg.norm(points[sources] - points[targets], axis=1) * detours(sources, targets)
    assert np.abs(found - np.arccos((exact[sources] * exact[targets]).sum(axis=1).clip(-1, 1))).mean() < 0.01
    assert detours(sources, targets, grouped=True) == pytest.approx(detours(sources, targets), rel=1e-4)


def test_modes_match_a_dense_eigensolver(rng):
    adjacency = simulate(500, "sphere", mean_degree=60).adjacency
    roots = np.sqrt(adjacency.sum(axis=1))
    values = np.linalg.eigvalsh(adjacency.toarray() / roots / roots[:, None])[::-1]
    assert slow_modes(adjacency, rng).values[:8] == pytest.approx(values[1:9], abs=1e-3)


def test_landmark_mds_keeps_flat_distances(rng):
    points = rng.normal(size=(100, 3))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    found = landmark_mds(distances[:10], np.arange(10), 5)
    assert np.linalg.norm(found[:, None] - found, axis=2) == pytest.approx(distances, abs=1e-3)


def test_searches_agree_with_plain_igraph(rng):
    graph = simulate(3000, "box", mean_degree=4).to_igraph()
    labels = component_labels(simulate(3000, "box", mean_degree=4).adjacency)
    assert igraph.compare_communities(labels.tolist(), graph.connected_components().membership, "split-join") == 0
    assert (np.diff(np.bincount(labels)) <= 0).all()
    sources, targets = np.repeat(np.arange(10), 3000), np.tile(np.arange(3000), 10)
    assert np.array_equal(hop_counts(graph, sources, targets), np.ravel(graph.distances(range(10))))
