"""Each compiled kernel beside a NumPy statement of the same thing."""

import ast
from dataclasses import replace
from pathlib import Path

import igraph
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit

from rgg_graph import simulate
from rgg_graph.methods import likelihood
from rgg_graph.methods.likelihood.inference.communities import _vote
from rgg_graph.methods.likelihood.manifold.cells import cover, farthest_points, nearest
from rgg_graph.methods.likelihood.manifold.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.manifold.patches import project
from rgg_graph.methods.likelihood.manifold.rigid import Flat, Sphere, Torus
from rgg_graph.methods.likelihood.model.family import LOGITS, ORDINAL, bernoulli, look_up
from rgg_graph.methods.likelihood.model.levels import Scale, first_levels, fit_levels, log_chances
from rgg_graph.methods.likelihood.model.link import BINS, DISTANCES, SQUARES, LearnedLink, bin_of, fit_link
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import (
    NO_VALUES,
    OFFSETS,
    Pairs,
    Predictor,
    add_counts,
    add_gradient,
    add_information,
    folded,
    pair_logits,
    squared_lengths,
)
from rgg_graph.methods.likelihood.model.spectrum import slow_modes, walk
from rgg_graph.methods.likelihood.solver.coarsening import Level
from rgg_graph.methods.likelihood.solver.descent import descend
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.preconditioner import Moves, cell_stiffness
from rgg_graph.methods.likelihood.solver.relocation import _best_places, shrunk
from rgg_graph.methods.likelihood.solver.sampling import _ball_tree, sample_pairs
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.simd import lanes_of, padded
from rgg_graph.methods.ties.marks import Marks
from rgg_graph.methods.ties.ranking import UNKNOWN, levels_of
from rgg_graph.queries.search import component_labels, hop_counts

LINK = LearnedLink(np.maximum(1 - DISTANCES**2 / 2, -30))
TWINNED = set()


def twin_of(*kernels):
    TWINNED.update(kernels)
    return lambda test: test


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


def cuts_and_levels(rng, count):
    levels = rng.integers(UNKNOWN, 7, count).astype(np.uint8)
    scale = Scale.of(levels)
    return scale.cuts(np.full(scale.basis.shape[1], 1.5)), levels


@twin_of("add_gradient", "_at_level")
@pytest.mark.parametrize("with_reaches", [False, True])
@pytest.mark.parametrize("kind", ["effects", "folded", "levels"])
def test_the_gradient_is_that_of_the_loss(rng, some_pairs, kind, with_reaches):
    points = padded(rng.normal(size=(30, 3)))
    effects, reaches = (rng.normal(0, 0.3, (2, 30)) * [[kind != "folded"], [with_reaches]]).astype(np.float32)
    (sources, targets, weights, stretch, _), (cuts, levels) = some_pairs, cuts_and_levels(rng, 435)

    def loss(points, effects, reaches):
        squares = stretch * ((points[sources] - points[targets]) ** 2).sum(axis=1) * np.exp(-2 * reaches[sources])
        logits = np.maximum(1 - squares / 2, -30) + effects[sources] + effects[targets]
        if kind == "levels":
            lower, upper = cuts[levels].T
            return -np.log((expit(logits - lower) - expit(logits - upper)) / expit(logits - cuts[0, 0])).sum()
        return -weights @ np.log1p(-0.875 * expit(logits))

    slopes = ORDINAL.present if kind == "levels" else bernoulli(0.875).absent
    predictor = Predictor(LINK.lines, effects, np.exp(-2 * reaches) if with_reaches else NO_VALUES)
    if kind == "folded":
        predictor = predictor._replace(lines=folded(LINK, slopes), effects=NO_VALUES)
    if kind == "levels":
        predictor = predictor._replace(cuts=cuts)
    found = np.zeros_like(points), *np.zeros((2, 30), np.float32)
    add_gradient(some_pairs._replace(levels=levels), points, predictor, slopes, *found, lanes_of(points))
    for which, used in enumerate([True, kind != "folded", with_reaches]):
        steps = [1e-5 * (index == which) * np.sign(gradient, dtype=float) for index, gradient in enumerate(found)]
        up, down = (loss(*map(np.add, (points, effects, reaches), [way * step for step in steps])) for way in (1, -1))
        assert found[which].any() == used
        assert (found[which] * steps[which]).sum() == pytest.approx((up - down) / 2, rel=5e-3)


def test_levels_have_chances_that_add_up_to_one(rng):
    cuts, _ = cuts_and_levels(rng, 100)
    for predictor in (-40.0, 0.0, 3.0, 40.0):
        chances = np.exp(log_chances(np.full(6, predictor), cuts, np.arange(UNKNOWN, 7)))
        assert (chances[0], chances[1:].sum()) == pytest.approx((1, 1), abs=1e-5)


def test_the_weights_model_is_recovered_from_levels(rng):
    lengths, sums = rng.uniform(0.1, 2, 6000), rng.normal(size=(6000, 2))
    levels = levels_of(-4 * lengths + sums @ [0.5, 1.5] + rng.logistic(size=6000))
    scale, ends = Scale.of(levels), np.arange(6000) % 2
    start = replace(first_levels(scale, Pairs(ends, 1 - ends, levels=levels), 2), own=np.ones(1, np.float32))
    found = fit_levels(scale, levels, lengths, sums, start)
    assert (found.coupling, *found.own) == pytest.approx((0.5, 1.5), abs=0.08)
    assert np.diff(found.link(np.array([0.3, 1.0, 1.7]))) == pytest.approx([-2.8, -2.8], abs=0.25)


@pytest.fixture(scope="module")
def graph():
    world = simulate(400, "box", mean_degree=20)
    return Observed(world.adjacency), padded(world.points / world.edge_distances.mean())


@twin_of("bin_of", "look_up")
def test_tables_are_read_as_by_search_and_interpolation(rng):
    squares, logits = np.float32(10 ** rng.uniform(-3, 6, 50)), np.float32(rng.uniform(-30, 30, 50))
    assert list(map(bin_of, squares)) == (np.searchsorted(SQUARES, squares, "right") - 1).tolist()
    table = np.cos(LOGITS).astype(np.float32)
    assert [look_up(table, at) for at in logits] == pytest.approx(
        np.interp(logits.clip(-24, 24), LOGITS, table), abs=1e-4
    )


@twin_of("_predict", "pair_logits", "_squared_lengths")
def test_the_predictor_adds_the_link_and_both_effects(rng, some_pairs):
    points, effects = padded(rng.normal(size=(30, 3))), rng.normal(size=30).astype(np.float32)
    sources, targets, _, stretch, _ = some_pairs
    squares = squared_lengths(some_pairs, points)
    assert squares == pytest.approx(stretch * cdist(points, points, "sqeuclidean")[sources, targets], rel=1e-5)
    expected = np.maximum(1 - squares / 2, -30) + effects[sources] + effects[targets]
    assert pair_logits(some_pairs, squares, effects, LINK.lines) == pytest.approx(expected, abs=1e-3)


@twin_of("add_information")
def test_information_is_the_squared_slope_times_the_variance(rng, some_pairs):
    points, found = padded(rng.normal(size=(30, 2))), np.zeros((30, 4), np.float32)
    predictor = Predictor(LINK.lines, np.zeros(30, np.float32), rng.uniform(0.5, 2, 30).astype(np.float32))
    squares = squared_lengths(some_pairs, points, predictor.scales)
    add_information(some_pairs, squares, predictor, bernoulli(0.999999), np.float32(0), found)
    chance, scales = expit(1 - squares / 2), predictor.scales[some_pairs.sources]
    variance = chance * (1 - chance)
    terms = (variance * squares * scales, 2), (variance, 2), (variance * squares**2, 1), (chance, 2)
    for column, (each, ends) in zip(found.T, terms, strict=True):
        expected = sum(np.bincount(end, some_pairs.weights * each, 30) for end in some_pairs[:ends])
        assert column == pytest.approx(expected, rel=1e-2, abs=1e-3)


@twin_of("add_counts")
def test_counts_are_a_histogram_that_keeps_the_mean_square(rng, some_pairs):
    squares, effects = np.float32(rng.uniform(0, 9, 435)), rng.normal(size=30).astype(np.float32)
    counts = np.zeros((BINS + 1, len(OFFSETS)))
    add_counts(some_pairs, squares, effects, counts)
    columns = np.abs((effects[some_pairs.sources] + effects[some_pairs.targets])[:, None] - OFFSETS).argmin(axis=1)
    assert counts.sum(axis=0) == pytest.approx(np.bincount(columns, some_pairs.weights, len(OFFSETS)), rel=1e-5)
    assert SQUARES @ counts == pytest.approx(np.bincount(columns, some_pairs.weights * squares, len(OFFSETS)), rel=1e-4)


@twin_of("_ball_tree")
def test_each_ball_is_the_least_about_its_mean(rng):
    points = padded(rng.normal(size=(100, 3)))
    ranges, centres, radii = _ball_tree(points, 3, lanes_of(points))
    assert np.array_equal(ranges[8:15, 1], ranges[9:, 0])
    for (start, stop), centre, radius in zip(ranges[1:], centres[1:], radii[1:], strict=True):
        assert centre == pytest.approx(points[start:stop].mean(axis=0), abs=1e-5)
        assert radius == pytest.approx(cdist(points[start:stop], [centre]).max(), rel=1e-4)


@twin_of("_draw")
@pytest.mark.parametrize("bipartite", [False, True])
def test_a_sample_stands_for_all_pairs(rng, bipartite):
    points, effects = padded(rng.uniform(0, 30, (1500, 2))), rng.normal(0, 0.7, 1500).astype(np.float32)
    side = rng.random(1500) < 0.3 if bipartite else None
    observed = Observed(simulate(1500, mean_degree=12).adjacency, side=side)
    parts = sample_pairs(observed, Parameters(Flat(2), points, effects, 1, LINK), 3, rng)
    sources, targets, weights = (np.concatenate(column) for column in list(zip(*parts, strict=True))[:3])
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    chances = expit(1 - squares / 2 + effects + effects[:, None])
    possible = side != side[:, None] if bipartite else ~np.eye(1500, dtype=bool)
    assert possible[sources, targets].all()
    assert len(sources) < possible.sum() / 20
    assert weights @ chances[sources, targets] == pytest.approx(chances[possible].sum() / 2, rel=0.01)
    assert weights.sum() == pytest.approx(possible.sum() / 2, rel=0.08)


def test_a_sample_of_directed_pairs_follows_each_reach(rng):
    points, reaches = padded(rng.uniform(0, 30, (1500, 2))), rng.normal(0, 0.4, 1500).astype(np.float32)
    adjacency = simulate(1500, mean_degree=12).adjacency
    observed = Observed(adjacency, marks=Marks(adjacency.astype(np.uint8), True, np.empty(0)))
    parts = sample_pairs(observed, Parameters(Flat(2), points, 0 * reaches, 0, LINK, reaches), 6, rng)
    sources, targets, weights = (np.concatenate(column) for column in list(zip(*parts, strict=True))[:3])
    chances = expit(1 - cdist(points, points, "sqeuclidean") * np.exp(-2 * reaches[:, None]) / 2)
    np.fill_diagonal(chances, 0)
    assert not weights[sources == targets].any()
    assert np.bincount(sources, weights * chances[sources, targets]) == pytest.approx(
        chances.sum(axis=1), rel=0.1, abs=0.7
    )


@pytest.mark.parametrize("manifold", [Flat(1), Flat(2), Flat(3), Sphere(2)], ids=repr)
def test_conformal_fields_swell_short_steps_alike_in_every_direction(rng, manifold):
    places = 10 * on_a_sphere(rng, 100)[:, : manifold.axis_count]
    places = np.vstack([places, places + 0.03 * rng.normal(size=places.shape)])
    manifold, points, *_ = replace(manifold, cell_count=8).settle(padded(places), rng)
    steps = np.diff(np.split(points.astype(float), 2), axis=0)[0]
    shifts, swells = manifold.conformal_fields(points)
    assert len(shifts) >= manifold.dimension
    for shift, swell in zip(shifts, swells, strict=True):
        growth = (np.diff(np.split(shift, 2), axis=0)[0] * steps).sum(axis=1) / np.square(steps).sum(axis=1)
        assert growth == pytest.approx(np.mean(np.split(swell, 2), axis=0), abs=0.02)


def test_the_link_is_recovered_from_counts_and_never_rises(rng):
    bins = np.flatnonzero(DISTANCES < 6)
    pairs = 1e5 * DISTANCES[bins] * np.gradient(DISTANCES[bins])
    edges = rng.poisson(pairs * expit(LINK.logits[bins])).astype(float)
    counts = np.zeros((2, BINS + 1, 1))
    counts[:, bins, 0] = edges, pairs
    found = fit_link(*counts, np.zeros(1), LearnedLink(np.zeros(BINS + 1)))
    at = np.array([0.5, 1, 2, 3, 4])
    assert found(at) == pytest.approx(LINK(at), abs=0.1)
    assert (np.diff(found.logits) <= 1e-12).all()


@twin_of("_nearest")
def test_nearest_centres_are_those_of_a_full_sort(rng):
    points, centres = padded(rng.normal(size=(500, 5))), padded(rng.normal(size=(40, 5)))
    order = ((points[:, None] - centres) ** 2).sum(axis=2).argsort(axis=1)
    assert np.array_equal(nearest(points, centres, 6)[0], order[:, :6])


@twin_of("farthest_points")
def test_each_next_point_is_the_farthest(rng):
    points, chosen = padded(rng.normal(size=(200, 3))), [0]
    for _ in range(9):
        chosen.append(cdist(points, points[chosen]).min(axis=1).argmax())
    assert farthest_points(points, 10, lanes_of(points)).tolist() == chosen


@twin_of("_galerkin")
def test_the_cells_stiffness_is_the_laplacian_seen_through_them(rng, graph):
    (observed, points), springs = graph, rng.uniform(1, 2, 400)
    cells, tautness = cover(points, 40, 3, rng), np.exp(-cdist(points, points))
    ties = observed.adjacency.toarray() * (springs + springs[:, None]) / 2 * tautness
    blend = cells.matrix().toarray()
    expected = blend.T @ (np.diag(ties.sum(axis=1)) - ties) @ blend
    assert cell_stiffness(cells, observed.edges, springs, lambda edges: tautness[edges[:2]]) == pytest.approx(
        expected, abs=1e-3
    )


@twin_of("_apply", "_pull_back")
@pytest.mark.parametrize("manifold", [Flat(4), Sphere(3), Torus(2)], ids=lambda manifold: manifold.name)
def test_moves_stay_on_the_manifold_and_carry_gradients_back(rng, manifold):
    manifold, points, _, cells = replace(manifold, cell_count=8).settle(padded(3 * rng.normal(size=(200, 4))), rng)
    steps, (masks, radii) = padded(rng.normal(size=(200, 3, 4))), manifold.round_factors(8)
    effects, coarse = np.zeros(200, np.float32), rng.normal(size=(cells.size, cells.size)).astype(np.float32)
    moves = Moves(points, effects, steps, effects + 0.5, cells, coarse, masks, radii, 0.7)
    by_point, by_effect = padded(rng.normal(size=(2, 200, 4))), rng.normal(size=200).astype(np.float32)
    vector = (1e-3 * rng.normal(size=moves.size)).astype(np.float32)
    along, _, by_cell, swell = moves.parts(vector)
    by_cell[:, 4:] = 0
    expected = points + np.einsum("nd,ndk->nk", along, steps) + cells.matrix() @ coarse @ by_cell
    expected *= 1 + (radii * np.exp(0.7 * swell) / np.sqrt(expected**2 @ masks.T) - 1) @ masks
    (ahead, more, _), (behind, less, _) = moves.apply(vector), moves.apply(-vector)
    assert ahead == pytest.approx(expected, abs=1e-5)
    rise = (((ahead - behind) * by_point.sum(axis=0)).sum() + (more - less) @ by_effect) / 2
    here, _, factors = moves.apply(0 * vector)
    assert moves.pull_back(here, factors, by_point, by_effect) @ vector == pytest.approx(rise, rel=1e-2)
    assert not by_point.any()


@twin_of("_best_places")
def test_a_node_goes_to_the_neighbour_where_its_edges_are_much_likelier(rng):
    points, crowding = padded(rng.uniform(0, 8, (60, 2))), rng.normal(0, 0.3, 60).astype(np.float32)
    neighbours = (np.arange(60)[:, None] + [1, 2, 3, 4]).astype(np.int32) % 60
    logits, found = np.minimum(LINK.logits, 0.5).astype(np.float32), np.empty(60, np.int32)
    offsets = np.arange(0, 241, 4, dtype=np.int32)
    _best_places(0, 60, offsets, neighbours.ravel(), points, logits, crowding, np.zeros(60), found, lanes_of(points))
    places = np.column_stack([np.arange(60), neighbours])
    squares = cdist(points, points, "sqeuclidean")[places[:, :, None], neighbours[:, None]]
    totals = logits[np.searchsorted(SQUARES, squares, "right") - 1].sum(axis=2)
    totals[:, 0] += 1.5 + 0.5 * 4
    near = (squares < 4).sum(axis=2)
    totals[:, 1:][near[:, 1:] <= 4 * near[:, :1]] = -np.inf
    best = (totals - 4 * crowding[places]).argmax(axis=1)
    assert 5 < np.count_nonzero(best) < 55
    assert found.tolist() == places[np.arange(60), best].tolist()


@twin_of("_mean_around")
def test_a_node_is_drawn_towards_its_near_neighbours(rng, graph):
    (observed, points), effects = graph, rng.normal(size=400).astype(np.float32)
    weights = observed.adjacency.toarray() * np.exp(-effects / 2) / (4 + cdist(points, points, "sqeuclidean")) ** 2
    steps = weights @ points / weights.sum(axis=1, keepdims=True) - points
    found = shrunk(observed, Parameters(Flat(2), points, effects, 0, LINK)).points
    assert found == pytest.approx(points + steps / (1 + observed.degrees[:, None]), abs=1e-4)


@twin_of("_walk", "_measure")
def test_a_walk_is_a_product_and_gaps_are_distances(rng, graph):
    ties = sparse.csr_array(graph[0].adjacency * rng.random(400, np.float32))
    rows, less, scales = (rng.random(shape, np.float32) for shape in ((400, 32), (400, 32), 400))
    expected = scales[:, None] * (ties @ rows) + 0.5 * rows - less
    assert walk(ties, scales, rows, 0.5, less) == pytest.approx(expected, abs=1e-4)
    assert Level(ties, rows, scales).gaps == pytest.approx(cdist(rows, rows)[ties.nonzero()], rel=1e-4)


@twin_of("_vote")
def test_each_node_in_turn_joins_the_block_where_it_has_most_neighbours_above_chance(rng, graph):
    adjacency, degrees = graph[0].adjacency, graph[0].degrees.astype(float)
    found = rng.integers(30, size=400).astype(np.int32)
    expected, noise = found.copy(), rng.random(400) / 10  # without ties
    _vote(adjacency.indptr, adjacency.indices, found, np.bincount(found, degrees, 400) + noise)
    for node in range(400):
        votes = np.bincount(expected[adjacency[[node]].indices], minlength=400)
        volumes = np.bincount(np.delete(expected, node), np.delete(degrees, node), 400) + noise
        expected[node] = np.where(votes > 0, votes - volumes * degrees[node] / adjacency.nnz, -np.inf).argmax()
    assert np.array_equal(found, expected)


@twin_of("_moments", "_monomials", "_normal_equations", "_blend")
def test_projection_blends_a_weighted_quadratic_fit_in_each_cell(rng):
    points = padded(on_a_sphere(rng, 600) * (1 + 0.03 * rng.normal(size=(600, 1))))
    cells, expected = cover(points, 20, 5, rng), np.zeros((600, 8))
    for blend in cells.matrix().toarray().T:
        weights = np.sqrt(blend)
        centred = points - np.average(points, axis=0, weights=weights)
        spread, axes = np.linalg.eigh((centred.T * weights) @ centred / weights.sum())
        x, y = (centred @ axes[:, -2:] / np.sqrt(spread[-2:].mean())).T
        terms, off = np.column_stack([x**0, x, y, x * x, x * y, y * y]), centred @ axes[:, :-2] @ axes[:, :-2].T
        ridge = (0.3 / np.count_nonzero(weights) + 1e-5) * weights.sum() * np.eye(6)
        bends = np.linalg.solve((terms.T * weights) @ terms + ridge, (terms.T * weights) @ off)
        expected += blend[:, None] * (points - off + terms @ bends)
    assert project(points, cells, 2)[0] == pytest.approx(expected, abs=1e-3)


def test_the_descent_finds_the_bottom_of_a_bowl(rng):
    stiffness, bottom = rng.uniform(0.2, 3, 50).astype(np.float32), rng.normal(size=50).astype(np.float32)
    none = np.zeros((0, 50), np.float32)
    assert descend(lambda place: stiffness * (place - bottom), none, 30, 1e-9) == pytest.approx(bottom, abs=1e-2)
    stiffness[0], soft = 1e-4, 100 * np.eye(1, 50, dtype=np.float32)
    assert descend(lambda place: stiffness * (place - bottom), soft, 30, 1e-9) == pytest.approx(bottom, abs=1e-2)


def test_projection_removes_noise_across_a_surface(rng):
    true = on_a_sphere(rng, 3000)
    noisy = padded(true * (1 + 0.03 * rng.normal(size=(3000, 1))))
    moved, frames = project(noisy, cover(noisy, 60, 7, rng), 2)
    assert np.linalg.norm(moved, axis=1).std() < 0.005
    assert np.abs(np.einsum("ndk,nk->nd", frames[:, :, :3], true)).mean() < 0.05


@twin_of("_interpolate")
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
    mix = np.zeros((3000, len(detours.ratios)))
    np.put_along_axis(mix, detours.landmarks.astype(int), detours.weights, 1)
    expected = np.maximum(np.einsum("pl,pl->p", mix[sources] @ detours.ratios, mix[targets]), 1)
    assert detours(sources, targets) == pytest.approx(expected, rel=1e-4)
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


def test_every_kernel_has_a_twin():
    files = Path(likelihood.__file__).parent.rglob("*.py")
    functions = [node for file in files for node in ast.parse(file.read_text("utf-8")).body]
    marked = [node for node in functions if "kernel" in map(ast.unparse, getattr(node, "decorator_list", []))]
    assert {node.name for node in marked} == TWINNED
