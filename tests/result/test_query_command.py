import io
import json
from dataclasses import replace

import igraph
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rgg_graph.cli import main


@pytest.fixture(autouse=True)
def saved(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.save("towns.rgg")


def ask(*words, **options):
    return CliRunner().invoke(main, ["query", *" ".join(words).split()], catch_exceptions=False, **options)


def table(words, **options):
    run = ask(words, **options)
    assert run.exit_code == 0, run.stderr
    return pd.read_csv(io.StringIO(run.stdout))


def save_with_ids(result, *first):
    ids = np.fromiter([*first, *result.graph.ids[len(first) :]], object)
    replace(result, graph=replace(result.graph, ids=ids, vertex_numbers=None)).save("ids.rgg")


@pytest.mark.parametrize(
    ("words", "in_python"),
    [
        ("edges towns.rgg", lambda result: result.to_frame()),
        ("distance towns.rgg n001 n009 t1 p1", lambda result: result.pair_frame(["n001", "t1"], ["n009", "p1"])),
        ("nearest towns.rgg", lambda result: result.nearest()),
        ("nearest towns.rgg n009 t1 -k 3 --threads 1", lambda result: result.nearest(["n009", "t1"], 3)),
        ("within towns.rgg n009 --radius 1.5", lambda result: result.within("n009", 1.5)),
        ("path towns.rgg n001 n400", lambda result: result.shortest_path("n001", "n400").to_frame()),
        ("geodesic towns.rgg n001 n400", lambda result: result.geodesic("n001", "n400").to_frame()),
        ("missing-links towns.rgg", lambda result: result.missing_links()),
        ("missing-links towns.rgg n009 -n 4", lambda result: result.missing_links(4, "n009")),
        ("surprising-edges towns.rgg --count 7", lambda result: result.surprising_edges(7)),
        ("coordinates towns.rgg --dimensions 3", lambda result: result.node_frame(3)),
    ],
)
def test_the_command_answers_as_python_does(result, words, in_python):
    pd.testing.assert_frame_equal(table(words), in_python(result), check_dtype=False)


def test_summary_matrix_graph_and_report(result, tmp_path):
    assert json.loads(ask("summary towns.rgg").stdout) == result.summary()

    matrix = table("matrix towns.rgg n009 n001 t1").set_index("node")
    assert list(matrix) == list(matrix.index) == ["n009", "n001", "t1"]
    np.testing.assert_allclose(matrix, result.distance_matrix(matrix.index))
    assert "could not be fitted: 6" in ask("matrix towns.rgg -o all.parquet").stderr
    np.testing.assert_array_equal(pd.read_parquet("all.parquet").set_index("node"), result.distance_matrix())

    ask("graph towns.rgg -o towns.graphml")
    graph = igraph.Graph.Read_GraphML("towns.graphml")
    assert graph.vs["name"] == result.graph.ids.tolist()
    np.testing.assert_allclose(graph.es["latent_distance"], result.edge_distances)

    ask("report towns.rgg -o towns.html")
    assert f"Verdict: {result.report.verdict}" in (tmp_path / "towns.html").read_text("utf-8")


def test_the_space_is_described_or_said_to_be_unknown(result, triangles):
    for name in ("curvature", "density"):
        values, errors = getattr(result, name)(), getattr(result, f"{name}_errors")()
        expected = pd.DataFrame({"node": result.graph.ids, name: values, f"{name}_error": errors})
        pd.testing.assert_frame_equal(table(f"{name} towns.rgg"), expected, check_dtype=False)
    run = ask("density towns.rgg t1 n009")
    assert pd.read_csv(io.StringIO(run.stdout)).density.isna().tolist() == [True, False]
    assert run.stderr.strip() == result.in_words("density")
    assert json.loads(ask("volume towns.rgg").stdout)["volume"] == result.volume() > 0
    assert json.loads(ask("topology towns.rgg").stdout)["betti"] == [1, 0, 0]

    triangles.save("triangles.rgg")
    for command, figure in (("volume", "volume"), ("topology", "betti")):
        answer = json.loads(ask(command, "triangles.rgg").stdout)
        assert answer[figure] is None
        assert "no component could be fitted" in answer["in_words"]


def test_the_report_takes_names_from_a_node_table(result, tmp_path):
    pd.DataFrame({"node": result.graph.ids, "name": "Town of " + result.graph.ids}).to_csv("nodes.csv", index=False)
    assert ask("report towns.rgg -o towns.html --node-table nodes.csv").exit_code == 0
    assert "Town of n" in (tmp_path / "towns.html").read_text("utf-8")
    (tmp_path / "nodes.csv").rename("nodes.html")
    assert "would replace the input" in ask("report towns.rgg -o nodes.html --node-table nodes.html").stderr


def test_pairs_and_nodes_come_from_files_and_pipes(result, tmp_path):
    (tmp_path / "pairs.csv").write_text("Source;Target\nn009;n001\n\nn002;n009\n")
    expected = result.pair_distances(["n009", "n002"], ["n001", "n009"])
    np.testing.assert_allclose(table("distance towns.rgg --pairs pairs.csv").latent_distance, expected)
    (tmp_path / "nodes.txt").write_bytes(b"\xef\xbb\xbfn009 \r\n\r\nn001\r\n")
    assert table("nearest towns.rgg -k 1 --nodes-from nodes.txt").source.tolist() == ["n009", "n001"]
    assert table("nearest towns.rgg -k 1 --nodes-from -", input="n003\n").source.tolist() == ["n003"]
    assert table("nearest towns.rgg --nodes-from -", input="").empty
    assert "would replace the input" in ask("distance towns.rgg --pairs pairs.csv -o pairs.csv").stderr
    assert "would replace the input" in ask("nearest towns.rgg --nodes-from nodes.txt -o nodes.txt").stderr


def test_ids_are_typed_as_they_print(result):
    save_with_ids(result, "alone", -5, (1,), 7, "7")
    assert table("nearest ids.rgg -k 1 -- -5 (1,)").source.tolist() == ["-5", "(1,)"]
    assert "could be the node 7 or '7'" in ask("nearest ids.rgg 7").stderr
    numbered = replace(result.graph, ids=10 * np.arange(result.graph.node_count), vertex_numbers=None)
    replace(result, graph=numbered).save("numbers.rgg")
    assert table("distance numbers.rgg 10 30").latent_distance[0] == pytest.approx(result.distance("n000", "n002"))


def test_an_id_that_looks_like_a_formula_stays_text(result):
    save_with_ids(result, "alone", "=1+1")
    assert table("nearest ids.rgg =1+1 -k 1").source[0] == "'=1+1"
    assert list(table("matrix ids.rgg =1+1")) == ["node", "'=1+1"]
    assert table("nearest ids.rgg =1+1 -k 1 --verbatim").source[0] == "=1+1"


def test_a_forced_result_comes_with_a_warning(result):
    replace(result, report=replace(result.report, verdict="none")).save("none.rgg")
    assert "showed no geometry" in ask("nearest none.rgg n001").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nearest absent.rgg -o out.csv", "does not exist"),
        ("nearest towns.rgg Atlantis -o out.csv", "No node 'Atlantis'"),
        ("nearest towns.rgg -k 0", "not in the range"),
        ("nearest towns.rgg -o out.xlsx", "Cannot write .xlsx"),
        ("within towns.rgg n001", "Missing option"),
        ("within towns.rgg n001 -r nan", "radius must be"),
        ("distance towns.rgg n001", "in twos"),
        ("path towns.rgg n001 t1 -o out.csv", "different components"),
        ("geodesic towns.rgg n001 t1 -o out.csv", "different components"),
        ("density towns.rgg Atlantis -o out.csv", "No node 'Atlantis'"),
        ("edges towns.rgg -o towns.rgg", "would replace the input"),
        ("graph towns.rgg -o out.csv", "Name the output .graphml"),
        ("graph ids.rgg -o out.graphml", "control character"),
        ("report towns.rgg -o nowhere/out.html", "no folder"),
    ],
)
def test_an_error_is_short_and_leaves_no_file(result, tmp_path, words, message):
    save_with_ids(result, "bell\a")
    run = ask(words)
    assert run.exit_code != 0
    assert message in run.stderr
    assert len(run.stderr.splitlines()) <= 2
    assert not run.stdout
    assert sorted(file.name for file in tmp_path.iterdir()) == ["ids.rgg", "towns.rgg"]


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("edges", 60),
        ("nearest", 120),
        ("within -r 1", 120),
        ("coordinates", 60),
        ("matrix", 60),
        ("path 0 1", 1),
        ("geodesic 0 1", 1),
        ("curvature", 60),
        ("missing-links", 0),
        ("surprising-edges", 0),
    ],
)
def test_every_table_answers_when_nothing_was_fitted(triangles, words, rows):
    triangles.save("triangles.rgg")
    command, *rest = words.split()
    assert len(table(" ".join([command, "triangles.rgg", *rest]))) == rows
