"""Appendix B of the paper: two manifolds give the very same graph while a distance differs.

The first is the flat unit torus. The second has a ring-shaped bump of radius b at the origin, where lengths are
stretched by exp(ψ). Both graphs are drawn from the same points and the same uniform numbers. When they coincide, any
method gives both the same answer, and so errs on one of them by at least half the gap (Theorem 1.8).

    python examples/lower_bound.py --nodes 5000 --trials 10
"""

from dataclasses import dataclass

import click
import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.arrays import BoolArray, FloatArray

# X and Y, on opposite sides of the bump. Each is an atom of the sampling measure, of mass log(n) / n.
SPECIAL_POINTS = np.array([[-0.02, 0], [0.02, 0]])


def smooth_step(x: FloatArray) -> FloatArray:
    """τ, which rises from 0 to 1 on [0, 1] and has every derivative."""
    x = np.clip(x, 1e-9, 1 - 1e-9)
    return expit(1 / (1 - x) - 1 / x)


@dataclass(frozen=True)
class Bump:
    """The paper's r_bump and its height factor, alpha."""

    radius: float
    alpha: float

    def psi(self, r: FloatArray) -> FloatArray:
        """The log of the stretch at distance r from the origin."""
        return (
            self.alpha * self.radius**2 * (smooth_step(6 * r / self.radius - 3) - smooth_step(6 * r / self.radius - 5))
        )

    def curvature(self) -> float:
        """The largest size of the Gaussian curvature, exp(-2ψ)·Δψ."""
        r = np.linspace(0.4, 1.1, 20_001) * self.radius
        slope = np.gradient(self.psi(r), r)
        return float(np.abs(np.exp(-2 * self.psi(r)) * (np.gradient(slope, r) + slope / r)).max())

    def lengths(self, starts: FloatArray, ends: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each pair's flat distance, and what the bump adds to it.

        The excess is integrated along the flat geodesic, which is exact to first order in the bump's height.
        Subtracting two distances would lose it to rounding.
        """
        steps = ends - starts
        steps -= np.rint(steps)
        flat = np.hypot(*steps.T)
        middles = starts + steps / 2
        middles -= np.rint(middles)  # relative to the nearest copy of the bump
        directions = steps / np.maximum(flat, 1e-300)[:, None]
        aside = middles[:, 0] * directions[:, 1] - middles[:, 1] * directions[:, 0]
        near = np.flatnonzero(np.abs(aside) < self.radius)
        along = (middles[near] * directions[near]).sum(1)
        low, high = (np.clip(along + side * flat[near] / 2, -self.radius, self.radius) for side in (-1, 1))
        places = low[:, None] + (high - low)[:, None] * (np.arange(120) + 0.5) / 120
        excess = np.zeros(len(flat))
        excess[near] = np.expm1(self.psi(np.hypot(places, aside[near, None]))).mean(1) * (high - low)
        return flat, excess


@dataclass(frozen=True)
class Coupling:
    """Both graphs, as one flag for each pair of nodes, and the expected number of pairs on which they disagree."""

    points: FloatArray
    flat_edges: BoolArray
    bumped_edges: BoolArray
    expected_disagreements: float

    @property
    def identical(self) -> bool:
        return bool(np.array_equal(self.flat_edges, self.bumped_edges))

    @property
    def has_special_points(self) -> bool:
        return all((self.points == point).all(1).any() for point in SPECIAL_POINTS)


def couple(nodes: int, bump: Bump, rng: Generator) -> Coupling:
    """Draw the graph of each torus, with the link exp(-t), from shared randomness."""
    points, atom = rng.uniform(-0.5, 0.5, (nodes, 2)), (rng.random(nodes) * nodes / np.log(nodes)).astype(int)
    points[atom < 2] = SPECIAL_POINTS[atom[atom < 2]]
    flat_edges, bumped_edges, expected = [], [], 0.0
    for node in range(1, nodes):
        flat, excess = bump.lengths(points[node], points[:node])
        chance, uniform = np.exp(-flat), rng.random(node)
        lost = -chance * np.expm1(-excess)
        flat_edges.append(uniform < chance)
        bumped_edges.append(uniform < chance - lost)
        expected += lost.sum()
    return Coupling(points, np.concatenate(flat_edges), np.concatenate(bumped_edges), expected)


@click.command(help=__doc__)
@click.option("--nodes", type=click.IntRange(10, 30_000), default=5000, show_default=True)
@click.option("--radius", type=click.FloatRange(0, 0.01, min_open=True), default=0.01, show_default=True)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    show_default=True,
    help="The paper's is 0.000183, at which graphs of this size all but never differ.",
)
@click.option("--trials", type=click.IntRange(min=1), default=5, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def main(nodes: int, radius: float, alpha: float, trials: int, seed: int) -> None:
    bump, rng = Bump(radius, alpha), np.random.default_rng(seed)
    (flat,), (gap,) = bump.lengths(SPECIAL_POINTS[:1], SPECIAL_POINTS[1:])
    print(f"The bump's curvature is at most {bump.curvature():.3g}.")
    print(f"|XY| is {flat:g} on the flat torus, and longer by {gap:.3g} on the bumped one.")
    fooled, predicted = 0, 0.0
    for trial in range(1, trials + 1):
        graphs = couple(nodes, bump, rng)
        fooled += graphs.identical and graphs.has_special_points
        predicted += np.exp(-graphs.expected_disagreements)
        print(
            f"Trial {trial}: {graphs.flat_edges.sum():,} edges flat, {graphs.bumped_edges.sum():,} bumped; "
            f"the graphs {'are identical' if graphs.identical else 'differ'}."
        )
    print(f"Identical graphs that hold X and Y: {fooled} of {trials} ({predicted:.1f} expected).")
    if fooled:
        print(f"On each of those, every method errs by at least {gap / 2:.3g} on one of the two tori.")


if __name__ == "__main__":
    main()
