"""Fits that use weights and directions."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist, squareform

from rgg_graph import InputError, NoGeometryError, load, reconstruct, simulate


def coverage(result, pairs, true):
    found = result.pair_distances(*pairs)
    unit = (found @ true) / (found @ found)
    return np.mean(np.abs(unit * found - true) < 1.96 * unit * result.standard_errors(*pairs))


@pytest.mark.parametrize(("kind", "reading", "gain"), [("counts", "strengths", 1.3), ("lengths", "lengths", 2.5)])
def test_weights_make_edges_more_exact_and_errors_stay_honest(kind, reading, gain, error):
    world = simulate(800, "box", mean_degree=25, edge_weights=kind)
    result, plain = reconstruct(world), reconstruct(world, dimension=2, weight=None)
    assert (result.report.verdict, result.report.dimension, result.report.evidence.weights) == ("geometric", 2, reading)
    assert gain * error(result.edge_distances, world.edge_distances) < error(plain.edge_distances, world.edge_distances)
    assert 0.88 < coverage(result, (world.graph.sources, world.graph.targets), world.edge_distances) < 0.99


def test_weights_that_mean_nothing_change_nothing():
    world = simulate(300, "box")
    noise = np.random.default_rng(0).lognormal(size=len(world.edge_distances))
    assert np.array_equal(*(reconstruct(world, dimension=2, weight=w).edge_distances for w in (noise, None)))


@pytest.mark.parametrize(("count", "verdict"), [(20, "weak"), (150, "geometric")])
def test_a_complete_table_is_fitted_from_its_weights(count, verdict, error):
    rng = np.random.default_rng(0)
    true = pdist(rng.random((count, 2)))
    masses = np.exp(squareform(np.add.outer(*[rng.normal(0, 0.5, count)] * 2), checks=False))
    flows = masses * np.exp(-4 * true) * rng.lognormal(0, 0.2, len(true))
    for table, bound in ((true, 0.02), (flows, 0.2 if count < 50 else 0.06)):
        result = reconstruct(squareform(table), dimension=2)
        assert result.report.verdict == verdict
        assert error(squareform(result.distance_matrix()), true) < bound
    with pytest.raises(InputError, match="no weights show"):
        reconstruct(squareform(rng.permutation(true)))


def test_popular_nodes_with_heavy_edges_do_not_make_a_random_graph_geometric():
    rng = np.random.default_rng(0)
    edges, masses = rng.integers(500, size=(5000, 2)), rng.lognormal(size=500)
    with pytest.raises(NoGeometryError):
        reconstruct(edges, weight=1 + rng.poisson(3 * masses[edges].prod(axis=1)))


def test_communities_in_the_weights_are_no_geometry():
    rng = np.random.default_rng(0)
    within = pdist(rng.integers(4, size=(120, 1))) == 0
    assert (
        reconstruct(squareform((1 + 2 * within) * rng.lognormal(0, 0.3, len(within))), dimension=3).report.verdict
        == "weak"
    )


def test_a_mistyped_length_is_surprising_and_does_not_bend_the_map(error, tmp_path):
    world = simulate(400, "box", mean_degree=25, edge_weights="lengths")
    usual = np.argsort(world.edge_distances)[len(world.edge_distances) // 2 :][:2]
    lengths = world.edge_weights.copy()
    lengths[usual] *= [10, 0.1]
    result = reconstruct(world, dimension=2, weight=lengths)
    result.save(tmp_path / "lengths.rgg")
    for fit in (result, load(tmp_path / "lengths.rgg")):
        found = fit.surprising_edges(4)
        assert {*zip(world.graph.sources[usual], world.graph.targets[usual], strict=True)} <= {
            *zip(found.source, found.target, strict=True)
        }
    assert error(result.edge_distances, world.edge_distances) < 0.05


def test_directions_give_the_true_metric_where_density_is_uneven(error, connected_pairs, tmp_path):
    points = np.random.default_rng(0).normal(size=(1000, 2))
    edges = np.column_stack([np.arange(1000).repeat(20), cKDTree(points).query(points, 21)[1][:, 1:].ravel()])
    result, even = reconstruct(edges), reconstruct(edges, dimension=2, directed=False)
    assert (result.report.verdict, result.report.dimension, result.report.shape) == ("geometric", 2, "flat")
    pairs = connected_pairs(result)
    true = np.linalg.norm(points[pairs[0]] - points[pairs[1]], axis=1)
    assert error(result.pair_distances(*pairs), true) < 0.03 < 0.15 < error(even.pair_distances(*pairs), true)
    assert coverage(result, pairs, true) > 0.88
    everyone = np.triu_indices(1000, 1)
    assert result.probabilities(*everyone).sum() == pytest.approx(result.graph.adjacency.nnz / 2, rel=0.05)
    result.save(tmp_path / "nearest.rgg")
    for question in ("probabilities", "standard_errors"):
        assert getattr(load(tmp_path / "nearest.rgg"), question)(*pairs) == pytest.approx(
            getattr(result, question)(*pairs)
        )


def test_weights_that_hop_counts_cannot_use_are_reported_as_not_used():
    world, road = simulate(100, "box", mean_degree=10), np.arange(99, 4000)
    edges = np.c_[np.r_[world.graph.sources, road], np.r_[world.graph.targets, road + 1]]
    result = reconstruct(edges, weight=np.r_[world.edge_distances, np.full(len(road), np.nan)])
    assert (result.report.shape, result.report.evidence.weights) == ("paths", "ignored")
    assert "hop counts" in result.summary()["evidence"]["in_words"]


def test_a_node_that_false_edges_outvote_has_an_error_to_match():
    world = simulate(1500, "box", "exponential", mean_degree=20, hubs=1.0, false_edges=0.05)
    result = reconstruct(world, dimension=2)
    degrees = np.diff(world.adjacency.indptr)
    few = np.flatnonzero((degrees > 0) & (degrees <= 3) & (result.geometry.component == 0)).repeat(30)
    others = np.random.default_rng(0).choice(np.flatnonzero(degrees > 20), len(few))
    assert coverage(result, (few, others), world.distances(few, others)) > 0.88


def test_two_banks_of_a_river_lie_side_by_side(error):
    rng = np.random.default_rng(0)
    points, masses = rng.random((900, 2)), rng.lognormal(0, 0.6, 900)
    felt = squareform(pdist(points) + 0.1 * pdist(points[:, :1] < 0.5))
    counts = np.triu(rng.poisson(6 * np.outer(masses, masses) / (1 + (felt / 0.05) ** 2) ** 2), 1)
    assert error(squareform(reconstruct(counts, dimension=2).distance_matrix()), pdist(points)) < 0.15
