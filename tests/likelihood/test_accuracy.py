"""With no options, the fit finds the space and its distances, and knows its own error."""

from functools import cache

import numpy as np
import pytest

from rgg_graph import InputError, reconstruct, simulate

WORLDS = {
    "circle": ({"space": "sphere", "dimension": 1, "mean_degree": 30}, "sphere", 0.02),
    "square": ({"space": "box", "mean_degree": 30}, "flat", 0.04),
    "cube": ({"space": "box", "dimension": 3, "mean_degree": 40}, "flat", 0.055),
    "4-sphere": ({"space": "sphere", "dimension": 4, "mean_degree": 60}, "sphere", 0.06),
    "wide sphere": ({"space": "sphere", "link": "linear", "mean_degree": 300}, "sphere", 0.055),
    "wide torus": ({"space": "torus", "link": "exponential", "mean_degree": 200}, "torus", 0.075),
    "torus": ({"space": "torus", "mean_degree": 40}, "torus", 0.045),
    "hyperbolic": ({"space": "hyperbolic", "mean_degree": 40}, "curved", 0.045),
    "hard disc": ({"space": "box", "link": "step", "sparsity": 1, "mean_degree": 30}, None, 0.015),
    "bipartite": ({"space": "sphere", "mean_degree": 30, "bipartite": True}, "sphere", 0.05),
    "false edges": ({"space": "box", "mean_degree": 30, "false_edges": 0.05}, "flat", 0.045),
    "hubs": ({"space": "sphere", "mean_degree": 30, "hubs": 0.7}, "sphere", 0.07),
}


@cache
def world(name):
    return simulate(1500, **{"sparsity": 0.8} | WORLDS[name][0], seed=3)


@cache
def with_link(name):
    return reconstruct(world(name), world(name).link, world(name).sparsity)


@pytest.mark.parametrize("name", WORLDS)
def test_the_space_is_found_without_options(name, error, connected_pairs):
    (_, shape, tolerance), truth = WORLDS[name], world(name)
    result = reconstruct(truth)
    assert (result.report.verdict, result.report.dimension) == ("geometric", truth.dimension)
    assert shape in (None, result.report.shape)
    assert result.report.hubs == (name == "hubs")
    pairs = connected_pairs(result)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < tolerance
    assert result.edge_distances.mean() == pytest.approx(1, abs=1e-3)
    assert np.array_equal(result.pair_distances(*pairs), result.pair_distances(*pairs[::-1]))


def test_clumps_hubs_and_false_edges_at_once(error, connected_pairs):
    truth = simulate(1500, "box", mean_degree=30, hubs=0.8, false_edges=0.03, density_ratio=10, clumps=4)
    result = reconstruct(truth, dimension=2)
    pairs = connected_pairs(result)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < 0.12


@pytest.mark.parametrize("name", ["square", "cube", "wide sphere", "wide torus", "torus", "hyperbolic"])
def test_with_the_link_errors_are_calibrated_in_its_unit(name, connected_pairs):
    truth, result = world(name), with_link(name)
    for pairs in connected_pairs(result), (truth.graph.sources, truth.graph.targets):
        found, true = result.pair_distances(*pairs), truth.distances(*pairs)
        assert found.mean() == pytest.approx(true.mean(), rel=0.02)
        assert 0.90 <= np.mean(np.abs(found - true) < 1.96 * result.standard_errors(*pairs)) <= 0.98


@pytest.mark.parametrize("name", ["square", "wide sphere", "torus"])
def test_probabilities_match_the_true_chances(name, connected_pairs):
    truth, result = world(name), with_link(name)
    pairs = connected_pairs(result, 400_000)
    said, true = result.probabilities(*pairs), truth.sparsity * truth.link(truth.distances(*pairs))
    for low, high in (0.01, 0.1), (0.1, 0.3), (0.3, 0.5), (0.5, 1):
        chosen = (low < said) & (said <= high)
        assert true[chosen].mean() == pytest.approx(said[chosen].mean(), rel=0.1, abs=0.01)


def test_no_edge_is_predicted_within_a_side():
    truth = world("bipartite")
    one_side = np.flatnonzero(truth.sides)
    assert not reconstruct(truth, dimension=2).probabilities(one_side[:-1], one_side[1:]).any()


def test_nodes_of_few_edges_have_larger_errors():
    truth = simulate(1500, "box", mean_degree=20, hubs=1.0)
    result, degrees = reconstruct(truth, dimension=2), truth.adjacency.sum(axis=1)
    least = np.minimum(degrees[truth.graph.sources], degrees[truth.graph.targets])
    doubt = result.edge_standard_errors
    assert np.median(doubt[least <= 2]) > 2 * np.median(doubt[least >= 20])


def test_a_missing_sparsity_is_estimated():
    truth = simulate(1500, "sphere", mean_degree=40, sparsity=0.3)
    result = reconstruct(truth, truth.link)
    assert result.report.sparsity == pytest.approx(0.3, rel=0.08)
    assert result.edge_distances.mean() == pytest.approx(truth.edge_distances.mean(), rel=0.04)


@pytest.mark.parametrize(
    ("link", "sparsity", "message"),
    [
        ("gaussian:1", 0.1, "contradict"),
        ("gaussian:1", 0.001, "at most about 1.1e.03 edges"),
        (lambda t: 0.5 + 0.5 * np.exp(-t), 1, "No unit of length"),
        (lambda t: 0.1 * np.exp(-(t**2)), None, "more edges than this link allows"),
    ],
)
def test_a_link_that_the_edges_contradict_is_an_error(link, sparsity, message):
    with pytest.raises(InputError, match=message):
        reconstruct(world("square"), link, sparsity, dimension=2)


@pytest.mark.parametrize("settings", [{"nodes": 6000, "space": "torus"}, {"nodes": 800, "space": "box", "hubs": 1}])
def test_edge_order_and_threads_change_nothing(settings):
    truth = simulate(**settings)
    edges = np.column_stack([truth.graph.sources, truth.graph.targets])
    order = np.random.default_rng(0).permutation(len(edges))
    first, second = reconstruct(edges, threads=1), reconstruct(edges[order, ::-1], threads=3)
    assert np.array_equal(first.edge_distances[order], second.edge_distances)
    assert np.corrcoef(first.pair_distances(*edges.T), truth.edge_distances)[0, 1] > 0.7


@pytest.mark.parametrize("seed", [25, 29])
def test_no_false_edge_folds_the_start(seed, error, connected_pairs):
    truth = simulate(3000, "box", mean_degree=16, sparsity=0.8, false_edges=0.1, seed=seed)
    result = reconstruct(truth)
    pairs = connected_pairs(result)
    assert (result.report.shape, result.report.dimension) == ("flat", 2)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < 0.1


def test_a_large_nearest_neighbour_graph_keeps_its_density(error, connected_pairs):
    truth = simulate(30_000, "sphere", neighbours=15, density_ratio=10, seed=1)
    result = reconstruct(truth, dimension=2)
    pairs = connected_pairs(result)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < 0.05


def test_a_wide_sphere_does_not_swell_and_clump(error, connected_pairs):
    truth = simulate(2000, "sphere", f"linear:{np.pi}", mean_degree=np.sqrt(2000) * np.log(2000))
    result = reconstruct(truth, dimension=2)
    pairs = connected_pairs(result)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < 0.12
