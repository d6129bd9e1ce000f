"""Names reach the right nodes, from wherever they are kept."""

import igraph
import networkx as nx
import pandas as pd
import pytest

from rgg_graph import Graph, InputError, read_edges
from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.sides import with_sides
from rgg_graph.result.described import describe_nodes

NUMBERS, TEXT = Graph.from_ends([0, 1], [1, 2]), Graph.from_ends(["0", "1"], ["1", "2"])
NAMES = ["Ann", "Bo", "Zoë"]


def names(graph, table, column=True):
    return describe_nodes(graph, table, column, ()).names(graph.numbers(graph.ids))


@pytest.mark.parametrize("graph", [NUMBERS, TEXT], ids=["numbers", "text"])
@pytest.mark.parametrize(
    "table",
    [
        {2: "Zoë", 0: "Ann", 1: "Bo", 9: "Stranger"},
        {"2": {"label": "Zoë"}, "0": {"label": "Ann", "age": 3}, "1": {"label": "Bo"}},
        pd.Series(NAMES),
        pd.DataFrame({"Name": NAMES, "age": [1, 1, 1]}),
        pd.DataFrame({"name": NAMES[::-1]}, pd.Index([2, 1, 0], name="station")),
        pd.DataFrame({"name": [*NAMES[::-1], "Bo", "Nobody"], "node": [2, 1, 0, 1, None]}),
        pd.DataFrame({"name": NAMES, "id": [70, 80, 90]}, ["0", "1", "2"]),
        igraph.Graph(3, vertex_attrs={"title": NAMES}),
    ],
)
def test_tables_in_memory(graph, table):
    assert names(graph, table) == NAMES


def test_igraph_vertices_are_known_as_the_fit_knew_them():
    graph = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": NAMES[::-1], "code": [1, 2, 0]})
    assert names(as_graph(graph), graph, "code") == ["0", "2", "1"]
    assert names(as_graph(graph, node_id="code"), graph) == ["Ann", "Zoë", "Bo"]
    assert names(as_graph(graph, node_id="index"), graph) == NAMES[::-1]
    assert names(as_graph(graph), graph.subgraph([1, 2]), "code") == ["0", "2", ""]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
def test_graph_files(write, tmp_path):
    graph = nx.Graph([("c", "a"), ("a", "b")])
    nx.set_node_attributes(graph, {"a": "New York", "c": "Oslo"}, "city")
    write(graph, tmp_path / "graph")
    loaded = read_edges(tmp_path / "graph")
    for source in (graph, loaded, tmp_path / "graph"):
        assert names(loaded.graph, source, "city") == ["New York", "", "Oslo"]


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n2,Zoë\n0,Ann\n1,Bo\n",
        '\ufeffStation;Name;Height\r\n 2 ;"Zoë";1,5\r\n0;Ann;2\r\n;;\r\n1;Bo;3\r\n',
        "name\tstation\nZoë\t2\nAnn\t0\nBo\t1\n",
        "key:ID(Person),name,:LABEL\n2,Zoë,Person\n0,Ann,Person\n1,Bo,Person\n",
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    (tmp_path / "nodes.csv").write_bytes(text.encode())
    assert names(NUMBERS, tmp_path / "nodes.csv") == NAMES


def test_parquet_with_the_nodes_as_its_index(tmp_path):
    pd.DataFrame({"name": NAMES[::-1], "height": [0.5, 1, 2]}, [2, 1, 0]).to_parquet(tmp_path / "nodes.parquet")
    assert names(TEXT, tmp_path / "nodes.parquet") == NAMES


def test_a_table_of_one_side_has_that_sides_own_ids():
    graph = with_sides(as_graph(pd.DataFrame({"user": [1, 1, 2], "film": [1, 2, 2]})), True)
    assert names(graph, pd.DataFrame({"film": [2, 1], "title": ["Up", "Jaws"]})) == ["Jaws", "Up", "", ""]
    with pytest.raises(InputError, match="name their column 'user' or 'film'"):
        names(graph, pd.DataFrame({"id": [2, 1], "title": ["Up", "Jaws"]}))


@pytest.mark.parametrize(
    ("table", "column", "message"),
    [
        (None, "name", "does not keep the nodes' attributes"),
        (pd.DataFrame({"email": NAMES}), True, "no name, label or title. They have: 'email'"),
        (pd.DataFrame({"name": NAMES}), "city", "no 'city'. They have: 'name'"),
        (pd.DataFrame({"station": [2, 0, 1], "name": NAMES}), True, "whether 'index' or 'station' holds the ids"),
        (pd.DataFrame({"node": [0, 0, 1], "name": NAMES}), True, "more than one 'name': 'Ann' and 'Bo'"),
        ({"a": "Ann"}, True, "Its ids look like 0, and those in 'keys' like 'a'"),
        (igraph.Graph(2, vertex_attrs={"label": NAMES[:2]}), True, "2 vertices without names"),
        (NAMES, True, "not list"),
    ],
)
def test_what_cannot_be_matched_is_refused(table, column, message):
    with pytest.raises(InputError, match=message):
        names(NUMBERS, table, column)
