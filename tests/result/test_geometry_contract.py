"""What every kind of geometry promises, checked on the frozen results, which hold one of each and need no fit."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import cdist

import rgg_graph
from rgg_graph.queries import latent_graph

FILES = sorted(Path(__file__).parent.glob("frozen/version-*/*.rgg"))
QUESTIONS = ("pair_distances", "standard_errors", "probabilities")


@pytest.fixture(scope="module", params=FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def frozen(request):
    return rgg_graph.load(request.param)


@pytest.fixture(scope="module")
def answers(frozen):
    """The answer to each question for every ordered pair, as a matrix."""
    ids = frozen.graph.ids
    sources, targets = ids.repeat(len(ids)), np.tile(ids, len(ids))
    return {question: getattr(frozen, question)(sources, targets).reshape(len(ids), -1) for question in QUESTIONS}


@pytest.fixture(scope="module")
def to_others(answers):
    """The distances, with infinity on the diagonal."""
    distances = answers["pair_distances"].copy()
    np.fill_diagonal(distances, np.inf)
    return distances


def descendants(kind):
    return {found for child in kind.__subclasses__() for found in (child, *descendants(child))}


def kinds_in(value, base):
    if isinstance(value, tuple | list):
        return {kind for item in value for kind in kinds_in(item, base)}
    return {type(value), *kinds_in(list(vars(value).values()), base)} if isinstance(value, base) else set()


def test_the_frozen_files_hold_every_kind_of_geometry():
    for module in pkgutil.walk_packages(importlib.import_module("rgg_graph.methods").__path__, "rgg_graph.methods."):
        importlib.import_module(module.name)
    geometries = [rgg_graph.load(path).geometry for path in FILES]
    (base,) = (kind for kind in type(geometries[0]).__mro__ if kind.__name__ == "Geometry")
    ours = {kind for kind in descendants(base) if kind.__module__.startswith("rgg_graph.")}
    assert kinds_in(geometries, base) == {kind for kind in ours if not inspect.isabstract(kind)}


def test_answers_are_symmetric_and_zero_on_the_diagonal(answers):
    for question, matrix in answers.items():
        np.testing.assert_allclose(matrix, matrix.T, rtol=1e-12, err_msg=question)
        assert not matrix.diagonal().any(), question


def test_answers_are_in_range_within_a_component_and_between_two(frozen, answers):
    apart = frozen.geometry.component[:, None] != frozen.geometry.component
    together = ~apart & ~np.eye(len(apart), dtype=bool)
    given = frozen.positions().radius_95.to_numpy() == 0 if frozen.report.anchors else np.zeros(len(apart), bool)
    exact = np.outer(given, given)
    assert not answers["standard_errors"][together & exact].any()
    for lengths, pairs in ((answers["pair_distances"], together), (answers["standard_errors"], together & ~exact)):
        assert np.all((lengths[pairs] > 0) & (lengths[pairs] < np.inf))
        assert np.all(lengths[apart] == np.inf)
    assert np.all((answers["probabilities"] >= 0) & (answers["probabilities"] <= 1))
    assert not answers["probabilities"][apart].any()


@pytest.mark.parametrize("batch", [1, 7, 60])
def test_an_answer_does_not_depend_on_what_else_is_asked(frozen, answers, batch):
    pairs = np.random.default_rng(0).integers(frozen.graph.node_count, size=(2, 60))
    batches = [frozen.graph.ids[pairs[:, start : start + batch]] for start in range(0, pairs.shape[1], batch)]
    for question, matrix in answers.items():
        found = np.concatenate([getattr(frozen, question)(*ends) for ends in batches])
        np.testing.assert_allclose(found, matrix[tuple(pairs)], rtol=1e-12, err_msg=question)


def test_a_geometry_that_gives_a_hop_length_is_hop_counts_and_no_other_is(frozen, answers):
    hops = np.array(frozen.to_igraph().distances())
    for label in np.flatnonzero(frozen.report.components.fitted):
        nodes = np.flatnonzero(frozen.geometry.component == label)
        counts, distances = hops[np.ix_(nodes, nodes)], answers["pair_distances"][np.ix_(nodes, nodes)]
        step = distances[counts == 1][0]
        assert np.all(frozen.geometry.hop_lengths[nodes] == (step if np.allclose(distances, step * counts) else 0))
    assert not frozen.geometry.hop_lengths[~frozen.geometry.fitted].any()


def test_the_embedding_follows_short_distances(frozen, to_others):
    points = frozen.geometry.embedding()
    assert len(points) == frozen.graph.node_count
    assert np.isfinite(points).all()
    for label in np.flatnonzero(frozen.report.components.fitted):
        nodes = np.flatnonzero(frozen.geometry.component == label)
        distances, chords = to_others[np.ix_(nodes, nodes)], cdist(points[nodes], points[nodes])
        short = distances <= np.quantile(distances, 0.2)
        # Chords fall short where much is in doubt, as in a small component, and a tree fits no Euclidean space.
        assert 1 / 3 < np.median(chords[short] / distances[short]) < 1.1
        least = 0.5 if frozen.geometry.hop_lengths[nodes[0]] else 0.75
        assert np.corrcoef(chords[short], distances[short])[0, 1] > least


@pytest.mark.parametrize("most_exhausted", [np.inf, 0], ids=["whole components", "searched"])
def test_neighbours_agree_with_the_full_matrix(frozen, to_others, most_exhausted, monkeypatch):
    monkeypatch.setattr(latent_graph, "_FEW_CANDIDATES", most_exhausted)
    np.testing.assert_allclose(frozen.distance_matrix() + np.diag(to_others.diagonal()), to_others, rtol=1e-12)
    best, radius = np.sort(to_others)[:, :10], 1.2 * frozen.edge_distances.mean()
    nearest, within = frozen.nearest(k=10), frozen.within(None, radius)
    for found in (nearest, within):
        ends = frozen.graph.numbers(found.source), frozen.graph.numbers(found.target)
        np.testing.assert_allclose(found.latent_distance, to_others[ends], rtol=1e-12)
        assert not found.duplicated(["source", "target"]).any()
    assert len(nearest) == np.isfinite(best).sum()
    right = np.mean(nearest.latent_distance <= best[frozen.graph.numbers(nearest.source), -1] + 1e-6)
    assert right == 1 if most_exhausted else right > 0.99
    assert within.latent_distance.max() <= radius
    assert len(within) == pytest.approx(np.count_nonzero(to_others <= radius), rel=0 if most_exhausted else 0.01)


def test_a_saved_result_gives_the_same_answers_and_charts(frozen, tmp_path):
    frozen.save(tmp_path / "fit.rgg")
    loaded = rgg_graph.load(tmp_path / "fit.rgg")
    pairs = np.random.default_rng(0).integers(frozen.graph.node_count, size=(2, 1000))
    for question in QUESTIONS:
        ends = frozen.graph.ids[pairs]
        np.testing.assert_array_equal(getattr(loaded, question)(*ends), getattr(frozen, question)(*ends))
    assert loaded.to_frame().equals(frozen.to_frame())
    assert loaded.missing_links(10).equals(frozen.missing_links(10))
    figure, components = loaded.plot(), frozen.report.components
    on_the_map = components.sizes[components.fitted][0] if components.fitted.any() else components.sizes.sum()
    assert len(figure.axes[0].collections[0].get_offsets()) == on_the_map
    pyplot.close(figure)
