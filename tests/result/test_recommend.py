"""Recommendations against brute force."""

import io
from dataclasses import replace
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError, TooLargeError
from rgg_graph.queries import latent_graph, recommendations

FROZEN = sorted(Path(__file__).with_name("frozen").glob("version-2/*.rgg"))
COUNT = 1200


@pytest.fixture
def searching(monkeypatch):
    """Treat a small graph as a large one, and let the search stand whatever it finds."""
    for name in ("_SEARCH_COST", "_SEARCH_COST_A_LINK", "_LEAST_RECALL"):
        monkeypatch.setattr(recommendations, name, 0)
    monkeypatch.setattr(recommendations, "_COST_OF_MEETING", 0.1)
    monkeypatch.setattr(latent_graph, "_FEW_CANDIDATES", 0)


def chances(result, among=slice(None)):
    """The chance of each pair that could be a new link, and 0 for the others."""
    count, geometry = result.graph.node_count, result.geometry
    matrix = geometry.probabilities(*np.divmod(np.arange(count**2, dtype=np.int32), np.int32(count))).reshape(count, -1)
    allowed = np.zeros((count, count), bool)
    allowed[:, among] = True
    allowed &= geometry.fitted[:, None] & (result.graph.adjacency.toarray() == 0)
    if geometry.side is not None:
        allowed &= (geometry.side[:, None] != geometry.side) | (geometry.side < 0)
    return matrix * allowed


def recall(result, found, exact, k=10):
    """Check each row of an answer for all nodes, and return the share of the best that it has."""
    sources, targets = (result.graph.numbers(found[end]) for end in ("source", "target"))
    best = -np.sort(-exact)[:, :k]
    assert (found.probability > 0).all()
    np.testing.assert_array_equal(found.probability, exact[sources, targets])
    np.testing.assert_allclose(found.latent_distance, result.geometry.distances(sources, targets))
    assert not found.duplicated(["source", "target"]).any()
    assert (np.lexsort((-found.probability, sources)) == np.arange(len(found))).all()
    assert found["rank"].tolist() == (found.groupby(sources).cumcount() + 1).tolist()
    return np.count_nonzero(found.probability >= best[sources, -1]) / np.count_nonzero(best) if best.any() else 1


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: path.stem)
def test_every_kind_of_saved_fit_is_answered_exactly_and_searched_well(path, request):
    result = rgg_graph.load(path)
    exact = chances(result)
    assert recall(result, result.recommend(), exact) == 1
    request.getfixturevalue("searching")
    assert recall(result, result.recommend(), exact) >= 0.99


@pytest.mark.parametrize("sides", [False, True], ids=["one-sided", "two-sided"])
def test_the_search_finds_far_hubs(known, searching, sides):
    rng = np.random.default_rng(0)
    result = known(rng.random((COUNT, 2)), pull=rng.normal(-2, 1, COUNT))
    if sides:
        result = replace(result, geometry=replace(result.geometry, side=(rng.random(COUNT) < 0.2).astype(np.int8)))
    # As in a real graph, a hub has the edges that its pull draws.
    drawn = np.nonzero(np.triu(rng.random((COUNT, COUNT)) < 5 * chances(result)))
    ends = (np.r_[old, new] for old, new in zip(result.graph.joined, drawn, strict=True))
    result = replace(result, graph=rgg_graph.Graph.from_numbered(np.arange(COUNT), *ends))
    found, exact = result.recommend(), chances(result)
    assert recall(result, found, exact) >= 0.99
    assert len(found.merge(result.nearest(k=20), on=["source", "target"])) < 0.8 * len(found)


def test_a_search_that_falls_short_is_noticed_and_made_up_for(known, searching, monkeypatch):
    points = np.random.default_rng(0).random((COUNT, 2))
    result, corner = known(points), np.flatnonzero(points.sum(axis=1) < 0.7)
    monkeypatch.setattr(recommendations, "_COST_OF_MEETING", 20)
    exact = chances(result, corner)
    assert recall(result, result.recommend(among=corner), exact) < 0.99
    monkeypatch.setattr(recommendations, "_LEAST_RECALL", 0.99)
    assert recall(result, result.recommend(among=corner), exact) == 1


@pytest.mark.parametrize("among", [slice(None), slice(None, None, 7)], ids=["all", "some"])
def test_hop_counts_are_exact_around_hubs(searching, among):
    rng = np.random.default_rng(0)
    graph = igraph.Graph([(node, int(node * rng.random() ** 5)) for node in range(1, 400)]) + igraph.Graph.Ring(30)
    result = rgg_graph.reconstruct(graph, require_geometry=False)
    assert result.report.shape == "paths"
    assert recall(result, result.recommend(among=result.graph.ids[among]), chances(result, among)) == 1


def test_some_nodes_get_their_own_rows_in_the_order_asked(result):
    everything, asked = result.recommend(k=3), ["n400", "n007", "n400"]
    expected = pd.concat([everything[everything.source == node] for node in asked], ignore_index=True)
    pd.testing.assert_frame_equal(result.recommend(asked, 3), expected)
    assert list(expected) == ["source", "target", "probability", "rank", "latent_distance", "fitted"]
    near = expected.target[:3].tolist()
    assert result.recommend("n400", 10**12, among=[*near, *near, "n400", "t1"]).target.tolist() == near


def test_questions_with_no_answer_give_empty_tables(result, triangles):
    for empty in (result.recommend([]), result.recommend(["t1", "alone"]), result.recommend(among=[])):
        assert empty.empty
        assert list(empty) == list(result.recommend("n001"))
    assert triangles.recommend().empty


def test_bad_questions_are_refused(result, monkeypatch):
    with pytest.raises(InputError, match="k must be a whole number"):
        result.recommend(k=0)
    with pytest.raises(InputError, match="No node 'nobody'"):
        result.recommend(among=["nobody"])
    monkeypatch.setattr("rgg_graph.core.memory.available_bytes", lambda: 10**6)
    with pytest.raises(TooLargeError, match="smaller k"):
        result.recommend(k=400)


def test_the_command_gives_the_same(result, rgg):
    result.save("towns.rgg")
    among = result.graph.ids[1:300].tolist()
    run = rgg("query", "recommend", "towns.rgg", "n001", "n002", "-k", 3, "--among", "-", input="\n".join(among))
    expected = result.recommend(["n001", "n002"], 3, among)
    assert len(expected) == 6
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(run.stdout)), expected)
    assert "Only one of" in rgg("query", "recommend", "towns.rgg", "--nodes-from", "-", "--among", "-").stderr
