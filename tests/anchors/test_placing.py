import json
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.anchors.warp import Component
from rgg_graph.core.places import Frame

pytestmark = pytest.mark.filterwarnings("error")
FROZEN = Path(__file__).parents[1] / "result" / "frozen"


def great_circles(first, second):
    (north, east), (other_north, other_east) = (np.radians(np.asarray(each)[:, :2]).T for each in (first, second))
    across = np.cos(north) * np.cos(other_north) * np.sin((east - other_east) / 2) ** 2
    return 2 * 6371 * np.arcsin(np.sqrt(np.sin((north - other_north) / 2) ** 2 + across))


def in_degrees(points):
    x, y, z = np.asarray(points).T
    return pd.DataFrame(
        {"latitude": np.degrees(np.arctan2(z, np.hypot(x, y))), "longitude": np.degrees(np.arctan2(y, x))}
    )


def bent(truth):
    """A corridor's shape: the square drawn out and rolled into three quarters of a ring."""
    angle, radius = truth.x * 1.5 * np.pi / 1000, 1000 + truth.y
    return pd.DataFrame({"x": radius * np.cos(angle), "y": radius * np.sin(angle)})


@pytest.mark.parametrize(("shape", "most"), [(lambda truth: truth, 20), (bent, 130)], ids=["plain", "bent"])
def test_the_other_nodes_are_placed_within_their_radii_and_distances_within_their_errors(town, shape, most):
    truth = shape(town.truth)
    result = town.fit.anchored(truth[:40])
    table, misses = result.positions(), town.misses(result, truth)
    assert list(table) == ["x", "y", "radius_95"]
    assert table[:40].to_numpy().tolist() == truth[:40].assign(radius=0).to_numpy().tolist()
    assert np.median(misses[40:]) < most
    assert 0.88 < np.mean(misses[40:] <= table.radius_95[40:]) < 0.995
    assert result.report.anchors.median_miss == pytest.approx(np.median(misses[40:]), rel=0.4)
    edges = result.graph.sources, result.graph.targets
    for sources, targets in (edges, np.random.default_rng(0).integers(40, 700, (2, 5000))):
        true = np.linalg.norm(truth.values[sources] - truth.values[targets], axis=1)
        off = np.abs(result.pair_distances(sources, targets) - true)
        assert 0.85 < np.mean(off <= 1.96 * result.standard_errors(sources, targets) + 1e-9) < 0.998


def test_the_edges_mend_a_map_that_anchors_alone_cannot(town):
    truth, anchors = town.truth.to_numpy(), np.arange(40)
    shaken = truth + np.random.default_rng(1).normal(0, 80, truth.shape)
    component = Component(
        Frame(("x", "y")), shaken, np.ones(700), False, lambda: town.fit.graph.adjacency, anchors, truth[:40]
    )
    mended, unmended = (np.linalg.norm(points - truth, axis=1).mean() for points in (component.warped().points, shaken))
    assert mended < 0.5 * unmended


def test_many_anchors_correct_what_a_sample_of_them_cannot(town):
    ripples = town.truth + 60 * np.sin(town.truth.values[:, ::-1] / 25)
    few, many = (town.fit.anchored(ripples[:count]) for count in (160, 600))
    assert town.misses(many, ripples)[600:].mean() < 0.9 * town.misses(few, ripples)[600:].mean()
    assert np.mean(town.misses(many, ripples)[600:] <= many.positions().radius_95[600:]) > 0.88


@pytest.mark.parametrize("middle", [(1, 0, 0), (-1, 0, 0), (0, 0, 1)], ids=["greenwich", "date line", "pole"])
def test_a_city_is_placed_alike_anywhere_on_the_earth(town, middle):
    across = np.linalg.svd([middle])[2][1:]
    truth = in_degrees(6_371_000 * np.array(middle) + (town.truth.values - 500) @ across)
    result = town.fit.anchored(truth[:40])
    flat = town.fit.anchored(town.truth[:40])
    np.testing.assert_allclose(1000 * great_circles(result.positions(), truth), town.misses(flat), atol=0.5)
    np.testing.assert_allclose(1000 * result.edge_distances, flat.edge_distances, atol=0.5)
    assert result.report.unit == "km"


def test_the_whole_earth():
    world = rgg_graph.simulate(700, "sphere", mean_degree=40)
    truth = in_degrees(world.points)
    result = rgg_graph.reconstruct(world, anchors=truth[:30])
    table = result.positions()
    misses = great_circles(table, truth)[30:]
    assert np.median(misses) < 450
    assert np.mean(misses <= table.radius_95[30:]) > 0.88
    np.testing.assert_allclose(
        result.pair_distances(range(350), range(350, 700)), great_circles(table[:350], table[350:])
    )


@pytest.mark.parametrize("dimension", [1, 3])
def test_the_anchors_settle_the_dimension(dimension):
    world = rgg_graph.simulate(400, "box", dimension=dimension, mean_degree=40)
    anchors = dict(enumerate(world.points[:25].tolist()))
    result = rgg_graph.reconstruct(world, anchors=anchors)
    assert result.report.dimension == dimension
    misses = np.linalg.norm(result.positions().values[:, :-1] - world.points, axis=1)
    assert np.median(misses) < 0.08 * np.ptp(world.points)
    with pytest.raises(InputError, match=f"settle the dimension, at {dimension}"):
        rgg_graph.reconstruct(world, dimension=2, anchors=anchors)


@pytest.mark.parametrize("count", [12, 40, 400])
def test_wrong_anchors_are_named_and_do_not_bend_the_map(town, count):
    given = town.truth[:count].copy()
    swapped = (given.x - given.y).abs()[1:].idxmax()
    given.loc[0, "x"] += 1e6
    given.loc[swapped] = given.loc[swapped].to_numpy()[::-1]
    with pytest.warns(UserWarning, match="contradicts 2 of the anchors: 0 by 1,000,"):
        result = town.fit.anchored(given)
    assert list(result.report.anchors.contradicted) == [0, swapped]
    pd.testing.assert_frame_equal(result.positions(), town.fit.anchored(given.drop([0, swapped])).positions())


@pytest.mark.parametrize("which", ["two", "three", "in a line"])
def test_anchors_that_fix_little_say_so_and_do_not_flatten_the_distances(town, which):
    line = town.truth[(town.truth.y - 500).abs() < 8].assign(y=500.0)
    result = town.fit.anchored({"two": town.truth[:2], "three": town.truth[:3], "in a line": line}[which])
    assert "fix little more than the unit" in result.report.anchors.in_words
    assert np.mean(town.misses(result) <= result.positions().radius_95 + 8) > 0.9
    true = np.linalg.norm(town.truth.values[:350] - town.truth.values[350:], axis=1)
    assert np.median(np.abs(result.pair_distances(range(350), range(350, 700)) / true - 1)) < 0.15


def test_every_query_is_in_the_anchors_unit_and_new_anchors_replace_the_old(town):
    metres = town.fit.anchored(town.truth[:40])
    feet = metres.anchored(town.truth[:40] / 0.3048)
    np.testing.assert_allclose(feet.edge_standard_errors * 0.3048, metres.edge_standard_errors, rtol=1e-4)
    np.testing.assert_allclose(feet.report.link.distances * 0.3048, metres.report.link.distances, rtol=1e-4)
    assert np.ptp(metres.coordinates(), axis=0).min() > 900
    assert metres.shortest_path(0, 1).length >= metres.distance(0, 1) == np.linalg.norm(town.truth[:2].diff()[1:])
    matrix = metres.distance_matrix()
    np.testing.assert_allclose(metres.nearest(k=3).latent_distance, np.sort(matrix)[:, 1:4].ravel())
    assert len(metres.within(None, 50)) == np.count_nonzero(matrix <= 50) - 700
    ends = ["source", "target", "probability"]
    pd.testing.assert_frame_equal(metres.missing_links(20)[ends], town.fit.missing_links(20)[ends])
    assert town.fit.report.unit == "mean edge length"


def test_each_component_is_placed_by_its_own_anchors_or_not_at_all(town, tmp_path):
    piece = town.fit.to_igraph()
    del piece.vs["name"]
    graph = igraph.disjoint_union([piece, piece, igraph.Graph.Full(3), igraph.Graph(2)])
    anchors = {**dict(enumerate(town.truth[:30].values.tolist())), 1400: (5000, 5000), 1403: (-7, -7)}
    result = rgg_graph.reconstruct(graph, anchors=anchors)
    table = result.positions()
    assert table.index[table.isna().any(axis=1)].tolist() == [*range(700, 1400), 1404]
    assert result.report.anchors.nodes_not_placed == 701
    assert table.loc[1403].tolist() == [-7, -7, 0]
    assert table.loc[1401, "x"] == 5000
    lengths = result.edge_distances[: 2 * piece.ecount()].reshape(2, -1).mean(axis=1)
    assert lengths[1] == pytest.approx(lengths[0], rel=0.05)
    assert table.loc[1401, "radius_95"] > lengths[0]
    assert result.distance(0, 1400) == result.standard_errors([0], [1404])[0] == np.inf
    assert result.nearest([3, 703], 5).latent_distance.max() < lengths[0]
    with pytest.raises(InputError, match="no unit"):
        result.anchored({1400: (0, 0), 1401: (1, 1), 0: (2, 2)})

    result.save(tmp_path / "placed.rgg")
    loaded = rgg_graph.load(tmp_path / "placed.rgg")
    pd.testing.assert_frame_equal(loaded.positions(), table)
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    assert json.dumps(loaded.summary(), allow_nan=False) == json.dumps(result.summary())


@pytest.mark.parametrize("file", sorted(FROZEN.glob("*/*.rgg")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_any_kind_of_saved_fit_can_be_anchored(file):
    fit = rgg_graph.load(file)
    main = fit.geometry.component == 0
    truth = pd.DataFrame(1000 * fit.coordinates(3), fit.graph.ids, list("xyz"))[main]
    if not fit.report.components.fitted.any():
        with pytest.raises(InputError, match="no unit"):
            fit.anchored(truth)
        return
    result = fit.anchored(truth.sample(30, random_state=0))
    misses = np.linalg.norm(result.positions().values[main, :3] - truth, axis=1)
    assert np.median(misses) < 0.25 * np.linalg.norm(truth.std())
    assert np.isfinite(result.edge_standard_errors).all()
    assert len(result.nearest(truth.index[:3], 2)) == 6


def test_a_wall_shows_as_a_stretch_and_short_edges_do_not():
    rng = np.random.default_rng(0)
    points = rng.random((800, 2))
    behind = points[:, 0] > 0.5
    latent = points + np.outer(behind, [0.08, 0])
    gaps = np.linalg.norm(latent[:, None] - latent, axis=2)
    edges = np.argwhere(np.triu(rng.random(gaps.shape) < 0.6 * np.exp(-((gaps / 0.16) ** 2)), 1))
    result = rgg_graph.reconstruct(edges, anchors=dict(enumerate(points.tolist())))
    table = result.barriers()
    crossing = behind[table.source] != behind[table.target]
    assert table.stretch[crossing].median() > 1.35
    assert table.stretch[table.physical_distance < 0.02].median() == pytest.approx(1, abs=0.1)
    assert np.mean(((table.stretch - 1).abs() < 2 * table.stretch_error)[~crossing]) > 0.85
    nodes, beside = result.node_barriers(), np.abs(points[:, 0] - 0.5) < 0.03
    assert nodes.stretch[beside].median() > nodes.stretch[~beside].median() + 0.05
    assert nodes.edges.sum() == 2 * len(table) == 2 * len(edges)
    with pytest.raises(InputError, match="edges join two anchors"):
        result.anchored(dict(enumerate(points[:12].tolist()))).barriers()
