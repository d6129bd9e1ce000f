import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError, NoGeometryError, reconstruct, simulate
from rgg_graph.core.links import as_link, without_code

FROZEN = sorted((Path(__file__).parents[1] / "result" / "frozen").glob("*/*.rgg"))


def shift(old, new):
    """Return how far the coordinates of the old largest component have moved, as a share of their spread."""
    ids = np.intersect1d(old.graph.ids[old.geometry.component == 0], new.graph.ids)
    before, after = (result.coordinates(2)[result.graph.numbers(ids)] for result in (old, new))
    return np.sqrt(np.square(after - before).sum(axis=1).mean() / before.var(axis=0).sum())


def test_an_update_is_as_good_as_a_fit_and_keeps_the_frame(square, reloaded):
    new = reloaded(reloaded(square.old).update(square.edges))
    update, everyone = new.report.update, square.full.graph.ids
    assert (update.afresh, update.nodes_added, update.edges_added) == (False, 30, square.late.sum())
    assert (square.error(new, everyone) < 1.05 * square.error(square.full, everyone)).all()
    assert shift(square.old, new) < 0.01
    assert np.abs(new.embedding()[new.graph.numbers(square.old.graph.ids)] - square.old.embedding()).mean() < 0.05
    assert square.old.report.update is None
    np.testing.assert_array_equal(new.edge_distances, square.old.update(square.edges).edge_distances)


def test_many_updates_do_not_wear_the_fit_down(square):
    result, rng = square.full, np.random.default_rng(0)
    for _ in range(30):
        result = result.update(square.edges[~np.isin(square.edges, rng.choice(1500, 15)).any(axis=1)])
        assert not result.report.update.afresh
    result, everyone = result.update(square.edges), square.full.graph.ids
    assert (square.error(result, everyone) < 1.1 * square.error(square.full, everyone)).all()
    assert shift(square.full, result) < 0.02
    assert "since its model was chosen" in result.update(square.edges[: -len(square.edges) // 7]).report.update.reason


def test_an_unchanged_graph_changes_nothing_but_placed_nodes_are_fitted(square):
    assert square.full.update(square.edges[::-1]).geometry is square.full.geometry
    placed = square.old.place(square.edges[square.late])
    new = placed.update(square.edges)
    assert (new.report.update.afresh, new.report.update.edges_added) == (False, 0)
    assert 0 < shift(placed, new) < 0.01


def test_nodes_that_move_are_followed(square):
    swapped = np.arange(1500)
    swapped[square.new] = square.new[::-1]
    new = square.full.update(swapped[square.edges])
    assert not new.report.update.afresh
    assert np.corrcoef(new.edge_distances, square.full.edge_distances)[0, 1] > 0.98


def test_a_model_that_no_longer_suits_is_given_up(square):
    rng, points = np.random.default_rng(0), square.world.points
    left, right = (np.flatnonzero(np.abs(points[:, 0] - end(points[:, 0])) < 0.03) for end in (np.min, np.max))
    seam = np.column_stack([left, right[np.abs(points[left, None, 1] - points[right, 1]).argmin(axis=1)]])
    noisy, rolled = (
        square.full.update(np.vstack([square.edges, added])) for added in (rng.integers(1500, size=(400, 2)), seam)
    )
    for new, reason in (noisy, "far apart, against"), (rolled, "side by side"):
        assert new.report.update.afresh and reason in new.report.update.reason
    assert shift(square.full, noisy) < 0.15
    assert np.median(rolled.pair_distances(*seam.T)) < 0.3 * np.median(square.full.pair_distances(*seam.T))
    with pytest.raises(NoGeometryError):
        square.full.update(rng.integers(1500, size=(15_000, 2)))
    with pytest.raises(InputError, match="None of these nodes is in the result"):
        square.full.update(square.edges.astype(str))


def test_components_may_appear_merge_split_and_vanish(square):
    island = np.column_stack(simulate(150, "box").graph.joined) + 2000
    apart = square.full.update(np.vstack([square.edges, island, [(3000, 3001)]]))
    assert apart.report.components.fitted.tolist() == [True, True, False]
    assert "Lesser components fitted afresh: 1" in apart.report.update.reason
    merged = apart.update(np.vstack([square.edges, island, [(0, 2000)]]))
    assert merged.distance(5, 2005) < np.inf
    split = merged.update(np.vstack([square.edges, island]))
    assert split.distance(5, 2005) == np.inf
    assert shift(square.full, apart) < 0.01 and shift(square.full, split) < 0.1
    alone = apart.update(island)
    assert alone.report.update.afresh and alone.report.update.nodes_removed == 1502
    assert alone.distance(2000, 2100) == pytest.approx(apart.distance(2000, 2100), 0.05)


def test_weights_keep_their_name_and_may_change_their_unit():
    world = simulate(600, "box", edge_weights="counts")
    frame = pd.DataFrame({"a": world.graph.sources, "b": world.graph.targets, "trips": world.edge_weights, "n": 1})
    frame["n"] = frame.index % 7
    old = reconstruct(frame, weight="trips")
    new = old.update(frame.assign(trips=frame.trips * 10 + np.arange(len(frame)) % 3))
    assert (new.report.update.afresh, new.report.update.weights_changed) == (False, len(frame))
    assert shift(old, new) < 0.02
    assert "weights no longer" in old.update(frame.assign(trips=frame.trips.to_numpy()[::-1])).report.update.reason
    with pytest.raises(InputError, match="no 'trips'"):
        old.update(frame.drop(columns="trips"))
    named = frame.rename(columns={"trips": "weight"})
    assert reconstruct(named, weight=None).update(named[9:]).report.evidence.weights == "absent"


def test_choices_and_a_link_function_outlive_the_file(reloaded):
    world = simulate(600, "sphere", "gaussian:0.3")
    old = reconstruct(world, lambda t: np.exp(-t * t / 0.18), dimension=2, seed=3, require_geometry=False)
    old = reloaded(pickle.loads(pickle.dumps(old)))
    edges = np.column_stack(world.graph.joined)
    for kept, afresh in (edges[50:], False), (edges[::2], True):
        new = old.update(kept)
        assert (new.report.update.afresh, new.report.unit) == (afresh, "the link's unit")
        full = reconstruct(kept, "gaussian:0.3", dimension=2)
        found, best = (rgg_graph.evaluate(each, world, pairs=2000).relative_rms for each in (new, full))
        assert found < 1.1 * best
        assert vars(new.report.choices) == vars(old.report.choices)
    assert new.report.sparsity == pytest.approx(0.5, 0.15)


@pytest.mark.parametrize("name", ["step:2", "power:3", "linear:0.01"])
def test_a_table_stands_for_a_function(name):
    link, distances = as_link(name), np.geomspace(1e-4, 100, 999)
    np.testing.assert_allclose(without_code(as_link(link.__call__))(distances), link(distances), 1e-3, 1e-9)


def test_anchors_stay_while_their_nodes_come_and_go(square, reloaded):
    truth = pd.DataFrame(square.world.points, columns=["x", "y"])
    old = square.full.anchored(truth[7::25])
    fewer = reloaded(old.update(square.edges[~square.late]))
    assert (fewer.report.anchors.count, fewer.report.unit) == (30, "the anchors' unit")
    again = fewer.update(square.edges)
    assert again.report.anchors.count == 60 and again.positions().radius_95[7] == 0
    assert np.abs(again.positions() - old.positions()).mean().max() < 0.003
    with pytest.raises(InputError, match="Only 0 of the 30 anchors"):
        square.full.anchored(truth.loc[square.new]).update(square.edges[~square.late])


@pytest.mark.parametrize("file", FROZEN, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_every_kind_of_saved_result_can_be_updated(file, reloaded):
    old = rgg_graph.load(file)
    graph, rows = old.graph, np.arange(len(old.graph.sources)) % 100 != 98
    weights = None if graph.weights is None else graph.weights[rows]
    new = reloaded(
        old.update(replace(graph, sources=graph.sources[rows], targets=graph.targets[rows], weights=weights))
    )
    if rows.all() and old.report.choices:
        assert new.report.update.reason == "Nothing has changed."
    else:
        assert new.report.update.afresh == (file.parent.name == "version-1" or old.report.held_out is None)
    assert (new.report.method, new.report.unit) == (old.report.method, old.report.unit)
    assert np.median(new.edge_distances / old.edge_distances[rows]) == pytest.approx(1, 0.1)
    assert shift(old, new) < (0.5 if old.report.method == "cluster-net" else 0.15)
