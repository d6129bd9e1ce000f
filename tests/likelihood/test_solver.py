"""The seams of the fit: held-out edges that stay held out, a state that can be resumed, and coarse levels."""

from dataclasses import replace

import numpy as np
import pytest

from rgg_graph import reconstruct, simulate
from rgg_graph.methods.likelihood.manifold.rigid import Flat
from rgg_graph.methods.likelihood.model.observed import Observed, hold_out
from rgg_graph.methods.likelihood.model.spectrum import slow_modes
from rgg_graph.methods.likelihood.solver import coarsening
from rgg_graph.methods.likelihood.solver.parameters import first_parameters
from rgg_graph.methods.likelihood.solver.refinement import refine


@pytest.fixture(scope="module")
def world():
    return simulate(1500, "box", mean_degree=40)


def held_among(world, nodes):
    held = hold_out(Observed(world.adjacency[nodes][:, nodes]), nodes, np.random.default_rng(0)).held
    return set(map(frozenset, nodes[np.column_stack(held[:2])].tolist()))


def test_an_edge_stays_held_out_when_the_graph_changes(world):
    before, kept = held_among(world, np.arange(1500)), np.random.default_rng(0).permutation(1500)[:1400]
    assert len(before) == pytest.approx(world.adjacency.nnz / 16, rel=0.06)
    assert held_among(world, kept) == {edge for edge in before if edge <= set(kept.tolist())}


def test_only_the_free_nodes_move_and_they_find_their_places(world):
    rng = np.random.default_rng(0)
    observed, free = hold_out(Observed(world.adjacency), np.arange(1500), rng), np.arange(1500) < 30
    fitted = refine(observed, first_parameters(observed, world.points, Flat(2), False, rng), rng, 2)
    lost = replace(fitted, points=np.where(free[:, None], fitted.points[::-1], fitted.points))
    found = refine(observed, lost, rng, 3, free=free)
    assert np.array_equal(found.points[~free], fitted.points[~free])
    assert np.linalg.norm(found.points - fitted.points, axis=1)[free].max() < 0.3


def test_a_coarse_level_counts_every_edge_and_leads_back_to_each_node(world, monkeypatch):
    monkeypatch.setattr(coarsening, "COARSE_NODES", 200)
    level = coarsening.coarsen(world.adjacency, slow_modes(world.adjacency, np.random.default_rng(0)).directions(3))
    groups, below = np.arange(len(level.rows)), level
    while below.finer:
        below, groups = below.finer[0], groups[below.finer[1]]
    sources, targets = groups[world.graph.sources], groups[world.graph.targets]
    assert np.array_equal(level.sizes, np.bincount(groups))
    assert level.adjacency.sum() == 2 * np.count_nonzero(sources != targets)
    centres = np.column_stack([np.bincount(groups, axis) for axis in world.points.T]) / level.sizes[:, None]
    misses = np.linalg.norm(level.prolong(centres)[:, :2] - world.points, axis=1)
    assert misses.mean() < world.edge_distances.mean()


@pytest.mark.parametrize(
    ("settings", "shape"),
    [({"space": "sphere"}, "sphere"), ({"space": "hyperbolic"}, "curved"), ({"space": "box", "hubs": 0.8}, "flat")],
)
def test_a_graph_that_is_coarsened_is_found_as_a_small_one_is(settings, shape, error, connected_pairs):
    truth = simulate(12_000, mean_degree=20, **settings)
    result = reconstruct(truth)
    assert (result.report.verdict, result.report.dimension, result.report.shape) == ("geometric", 2, shape)
    pairs = connected_pairs(result)
    assert error(result.pair_distances(*pairs), truth.distances(*pairs)) < 0.03
