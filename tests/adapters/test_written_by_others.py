"""Lines of text as NetworkX and igraph write them, and exports in the forms that APOC 5.26 gives them."""

import ast
import io

import igraph
import networkx as nx
import pytest

from rgg_graph import InputError

pytestmark = pytest.mark.filterwarnings("error")

DATA = {"weight": 1.5, "note": "it's a # b, c; d"}
APOC_KEYS = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="name" for="node" attr.name="name"/><key id="id" for="node" attr.name="id"/>
<key id="name" for="edge" attr.name="name"/><key id="label" for="edge" attr.name="label"/>
<graph id="G" edgedefault="directed">
"""
APOC_NODES = """<node id="n4" labels=":Tree"><data key="name">Oak</data><data key="id">10</data></node>
<node id="n7" labels=":Tree"><data key="name">Elm</data><data key="id">11</data></node>
"""
APOC_EDGES = """<edge id="e0" source="n7" target="n4" label="SHADES"><data key="label">SHADES</data>
<data key="weight">1.50</data><data key="name">x</data></edge>
</graph></graphml>"""
APOC_ROWS = '"4",":Tree","Oak",,,,\n"7",":Tree","Elm",,,,\n,,,"7","4","SHADES","x"\n'


def written(write, graph, **options):
    write(graph, stream := io.BytesIO(), **options)
    return stream.getvalue()


def named(graph):
    return [(str(source), str(target)) for source, target in graph.edges]


@pytest.mark.parametrize("delimiter", " \t,;")
@pytest.mark.parametrize("graph", [nx.path_graph(["007", "#tag", "Zürich", "source"]), nx.grid_2d_graph(3, 3)])
def test_an_edge_list_with_dicts_keeps_its_nodes_and_data(read, graph, delimiter):
    graph = nx.Graph([(*edge, DATA if number else {}) for number, edge in enumerate(graph.edges)])
    edges, loaded = read(written(nx.write_edgelist, graph, delimiter=delimiter))
    assert edges == named(graph)
    assert list(map(ast.literal_eval, loaded.table[2].to_pylist())) == [data for *_, data in graph.edges(data=True)]


@pytest.mark.parametrize("data", [False, ["weight"]])
def test_tuples_are_nodes_in_a_list_without_dicts(read, data):
    graph = nx.grid_2d_graph(3, 3)
    nx.set_edge_attributes(graph, 2, "weight")
    edges, loaded = read(written(nx.write_edgelist, graph, data=data))
    assert (edges, loaded.table.num_columns) == (named(graph), 3 if data else 2)


@pytest.mark.parametrize("form", ["{}", "```\n{}```\n", "# roads\n\n{}"])
@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_dicts_are_read_below_notes_and_with_any_line_ends(read, form, line_end):
    text = form.format("1 2 {'a': 1, 'b': 2}\n2 3 {}\n3 1 {'a': 1, 'b': 2}\n")
    assert read(text.replace("\n", line_end))[0] == [("1", "2"), ("2", "3"), ("3", "1")]


def test_names_with_spaces_need_another_separator(read):
    graph = nx.path_graph(["Ann Lee", "Bo Ek", "Cy Oh"])
    with pytest.raises(InputError, match=r"Line 1 is not two nodes .* with tabs"):
        read(written(nx.write_edgelist, graph))
    assert read(written(nx.write_edgelist, graph, delimiter="\t"))[0] == named(graph)


@pytest.mark.parametrize("write", [nx.write_adjlist, nx.write_multiline_adjlist])
def test_an_adjacency_list_is_refused_by_name(read, write):
    with pytest.raises(InputError, match="NetworkX adjacency list"):
        read(written(write, nx.cycle_graph(6)))


def test_igraphs_lists_are_read_or_refused_by_name(read, tmp_path):
    graph = igraph.Graph.Ring(8, directed=True)
    graph.vs["name"], graph.es["weight"] = list("abcdefgh"), 2
    graph.write(str(path := tmp_path / "written"), "ncol")
    assert read(path.read_bytes())[0] == list(zip("abcdefgh", "bcdefgha", strict=True))
    graph.write(str(path), "lgl")
    with pytest.raises(InputError, match="LGL"):
        read(path.read_bytes())


def test_edges_under_comments_that_name_their_source_are_no_lgl(read):
    assert len(read("".join(f"# {node}\n{node} {node + 1}\n" for node in range(9)))[0]) == 9


def test_apocs_graphml_keeps_names_and_properties_that_it_does_not_declare(read):
    assert read(APOC_KEYS + APOC_NODES + APOC_EDGES)[1].table.to_pylist() == [
        {"source": "Elm", "target": "Oak", "name": "x", "label": "SHADES", "weight": "1.50", "id": "e0"}
    ]
    assert read(APOC_KEYS + APOC_NODES + APOC_EDGES, node_id="id")[0] == [("11", "10")]
    assert read(APOC_KEYS + APOC_NODES + APOC_EDGES, node_id="graphml_id")[0] == [("n7", "n4")]


def test_apocs_graphml_of_a_query_has_no_nodes(read):
    assert read(APOC_KEYS + APOC_EDGES)[0] == [("n7", "n4")]


@pytest.mark.parametrize(
    "header",
    [
        '"_id","_labels","name","_start","_end","_type","name"\n',
        '"_id:id","_labels:label","name","_start:id","_end:id","_type:label","name"\n',
    ],
)
def test_apocs_csv_keeps_the_names_of_its_nodes(read, header):
    assert [list(row.values()) for row in read(header + APOC_ROWS)[1].table.to_pylist()] == [
        ["7", "4", "SHADES", "x", "Elm", "Oak"]
    ]
    assert read(header + APOC_ROWS, node_id="name")[0] == [("Elm", "Oak")]
