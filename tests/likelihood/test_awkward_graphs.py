"""Graphs of low degree, with a supernode, nearly complete, or with structure that is no geometry."""

import random
import tracemalloc

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rgg_graph import reconstruct, simulate


def square(count, degree, seed):
    points = np.random.default_rng(seed).random((count, 2))
    return points, KDTree(points).query_pairs(np.sqrt(degree / count / np.pi), output_type="ndarray")


def lengths(points, sources, targets):
    return np.linalg.norm(points[sources] - points[targets], axis=1)


@pytest.mark.parametrize("degree", [6, 7, 8, 10, 14])
def test_a_sparse_graph_neither_tears_nor_loses_to_hop_counts(degree, error):
    random.seed(degree)
    graph = igraph.Graph.GRG(1000, np.sqrt(degree / 1000 / np.pi)).connected_components().giant()
    result, points = reconstruct(graph), np.column_stack([graph.vs["x"], graph.vs["y"]])
    true = lengths(points, result.graph.sources, result.graph.targets)
    assert result.edge_distances.max() < 3
    assert error(result.edge_distances, true) < error(np.ones(len(true)), true)
    true = cdist(points, points)[::20].ravel()
    assert error(result.distance_matrix()[::20].ravel(), true) < error(np.ravel(graph.distances()[::20]), true)


@pytest.mark.parametrize("share", [1, 0.3])
def test_a_supernode_leaves_the_map_as_it_was(share):
    edges, joined = square(1000, 20, 0)[1], np.flatnonzero(np.random.default_rng(0).random(1000) < share)
    result = reconstruct(np.r_[edges, np.column_stack([joined, np.full(len(joined), 1000)]), [(1000, 1001)]])
    ratios = result.edge_distances[: len(edges)] / reconstruct(edges).edge_distances
    assert ratios == pytest.approx(ratios[0], rel=1e-6)
    assert result.edge_distances.mean() == pytest.approx(1)
    assert result.edge_probabilities[len(edges) : -1] == pytest.approx(share, abs=0.03)
    assert result.edge_standard_errors[len(edges) :].min() > 5 * np.median(result.edge_standard_errors)


def test_a_hub_that_has_a_place_is_fitted_there():
    points, edges = square(1500, 14, 1)
    joined = np.flatnonzero(np.linalg.norm(points - 0.2, axis=1) < 0.25)
    result = reconstruct(np.r_[edges, np.column_stack([joined, np.full(len(joined), 1500)])], dimension=2)
    assert np.linalg.norm(points[result.nearest(1500, 5).target].mean(axis=0) - 0.2) < 0.1
    assert result.probabilities([1500], [np.argmax(points.sum(axis=1))]) < 0.05


@pytest.mark.parametrize("graph", [nx.wheel_graph(4000), nx.windmill_graph(1000, 5)], ids=["wheel", "windmill"])
def test_a_supernode_takes_no_quadratic_memory(graph):
    tracemalloc.start()
    try:
        reconstruct(graph, require_geometry=False)
        assert tracemalloc.get_traced_memory()[1] < 4 * 4000**2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("reach", [1.9, 3.1])
def test_a_nearly_complete_graph_shows_its_geometry(reach):
    rng = np.random.default_rng(1)
    gaps = cdist(*[rng.random((400, 2))] * 2)
    result = reconstruct(np.argwhere(np.triu(rng.random(gaps.shape) < np.exp(-(gaps**2) / reach), 1)))
    assert result.report.verdict == "geometric"
    assert np.corrcoef(result.distance_matrix().ravel(), gaps.ravel())[0, 1] > 0.7


def nearest_in_noise():
    noise = np.random.default_rng(0).normal(size=(1000, 12))
    return np.column_stack([np.arange(1000).repeat(10), KDTree(noise).query(noise, 11)[1][:, 1:].ravel()])


NO_GEOMETRY = {
    "noise": nearest_in_noise,
    "hypercube": lambda: igraph.Graph.Hypercube(8),
    "larger hypercube": lambda: igraph.Graph.Hypercube(9),
    "line graph": lambda: nx.line_graph(nx.gnm_random_graph(300, 1000, 0)),
    "closed triangles": lambda: nx.powerlaw_cluster_graph(2000, 4, 0.8, 1),
    "nearly complete": lambda: nx.gnp_random_graph(200, 0.9, 0),
}


@pytest.mark.parametrize("kind", NO_GEOMETRY)
def test_structure_is_not_taken_for_geometry(kind):
    assert reconstruct(NO_GEOMETRY[kind](), require_geometry=False).report.verdict != "geometric"


@pytest.mark.parametrize("seed", range(6))
def test_a_small_square_is_flat(seed):
    assert reconstruct(simulate(300, "box", mean_degree=20, seed=seed)).report.shape == "flat"


@pytest.mark.parametrize(
    ("sides", "closed", "shape"), [((30, 30), False, "flat"), ((10, 10, 10), False, "flat"), ((30, 30), True, "torus")]
)
def test_a_grid_gets_its_dimension_and_shape(sides, closed, shape):
    report = reconstruct(igraph.Graph.Lattice(sides, circular=closed)).report
    assert (report.verdict, report.dimension, report.shape) == ("geometric", len(sides), shape)


def test_a_small_random_component_is_not_fitted_with_the_small_geometric_ones():
    pieces = [simulate(count, "box", mean_degree=12, seed=count).adjacency for count in (400, 80, 70)]
    noise = nx.to_scipy_sparse_array(nx.gnm_random_graph(90, 500, 0))
    components = reconstruct(sparse.block_diag([*pieces, noise])).report.components
    assert components.fitted[components.sizes > 50].tolist() == [True, False, True, True]


def test_a_supernode_that_holds_large_parts_together_stays_in_the_fit():
    first, second = square(400, 14, 0)[1], square(300, 14, 1)[1] + 400
    edges = np.r_[first, second, np.column_stack([np.arange(700), np.full(700, 700)])]
    lengths = reconstruct(edges, dimension=2, require_geometry=False).edge_distances
    assert np.median(lengths[len(first) : -700]) < 2 * np.median(lengths[: len(first)])
