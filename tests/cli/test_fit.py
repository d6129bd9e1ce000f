import io
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pytest

import rgg_graph

FAST = "--dimension", 2


def read_csv(source):
    return pd.read_csv(source, dtype={"source": str, "target": str, "weight": str}, keep_default_na=False)


@pytest.fixture
def write_edges(rgg, plane_edges):
    def write(header="source,target", row="{:03},{:03}", extra=""):
        Path("edges.csv").write_text("\n".join([header, *(row.format(*edge) for edge in plane_edges), extra]))

    write()
    return write


def test_each_input_row_gets_the_distance_that_python_gives(rgg, write_edges, plane_edges):
    first = "{1:03},{0:03}".format(*plane_edges[0])
    write_edges(extra=f"{first}\n007,007\n")
    run = rgg("fit", "edges.csv", "-o", "out.csv", "--seed", 3, *FAST)
    assert (run.exit_code, run.stdout) == (0, "")
    assert "300 nodes" in run.stderr
    given, written = read_csv("edges.csv"), read_csv("out.csv")
    assert list(written) == ["source", "target", "latent_distance"]
    assert written[["source", "target"]].equals(given)
    distances = written["latent_distance"].to_numpy()
    assert distances == pytest.approx(rgg_graph.reconstruct(given, seed=3, dimension=2).edge_distances)
    assert (distances[:-1] > 0).all()
    assert distances[-2:] == pytest.approx([distances[0], 0])


def test_without_weights_they_are_carried_through_and_change_nothing(rgg, write_edges):
    plain = read_csv(io.StringIO(rgg("fit", "-", "--undirected", *FAST, input=Path("edges.csv").read_text()).stdout))
    write_edges("source,target,weight", "{0:03},{1:03},{0}.00")
    run = rgg("fit", "edges.csv", "--no-weight", "--undirected", *FAST)
    weighted = read_csv(io.StringIO(run.stdout))
    assert weighted["weight"].equals(read_csv("edges.csv")["weight"])
    assert weighted["latent_distance"].equals(plain["latent_distance"])
    assert "not used in the fit: 'weight'" in run.stderr
    assert "No weights were used." in run.stderr
    assert rgg("fit", "edges.csv", "--no-weight", "--weight", "weight").exit_code == 2


def test_a_named_weight_is_used_and_a_row_of_weight_0_keeps_its_place(rgg):
    world = rgg_graph.simulate(300, "box", mean_degree=24, edge_weights="counts")
    trips = zip(world.graph.sources, world.graph.targets, world.edge_weights, strict=True)
    rows = "".join(f"{source},{target},{count},2020\n" for source, target, count in trips)
    Path("edges.csv").write_text(f":START_ID,:END_ID,trips:float,year\n0,999,0,2020\n{rows}")
    run = rgg("fit", "edges.csv", "--weight", "trips", *FAST)
    assert run.stdout.splitlines()[1] == "0,999,0,2020,,false"
    assert "not used in the fit: 'year'." in run.stderr
    assert f"301 nodes, {len(world.edge_weights):,} edges." in run.stderr
    assert "The weights in 'trips:float'" in run.stderr


def test_edges_that_were_not_fitted_are_flagged_beside_the_users_own_column(rgg, write_edges):
    write_edges("source,target,fitted", "{:03},{:03},mine", "900,901,mine\n")
    run = rgg("fit", "edges.csv", "-o", "out.parquet", "--standard-errors", "--save", "fit.rgg", *FAST)
    written = pd.read_parquet("out.parquet")
    assert "could not be fitted, given the mean edge length: 1." in run.stderr
    assert set(written["fitted"]) == {"mine"}
    assert written["latent_fitted"].tolist() == [True] * (len(written) - 1) + [False]
    assert written["standard_error"].to_numpy() == pytest.approx(rgg_graph.load("fit.rgg").edge_standard_errors)


def test_an_existing_column_is_replaced_only_on_request(rgg, write_edges):
    write_edges("source,target,Latent_Distance", "{:03},{:03},77")
    refused = rgg("fit", "edges.csv", "-o", "out.csv")
    assert (refused.exit_code, Path("out.csv").exists()) == (1, False)
    assert "--overwrite" in refused.stderr
    beside = read_csv(io.StringIO(rgg("fit", "edges.csv", "--column", "again", *FAST).stdout))
    replaced = read_csv(io.StringIO(rgg("fit", "edges.csv", "--overwrite", *FAST).stdout))
    assert set(beside["Latent_Distance"]) == {77}
    assert list(replaced) == ["source", "target", "latent_distance"]
    assert replaced["latent_distance"].equals(beside["again"])


def test_a_neo4j_import_file_can_be_imported_again(rgg, write_edges):
    write_edges(":START_ID,:END_ID,:TYPE", "{},{},KNOWS")
    assert rgg("fit", "edges.csv", *FAST).stdout.splitlines()[0] == ":START_ID,:END_ID,:TYPE,latent_distance:double"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs the device that is always full")
@pytest.mark.parametrize("full", ["out.csv", "fit.rgg", "report.html"])
def test_a_full_disk_names_the_file_and_spares_the_other_outputs(rgg, write_edges, full):
    Path(full).symlink_to("/dev/full")
    run = rgg("fit", "edges.csv", "-o", "out.csv", "--save", "fit.rgg", "--report", "report.html", *FAST)
    assert run.exit_code == 1
    assert f"{full}: No space left on device." in run.stderr
    assert all(Path(name).stat().st_size for name in {"out.csv", "fit.rgg", "report.html"} - {full})


def test_two_kinds_numbered_alike_are_refused_until_told_apart_and_keep_their_ids(rgg):
    rng = np.random.default_rng(0)
    gaps = np.linalg.norm(rng.random((200, 1, 2)) - rng.random((180, 2)), axis=2)
    given = pd.DataFrame(np.argwhere(gaps < 0.2), columns=["user_id", "item_id"])
    given.to_csv("ratings.csv", index=False)
    refused = rgg("fit", "ratings.csv", *FAST)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "'user_id' and 'item_id'" in refused.stderr and "--two-sided" in refused.stderr
    run = rgg("fit", "ratings.csv", "--two-sided", "--save", "fit.rgg", *FAST)
    written = pd.read_csv(io.StringIO(run.stdout))
    assert "Two-sided: {} and {} nodes.".format(*given.nunique()) in run.stderr
    assert (written[["source", "target"]].to_numpy() == given.to_numpy()).all()
    assert np.corrcoef(written["latent_distance"], gaps[gaps < 0.2])[0, 1] > 0.8
    assert "200 nodes" in rgg("fit", "ratings.csv", "--one-sided", "--force", *FAST).stderr
    # The file that was fitted also serves as a list of pairs.
    asked = pd.read_csv(io.StringIO(rgg("query", "distance", "fit.rgg", "--pairs", "ratings.csv").stdout))
    assert asked["latent_distance"].to_numpy() == pytest.approx(written["latent_distance"])


def test_a_graph_without_geometry_writes_nothing_unless_forced(rgg):
    pairs = np.random.default_rng(0).integers(500, size=(4000, 2))
    igraph.Graph(pairs.tolist()).write_edgelist("random.txt")
    Path("out.csv").write_text("old")
    run = rgg("fit", "random.txt", "-o", "out.csv", "--save", "fit.rgg", "--report", "report.html")
    assert run.exit_code == 1
    assert "--force" in run.stderr
    assert {path.name for path in Path().iterdir()} == {"random.txt", "out.csv"}
    assert Path("out.csv").read_text() == "old"
    assert rgg("fit", "random.txt", "-o", "out.csv", "--force", *FAST).exit_code == 0
    assert len(read_csv("out.csv")) == len(pairs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv", "does not exist"),
        ("edges.csv -o ./edges.csv", "would replace the input"),
        ("edges.csv -o link.csv", "would replace the input"),
        ("edges.csv --save edges.csv", "would replace the input"),
        ("edges.csv -o same --report same", "both name"),
        ("edges.csv --save -", "name of a file"),
        ("edges.csv -o absent/out.csv", "no folder absent"),
        ("edges.csv -o out.graphml", "Cannot write .graphml"),
        ("edges.csv -o out.pdb", "Cannot write .pdb"),
        ("edges.csv -o out.tar.gz", "Cannot write .tar.gz"),
        ("edges.csv --report out.pdf", "HTML, not .pdf"),
        ("edges.csv --save out.csv", "Name it .rgg"),
        ("edges.csv --column target --overwrite", "another --column"),
        ("edges.csv --source source", "both --source and --target"),
        ("edges.csv --separator ::", "one ASCII character"),
        ("edges.csv --encoding klingon", "No encoding"),
        ("edges.csv --dimension 0", "--dimension"),
        ("edges.csv --link wobbly:1", "wobbly"),
        ("edges.csv --sed 1", "--seed"),
        ("tiny.csv -o out.csv", "nodes"),
    ],
)
def test_a_mistake_costs_two_lines_at_most_and_no_file(rgg, write_edges, arguments, cause):
    Path("link.csv").symlink_to("edges.csv")
    Path("tiny.csv").write_text("1,2\n2,3\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = rgg("fit", *arguments.split())
    assert run.exit_code in (1, 2)
    assert run.stdout == ""
    assert cause in run.stderr
    assert len(run.stderr.splitlines()) <= 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
