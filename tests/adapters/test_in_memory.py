import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from rgg_graph import InputError, load, reconstruct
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


@pytest.mark.parametrize("names", [[7, np.nan, 9], ["a", "a", "b"], ["a", None, "b"]])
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


@pytest.fixture(scope="module")
def numbered_stops(plane_edges):
    """Vertices whose names are numbers, most of which are other vertices' indices too."""
    return igraph.Graph.TupleList(np.random.default_rng(0).permutation(plane_edges).tolist())


def test_integer_names_in_igraph_are_the_ids(numbered_stops, plane_edges, tmp_path):
    result, expected = reconstruct(numbered_stops, dimension=2), reconstruct(plane_edges, dimension=2)
    names = numbered_stops.vs["name"]
    table = result.to_frame()
    assert table.iloc[:, :2].to_numpy().tolist() == [[names[a], names[b]] for a, b in numbered_stops.get_edgelist()]
    assert table.latent_distance.tolist() == expected.pair_distances(table.source, table.target).tolist()
    result.save(tmp_path / "stops.rgg")
    assert load(tmp_path / "stops.rgg").distance(3, 40) == expected.distance(3, 40)
    part = numbered_stops.subgraph(range(100, 200))
    result.annotate(part)
    ends = (part.vs[end]["name"] for end in zip(*part.get_edgelist(), strict=True))
    assert part.es["latent_distance"] == expected.pair_distances(*ends).tolist()


def test_a_number_that_could_mean_two_vertices_is_refused_until_node_id_settles_it(numbered_stops):
    names = numbered_stops.vs["name"]
    with pytest.raises(InputError, match=f"3 is the name of one vertex, .* named {names[3]}.*node_id='index'"):
        as_graph(numbered_stops).numbers([3])
    by_name, by_index = as_graph(numbered_stops, node_id="name"), as_graph(numbered_stops, node_id="index")
    assert by_name.numbers([names[0]]) == by_name.sources[0] != by_index.sources[0] == by_index.numbers([0])
    for graph, ids in ((by_name, names), (by_index, range(300))):
        target = numbered_stops.copy()
        annotate(target, graph, pair_values(graph), "length")
        assert target.es["length"] == [ids[a] * ids[b] for a, b in target.get_edgelist()]


def test_a_number_with_one_meaning_needs_no_node_id():
    graph = as_graph(igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": [900.0, 1.0, 700.0]}))
    assert graph.ids[graph.numbers([900, 0, 1, 2])].tolist() == [900, 900, 1, 700]


def test_node_id_takes_any_attribute_that_tells_the_vertices_apart():
    graph = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"code": ["x", "y", "z"], "zone": [1, 1, 2]})
    assert as_graph(graph, node_id="code").ids.tolist() == ["x", "y", "z"]
    with pytest.raises(InputError, match="These can be ids: 'code', 'index'"):
        as_graph(graph, node_id="zone")
    with pytest.raises(InputError, match="node_id is for igraph"):
        as_graph(EDGES, node_id="code")


def test_a_frames_columns_are_checked_against_their_values(plane_edges):
    sources, targets = np.array(plane_edges).T
    friends = pd.DataFrame({"id": sources, "friend": targets, "since": 1990 + np.arange(len(sources)) % 30})
    assert edges_of(friends) == plane_edges
    rivals = pd.DataFrame({"seller": sources, "buyer": targets, "payer": targets[::-1], "payee": sources[::-1]})
    with pytest.raises(InputError, match="Cannot tell which two"):
        as_graph(rivals)
