import io
import json
import os
import pty
import random
import subprocess
import sys

import igraph
import pandas as pd
import pytest

import rgg_graph

from .server import PASSWORD


def test_one_command_writes_every_distance(db, edges):
    before = db.dump()
    outcome = db.command("write")
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert f"Wrote {len(edges):,} distances to 'latent_distance'." in outcome.stdout
    db.assert_holds(db.fit()[1], len(edges))
    assert db.dump("latent_distance") == before


def test_a_graph_without_geometry_gets_nothing_unless_forced(empty, tmp_path):
    random.seed(0)
    empty.load(igraph.Graph.Erdos_Renyi(1000, m=8000).get_edgelist())
    options = ["write", "--write-relationship-type", "NEAR", "--top-k", 1, "--save", tmp_path / "fit"]
    before = empty.dump()
    outcome = empty.command(*options)
    assert outcome.exit_code == 1
    assert "--force" in outcome.stderr
    assert empty.dump() == before
    assert not list(tmp_path.iterdir())
    assert empty.command(*options, "--force").exit_code == 0
    assert empty.count() == 8000 + 1000


def test_every_mode_works_when_no_component_can_be_fitted(empty, tmp_path):
    empty.load([(node, node + 1) for node in range(0, 60, 2)])
    before = empty.dump()
    assert "given the mean edge length: 30." in empty.command("stats", "--report", tmp_path / "report.html").stdout
    assert json.loads(empty.command("stats", "--json").stdout)["fit"]["latent_distance"]["mean"] is None
    assert pd.read_csv(io.StringIO(empty.command("stream").stdout)).fitted.tolist() == [False] * 30
    names = ["--standard-error-property", "error", "--coordinates-property", "at", "--write-relationship-type", "NEAR"]
    assert "Wrote 30 distances" in empty.command("write", *names).stdout
    assert empty.command("remove", "--yes", *names).exit_code == 0
    assert empty.dump() == before


def test_the_users_own_property_is_refused_before_the_fit(db, tmp_path):
    before = db.dump()
    outcome = db.command("write", "--write-property", "since", "--save", tmp_path / "fit")
    assert outcome.exit_code == 1
    assert "such as 2020" in outcome.stderr
    assert len(outcome.stderr.splitlines()) == 2
    assert not (tmp_path / "fit").exists()
    assert db.dump() == before


def test_a_conflict_after_the_fit_does_not_cost_the_fit(db, edges, tmp_path):
    db.rows("MATCH ()-[r]->() WITH r LIMIT 3 SET r.latent_distance = 0.25")
    outcome = db.command("write", "--save", tmp_path / "fit")
    assert outcome.exit_code == 1
    assert outcome.stderr.startswith("3 values are stored already.")
    assert db.count() == 3
    summary = json.loads(db.command("write", "--result", tmp_path / "fit", "--overwrite", "--json").stdout)
    assert (summary["distances_written"], list(summary["seconds"])) == (len(edges), ["read", "fit", "write"])
    db.assert_holds(rgg_graph.load(tmp_path / "fit"), len(edges))
    assert "--seed belongs to a fit" in db.command("write", "--result", tmp_path / "fit", "--seed", 1).stderr


def test_remove_asks_first(db, edges):
    db.command("write", "--write-relationship-type", "NEAR", "--top-k", 1)
    for answer in ("n\n", "\n", ""):
        outcome = db.command("remove", input=answer)
        assert f"Remove {len(edges):,} values of 'latent_distance'" in outcome.stderr
        assert (outcome.exit_code, db.count()) == (1, len(edges) + 250)
    db.command("remove", "--write-relationship-type", "NEAR", "--keep-distances", "--yes")
    assert db.count() == len(edges)
    assert db.command("remove", input="y\n").exit_code == 0
    assert db.count() == 0
    assert db.command("remove").stdout == "Removed nothing.\n"


def test_the_reading_modes_print_clean_output_and_change_nothing(db, edges, tmp_path):
    db.rows("MATCH (n {id: 0}) SET n.id = '=1+1'")
    before = db.dump()
    assert json.loads(db.command("estimate", "--json").stdout)["relationship_count"] == len(edges)
    assert json.loads(db.command("stats", "--json").stdout)["fit"]["latent_distance"]["min"] > 0
    table = pd.read_csv(io.StringIO(db.command("stream", "--key-property", "id").stdout), dtype=str)
    assert list(table) == ["source", "target", "latent_distance", "standard_error", "fitted", "relationship"]
    assert {*table["source"], *table["target"]} == {"'=1+1", *map(str, range(1, 250))}
    db.command("stream", "-o", tmp_path / "edges.parquet")
    assert len(pd.read_parquet(tmp_path / "edges.parquet")) == len(edges)
    assert db.dump() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "Persn"], "No label 'Persn'. The database has: 'Person'."),
        (["--top-k", 3], "--top-k needs --write-relationship-type or --suggest-type."),
        (["--query", "RETURN 1", "--parameters", "year=3"], "must be a JSON object"),
        (["--database", "elsewhere"], "elsewhere"),
    ],
)
def test_a_mistake_gets_a_short_error(empty, arguments, message):
    empty.load([[0, 1]])
    outcome = empty.command("write", *arguments)
    assert outcome.exit_code != 0
    assert message in outcome.stderr
    assert len(outcome.stderr.splitlines()) <= 2


def test_a_terminal_is_asked_for_the_password_and_does_not_show_it(db):
    terminal, client_side = pty.openpty()
    client = subprocess.Popen(
        [sys.executable, "-m", "rgg_graph.cli", "neo4j", "estimate", "--uri", db.server.uri],
        stdin=client_side,
        stdout=client_side,
        stderr=client_side,
        start_new_session=True,
    )
    os.close(client_side)
    shown = b""
    while b"password: " not in shown:
        shown += os.read(terminal, 1024)
    os.write(terminal, f"{PASSWORD}\n".encode())
    while b"available" not in shown:
        shown += os.read(terminal, 1024)
    assert client.wait() == 0
    os.close(terminal)
    assert PASSWORD.encode() not in shown
