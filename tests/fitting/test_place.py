from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError, reconstruct, simulate
from rgg_graph.core.ids import id_array, id_order, merged_ids
from rgg_graph.methods.likelihood.manifold.cells import within_reach

FROZEN = sorted((Path(__file__).parents[1] / "result" / "frozen").glob("*/*.rgg"))


def assert_nothing_old_moved(old, new):
    pairs = np.random.default_rng(0).choice(old.graph.ids, (2, 300))
    pd.testing.assert_frame_equal(new.pair_frame(*pairs), old.pair_frame(*pairs), check_exact=True)
    np.testing.assert_array_equal(new.edge_distances[: len(old.edge_distances)], old.edge_distances)


def test_placed_nodes_are_about_as_well_known_as_in_a_full_fit(square):
    placed = square.old.place(square.edges[square.late])
    assert (square.error(placed, square.new) < 1.15 * square.error(square.full, square.new)).all()
    ends = square.edges[square.late].T
    for question in ("standard_errors", "probabilities"):
        assert getattr(placed, question)(*ends).mean() == pytest.approx(
            getattr(square.full, question)(*ends).mean(), 0.1
        )
    assert_nothing_old_moved(square.old, placed)
    kept = placed.coordinates(3)[placed.graph.numbers(square.old.graph.ids)]
    np.testing.assert_allclose(kept, square.old.coordinates(3), atol=1e-3)
    update = placed.summary()["update"]
    assert (update["afresh"], update["nodes_added"], update["edges_added"]) == (False, 30, square.late.sum())


@pytest.mark.parametrize("file", FROZEN, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_every_kind_of_saved_result_takes_new_nodes(file, reloaded):
    old = rgg_graph.load(file)
    graph, model = old.graph, int(np.flatnonzero(old.geometry.component == 0)[:6][-1])
    twin, leaf, later = (-1, -2, -3) if graph.ids.dtype != object else ("a twin", "its leaf", "z")
    around = graph.ids[graph.adjacency[[model]].indices].tolist()
    new = reloaded(old.place([*((twin, node) for node in around), (twin, leaf)]).place([(later, twin)]))
    assert_nothing_old_moved(old, new)
    usual = old.pair_distances([graph.ids[model]] * len(around), around).mean()
    assert 0 < new.distance(twin, graph.ids[model]) < 2.5 * usual
    assert 0 < new.distance(leaf, twin) < 4 * usual
    assert np.isfinite(new.edge_standard_errors).all() and np.isfinite(new.coordinates(2)).all()
    assert len(new.nearest([twin], 1)) == 1
    assert new.report.components.edges.sum() == new.graph.adjacency.nnz // 2


def test_edges_that_place_cannot_use_change_nothing_old(square, reloaded):
    old = square.old.place([(0, 1)]).update(np.vstack([square.edges[~square.late], [(2000, 2001)]]))
    with pytest.warns(UserWarning, match="2 of the new edges would join two components.*call update"):
        new = reloaded(old.place([(3000, 0), (3000, 2000), (1, 2001), (3001, 2000), (3002, 3003), (0, 2), (0, 2)]))
    assert_nothing_old_moved(old, new)
    assert np.isinf(new.edge_distances[-7:]).tolist() == [False, True, True, False, False, False, False]
    assert new.edge_fitted[-4:].tolist() == [False, False, True, True]
    assert new.report.components.sizes.tolist()[1:] == [3, 2]
    assert new.update(new.graph).distance(1, 2001) < np.inf
    with pytest.warns(UserWarning, match="No new edge touches a node of the result"):
        assert not old.place([("0", "1")]).edge_fitted[-1]
    assert old.place([]).report.update.nodes_added == 0


def test_a_new_node_in_a_tree_is_a_hop_further_than_its_neighbour():
    old = reconstruct(igraph.Graph.Tree(60, 2), require_geometry=False)
    new = old.place([(60, 59), (61, 60), (61, 31)])
    assert new.distance(60, 0) == old.distance(59, 0) + 1
    assert_nothing_old_moved(old, new)


@pytest.mark.parametrize(
    ("settings", "turned"),
    [({"edge_weights": "lengths"}, False), ({"neighbours": 12}, False), ({"neighbours": 12}, True)],
)
def test_weights_and_directions_are_read_as_the_fit_read_them(settings, turned):
    world = simulate(600, "box", **settings)
    frame = pd.DataFrame(dict(zip("ab", world.graph.joined[:: -1 if turned else 1], strict=True)))
    late = (frame < 20).any(axis=1).to_numpy()
    weight = "km" if "edge_weights" in settings else True
    frame = frame.assign(km=world.edge_weights) if weight == "km" else frame
    old = reconstruct(frame[~late], weight=weight, dimension=2)
    assert old.report.evidence.uses_weights or old.report.evidence.directions
    found, true = old.place(frame[late]).edge_distances, np.r_[world.edge_distances[~late], world.edge_distances[late]]
    misses = np.square(found * true.sum() / found.sum() - true)
    assert misses[-late.sum() :].mean() < 1.5**2 * misses[: -late.sum()].mean()


def test_two_sided_ids_get_the_old_prefixes():
    world = simulate(600, "box", bipartite=True)
    ends = np.column_stack(world.graph.joined)
    ends = np.where(world.sides[ends[:, :1]], ends[:, ::-1], ends)
    frame = pd.DataFrame({name: pd.factorize(column)[0] for name, column in zip(("user", "film"), ends.T, strict=True)})
    old = reconstruct(frame, two_sided=True)
    films = frame.film[frame.user == 3].tolist()
    for edges in ([(900, film) for film in films], pd.DataFrame({"film": films, "user": 900})):
        new = old.place(edges)
        assert new.distance("user:900", "user:3") < 0.7
        assert new.report.sides == (old.report.sides[0] + 1, old.report.sides[1])
    with pytest.raises(InputError, match="would lie within one"):
        old.place([("user:900", "user:3")])
    renamed = old.update(frame[5:].set_axis(["a", "b"], axis=1)).report.update
    assert (renamed.afresh, renamed.nodes_added, renamed.edges_removed) == (False, 0, 5)


def test_placed_nodes_get_positions_within_their_radii(square, reloaded):
    truth = pd.DataFrame(square.world.points, columns=["x", "y"])
    old = square.old.anchored(truth[::30])
    new = reloaded(old.place(square.edges[square.late]))
    assert_nothing_old_moved(old, new)
    pd.testing.assert_frame_equal(new.positions().loc[old.graph.ids], old.positions(), check_exact=True)
    found, refitted = (result.positions().loc[square.new] for result in (new, square.full.anchored(truth[::30])))
    misses, best = (np.linalg.norm(each[["x", "y"]] - truth.loc[square.new], axis=1) for each in (found, refitted))
    assert misses.mean() < 1.15 * best.mean()
    assert (misses < found.radius_95).mean() >= 0.85
    assert found.radius_95.mean() < 1.5 * refitted.radius_95.mean()


@pytest.mark.parametrize(
    ("ids", "others"), [([1, 5, 9], [0, 5, 6, 7, 12]), (["b", "d"], ["a", "d", "e"]), ([1, 2], [2, "a", (1, 2)])]
)
def test_merged_ids_are_those_of_one_sort(ids, others):
    union, first, second = merged_ids(id_array(ids), id_array(others))
    assert (union[first].tolist(), union[second].tolist()) == (ids, others)
    assert id_order(union).tolist() == list(range(len({*ids, *others})))


def test_the_grid_misses_no_point_within_reach():
    points = np.random.default_rng(0).normal(size=(3000, 5)).astype(np.float32) * 4
    near = np.linalg.norm(points[:, None] - points[:20], axis=2).min(axis=1) < 3
    np.testing.assert_array_equal(within_reach(points, points[:20], 3), np.flatnonzero(near))
