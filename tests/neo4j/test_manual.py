import re
import shlex
from pathlib import Path

import rgg_graph

MANUAL = Path(__file__).parents[2] / "docs" / "neo4j.md"


def test_the_examples_run_in_order(db, edges, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in db.environment.items():
        monkeypatch.setenv(name, value)
    places = rgg_graph.simulate(250, "box", mean_degree=16).points[:30].tolist()  # those of the nodes of `edges`
    db.rows("MATCH (n) WHERE n.id < 30 SET n.location = point({x: $xy[n.id][0], y: $xy[n.id][1]})", xy=places)
    before = db.dump()
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", MANUAL.read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, {})
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, group, *arguments = shlex.split(line)
            assert (program, group) == ("rgg-graph", "neo4j")
            outcome = db.command(*arguments)
            assert outcome.exit_code == 0, (line, outcome.stderr)
    assert db.count() == len(edges)
    assert db.dump("latent_distance") == before
