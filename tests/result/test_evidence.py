"""Rows that are no edge, and what a result says that it used."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph.core.report import Evidence


@pytest.fixture(scope="module")
def with_gaps(result):
    """Three more rows that are no edge: to a far node, to the other town, and to the isolated node."""
    graph = result.graph
    far = result.within("n001", np.inf).target.iloc[-1]
    sources, targets = graph.numbers(["n001"] * 3), graph.numbers([far, "n600", "alone"])
    weights = np.r_[np.nan, np.full(len(graph.sources) - 1, 2.0), 0, 0, 0]
    ends = {"sources": np.r_[graph.sources, sources], "targets": np.r_[graph.targets, targets]}
    graph = replace(graph, **ends, weights=weights, weight_name="<b>trips", other_numbers=("year",))
    report = replace(result.report, evidence=Evidence("strengths", repeats=True, directions=True))
    return replace(result, graph=graph.with_zeros_as_no_edge(), report=report)


def test_a_row_that_is_no_edge_gets_its_distance_and_changes_nothing_else(result, with_gaps):
    far, *apart = with_gaps.to_frame().iloc[-3:].itertuples()
    assert far.latent_distance == result.distance("n001", far.target) > 3
    assert [row.latent_distance for row in apart] == [np.inf, np.inf]
    assert with_gaps.edge_fitted[-3:].tolist() == with_gaps.to_frame().fitted[-3:].tolist() == [True, True, False]
    summary = json.loads(json.dumps(with_gaps.summary(), allow_nan=False))
    assert summary == result.summary() | {"rows_without_edge": 3, "evidence": summary["evidence"]}
    assert repr(with_gaps) == repr(result)
    assert with_gaps.shortest_path("n001", far.target).nodes == result.shortest_path("n001", far.target).nodes
    assert with_gaps.to_igraph().es["latent_distance"] == result.edge_distances.tolist()
    pd.testing.assert_frame_equal(with_gaps.node_frame(), result.node_frame())
    assert far.target not in with_gaps.surprising_edges(5).target.tolist()
    assert far.target in with_gaps.missing_links(1000, "n001").target.tolist()


def test_weights_and_evidence_are_saved(with_gaps, tmp_path):
    with_gaps.save(tmp_path / "fit.rgg")
    loaded = rgg_graph.load(tmp_path / "fit.rgg")
    assert loaded.summary() == with_gaps.summary()
    assert loaded.report.evidence == with_gaps.report.evidence
    np.testing.assert_array_equal(loaded.graph.weights, with_gaps.graph.weights)
    np.testing.assert_array_equal(loaded.edge_distances, with_gaps.edge_distances)


def test_the_report_says_what_was_used_and_keeps_a_columns_name_as_text(with_gaps, tmp_path, monkeypatch):
    monkeypatch.setattr("rgg_graph.reporting.page._DOTS_AN_INCH", 30)
    with_gaps.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;trips&#39; were used as strengths" in page
    assert "unknown" not in page


@pytest.mark.parametrize(
    ("evidence", "said", "points_out"),
    [
        (Evidence("strengths", repeats=True), "the larger, the nearer. Repeated edges were added up", False),
        (Evidence("lengths", directions=True), "each node its own reach", False),
        (Evidence("uninformative"), "say nothing about distance", True),
        (Evidence("absent"), "No weights were used", True),
    ],
)
def test_other_numbers_are_pointed_out_where_no_weights_were_used(with_gaps, evidence, said, points_out):
    words = replace(with_gaps, report=replace(with_gaps.report, evidence=evidence)).summary()["evidence"]["in_words"]
    assert said in words
    assert ("'year'" in words) == points_out


def test_cluster_net_says_that_it_ignores_weights():
    world = rgg_graph.simulate(600, "sphere", "linear:3.1416", edge_weights="counts")
    weights = np.r_[0, world.edge_weights[1:]]
    result = rgg_graph.reconstruct(world, world.link, 1.0, 2, "cluster-net", weight=weights, require_geometry=False)
    assert result.report.evidence == Evidence("ignored")
    assert result.summary()["distinct_edges"] == len(weights) - 1
    assert "cluster-net keeps to the paper's model" in result.summary()["evidence"]["in_words"]
