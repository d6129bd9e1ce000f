"""What `rgg-graph fit` makes of an import file goes through Neo4j's own import tool."""

import os
import subprocess
from itertools import cycle
from pathlib import Path

import pytest

import rgg_graph

from .server import Server

# Each cell as the file spells it, and the property that it stands for.
NOTES = {'"a,b"': "a,b", "": None, '""': "", "=1+1": "=1+1", '"say ""x"""': 'say "x"'}


def run_import(server, *arguments):
    command = [*server._java, "org.neo4j.cli.AdminTool", "database", "import", "full", *arguments, "--", "neo4j"]
    folders = {"NEO4J_HOME": str(server.home), "NEO4J_CONF": str(server.home / "conf")}
    run = subprocess.run(command, env=os.environ | folders, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.usefixtures("sandbox")  # which skips the test where there is no Java
def test_the_output_imports_with_the_same_ids_and_properties(rgg, edges, tmp_path):
    pairs = [(f"@u{source}", f"@u{target}") for source, target in edges] + [("=x", "=x "), ("'=x", "=x")]
    rows = list(zip(pairs, cycle(NOTES)))
    nodes = {node for pair in pairs for node in pair}
    Path("nodes.csv").write_text("handle:ID\n" + "".join(f'"{node}"\n' for node in nodes))
    lines = (f'KNOWS,"{source}","{target}",{note},\n' for (source, target), note in rows)
    Path("edges.csv").write_text(":TYPE,:START_ID,:END_ID,note,since:int\n" + "".join(lines))
    run = rgg("fit", "edges.csv", "-o", "out.csv", "--standard-errors", "--save", "fit.rgg", "--dimension", 2)
    assert run.exit_code == 0, run.stderr

    server = Server(tmp_path / "neo4j")
    run_import(server, "--nodes=nodes.csv", "--relationships=out.csv")
    with server, server.driver() as driver:
        records = driver.execute_query("MATCH (a)-[r:KNOWS]->(b) RETURN a.handle, b.handle, properties(r)").records
    result = rgg_graph.load("fit.rgg")
    expected = {
        pair: {"latent_distance": distance, "standard_error": error, "fitted": fitted}
        | ({} if NOTES[note] is None else {"note": NOTES[note]})
        for (pair, note), distance, error, fitted in zip(
            rows, result.edge_distances, result.edge_standard_errors, result.edge_fitted, strict=True
        )
    }
    assert {(source, target): properties for source, target, properties in records} == expected
