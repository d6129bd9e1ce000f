"""What a result says about its space: against the truth, on every kind of fit, and when it cannot tell."""

from dataclasses import replace
from pathlib import Path

import igraph
import numpy as np
import pytest

import rgg_graph
from rgg_graph.simulation.spaces import HyperbolicDisc

FROZEN = Path(__file__).parents[1] / "result" / "frozen"
FINDINGS = "curvature", "density", "volume", "topology"


def frozen(name):
    return rgg_graph.load(FROZEN / "version-2" / f"{name}.rgg")


def covered(values, errors, truth):
    return np.mean(abs(values - truth) <= 1.96 * errors)


@pytest.fixture(scope="module")
def square():
    world = rgg_graph.simulate(1000, "box", mean_degree=30)
    return world, rgg_graph.reconstruct(world, world.link, world.sparsity)


def test_a_hyperbolic_disc_is_measured_in_the_unit_of_its_link():
    world = rgg_graph.simulate(3000, HyperbolicDisc(2, 2.0), mean_degree=50)
    result, area = rgg_graph.reconstruct(world, world.link, world.sparsity), 2 * np.pi * (np.cosh(2) - 1)
    assert np.median(result.curvature()) == pytest.approx(-1, rel=0.15)
    assert covered(result.curvature(), result.curvature_errors(), -1) > 0.9
    assert np.median(result.curvature_errors()) < 0.3
    assert covered(result.density(), result.density_errors(), 3000 / area) > 0.9
    assert abs(result.volume() - area) < 2 * result.volume_error() < 0.1 * area
    assert (result.topology().betti, result.topology().name) == ((1, 0, 0), "disc")


def test_a_geodesic_keeps_to_the_true_one_in_short_steps(square):
    world, result = square
    for source, target in np.random.default_rng(0).choice(1000, (10, 2), replace=False).tolist():
        route, straight = result.geodesic(source, target), world.distances(source, target)
        assert (route.nodes[0], route.nodes[-1]) == (source, target)
        assert route.distance <= route.length < 1.1 * route.distance
        assert world.distances(route.nodes[:-1], route.nodes[1:]).sum() < 1.1 * straight
        assert route.steps.max() < 3 * world.edge_distances.mean()
    assert (result.geodesic(5, 5).nodes, result.geodesic(5, 5).length) == ([5], 0)


def test_anchors_give_their_unit_and_no_curvature_of_their_own(square):
    world, result = square
    metres = result.anchored(dict(enumerate(500 * world.points[:30])))
    assert metres.volume() == pytest.approx(500**2, rel=0.1)
    assert np.median(metres.density()) == pytest.approx(1000 / 500**2, rel=0.1)
    np.testing.assert_allclose(metres.curvature_errors(), result.curvature_errors() / 500**2, rtol=0.1)
    globe = frozen("anchored")
    assert globe.curvature() == pytest.approx(6371**-2, rel=0.1)
    assert globe.volume() == pytest.approx(4 * np.pi * 6371**2, rel=0.15)
    assert "km²" in globe.in_words("volume")


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The graph contradicts")
def test_anchors_that_share_places_give_no_infinite_density(square):
    world, result = square
    districts = result.anchored(dict(enumerate(np.round(2 * world.points) / 2)))
    assert np.isnan(districts.density()).all()
    assert "nodes at different places" in districts.in_words("volume")
    assert districts.topology().name == "disc"
    crowded = world.points.copy()
    crowded[np.argsort(world.distances(0, range(1000)))[:25]] = world.points[0]
    one_address = result.anchored(dict(enumerate(crowded)))
    assert one_address.density().max() < 10 * 1000
    assert one_address.volume() == pytest.approx(1, rel=0.1)


def test_saving_changes_nothing_and_placed_nodes_get_values(square, tmp_path):
    edges = np.column_stack(square[0].graph.joined)
    new = edges.max(axis=1) >= 990
    result = rgg_graph.reconstruct(edges[~new]).place(edges[new])
    assert np.isfinite([result.density(), result.curvature()]).all()
    result.save(tmp_path / "placed.rgg")
    loaded = rgg_graph.load(tmp_path / "placed.rgg", threads=1)
    np.testing.assert_array_equal(loaded.density(), result.density())
    assert (loaded.volume(), loaded.topology()) == (result.volume(), result.topology())
    with pytest.raises(ValueError, match="read-only"):
        result.density()[0] = 0


@pytest.mark.parametrize("path", sorted(FROZEN.glob("*/*.rgg")), ids=lambda path: f"{path.parent.name}-{path.stem}")
@pytest.mark.filterwarnings("error")
def test_every_kind_of_fit_gives_figures_with_errors_or_a_reason(path):
    result = rgg_graph.load(path)
    for name, values, errors in (
        ("curvature", result.curvature(), result.curvature_errors()),
        ("density", result.density(), result.density_errors()),
        ("volume", np.array([result.volume()]), np.array([result.volume_error()])),
    ):
        assert np.array_equal(np.isfinite(values), errors > 0)
        assert np.isnan(values).all() == ("cannot tell" in result.in_words(name))
    assert np.isnan(result.density()[~result.geometry.fitted]).all()
    assert (result.topology().betti is None) == ("cannot tell" in result.in_words("topology"))


@pytest.mark.parametrize("name", ["sphere", "cluster-net"])
def test_either_method_finds_the_unit_sphere(name):
    result = frozen(name)
    assert np.median(result.curvature()) == pytest.approx(1, rel=0.1)
    assert abs(result.volume() - 4 * np.pi) < 2 * result.volume_error() < 0.4 * 4 * np.pi


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("tree", "weak", "hop counts"),
        ("nothing-fitted", "weak", "no component could be fitted"),
        ("counts", "geometric", "takes 128 nodes"),
        ("sphere", "none", "no geometry"),
    ],
)
def test_no_figure_is_invented(name, verdict, reason):
    result = frozen(name)
    result = replace(result, report=replace(result.report, verdict=verdict))
    assert np.isnan([*result.curvature(), *result.density(), result.volume(), result.volume_error()]).all()
    assert (result.topology().betti, result.topology().name) == (None, None)
    assert all(reason in result.in_words(finding) for finding in FINDINGS)
    if verdict == "none":
        with pytest.raises(rgg_graph.NoGeometryError):
            result.geodesic(0, 1)


def test_a_weak_verdict_gives_no_shape_and_a_line_no_curvature():
    result = frozen("sphere")
    weak = replace(result, report=replace(result.report, verdict="weak"))
    assert np.isnan(weak.curvature()).all()
    assert weak.topology().betti is None
    assert weak.volume() == result.volume()
    assert "only the fitted map" in weak.in_words("volume")

    world = rgg_graph.simulate(500, "sphere", dimension=1, mean_degree=30)
    ring = rgg_graph.reconstruct(world, world.link, world.sparsity)
    assert np.isnan(ring.curvature()).all()
    assert (ring.topology().name, ring.volume()) == ("circle", pytest.approx(2 * np.pi, rel=0.1))
    with pytest.raises(rgg_graph.InputError, match="Choose from: curvature"):
        ring.in_words("area")


def test_each_component_has_its_own_space_and_a_supernode_none():
    pieces = [rgg_graph.simulate(*piece, mean_degree=24).to_igraph() for piece in ((600, "box"), (400, "sphere"))]
    result = rgg_graph.reconstruct(igraph.disjoint_union([*pieces, igraph.Graph.Ring(4)]))
    assert (result.curvature()[:600] == 0).all()
    assert (result.curvature()[600:1000] > 0).all()
    assert np.isnan(result.density()[1000:]).all()
    assert result.volume() == pytest.approx((1 / result.density()[:600]).sum(), rel=0.1)
    assert (result.geodesic(0, 700).nodes, result.geodesic(0, 700).length) == ([], np.inf)
    assert not result.geodesic(1000, 1002).fitted
    assert np.flatnonzero(np.isnan(frozen("supernode").density())).tolist() == [250]


def test_under_hop_counts_a_geodesic_follows_the_edges():
    tree = frozen("tree")
    assert tree.geodesic(3, 80).nodes == tree.shortest_path(3, 80).nodes
