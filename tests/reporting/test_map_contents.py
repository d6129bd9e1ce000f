"""What a page holds of the graph, and where the map puts it."""

import json
import re
from base64 import b64decode
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph.reporting.colourings import Categories, colouring_of, scale


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr("rgg_graph.reporting.page._picture", lambda *_: "data:,")


@pytest.fixture(scope="module")
def people(plane_edges):
    graph = nx.Graph((f"id-{source:03}", f"id-{target:03}") for source, target in plane_edges)
    for node, attributes in graph.nodes.items():
        attributes.update(name=f"Name-{node[3:]}", email=f"{node[3:]}@example.org", team=f"Team-{node[-1]}")
    return graph


@pytest.fixture(scope="module")
def result(people):
    return rgg_graph.reconstruct(people, dimension=2)


def data_of(path):
    def unpacked(value):
        return np.frombuffer(b64decode(value["bytes"]), value["array"][:-5].lower()) if "array" in value else value

    text = re.search(r'id="map-data"[^>]*>(.*?)</script>', Path(path).read_text("utf-8"))[1]
    return json.loads(text, object_hook=unpacked)


def count_in(path, pattern):
    return len(set(re.findall(pattern, Path(path).read_text("utf-8"))))


def counts(path):
    return [count_in(path, pattern) for pattern in (r"id-\d{3}", r"Name-\d+", r"Team-\d", r"\d+@example")]


def test_a_page_holds_no_attribute_that_was_not_asked_for(result, people, tmp_path):
    page = tmp_path / "report.html"
    for arguments, options, expected in (
        ((), {}, [300, 0, 0, 0]),
        ((people,), {}, [300, 300, 0, 0]),
        ((people,), {"colour_by": "team", "node_name": None}, [300, 0, 10, 0]),
    ):
        result.write_report(page, *arguments, **options)
        assert counts(page) == expected


def test_a_static_page_has_no_script_and_names_only_the_surprising_edges(result, people, tmp_path):
    result.write_report(page := tmp_path / "report.html", people, static=True)
    ends = len(np.unique(result.surprising_edges(15)[["source", "target"]]))
    assert counts(page) == [ends, ends, 0, 0]
    assert not count_in(page, "<script|script-src")
    with pytest.raises(rgg_graph.InputError, match="static=True leaves out"):
        result.write_report(page, people, static=True, colour_by="team")


def test_a_sample_keeps_the_focus_whole_and_names_no_other_node(result, people, tmp_path, monkeypatch):
    monkeypatch.setattr("rgg_graph.result.map_sample.MOST_NODES", 90)
    monkeypatch.setattr("rgg_graph.result.map_sample.MOST_EDGES", 500)
    result.explore(people, focus=["id-123"]).save(page := tmp_path / "map.html")
    data = data_of(page)
    ids, edges, near = np.array(data["ids"]), data["edges"], data["nearest"]
    assert counts(page) == [90, 90, 0, 0]
    assert len(edges["sources"]) + len(data["edges_leaving"][0]) == 500
    held = nx.Graph(zip(ids[edges["sources"]], ids[edges["targets"]], strict=True))
    assert all(people.has_edge(*edge) for edge in held.edges)
    assert set(held["id-123"]) == set(people["id-123"])
    assert ids[data["focus"]].tolist() == ["id-123"]
    np.testing.assert_allclose(near["distances"].reshape(90, 10), np.sort(result.distance_matrix(ids))[:, 1:11], 1e-6)


def test_a_sample_of_a_tree_has_edges_and_no_nearest(monkeypatch):
    monkeypatch.setattr("rgg_graph.result.map_sample.MOST_NODES", 60)
    shown = rgg_graph.reconstruct(nx.balanced_tree(3, 4)).explore()
    assert (len(shown.ids), len(shown.nearest.sources)) == (60, 0)
    assert 2 * len(shown.edges.sources) + len(shown.edges_leaving[0]) == shown.degrees.sum()


def test_the_colours_and_the_node_table_are_the_results_own(result):
    colours, nodes = {each.title: each for each in result.explore().colourings}, result.node_frame()
    assert nodes.columns[-4:].tolist() == ["curvature", "curvature_error", "density", "density_error"]
    np.testing.assert_array_equal(nodes.curvature_error, result.curvature_errors())
    np.testing.assert_array_equal(nodes.density, result.density())
    np.testing.assert_allclose(colours["Density"].values, nodes.density, 1e-6)
    edges = result.to_frame().melt("standard_error", ["source", "target"])
    np.testing.assert_allclose(colours["Error"].values, edges.groupby("value").standard_error.mean(), 1e-6)


def test_a_flat_torus_is_drawn_as_a_doughnut_and_unrolled_to_scale():
    result = rgg_graph.reconstruct(rgg_graph.simulate(1200, "torus", mean_degree=30), dimension=2)
    solid, flat = result.explore().views
    girth, height = np.hypot(*solid.points.T[:2]), solid.points[:, 2]
    tube = np.hypot(girth - (girth.max() + girth.min()) / 2, height)
    assert np.ptp(tube) < 0.01 * tube.mean()
    assert girth.min() > tube.mean()
    steps = np.abs(flat.points[:600] - flat.points[600:])
    lengths = np.hypot(*np.minimum(steps, flat.periods - steps).T)
    assert np.median(np.abs(lengths / result.pair_distances(range(600), range(600, 1200)) - 1)) < 0.01


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["b", "a", None, "b", float("nan"), pd.NA], ["b", "a"]),
        ([2.0, 1.0, 2.0, float("nan")], ["2", "1"]),
        (["Zo\u00eb", "Zoe\u0308 "], ["Zo\u00eb"]),
        ([True, False], ["True", "False"]),
        ([[1, 2], {"a": 1}, "\udc80"], ["[1, 2]", "{'a': 1}", "?"]),
        ([f"{code:05}" for code in range(20)], [f"{code:05}" for code in range(20)]),
    ],
)
def test_groups_codes_and_odd_cells_are_categories(cells, labels):
    found = colouring_of("title", cells, None)
    assert isinstance(found, Categories)
    assert found.labels == labels


def test_numbers_in_any_notation_are_a_scale_and_noise_is_not_painted_as_curvature():
    np.testing.assert_array_equal(colouring_of("title", ["1,5", "", "2.000,25"], ";").values, [1.5, np.nan, 2000.25])
    assert scale("title", np.linspace(-0.1, 0.1), np.full(50, 0.1), signed=True).high == pytest.approx(0.4)


def test_the_command_takes_names_from_the_graph_file_or_a_table(rgg, people):
    nx.write_graphml(people, "people.graphml")
    fit = "fit", "people.graphml", "-o", "out.csv", "--dimension", 2, "--report", "report.html"
    assert "give --static" in rgg(*fit, "--colour-by", "team").stderr
    assert counts("report.html") == [300, 0, 10, 0]
    assert "They have: 'id'," in rgg(*fit, "--node-name", "nmae").stderr

    Path("names.csv").write_text("node;Name\nid-007;Name-7\nstranger;Name-8\n")
    assert rgg(*fit, "--node-table", "names.csv", "--focus", "id-007").exit_code == 0
    assert counts("report.html") == [300, 1, 0, 0]

    Path("out.csv").unlink()
    failed = rgg(*fit, "--focus", "Atlantis")
    assert (failed.exit_code, Path("out.csv").exists()) == (1, True)
    assert "No node 'Atlantis'" in failed.stderr
    assert "--static needs --report" in rgg("fit", "people.graphml", "--static").stderr
    assert "would replace the input" in rgg(*fit, "--node-table", "names.csv", "--save", "names.csv").stderr
