import math

import numpy as np
import pytest

from rgg_graph import InputError
from rgg_graph.core.links import FAMILIES, as_link, invert_link


@pytest.mark.parametrize(
    ("text", "at_one"),
    [
        ("exponential:2", math.exp(-0.5)),
        (" Gaussian: 2", math.exp(-1 / 8)),
        ("linear:4", 0.75),
        ("linear:0.5", 0),
        ("logistic:1", 0.5),
        ("logistic:2,4", 1 / (1 + math.exp(-2))),
        ("power:0.5,2", 0.2),
        ("step:1.5", 1),
    ],
)
def test_text_names_a_link_and_prints_back(text, at_one):
    link = as_link(text)
    assert link(np.array([1.0])) == pytest.approx([at_one])
    assert as_link(str(link)) == link


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_passes_the_checks_on_a_users_link(family):
    named, grid = as_link(f"{family}:0.3"), np.linspace(0, 2, 9)
    assert np.array_equal(as_link(lambda t: named(t))(grid), named(grid))


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("normal:1", "gaussian"),
        ("gaussian", "gaussian:SCALE"),
        ("gaussian:0,2", "gaussian:SCALE"),
        ("gaussian:-1", "positive"),
        ("power:nan", r"power:SCALE\[,EXPONENT\]"),
        (0.2, "function of distance"),
        (lambda t: math.exp(-t), "vectorize"),
        (lambda t: 1 if t < 1 else 0, "vectorize"),
        (lambda t: 0.5, "one value for each"),
        (lambda t: 1 / t, "finite"),
        (lambda t: np.sqrt(1 - t), "finite"),
        (lambda t: 2 * np.exp(-t), "at most 1"),
        (lambda t: -t, "above 0"),
        (lambda t: (1 + np.cos(t)) / 2, "not rise"),
        (lambda t: np.full_like(t, 0.3), "every distance"),
    ],
)
def test_a_bad_link_is_refused_with_its_cause(link, cause):
    with pytest.raises(InputError, match=cause):
        as_link(link)


def test_a_link_that_falls_through_zero_ends_there():
    assert as_link(lambda t: 1 - t / 2)(np.array([[1, 2], [3, 9]])).tolist() == [[0.5, 0], [0, 0]]


@pytest.mark.parametrize("scale", [1e-6, 1, 4e7])
def test_inversion_works_in_any_unit(scale):
    link, distances = as_link(f"gaussian:{scale}"), scale * np.array([0.1, 1, 4])
    assert invert_link(link, link(distances)) == pytest.approx(distances, rel=1e-6)


def test_inversion_outside_the_links_range():
    assert invert_link(as_link(lambda t: 0.2 + 0.5 * np.exp(-t)), np.array([0.9, 0.1])).tolist() == [0, np.inf]
