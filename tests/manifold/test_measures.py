"""The mathematics, on exact distances and with no fit."""

from dataclasses import dataclass

import numpy as np
import pytest

from rgg_graph.manifold.curvature import constant_curvatures
from rgg_graph.manifold.density import measure_density, measure_volume
from rgg_graph.manifold.regions import Region
from rgg_graph.manifold.topology import find_topology
from rgg_graph.simulation.spaces import Box, HyperbolicDisc, Sphere

COUNT = 4000


@dataclass
class Chords:
    points: np.ndarray

    def distances(self, sources, targets):
        return np.linalg.norm(self.points[sources] - self.points[targets], axis=1)

    def standard_errors(self, sources, targets):
        return np.zeros(len(sources))


def region(points, dimension=2, shape="curved"):
    nodes = np.arange(len(points))
    return Region(0, nodes, points, dimension, shape, Chords(points), nodes, 1.0, len(points))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("space", "curvature"), [(Sphere(2), 1), (Sphere(4), 1), (Box(3), 0), (HyperbolicDisc(2, 1.2), -1)]
)
def test_exact_distances_give_the_curvature_in_any_unit(space, curvature, rng):
    points = space.sample(400, rng)
    points = points[np.argsort(space.distances(points, points[:1]))[:60]]
    distances = space.distances(points.repeat(60, axis=0), np.tile(points, (60, 1))).reshape(60, 60)
    units = np.array([1, 1e-4, 6371])
    found, misfits, _ = constant_curvatures(units[:, None, None] * distances, space.dimension)
    assert found * units**2 == pytest.approx([curvature] * 3, abs=1e-4)
    assert (misfits * units**2 < 1e-3).all()


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5])
def test_a_boundary_neither_thins_the_density_nor_swells_the_volume(dimension, rng):
    points = 2 * rng.random((COUNT // 2, dimension))
    box, truth = region(points, dimension, "flat"), 2**dimension
    density, volume = measure_density(box, rng), measure_volume(box, rng)
    outermost = np.argsort(-abs(points - 1).max(axis=1))[:200]
    assert density.values[outermost].mean() == pytest.approx(len(points) / truth, rel=0.15)
    assert abs(volume.value - truth) < min(3 * volume.error, 0.1 * truth)


def test_density_follows_a_steep_slope_within_its_errors(rng):
    points = np.column_stack([np.log1p(np.expm1(4) * rng.random(COUNT)) / 4, rng.random(COUNT)])
    truth = COUNT * 4 * np.exp(4 * points[:, 0]) / np.expm1(4)
    values, errors = measure_density(region(points), rng)
    assert np.mean(abs(values - truth) < 1.96 * errors) > 0.93
    assert np.median(errors / values) < 0.2
    assert measure_volume(region(points), rng).value == pytest.approx(1, rel=0.06)


def tube(turn, round_it, twist=0.0):
    """A doughnut or, with half a twist through a fourth axis, a Klein bottle."""
    girth, height = 2 + np.cos(round_it), np.sin(round_it)
    return girth * np.cos(turn), girth * np.sin(turn), height * np.cos(twist * turn), height * np.sin(twist * turn)


def band(turn, across, twist):
    girth = 2 + across * np.sin(twist * turn)
    return girth * np.cos(turn), girth * np.sin(turn), across * np.cos(twist * turn)


def two_handles(rng):
    """The points at a distance of 1 from two rings that touch."""
    one = np.column_stack(tube(*rng.uniform(0, 2 * np.pi, (2, COUNT)))[:3]) + np.array([2.4, 0, 0])
    return np.vstack([half := one[one[:, 0] > 0], half * [-1, 1, 1]]).T


def holed_square(rng):
    points = rng.random((COUNT, 2))
    return points[(np.linalg.norm(points[:, None] - [[0.3, 0.3], [0.7, 0.7]], axis=2) > 0.15).all(axis=1)].T


def angles(rng):
    return rng.uniform(0, 2 * np.pi, (2, COUNT))


def sphere(rng, dimension=2):
    return Sphere(dimension).sample(COUNT, rng).T


SURFACES = {
    "torus": (lambda rng: tube(*angles(rng)), "curved", (1, 2, 1)),
    "Klein bottle": (lambda rng: tube(*angles(rng), 0.5), "curved", (1, 1, 0)),
    "cylinder": (lambda rng: band(angles(rng)[0], rng.uniform(-1, 1, COUNT), 0), "curved", (1, 1, 0)),
    "Möbius band": (lambda rng: band(angles(rng)[0], rng.uniform(-1, 1, COUNT), 0.5), "curved", (1, 1, 0)),
    "projective plane": (lambda rng: ((x := sphere(rng))[:, None] * x).reshape(9, -1), "curved", (1, 0, 0)),
    "surface with two handles": (two_handles, "curved", (1, 4, 1)),
    "sphere": (lambda rng: sphere(rng) * [[1], [1], [2]], "curved", (1, 0, 1)),
    "disc": (lambda rng: (x := sphere(rng))[:, x[0] < 0.8], "sphere", (1, 0, 0)),
    "disc with two holes": (holed_square, "flat", (1, 2, 0)),
}


@pytest.mark.parametrize("name", SURFACES)
def test_a_surface_gets_its_numbers_and_its_name(name, rng):
    draw, shape, betti = SURFACES[name]
    found = find_topology(region(np.column_stack(draw(rng)), 2, shape), rng)
    assert (found.betti, found.name) == (betti, name)
    assert f"is a {name}" in found.in_words


def test_in_high_dimensions_only_a_filled_shape_is_recognised(rng):
    points = sphere(rng, 4).T
    assert find_topology(region(points, 4, "sphere"), rng).betti == (1, 0, 0, 0, 1)
    assert find_topology(region(points[points[:, 0] > 0], 4, "sphere"), rng).betti is None


def test_a_tube_thinner_than_the_landmarks_are_apart_is_not_called_a_cylinder(rng):
    turn, round_it = rng.uniform(0, 2 * np.pi, (2, 2 * COUNT))
    points = np.column_stack([25 * np.cos(turn), 25 * np.sin(turn), np.cos(round_it), np.sin(round_it)])
    found = find_topology(region(points), rng)
    assert (found.betti, found.name) == (None, None)
    assert "too few" in found.in_words


def test_a_doughnut_whose_neck_is_too_thin_to_show_gets_no_wrong_numbers(rng):
    turn, round_it = angles(rng)
    thickness = 0.02 + np.sin(turn / 2)
    girth = 2 + thickness * np.cos(round_it)
    points = np.column_stack([girth * np.cos(turn), girth * np.sin(turn), thickness * np.sin(round_it)])
    assert find_topology(region(points), rng).betti is None
