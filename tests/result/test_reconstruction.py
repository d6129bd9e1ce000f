import json
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import rgg_graph
from rgg_graph import InputError, TooLargeError


def test_every_way_of_asking_gives_the_same_distance(result, towns):
    sources, targets = ([towns.vs[edge.tuple[end]]["name"] for edge in towns.es] for end in (0, 1))
    np.testing.assert_array_equal(result.pair_distances(sources, targets), result.edge_distances)
    np.testing.assert_allclose(result.pair_distances(targets, sources), result.edge_distances, rtol=1e-6)
    np.testing.assert_array_equal(result.standard_errors(sources, targets), result.edge_standard_errors)
    np.testing.assert_array_equal(result.probabilities(sources, targets), result.edge_probabilities)
    assert result.distance(sources[7], targets[7]) == result.edge_distances[7]
    pd.testing.assert_frame_equal(result.pair_frame(sources, targets), result.to_frame())
    assert result.to_frame().source.tolist() == sources


def test_a_node_is_at_zero_from_itself_and_infinitely_far_from_other_components(result):
    assert result.pair_distances(["n001", "n001", "t1"], ["n001", "t1", "alone"]).tolist() == [0, np.inf, np.inf]
    assert result.probabilities(["n001"], ["t1"]).tolist() == [0]


def test_small_components_are_flagged_and_counted_everywhere(result):
    table = result.to_frame()
    assert sorted(table.source[~table.fitted]) == ["p1", "t1", "t1", "t2"]
    assert table.latent_distance[~table.fitted].tolist() == [result.geometry.edge_length] * 4
    summary = result.summary()
    assert [summary[f"{kind}_not_fitted"] for kind in ("nodes", "edges", "components")] == [6, 4, 3]
    assert "in 5 components, 4 of the edges not fitted" in repr(result)
    assert result.nearest(["t1", "n001"], 2).fitted.tolist() == [False, False, True, True]
    assert result.node_frame().query("not fitted").node.tolist() == ["alone", "p1", "p2", "t1", "t2", "t3"]
    assert result.to_igraph().es["fitted"].count(False) == 4
    assert not result.shortest_path("p1", "p2").fitted


def test_the_summary_is_strict_json_and_leaves_loops_out_of_the_spread(result, towns):
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert summary == result.summary()
    assert (summary["edges"], summary["distinct_edges"]) == (towns.ecount(), towns.ecount() - 2)
    measured = result.to_frame().query("fitted and source != target").latent_distance
    assert summary["latent_distance"]["min"] == measured.min() > 0
    assert summary["latent_distance"]["mean"] == pytest.approx(measured.mean())


def test_the_matrix_follows_the_given_order_and_is_exactly_symmetric(known, result):
    points = np.random.default_rng(0).random((300, 2))
    chosen = [250, 3, 3, *range(40, 140)]
    np.testing.assert_allclose(known(points).distance_matrix(chosen), cdist(points[chosen], points[chosen]))
    np.testing.assert_array_equal(squareform(squareform(result.distance_matrix())), result.distance_matrix())
    assert result.distance_matrix([]).shape == (0, 0)


def test_a_matrix_too_large_is_refused_with_its_size_and_what_to_call(known):
    small = known(np.random.default_rng(0).random((50, 2)))
    with pytest.raises(TooLargeError, match=r"2,000,000 nodes would take about 29,802\.3 GiB.*pair_distances"):
        small.distance_matrix(np.zeros(2_000_000, int))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda result: result.pair_distances(["n001"], ["n002", "n003"]), "paired up.*1 and 2"),
        (lambda result: result.distance("n001", "Atlantis"), "No node 'Atlantis'"),
        (lambda result: result.pair_distances("n001", "n002"), "Expected a list of node ids"),
        (lambda result: result.nearest("Atlantis"), "No node 'Atlantis'"),
        (lambda result: result.nearest(k=0), "k must be"),
        (lambda result: result.nearest(k=2.5), "k must be"),
        (lambda result: result.within("n001", -1), "radius must be"),
        (lambda result: result.within("n001", float("nan")), "radius must be"),
        (lambda result: result.missing_links(0), "count must be"),
        (lambda result: result.surprising_edges("n001"), "count must be"),
        (lambda result: result.coordinates(17), "at most 16"),
    ],
)
def test_a_bad_question_gets_a_clear_error(result, ask, message):
    with pytest.raises(InputError, match=message):
        ask(result)


def test_ids_come_back_as_they_were_and_a_tuple_can_be_one_id(known):
    plain = known(np.random.default_rng(0).random((30, 2)))
    ids = np.fromiter([1, "1", None, (1, "1"), 2.5, *((row, 0) for row in range(25))], object)
    mixed = replace(plain, graph=replace(plain.graph, ids=ids))
    assert list(map(repr, mixed.node_frame().node)) == list(map(repr, ids))
    assert mixed.nearest((1, "1"), 1).source.tolist() == [(1, "1")]
    assert mixed.nearest([1, "1"], 1).source.tolist() == [1, "1"]
    assert mixed.nearest((1, 2.5), 1).source.tolist() == [1, 2.5]
    assert mixed.shortest_path(None, (3, 0)).to_frame().source[0] is None


def test_changing_an_answer_does_not_change_later_ones(known):
    fresh = known(np.random.default_rng(0).random((30, 2)))
    table, nodes = fresh.to_frame(), fresh.node_frame()
    table.loc[:, ["source", "latent_distance"]] = 0
    nodes.loc[:, ["node", "degree", "component"]] = 7
    assert fresh.to_frame().latent_distance.all()
    assert fresh.node_frame().node.tolist() == list(range(30))
    assert not fresh.node_frame().component.any()


@pytest.mark.parametrize("threads", [1, 2])
def test_many_pairs_are_right_and_keep_to_the_thread_limit(known, monkeypatch, threads):
    rng = np.random.default_rng(0)
    points, (sources, targets) = rng.random((100, 2)), rng.integers(100, size=(2, 600_000))
    limited, used = known(points, threads=threads), set()
    part = type(limited.geometry.parts[0])
    plain = part.distances
    monkeypatch.setattr(part, "distances", lambda *given: used.add(threading.get_ident()) or plain(*given))
    np.testing.assert_allclose(limited.pair_distances(sources, targets), cdist(points, points)[sources, targets])
    assert len(used) <= threads
    assert (threading.get_ident() in used) == (threads == 1)


def test_the_weighted_graph_and_annotate_carry_each_edges_distance(result, towns):
    weighted, copy = result.to_igraph(), towns.copy()
    result.annotate(copy)
    assert copy.es["latent_distance"] == weighted.es["latent_distance"] == result.edge_distances.tolist()
    names = [[{graph.vs[end]["name"] for end in edge.tuple} for edge in graph.es] for graph in (weighted, towns)]
    assert names[0] == names[1]


def test_a_route_is_the_shortest_along_real_edges(result, towns):
    route = result.shortest_path("n000", "n400")
    assert (route.nodes[0], route.nodes[-1]) == ("n000", "n400")
    table = route.to_frame()
    assert all(map(towns.are_adjacent, table.source, table.target))
    assert route.length == pytest.approx(towns.distances("n000", "n400", result.edge_distances.tolist())[0][0])
    assert table.length.iloc[-1] == pytest.approx(route.length)
    assert route.distance == result.distance("n000", "n400")


def test_routes_to_the_same_node_and_to_another_component(result):
    stay, apart = result.shortest_path("n001", "n001"), result.shortest_path("n001", "t1")
    assert (stay.nodes, stay.length, len(stay.to_frame())) == (["n001"], 0, 0)
    assert (apart.nodes, apart.length, len(apart.to_frame())) == ([], np.inf, 0)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_coordinates_of_a_flat_space_keep_its_distances(known, dimensions):
    points = np.random.default_rng(0).random((400, dimensions))
    flat = known(points, shown=np.zeros((400, 1)))
    np.testing.assert_allclose(pdist(flat.coordinates(dimensions)), pdist(points), atol=1e-6)  # scaled in float32
    assert not flat.coordinates(dimensions + 2)[:, dimensions:].any()


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_components_keep_their_shapes_and_do_not_overlap(known, dimensions):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(301), [400, *rng.integers(1, 40, 300)])
    points = rng.random((len(groups), min(dimensions, 2)))
    drawn = pd.DataFrame(known(points, groups=groups).coordinates(dimensions)[:, :2]).groupby(groups)
    low, high = drawn.min().to_numpy(), drawn.max().to_numpy()
    overlap = ((low[:, None] <= high) & (high[:, None] >= low)).all(2)
    np.testing.assert_array_equal(overlap, np.eye(301, dtype=bool))
    for group, placed in drawn:
        if len(placed) >= 6:
            np.testing.assert_allclose(pdist(placed), pdist(points[groups == group]), atol=1e-6)


def test_a_result_loads_no_table_or_page_library_until_asked():
    code = "import sys, rgg_graph; rgg_graph.Reconstruction; print({'pandas', 'jinja2', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_fits_thread_limit_stays_with_the_result(towns):
    assert rgg_graph.reconstruct(towns, threads=1).threads == 1


def test_a_symmetric_matrix_is_not_said_to_have_twice_its_edges(triangles):
    assert "60 nodes, 60 edges in 20 components, 60 of the edges not fitted" in repr(triangles)
    twice = repr(rgg_graph.reconstruct(triangles.graph.adjacency))
    assert (
        "60 edges (120 with loops, repeats and both directions) in 20 components, 60 of the edges not fitted" in twice
    )


def test_a_printed_report_gives_the_finding_without_its_arrays(result):
    assert result.report.reason in repr(result.report)
    assert "array" not in repr(result.report)


def test_no_array_that_a_result_keeps_can_be_changed(result, tmp_path):
    result.save(tmp_path / "towns.rgg")
    for kept in (result, rgg_graph.load(tmp_path / "towns.rgg")):
        arrays = [kept.edge_distances, kept.edge_standard_errors, kept.edge_probabilities, kept.edge_fitted]
        for holder in (kept.graph, kept.report.link, kept.report.held_out, kept.report.components):
            arrays += [value for value in vars(holder).values() if isinstance(value, np.ndarray)]
        assert len(arrays) > 12
        for array in arrays:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = array[1]


def test_a_table_is_the_callers_to_change(result):
    for ask in (result.to_frame, result.node_frame, result.nearest):
        before, table = ask().copy(deep=True), ask()
        table.iloc[0] = table.iloc[-1]
        assert ask().equals(before)


def test_no_length_is_called_a_weight(result):
    assert not result.to_igraph().is_weighted()
