"""The verdict is honest, and graphs that are not random geometric ones still get sensible distances."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from rgg_graph import InputError, NoGeometryError, TooLargeError, reconstruct, simulate
from rgg_graph.core import memory


def heavy_tailed(seed):
    degrees = 2 * (1.5 * np.random.default_rng(seed).pareto(1.5, 1000) + 2).astype(int).clip(max=100)
    return nx.configuration_model(degrees.tolist(), seed=seed)


RANDOM = {
    "Erdős-Rényi": lambda seed: nx.gnm_random_graph(1000, 5000, seed),
    "configuration model": heavy_tailed,
    "preferential attachment": lambda seed: nx.barabasi_albert_graph(1000, 3, seed),
}


@pytest.mark.parametrize("family", RANDOM)
def test_random_graphs_have_no_geometry(family):
    for seed in range(20):
        with pytest.raises(NoGeometryError, match="require_geometry=False"):
            reconstruct(RANDOM[family](seed), seed=seed)


def test_a_user_can_insist():
    result = reconstruct(RANDOM["Erdős-Rényi"](0), require_geometry=False)
    assert result.report.verdict == "none"
    assert (result.edge_distances > 0).all()
    assert result.report.held_out.gain < 0.05


@pytest.mark.parametrize(
    ("blocks", "size", "within", "between"), [(2, 200, 0.1, 0.01), (5, 100, 0.2, 0.01), (50, 20, 0.6, 0.002)]
)
def test_communities_are_weak(blocks, size, within, between):
    report = reconstruct(nx.planted_partition_graph(blocks, size, within, between, seed=0)).report
    assert report.verdict == "weak"
    assert "communities" in report.reason


def test_the_karate_club_is_too_small_to_tell():
    result = reconstruct(nx.karate_club_graph())
    assert result.report.verdict == "weak"
    assert "too small" in result.report.reason
    assert result.distance(0, 1) < result.distance(0, 33)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_geometric_graph_is_not_called_random(seed):
    assert reconstruct(nx.random_geometric_graph(60, 0.28, seed=seed)).report.verdict != "none"


def test_held_out_edges_come_as_often_as_predicted():
    figures = reconstruct(simulate(2000, "box", mean_degree=60)).report.held_out
    assert figures.gain > 20 * figures.gain_error
    assert figures.observed[:-1] == pytest.approx(figures.predicted[:-1], rel=0.15)


@pytest.mark.parametrize(
    "graph",
    [nx.cycle_graph(300), nx.balanced_tree(3, 5), nx.barbell_graph(25, 15), nx.connected_caveman_graph(20, 8)],
    ids=["ring", "tree", "barbell", "cliques"],
)
def test_hop_counts_win_where_no_manifold_is_better(graph):
    result, hops = reconstruct(graph), nx.single_source_shortest_path_length(graph, 0)
    assert (result.report.verdict, result.report.shape) == ("weak", "paths")
    assert result.pair_distances([0] * len(hops), list(hops)).tolist() == list(hops.values())


def test_a_grid_gets_even_edges_and_straight_lines():
    result = reconstruct(nx.grid_2d_graph(40, 40))
    assert result.report.verdict == "geometric"
    assert result.edge_distances == pytest.approx(1)
    assert result.distance((5, 5), (29, 23)) == pytest.approx(30, rel=0.06)


def test_a_long_ring_does_not_stall():
    nodes = np.arange(50_000)
    assert reconstruct(np.column_stack([nodes, np.roll(nodes, 1)])).distance(0, 30_000) == 20_000


def test_two_blobs_joined_by_one_edge_keep_their_shapes(error):
    blob = simulate(600, "box", mean_degree=50)
    joined = sparse.block_diag([blob.adjacency] * 2, "lil")
    joined[0, 600] = 1
    ends = blob.graph.sources, blob.graph.targets
    assert error(reconstruct(joined).pair_distances(*ends), blob.edge_distances) < 0.2


def test_many_small_components_are_fitted_together(error):
    pieces = [simulate(20 + 3 * seed, "box", mean_degree=10, seed=seed) for seed in range(60)]
    loose = sparse.csr_array(([1], ([0], [1])), (3, 3))
    result = reconstruct(sparse.block_diag([*(piece.adjacency for piece in pieces), loose]))
    components = result.report.components
    assert components.fitted[components.sizes >= 10].all()
    assert not components.fitted[components.sizes <= 2].any()
    first = np.cumsum([0] + [len(piece.points) for piece in pieces])
    errors = [
        error(result.pair_distances(piece.graph.sources + start, piece.graph.targets + start), piece.edge_distances)
        for piece, start in zip(pieces, first, strict=False)
    ]
    assert np.median(errors) < 0.38  # equal lengths would give 0.5
    assert result.distance(first[-1], first[-1] + 1) == 1
    assert result.distance(0, first[1]) == np.inf


def test_a_graph_of_pairs_alone_is_flagged_throughout():
    result = reconstruct(np.arange(200).reshape(-1, 2))
    assert result.report.verdict == "weak"
    assert not result.edge_fitted.any()
    assert (result.edge_distances == 1).all()


def test_a_random_component_beside_a_geometric_one_is_not_fitted():
    noise = nx.to_scipy_sparse_array(nx.gnm_random_graph(400, 3000, 0))
    result = reconstruct(sparse.block_diag([simulate(600, "box", mean_degree=25).adjacency, noise]))
    assert result.report.components.fitted.tolist() == [True, False]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.empty_graph(0), "no edges"),
        (nx.empty_graph(9), "no edges"),
        (nx.path_graph(5), "at least 6"),
        (nx.complete_graph(30), "complete"),
    ],
)
def test_a_graph_that_cannot_be_fitted_is_named(graph, message):
    with pytest.raises(InputError, match=message):
        reconstruct(graph)


@pytest.mark.parametrize(
    "options",
    [
        {"dimension": 0},
        {"dimension": 2.5},
        {"sparsity": 0.5},
        {"link": "gaussian:1", "sparsity": 2},
        {"seed": -1},
        {"method": "x"},
        {"threads": 0},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=list(options)[-1]):
        reconstruct(nx.karate_club_graph(), **options)


def test_a_fit_that_would_not_fit_in_memory_is_refused(monkeypatch):
    graph = simulate(2000, "box")
    small = memory.psutil.virtual_memory()._replace(available=2**20)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: small)
    with pytest.raises(TooLargeError, match="2,000 nodes"):
        reconstruct(graph)


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.cycle_graph(80)])
def test_a_link_that_cannot_give_so_many_edges_is_refused_however_small_the_graph(graph):
    with pytest.raises(InputError, match="contradict this link"):
        reconstruct(graph, link="gaussian:1", sparsity=1e-5)
