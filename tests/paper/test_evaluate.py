import numpy as np
import pytest

from rgg_graph import InputError, evaluate, reconstruct, simulate


@pytest.fixture(scope="module")
def world():
    return simulate(400, "box", mean_degree=30)


def test_the_truth_in_another_unit_scores_perfectly(world):
    score = evaluate(lambda s, t: 4 * world.distances(s, t), world)
    assert (score.rms, score.worst, score.edge_rms, score.unreachable) == pytest.approx((0, 0, 0, 0))
    assert (score.rank_correlation, score.recall, score.scale) == pytest.approx((1, 1, 0.25))


def test_known_errors_are_reported(world):
    score = evaluate(lambda s, t: world.distances(s, t) + np.where(s % 4, 0, 0.2), world, rescale=False)
    assert (score.rms, score.worst) == pytest.approx((0.1, 0.2), rel=0.02)
    assert evaluate(lambda s, t: 1.1 * world.distances(s, t), world, rescale=False).relative_rms == pytest.approx(0.1)


def test_a_guess_scores_no_better_than_chance(world):
    score = evaluate(np.ones((400, 400)), world)
    assert score.rank_correlation == 0
    assert score.recall < 0.06


def test_pairs_without_a_distance_are_counted_apart(world):
    score = evaluate(lambda s, t: np.where((s + t) % 2, np.inf, world.distances(s, t)), world)
    assert (score.unreachable, score.rms) == pytest.approx((0.5, 0), abs=0.01)


def test_every_form_of_the_truth_gives_one_score(world):
    result, nodes = reconstruct(world, dimension=2), np.arange(400)
    matrix = world.distances(nodes[:, None], nodes)
    assert evaluate(result, world) == evaluate(result, matrix) == evaluate(result, world.distances)
    assert evaluate(result, world).rank_correlation > 0.9
    with pytest.raises(InputError, match="nodes 0 to 99"):
        evaluate(result, matrix[:100, :100])
    with pytest.raises(InputError, match="Call evaluate"):
        evaluate(world, result)


def test_text_ids_from_a_file_are_matched_to_the_simulation(world):
    edges = np.column_stack([world.graph.sources, world.graph.targets]).astype(str)
    assert evaluate(reconstruct(edges, dimension=2), world).rank_correlation > 0.9
