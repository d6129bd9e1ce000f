import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from rgg_graph import InputError, reconstruct
from rgg_graph.adapters.annotate import annotate
from rgg_graph.adapters.dispatch import as_graph

EDGES = [(4, 2), (2, 6), (6, 9), (4, 2), (2, 4), (9, 9)]
SOURCES, TARGETS = map(list, zip(*EDGES, strict=True))


def edges_of(source):
    graph = as_graph(source)
    return list(zip(graph.ids[graph.sources].tolist(), graph.ids[graph.targets].tolist(), strict=True))


@pytest.mark.parametrize(
    "source",
    [
        EDGES,
        [list(edge) for edge in EDGES],
        [(*edge, {"weight": 3}) for edge in EDGES],
        iter(EDGES),
        (SOURCES, TARGETS),
        np.array(EDGES),
        np.array(EDGES, np.uint8).T,
        np.array(EDGES, float),
        np.array(EDGES, [("a", int), ("b", int)]),
        pd.Series(EDGES),
        pd.DataFrame(EDGES),
        pd.DataFrame({"weight": 0.5, "Target": TARGETS, "SOURCE": SOURCES}, index=list("abcdef")),
        pd.DataFrame({"id": range(6), "from_stop": SOURCES, "to_stop": TARGETS, "line": "x"}),
        pd.DataFrame({"person": SOURCES, "friend": np.array(TARGETS, float)}),
        pd.DataFrame({"source": SOURCES, "target": TARGETS}, dtype="Int64"),
        pd.DataFrame({"source": SOURCES, "target": TARGETS}, dtype="category"),
        pa.table({"src": SOURCES, "dst": TARGETS}),
    ],
    ids=lambda source: type(source).__name__,
)
def test_edges_keep_their_ids_order_and_repeats(source):
    assert edges_of(source) == EDGES


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_in_a_frame_stays_text(dtype):
    edges = [("01001", "NA"), ("NA", "1001"), ("1001", "01001")]
    assert edges_of(pd.DataFrame(edges, columns=["source", "target"], dtype=dtype)) == edges


def test_ids_of_several_types_stay_apart():
    edges = [(1, "1"), ("1", (0, 1)), ((0, 1), 1)]
    for source in (edges, pd.DataFrame(edges), nx.DiGraph(edges)):
        assert edges_of(source) == edges
    assert as_graph(pd.DataFrame({"source": [1, 2], "target": ["1", "2"]})).node_count == 4


@pytest.mark.parametrize(
    "convert",
    [
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
        sparse.lil_array,
        sparse.dok_array,
        np.array,
        np.ndarray.tolist,
    ],
)
def test_a_matrix_has_its_row_numbers_for_ids_and_its_nonzero_entries_for_edges(convert):
    dense = np.zeros((7, 7))
    dense[[0, 1, 5, 2], [1, 0, 2, 2]] = 1, 1, -0.5, 3
    matrix = convert(dense)
    assert as_graph(matrix).ids.tolist() == list(range(7))
    assert edges_of(matrix) == list(zip(*(matrix if sparse.issparse(matrix) else dense).nonzero(), strict=True))


def test_a_stored_zero_is_no_edge_and_the_matrix_is_left_alone():
    matrix = sparse.csr_array(([1, 0, 1], [2, 1, 0], [0, 2, 2, 3]))
    assert edges_of(matrix) == [(0, 2), (2, 0)]
    assert as_graph(matrix).adjacency.nnz == 2
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 1], [2, 1, 0])


def test_a_labelled_adjacency_frame_is_a_matrix():
    frame = nx.to_pandas_adjacency(nx.DiGraph([("c", "a"), ("a", "b")]))
    assert edges_of(frame[["b", "a", "c"]]) == [("c", "a"), ("a", "b")]


def test_igraph_answers_to_indices_and_to_names():
    named = igraph.Graph([(0, 1), (1, 2)], directed=True, vertex_attrs={"name": ["2", "z", "0"]})
    graph = as_graph(named)
    assert edges_of(named) == [("2", "z"), ("z", "0")]
    assert graph.ids[graph.numbers([0, "0", np.int8(2), "z"])].tolist() == ["2", "0", "0", "z"]
    assert graph.ids[graph.numbers(np.arange(3))].tolist() == named.vs["name"]
    for stranger in (3, -1, "1"):
        with pytest.raises(InputError, match="No node"):
            graph.numbers([stranger])


@pytest.mark.parametrize("names", [[7, 8, 9], ["a", "a", "b"], ["a", None, "b"]])
def test_igraph_names_that_cannot_be_ids_leave_the_indices(names):
    assert edges_of(igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": names})) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (42, "Cannot read a graph from int"),
        ({"a": ["b"]}, "Cannot read a graph from dict"),
        ([1, 2, 3], "must be a pair"),
        (["ab", "cd"], "must be a pair"),
        ([(1, 2), (3,), (4, 5)], r"not \(3,\)"),
        ([([1], [2])] * 3, "hashable"),
        ((range(5), range(6)), "5 sources but 6 targets"),
        (np.ones((9, 3)), r"array\[:, :2\]"),
        (np.linspace(0, 1, 20).reshape(10, 2), "not a node id"),
        (np.array([[0, 1], [1, np.nan], [2, 3]]), "Edge 1 .* nan"),
        (np.full((4, 4), np.nan), "NaN"),
        (sparse.csr_array((3, 5)), "bipartite"),
        (pd.DataFrame({"a": [1], "year": [2], "c": [3], "d": [4]}), "Cannot tell which two"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}, index=[5, 8]), "index 8"),
    ],
)
def test_bad_input_is_refused_with_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        as_graph(source)


def pair_values(graph):
    """Return a value for each edge that shows which two nodes it joins."""
    return graph.ids[graph.sources] * graph.ids[graph.targets] * 1.0


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_every_networkx_edge_gets_its_own_value(kind):
    target = kind(EDGES)
    target.add_node(11)
    nx.set_edge_attributes(target, 7, "weight")
    graph = as_graph(target)
    assert (graph.node_count, len(graph.sources)) == (5, target.number_of_edges())
    annotate(target, graph, pair_values(graph), "length")
    assert all(data == {"weight": 7, "length": a * b} for a, b, data in target.edges(data=True))


def test_annotation_follows_the_ends_of_edges_not_their_order():
    graph, turned = as_graph(EDGES), [(9, 6), (2, 4)]
    by_index, by_name, frame = igraph.Graph(turned), igraph.Graph.TupleList(turned), pd.DataFrame(turned)
    for target in (by_index, by_name, frame):
        annotate(target, graph, pair_values(graph), "length")
    assert by_index.es["length"] == by_name.es["length"] == frame["length"].tolist() == [54, 8]


@pytest.mark.parametrize("stranger", [(4, 9), (4, 5), (0, 1)])
def test_a_graph_with_an_edge_that_was_not_fitted_is_left_alone(stranger):
    graph, target = as_graph(EDGES), nx.Graph([(4, 2), stranger])
    with pytest.raises(InputError, match="not in the graph that was fitted"):
        annotate(target, graph, pair_values(graph), "length")
    assert not nx.get_edge_attributes(target, "length")


def test_the_same_ids_give_the_same_distances_through_every_adapter(plane_edges, tmp_path):
    edges = [(f"n{a}", f"n{b}") for a, b in plane_edges]
    path = tmp_path / "edges.txt"
    path.write_text("".join(f"{b} {a}\n" for a, b in edges))
    named, network = igraph.Graph.TupleList(edges[::-1]), nx.MultiDiGraph([*edges, edges[0], ("n1", "n1")])
    expected = reconstruct(edges, dimension=2).edge_distances
    assert reconstruct(path, dimension=2).edge_distances == pytest.approx(expected)
    for target in (named, network):
        reconstruct(target, dimension=2).annotate(target)
    assert named.es["latent_distance"][::-1] == pytest.approx(expected)
    assert [network.edges[a, b, 0]["latent_distance"] for a, b in edges] == pytest.approx(expected)
    assert network.edges[*edges[0], 1]["latent_distance"] == pytest.approx(expected[0])
    assert network.edges["n1", "n1", 0]["latent_distance"] == 0
