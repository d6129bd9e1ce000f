import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rgg_graph

NIGHTLY = "fit edges.csv -o out.csv --update people.rgg --changes changes.csv --standard-errors --dimension 2"


def read(source):
    return pd.read_csv(source, dtype={"source": str, "target": str})


@pytest.fixture(scope="module")
def world():
    return rgg_graph.simulate(150, "box", mean_degree=16, edge_weights="counts")


@pytest.fixture(scope="module")
def edges(world):
    ends = {"source": world.graph.sources.astype(str), "target": world.graph.targets.astype(str)}
    return pd.DataFrame(ends | {"trips": world.edge_weights, "year": np.arange(len(world.edge_weights))})


@pytest.fixture(scope="module")
def yesterday(edges):
    return rgg_graph.reconstruct(edges.query("source != '5' and target != '5'"), dimension=2, weight="trips")


@pytest.fixture
def saved(rgg, edges, yesterday):
    edges.to_csv("edges.csv", index=False)
    yesterday.save("people.rgg")


def test_the_first_night_is_a_plain_fit_and_an_unchanged_graph_gives_no_changes(rgg, edges):
    edges.to_csv("edges.csv", index=False)
    assert "people.rgg did not exist" in rgg(*NIGHTLY.split()).stderr
    assert rgg_graph.load("people.rgg").report.update is None
    assert read("changes.csv").equals(read("out.csv").assign(change="new"))
    assert "Rows: 0 new, 0 moved" in rgg(*NIGHTLY.split()).stderr
    assert (len(read("changes.csv")), len(read("out.csv"))) == (0, len(edges))


def test_an_update_keeps_the_saved_options_and_lists_the_new_and_moved_rows(rgg, saved, edges, yesterday):
    drawn_away = edges.query("source == '9'").assign(source="8", year=lambda rows: -1 - rows.year)
    edges = pd.concat([edges.query("source != '8' and target != '8'"), edges.query("source == '8'")[:1], drawn_away])
    edges.to_csv("edges.csv", index=False)
    run, expected = rgg(*NIGHTLY.split()), yesterday.update(edges)
    written, changes = read("out.csv"), read("changes.csv")
    assert "Updated people.rgg." in run.stderr
    assert f"Nodes: 1 added, 0 removed. Edges: {expected.report.update.edges_added} added" in run.stderr
    assert "The weights in 'trips' were used" in run.stderr
    assert np.array_equal(written.latent_distance, expected.edge_distances)
    assert np.array_equal(rgg_graph.load("people.rgg").edge_distances, expected.edge_distances)
    before = {frozenset(row[:2]): row[2] for row in yesterday.to_frame().to_numpy()}
    gaps = written.latent_distance - [before.get(frozenset(row), np.nan) for row in edges.iloc[:, :2].to_numpy()]
    assert changes.year[changes.change == "new"].tolist() == written.year[gaps.isna()].tolist()
    assert (
        changes.year[changes.change == "moved"].tolist() == written.year[gaps.abs() > written.standard_error].tolist()
    )
    assert set(changes.change) == {"new", "moved"}


def test_a_fit_that_python_saved_keeps_its_integer_ids_and_takes_new_anchors(rgg, world, edges):
    places = pd.DataFrame(world.points[:12], columns=["x", "y"])
    rgg_graph.reconstruct(world.adjacency, anchors=places[:10]).save("people.rgg")
    edges.query("source != '0' and target != '0'").to_csv("edges.csv", index=False)
    places.to_csv("places.csv", index_label="node")
    run = rgg("fit", "edges.csv", "--update", "people.rgg", "--anchors", "places.csv")
    result = rgg_graph.load("people.rgg")
    assert "not in the graph, and are left out: '0'" in run.stderr
    assert (result.report.anchors.count, result.report.update.nodes_removed) == (11, 1)
    assert result.distance(*map(int, edges.iloc[-1, :2])) == read(io.StringIO(run.stdout)).latent_distance.iloc[-1]


def test_a_file_of_the_first_release_is_fitted_afresh(rgg):
    Path("old.rgg").write_bytes((Path(__file__).parents[1] / "result/frozen/version-1/islands.rgg").read_bytes())
    rgg_graph.load("old.rgg").to_frame()[["source", "target"]].to_csv("edges.csv", index=False)
    assert "A new fit replaces old.rgg. Fitted afresh, since" in rgg("fit", "edges.csv", "--update", "old.rgg").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs the device that is always full")
def test_the_fit_is_not_replaced_until_the_changes_are_written(rgg, saved):
    before = Path("people.rgg").read_bytes()
    Path("changes.csv").symlink_to("/dev/full")
    assert (rgg(*NIGHTLY.split()).exit_code, Path("people.rgg").read_bytes()) == (1, before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--seed 4", "--seed 4 contradicts the saved fit, which has seed 0"),
        ("--dimension 3", "which has dimension 2"),
        ("--link gaussian:0.2", "made without it"),
        ("--two-sided", "--two-sided contradicts"),
        ("--undirected", "--undirected contradicts"),
        ("--no-weight", "--no-weight contradicts"),
        ("--weight year", "has its weights from 'trips'"),
        ("--anchors places.csv", "would change the saved fit's unit"),
        ("--save other.rgg", "not both"),
        ("--changes out.csv", "both name"),
        ("--update edges.csv", "would replace the input"),
        ("--update notes.txt", "not a saved result"),
        ("--update new.csv", "Name it .rgg"),
        ("--workers 2", "--workers needs --group-by"),
    ],
)
def test_a_contradiction_changes_no_file(rgg, saved, options, cause):
    Path("places.csv").write_text("node,x,y\n1,0,0\n2,1,1\n")
    Path("notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = rgg(*NIGHTLY.split(), *options.split())
    assert (run.exit_code > 0, cause in run.stderr) == (True, True), run.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_graph_that_lost_its_geometry_replaces_the_fit_only_by_force(rgg, saved):
    pairs = pd.DataFrame(np.random.default_rng(0).integers(150, size=(2000, 2)), columns=["source", "target"])
    pairs.assign(trips=1).to_csv("edges.csv", index=False)
    assert "--force" in rgg(*NIGHTLY.split()).stderr
    assert rgg_graph.load("people.rgg").report.update is None
    assert rgg(*NIGHTLY.split(), "--force").exit_code == 0
    report = rgg_graph.load("people.rgg").report
    assert (report.verdict, report.choices.require_geometry) == ("none", True)
