import gzip
import io
from itertools import pairwise

import igraph
import networkx as nx
import pytest

from rgg_graph import InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("error")

EDGES = [("01001", "New York"), ("01001", "New York"), ("New York", "Zürich"), ("Zürich", "Zürich")]
GRAPHML = """<?xml version="1.0"?>
<!-- <graph> in a comment -->
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="c" for="node" attr.name="code" attr.type="string"/>
<key id="t" for="edge" attr.name="tweet" attr.type="long"/>
<key id="s" for="edge" attr.name="source" attr.type="string"/>
<graph edgedefault="directed">
<node id="7"><data key="c">ATL</data></node><node id="3"><data key="c">ANC</data></node>
<edge id="e1" source="3" target="7"><data key="t">9007199254740993</data><data key="s">web</data></edge>
<edge id="e2" source="7" target="3"/>
</graph></graphml>"""
BANNER = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_what_networkx_writes_keeps_its_nodes_edges_and_weights(read, write, pack):
    graph, stream = nx.MultiDiGraph(), io.BytesIO()
    graph.add_edges_from(EDGES, weight=2.5)
    graph.add_node("alone")
    write(graph, stream)
    edges, loaded = read(pack(stream.getvalue()))
    assert edges == EDGES
    assert loaded.graph.ids.tolist() == sorted(graph)
    assert loaded.table["weight"].to_pylist() == [2.5] * 4


@pytest.mark.parametrize("form", ["graphml", "gml", "pajek"])
def test_what_igraph_writes_keeps_its_names(read, tmp_path, form):
    igraph.Graph.TupleList(EDGES, directed=True).write(str(tmp_path / "written"), form)
    assert read((tmp_path / "written").read_bytes())[0] == EDGES


ODD_NAMES = ["007", "1.50", 'say "x" twice', "a&amp;b", "<Zü>", "a\\b", "9007199254740993", "#tag", "東京"]


def written_by_networkx(write, graph):
    write(graph, stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
@pytest.mark.parametrize("nodes", [ODD_NAMES, ["n0", "n1", "n2"]])
def test_networkx_nodes_keep_their_ids_whatever_their_attributes_are_called(read, write, nodes):
    graph = nx.path_graph(nodes)
    nx.set_node_attributes(graph, {node: f"other {number}" for number, node in enumerate(nodes)}, "name")
    nx.set_node_attributes(graph, {node: str(number + 100) for number, node in enumerate(nodes[1:])}, "id")
    nx.set_edge_attributes(graph, "by road", "kind")
    edges, loaded = read(written_by_networkx(write, graph))
    assert edges == list(graph.edges)
    assert set(loaded.table["kind"].to_pylist()) == {"by road"}


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
def test_whole_and_fractional_weights_make_one_column(read, write):
    graph = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {"weight": 0.1 + 0.2}), ("c", "d", {"weight": 1e-30})])
    assert read(written_by_networkx(write, graph))[1].table["weight"].to_pylist() == [1, 0.1 + 0.2, 1e-30]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml])
def test_values_that_no_number_type_holds_stay_as_they_are_spelled(read, write):
    graph = nx.Graph([("a", "b", {"code": 1, "big": 2**53 + 1}), ("b", "c", {"code": "01\n&#38;", "big": 0.5})])
    table = read(written_by_networkx(write, graph))[1].table
    assert table.select(["code", "big"]).to_pydict() == {"code": ["1", "01\n&#38;"], "big": [str(2**53 + 1), "0.5"]}


def test_graphml_has_defaults_and_booleans(read):
    graph = nx.Graph([("a", "b", {"open": False}), ("b", "c")], edge_default={"open": True})
    assert read(written_by_networkx(nx.write_graphml, graph))[1].table["open"].to_pylist() == [False, True]


def test_gml_keeps_lists_and_nested_values(read):
    graph = nx.Graph([("a", "b", {"days": [1, 2], "cost": {"bus": 3}}), ("b", "c", {"days": ["Mö"]})])
    table = read(written_by_networkx(nx.write_gml, graph))[1].table
    assert table.drop(["source", "target"]).to_pydict() == {"days": ["[1, 2]", '["Mö"]'], "cost.bus": [3, None]}


@pytest.mark.parametrize("form", ["graphml", "gml", "pajek"])
def test_igraph_vertices_keep_odd_names_beside_their_labels(read, tmp_path, form):
    graph = igraph.Graph.Ring(len(ODD_NAMES), directed=True, circular=False)
    graph.vs["name"], graph.vs["label"] = ODD_NAMES, list("abcdefghi")
    graph.write(str(tmp_path / "written"), form)
    assert read((tmp_path / "written").read_bytes())[0] == list(pairwise(ODD_NAMES))


@pytest.mark.parametrize(
    "contents",
    [
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 2 target 1 ] ]",
        "*Vertices 2\n*Edges\n2 1\n",
        '*Network x\n*Vertices 2\n*Arcs :1 "likes"\n 2  01 1 c Red\n*Partition p\n*Vertices 2\n1\n1\n',
        "*Vertices 2\n*Edgeslist\n2 1\n",
        "*Vertices 2\n*Matrix\n0 0\n3 0\n",
    ],
)
def test_an_edge_keeps_the_order_of_its_ends(read, contents):
    assert read(contents)[0] == [("2", "1")]


@pytest.mark.parametrize("edges", ["*Edges\n1 3\n2 3\n", "*Matrix\n1\n1\n"])
def test_pajek_with_two_modes_has_two_sides(read, edges):
    found, loaded = read('*Vertices 3 2\n1 "z"\n2 "y"\n3 "x"\n' + edges)
    assert found == [("z", "x"), ("y", "x")]
    assert loaded.graph.ids[loaded.graph.side].tolist() == ["x"]


def test_pajek_labels_and_values_may_have_escapes(read):
    nodes = r"""*vertices 2
1 "say \"x\" 1" 0.0 0.0 ellipse
2 "a\\b" 0.0 0.0 ellipse
"""
    table = read(nodes + "*edges\n" + r'1 2 1.0 note "5\" disk"')[1].table
    assert table.to_pylist() == [{"source": 'say "x" 1', "target": r"a\b", "weight": 1, "note": '5" disk'}]


def test_names_that_cannot_be_ids_become_columns(read):
    table = read('*Vertices 3\n1 "x"\n2 "x"\n3 "y"\n*Arcs\n3 2\n')[1].table
    assert table.to_pylist() == [{"source": "3", "target": "2", "source_name": "y", "target_name": "x"}]


def test_graphml_keeps_edge_ids_and_64_bit_values(read):
    assert read(GRAPHML)[1].table.to_pylist() == [
        {"source": "3", "target": "7", "tweet": 9007199254740993, "edge_source": "web", "id": "e1"},
        {"source": "7", "target": "3", "tweet": None, "edge_source": "", "id": "e2"},
    ]


def test_a_node_attribute_can_be_the_id(read):
    assert read(GRAPHML, node_id="code")[0] == [("ANC", "ATL"), ("ATL", "ANC")]
    with pytest.raises(InputError, match="These can be ids: 'code', 'id'"):
        read(GRAPHML, node_id="cod")


def test_nodes_that_share_a_label_stay_apart(read):
    gml = (
        'Creator "me"\ngraph [ directed 1 node [ id 5 label "x" ] node [ id 9 label "x" ] edge [ source 9 target 5 ] ]'
    )
    assert read(gml)[0] == [("9", "5")]
    assert read('% note\r\n*Vertices 3\r\n1 "x"\r\n2 "x"\r\n\r\n*Arcs\r\n3 1\r\n')[0] == [("3", "1")]


def test_matrix_market_gives_one_edge_for_each_stored_entry(read):
    edges, loaded = read(f"{BANNER} real symmetric\n% note\n4 4 4\n2 1 0.5\n3 3 1\n4 1 0\n3 2 -2\n", name="edges.txt")
    assert edges == [("2", "1"), ("3", "3"), ("3", "2")]
    assert (loaded.graph.node_count, loaded.table["weight"].to_pylist()) == (4, [0.5, 1, -2])
    assert read("%%MatrixMarket matrix array integer symmetric\n2 2\n0\n3\n0\n")[0] == [("2", "1")]


def test_a_matrix_that_is_not_square_is_bipartite(read):
    edges, loaded = read(f"{BANNER} pattern general\n2 11 2\n1 1\n2 10\n")
    assert edges == [("row:1", "column:1"), ("row:2", "column:10")]
    assert loaded.table.to_pydict() == {"source": ["1", "2"], "target": ["1", "10"]}
    assert (loaded.graph.node_count, loaded.graph.side.sum()) == (13, 11)


@pytest.mark.parametrize(("symmetry", "names"), [("general", ("row", "column")), ("symmetric", None)])
def test_only_a_general_matrix_may_have_two_sides(read, symmetry, names):
    assert read(f"{BANNER} pattern {symmetry}\n2 2 1\n2 1\n")[1].graph.end_names == names


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (GRAPHML[:-30], "Not valid GraphML"),
        (GRAPHML.replace("</graph>", "</graph><graph/>"), "several graphs"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "Not valid GML"),
        ("graph [ node [ id 1 ] ]", "no edges"),
        ("*Vertices 2\n*Edges\n1 x\n", "Not valid Pajek"),
        (f"{BANNER} pattern general\n2 2 3\n1 2\n", "Not valid Matrix Market"),
        (f"{BANNER} pattern general\n2 2 1\n1 3\n", "Not valid Matrix Market"),
    ],
)
def test_a_damaged_file_is_refused_in_one_line(read, contents, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(contents)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("contents", [f"*Vertices {10**12}\n", f"{BANNER} pattern general\n{10**12} {10**12} 1\n1 2\n"])
def test_a_declared_size_beyond_memory_is_refused(read, contents):
    with pytest.raises(TooLargeError):
        read(contents)
