"""Neighbour queries against brute force, on graphs too large for whole components to be the candidates."""

from functools import cache

import igraph
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import rgg_graph
from rgg_graph import TooLargeError

COUNT = 2000


@cache
def worlds():
    rng = np.random.default_rng(0)
    square = rng.random((COUNT, 2))
    clumps = rng.random((25, 2))[rng.integers(25, size=COUNT)] + rng.normal(0, 0.006, (COUNT, 2))
    return {
        "square": {"points": square},
        "five dimensions": {"points": rng.random((COUNT, 5))},
        "line": {"points": rng.random((COUNT, 1))},
        "clumps": {"points": clumps},
        "knots": {"points": square[: COUNT // 20].repeat(20, axis=0) + rng.normal(0, 1e-4, (COUNT, 2)), "degree": 19},
        "squashed embedding": {"points": square, "shown": square * [1, 0.4]},
        "coincident embedding": {"points": square, "shown": np.round(square * 12) / 12},
        "overlapping components": {"points": square, "groups": np.repeat(range(13), [900, 1000, *[9] * 10, 10])},
        "dense": {"points": square, "degree": 80},
        "hubs": {"points": square, "pull": rng.normal(-2, 2, COUNT)},
    }


@pytest.fixture(scope="module", params=worlds())
def world(request, known):
    """A result, and the matrix of its distances with infinity on the diagonal."""
    given = worlds()[request.param]
    exact, groups = cdist(given["points"], given["points"]), given.get("groups", np.zeros(COUNT))
    exact[(groups[:, None] != groups) | np.eye(COUNT, dtype=bool)] = np.inf
    return known(**given), exact


@pytest.fixture(scope="module")
def ranked(world):
    """Each node's distances, the shortest first."""
    return np.sort(world[1])


@pytest.fixture(scope="module")
def unjoined(world):
    """The chance of each pair that could be a missing link, above the diagonal of a matrix of zeros."""
    result, exact = world
    pairs = np.nonzero(np.triu(np.isfinite(exact) & (result.graph.adjacency.astype(bool).toarray() == 0)))
    chances = np.zeros_like(exact)
    chances[pairs] = result.probabilities(*pairs)
    return chances


def has_repeats(found):
    return not np.diff(np.sort(found.source.to_numpy(np.int64) * COUNT + found.target.to_numpy())).all()


@pytest.mark.parametrize("k", [1, 10, 60])
def test_nearest_finds_99_in_100_in_order(world, ranked, k):
    result, exact = world
    found, best = result.nearest(k=k), ranked[:, :k]
    np.testing.assert_array_equal(np.bincount(found.source), np.isfinite(best).sum(1))
    np.testing.assert_allclose(found.latent_distance, exact[found.source, found.target])
    assert not has_repeats(found)
    assert found.equals(found.sort_values(["source", "latent_distance"], kind="stable"))
    assert found["rank"].equals(found.groupby("source").cumcount() + 1)
    assert np.mean(exact[found.source, found.target] <= best[found.source, -1]) >= 0.99


@pytest.mark.parametrize("share", [0.005, 0.08])
def test_within_finds_99_in_100_and_nothing_beyond(world, share):
    result, exact = world
    radius = np.quantile(exact[np.isfinite(exact)], share)
    found = result.within(None, radius)
    assert found.latent_distance.max() <= radius
    assert not has_repeats(found)
    assert len(found) >= 0.99 * np.count_nonzero(exact <= radius)


def test_within_misses_nothing_beyond_a_gap(known):
    points = worlds()["clumps"]["points"]
    found = known(points).within(None, 0.2).query("latent_distance <= 0.19")
    assert len(found) == np.count_nonzero(cdist(points, points) <= 0.19) - COUNT


@pytest.mark.parametrize("shape", ["clumps", "knots"])
def test_within_crosses_gaps_for_a_part_of_the_nodes(known, shape):
    given, asked = worlds()[shape], np.arange(0, COUNT, 11)
    inside = np.count_nonzero(cdist(given["points"][asked], given["points"]) <= 0.2) - len(asked)
    assert len(known(**given).within(asked, 0.2)) >= 0.99 * inside


def test_an_embedding_of_many_axes_loses_no_neighbours(known):
    rng = np.random.default_rng(0)
    points, asked = np.sin(rng.random((COUNT, 3)) @ rng.normal(0, 1.5, (3, 40))), np.arange(0, COUNT, 11)
    points[:, :10] = 0
    result, exact = known(points), np.sort(cdist(points[asked], points))[:, 1:]
    found = result.nearest(asked).latent_distance.to_numpy().reshape(len(asked), 10)
    assert np.mean(found <= exact[:, 9:10] * (1 + 1e-9)) >= 0.99
    radius = np.median(exact[:, 20])
    assert len(result.within(asked, radius)) >= 0.99 * np.count_nonzero(exact <= radius)


def test_a_few_nodes_get_exact_answers_in_the_order_asked(world):
    result, exact = world
    found = result.nearest([1500, 7, 1500], 5)
    assert found.source.tolist() == [1500] * 5 + [7] * 5 + [1500] * 5
    assert found.target.tolist() == np.argsort(exact[[1500, 7, 1500]])[:, :5].ravel().tolist()
    assert result.within(7, np.inf).target.tolist() == np.argsort(exact[7])[: np.isfinite(exact[7]).sum()].tolist()


@pytest.mark.parametrize("nodes", [None, range(0, COUNT, 4), [5]], ids=["all", "many", "one"])
def test_missing_links_are_the_likeliest_pairs_that_are_not_edges(world, unjoined, nodes):
    result, _ = world
    asked = np.isin(range(COUNT), range(COUNT) if nodes is None else nodes)
    chances = unjoined[(asked[:, None] | asked) & (unjoined > 0)]
    least = np.partition(chances, -200)[-200]
    found = result.missing_links(200, nodes)
    assert len({frozenset(pair) for pair in zip(found.source, found.target, strict=True)}) == 200
    assert not result.graph.adjacency[found.source.to_numpy(), found.target.to_numpy()].any()
    assert found.probability.is_monotonic_decreasing
    assert nodes is None or found.source.isin(nodes).all()
    assert np.mean(found.probability >= least * (1 - 1e-12)) >= 0.99


def test_surprising_edges_are_the_least_likely_each_once(result):
    table = result.to_frame().query("fitted and source != target").drop_duplicates(["source", "target"])
    assert result.surprising_edges(20).probability.tolist() == sorted(table.probability)[:20]
    assert len(result.surprising_edges(10**9)) == len(table)


def test_identical_points_have_their_neighbours_and_ties_go_by_id(known):
    same = known(np.zeros((COUNT, 2)))
    assert same.nearest(k=20).groupby("source").target.nunique().tolist() == [20] * COUNT
    assert same.nearest(3, 4).target.tolist() == [0, 1, 2, 4]


def test_questions_with_no_answer_give_empty_tables(result):
    columns = list(result.nearest("n001"))
    for empty in (result.nearest([]), result.nearest("alone"), result.within([], 1), result.within("alone", 9)):
        assert empty.empty
        assert list(empty) == columns
    assert result.missing_links(5, ["t1", "alone"]).empty
    assert len(result.nearest("t1", 10**12)) == 2


def test_candidates_come_from_igraph(result, monkeypatch):
    monkeypatch.setattr(igraph.Graph, "neighborhood", lambda self, vertices, *_: [[] for _ in vertices])
    assert result.nearest("n001").empty
    assert result.within("n001", 2).empty


def test_answers_too_large_for_memory_are_refused(known):
    small, many = known(np.random.default_rng(0).random((5000, 2))), np.zeros(5_000_000, int)
    with pytest.raises(TooLargeError, match="smaller k"):
        small.nearest(many, 4000)
    with pytest.raises(TooLargeError, match="smaller radius"):
        small.within(many, 2)


def test_on_a_real_fit_nearest_agrees_with_the_matrix(result):
    exact = np.sort(result.distance_matrix())[:, 1:11]
    found = result.nearest()
    assert len(found) == np.isfinite(exact).sum()
    assert np.mean(found.latent_distance <= exact[result.graph.numbers(found.source), -1] * (1 + 1e-6)) >= 0.99


@pytest.mark.parametrize("shape", ["tree", "hubs", "ring", "forest", "stars"])
def test_neighbours_are_exact_on_thin_graphs(shape):
    rng = np.random.default_rng(0)
    graph = {
        "tree": igraph.Graph.Tree(900, 2),
        "hubs": igraph.Graph([(node, int(node * rng.random() ** 3)) for node in range(1, 900)]),
        "ring": igraph.Graph.Ring(900),
        "stars": igraph.Graph([(node, node % 2 if node > 1 else 0) for node in range(1, 600)]),
        "forest": igraph.Graph.Tree(600, 3) + igraph.Graph.Star(60) + igraph.Graph.Ring(40) + igraph.Graph.Full(3),
    }[shape]
    result = rgg_graph.reconstruct(graph, require_geometry=False)
    exact = np.sort(result.distance_matrix())[:, 1:]
    nearest = exact[:, :10]
    np.testing.assert_array_equal(result.nearest().latent_distance, nearest[np.isfinite(nearest)])
    for radius in (1, 3, 45.5):
        np.testing.assert_array_equal(result.within(None, radius).latent_distance, exact[exact <= radius])
