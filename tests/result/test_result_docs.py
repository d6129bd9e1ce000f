import inspect
import re
from pathlib import Path

import pytest

import rgg_graph
from rgg_graph.cli.query import query
from rgg_graph.reporting.node_map import NodeMap
from rgg_graph.result.route import Route

DOCS = Path(__file__).parents[2] / "docs"
API, RESULTS = ((DOCS / name).read_text("utf-8") for name in ("api.md", "results.md"))


def methods(kind):
    def is_method(member):
        return inspect.isfunction(member) or inspect.ismethod(member)

    return [name for name, _ in inspect.getmembers(kind, is_method) if name[0] != "_"]


def parameters_in(signature):
    return re.findall(r"(?:^|,)\s*(?:\*\*)?(\w+)", signature)


def test_the_reference_names_the_whole_public_api(result):
    members = [name for value in (result, result.report, rgg_graph.Neo4jGraph) for name in dir(value) if name[0] != "_"]
    assert [
        name for name in (*rgg_graph.__all__, *members, *result.summary()) if not re.search(rf"`{name}\b", API)
    ] == []
    assert [name for name in query.commands if f"`{name} RESULT" not in RESULTS] == []


@pytest.mark.parametrize(
    "name", ["reconstruct", "reconstruct_many", "load", "read_edges", "simulate", "evaluate", "Neo4jGraph"]
)
def test_the_signatures_in_the_reference_are_the_real_ones(name):
    written = re.search(rf"^{name}\((.*?)\)", API, re.DOTALL | re.MULTILINE)[1]
    assert parameters_in(written) == list(inspect.signature(getattr(rgg_graph, name)).parameters)


@pytest.mark.parametrize("name", methods(rgg_graph.Reconstruction))
def test_the_methods_in_the_reference_have_their_real_parameters(name):
    written = re.search(rf"`{name}\((.*?)\)`", API[API.index("## `Reconstruction`") :])[1]
    assert parameters_in(written) == list(inspect.signature(getattr(rgg_graph.Reconstruction, name)).parameters)[1:]


def test_every_public_function_and_method_is_called_in_an_example():
    """`test_docs.py` runs the examples, and `neo4j/test_manual.py` those that need a database."""
    pages = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    code = "".join(re.findall(r"^```python\n(.*?)^```", pages, re.DOTALL | re.MULTILINE))
    functions = [name for name in rgg_graph.__all__ if inspect.isfunction(getattr(rgg_graph, name))]
    kinds = rgg_graph.Reconstruction, rgg_graph.Simulation, rgg_graph.Neo4jGraph, NodeMap, Route
    names = {*functions, "ClusterNet", "Neo4jGraph", *(name for kind in kinds for name in methods(kind))}
    names |= {name for name in methods(rgg_graph.Graph) if re.search(rf"`(Graph\.)?{name}\(", API)}
    assert {"reconstruct", "nearest", "write", "from_ends"} <= names
    assert sorted(name for name in names if not re.search(rf"\b{name}\(", code)) == []
