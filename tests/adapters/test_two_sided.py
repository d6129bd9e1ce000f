import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import rgg_graph
from rgg_graph import InputError, reconstruct
from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.sides import with_sides


def ratings(users=200, items=200, reach=0.03):
    """Return pairs (user, item), each kind numbered from 0, and their true lengths."""
    rng = np.random.default_rng(users)
    gaps = cdist(rng.random((users, 2)), rng.random((items, 2)))
    joined = rng.random(gaps.shape) < np.exp(-(gaps**2) / reach)
    return np.argwhere(joined), gaps[joined]


PAIRS, LENGTHS = ratings()
FRAME = pd.DataFrame(PAIRS, columns=["user_id", "item_id"])
NUMBERED_ALIKE = {
    "frame": FRAME,
    "array": PAIRS,
    "tuples": list(map(tuple, PAIRS.tolist())),
    "matrix": sparse.csr_array((np.ones(len(PAIRS)), PAIRS.T)),
    "crosstab": pd.crosstab(FRAME.user_id, FRAME.item_id),
    "igraph": igraph.Graph.DataFrame(FRAME),
    "networkx": nx.DiGraph(PAIRS.tolist()),
}


@pytest.mark.parametrize("kind", NUMBERED_ALIKE)
def test_two_kinds_numbered_alike_are_refused_or_kept_apart(kind):
    source = NUMBERED_ALIKE[kind]
    with pytest.raises(InputError, match="two_sided=True or --two-sided"):
        reconstruct(source)
    result = reconstruct(source, two_sided=True, dimension=2)
    ends = ([f"{name}:{node}" for node in nodes] for name, nodes in zip(result.graph.end_names, PAIRS.T, strict=True))
    assert np.corrcoef(result.pair_distances(*ends), LENGTHS)[0, 1] > 0.8
    assert result.report.sides == (200, 200)


@pytest.mark.parametrize("shape", [(60, 60, 0.06), (1500, 80, 0.03), (100, 900, 0.02), (300, 300, 0.3)])
def test_the_refusal_holds_for_few_ids_uneven_sides_and_dense_tables(shape):
    pairs = ratings(*shape)[0]
    with pytest.raises(InputError, match="two kinds of node"):
        with_sides(as_graph(pairs), None)
    assert with_sides(as_graph(pairs), False).node_count == len(np.unique(pairs))


def one_kind():
    rng = np.random.default_rng(0)
    points, apart = rng.random((600, 2)), PAIRS + np.array([0, 200])
    yield KDTree(points).query_pairs(0.1, output_type="ndarray")
    yield KDTree(points[np.argsort(points[:, 0])]).query_pairs(0.06, output_type="ndarray")
    yield np.c_[np.arange(600).repeat(8), KDTree(points).query(points, 9)[1][:, 1:].ravel()]
    yield igraph.Graph.Lattice([20, 20], circular=False).get_edgelist()
    yield rng.integers(500, size=(4000, 2))
    yield np.where(rng.random((len(apart), 1)) < 0.5, apart, apart[:, ::-1])
    yield np.r_[apart, rng.integers(200, size=(200, 2))]


@pytest.mark.parametrize("edges", list(one_kind()))
def test_ids_that_name_one_node_are_left_alone(edges):
    graph = as_graph(edges)
    assert with_sides(graph, None) is graph


def test_a_two_sided_frame_is_annotated_saved_and_shown_by_side(tmp_path):
    frame, result = FRAME.copy(), reconstruct(FRAME, two_sided=True, dimension=2)
    result.save(tmp_path / "ratings.rgg")
    loaded = rgg_graph.load(tmp_path / "ratings.rgg")
    loaded.annotate(frame)
    assert frame.latent_distance.tolist() == result.edge_distances.tolist()
    nodes = loaded.node_frame()
    assert (nodes.side == nodes.node.str.startswith("item_id:")).all()
    assert loaded.summary()["sides"] == [200, 200]
    loaded.write_report(tmp_path / "report.html")
    assert "200 and 200" in (tmp_path / "report.html").read_text()


def test_ids_that_differ_already_are_not_changed():
    named = [(f"u{user}", f"f{item}") for user, item in PAIRS]
    either_way = [edge[:: 1 - 2 * (row % 2)] for row, edge in enumerate(named)]
    for source in (named, either_way, nx.Graph(named), nx.to_pandas_adjacency(nx.Graph(named))):
        graph = with_sides(as_graph(source, True), True)
        assert len({(node[0], side) for node, side in zip(graph.ids, graph.side, strict=True)}) == 2
        assert graph.ids[0] == "f0"


def test_a_rectangular_matrix_keeps_its_empty_rows():
    graph = as_graph(sparse.csr_array(([1, 1], ([0, 2], [1, 0])), (3, 2)), two_sided=True)
    assert graph.ids.tolist() == ["column:0", "column:1", "row:0", "row:1", "row:2"]
    assert graph.side.tolist() == [True, True, False, False, False]


def test_a_graph_that_has_merged_its_two_kinds_cannot_be_called_two_sided():
    with pytest.raises(InputError, match="pass the table of edges"):
        reconstruct(nx.Graph(PAIRS.tolist()), two_sided=True)


def crosses(links, side):
    return len(links) > 0 and all(side[a] != side[b] for a, b in zip(links.source, links.target, strict=True))


@pytest.mark.parametrize("odd_edges", [1, 60])
def test_a_few_edges_within_a_side_do_not_take_the_sides_away(odd_edges):
    rng = np.random.default_rng(1)
    names, odd = rng.permutation(400), rng.permutation(200)[: 2 * odd_edges].reshape(-1, 2)
    result = reconstruct(nx.Graph(names[np.r_[PAIRS + np.array([0, 200]), odd]].tolist()))
    is_item = np.argsort(names) >= 200
    assert crosses(result.missing_links(200), is_item)
    assert len(set(result.node_frame().side == is_item)) == 1
    assert (result.report.verdict, result.report.dimension) == ("geometric", 2)
    assert np.corrcoef(result.pair_distances(names[PAIRS[:, 0]], names[PAIRS[:, 1] + 200]), LENGTHS)[0, 1] > 0.8
    assert 0 < result.probabilities(*names[odd].T).max() < 0.01


def test_a_small_graph_keeps_its_sides_marked_or_not():
    marked = nx.davis_southern_women_graph()
    side = nx.get_node_attributes(marked, "bipartite")
    for graph in (marked, nx.Graph(list(marked.edges))):
        result = reconstruct(graph)
        assert crosses(result.missing_links(20), side)
        assert sorted(result.report.sides) == [14, 18]


def test_a_tree_has_sides_only_if_they_are_marked():
    tree = igraph.Graph.Tree(600, 2)
    assert reconstruct(tree).report.sides is None
    tree.vs["type"] = tree.is_bipartite(return_types=True)[1]
    assert crosses(reconstruct(tree).missing_links(30), tree.vs["type"])


def test_only_the_components_that_have_sides_show_them(plane_edges):
    nodes = reconstruct(np.r_[PAIRS + np.array([300, 500]), plane_edges], dimension=2).node_frame()
    assert nodes.side.fillna(-1).tolist() == [-1] * 300 + [0] * 200 + [1] * 200
