import inspect
import re
from pathlib import Path

import pytest

import rgg_graph
from rgg_graph.cli.query import query

DOCS = Path(__file__).parents[2] / "docs"
API, RESULTS = ((DOCS / name).read_text("utf-8") for name in ("api.md", "results.md"))


def test_the_reference_names_the_whole_public_api(result):
    members = [name for value in (result, result.report, rgg_graph.Neo4jGraph) for name in dir(value) if name[0] != "_"]
    assert [
        name for name in (*rgg_graph.__all__, *members, *result.summary()) if not re.search(rf"`{name}\b", API)
    ] == []
    assert [name for name in query.commands if f"`{name} RESULT" not in RESULTS] == []


@pytest.mark.parametrize("name", ["reconstruct", "load", "read_edges", "simulate", "evaluate", "Neo4jGraph"])
def test_the_signatures_in_the_reference_are_the_real_ones(name):
    written = re.search(rf"^{name}\((.*?)\)", API, re.DOTALL | re.MULTILINE)[1]
    assert re.findall(r"(?:^|,)\s*(\w+)", written) == list(inspect.signature(getattr(rgg_graph, name)).parameters)
