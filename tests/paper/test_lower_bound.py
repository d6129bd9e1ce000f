import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import brentq

example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "lower_bound.py")))
PAPERS_ALPHA = 3 * 2**-14


def test_the_papers_bump_keeps_its_curvature_bound_and_lengthens_xy():
    bump = example.Bump(0.01, PAPERS_ALPHA)
    _, (gap,) = bump.lengths(*example.SPECIAL_POINTS[:, None])
    assert 0 < bump.curvature() < 1  # Proposition B.5
    assert 2**-14 * 0.01**3 < gap < 2**-11 * 0.01**3  # Propositions B.8 and B.9
    assert gap / (PAPERS_ALPHA * 0.01**3) == pytest.approx(2 / 3, rel=1e-3)


def test_the_excess_is_that_of_the_true_geodesic():
    bump, aside, half = example.Bump(0.01, 1.0), 0.003, 0.02
    rim = np.hypot(aside, half)

    def clairaut(c):
        """Half the angle and half the length of the geodesic whose nearest point, at radius c, is inside the ring."""
        along = (np.arange(200_000) + 0.5) / 200_000 * np.sqrt(rim**2 - c**2)
        r, step = np.hypot(along, c), along[1] - along[0]
        stretch = np.exp(bump.psi(r))
        measure = step * along / np.sqrt(along**2 + (stretch**2 - 1) * r**2)
        return np.sum(measure * c / r**2), np.sum(measure * stretch**2)

    c = brentq(lambda c: clairaut(c)[0] - np.arctan2(half, aside), 0.002, 0.004, xtol=1e-14)
    _, (excess,) = bump.lengths(np.array([[-half, aside]]), np.array([[half, aside]]))
    assert excess / (2 * (clairaut(c)[1] - half)) == pytest.approx(1, rel=0.01)


def test_a_small_bump_leaves_the_graph_as_it_is_and_a_large_one_does_not():
    small, large = (example.couple(600, example.Bump(b, 1.0), np.random.default_rng(0)) for b in (0.01, 0.2))
    assert small.identical
    assert small.has_special_points
    assert not (large.bumped_edges & ~large.flat_edges).any()
    assert large.expected_disagreements > 50
    assert large.flat_edges.sum() - large.bumped_edges.sum() == pytest.approx(large.expected_disagreements, rel=0.3)


def test_the_example_runs():
    output = CliRunner().invoke(example.main, ["--nodes", "400", "--trials", "2"]).output
    assert "longer by 6.67e-07" in output
    assert "2 of 2" in output
