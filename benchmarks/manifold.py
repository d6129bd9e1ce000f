"""Curvature, density, volume and topology against the truth, and their times against the fit's.

python -m benchmarks.manifold [--draws N] [--only NAME ...] [FOLDER ...]    a folder holds a sphere-like mesh.obj
python -m benchmarks.manifold --sizes 1000 100000 1000000
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import ndimage, sparse

import rgg_graph
from rgg_graph.queries.search import nearest_pairs, path_lengths, to_igraph
from rgg_graph.simulation.spaces import Box, HyperbolicDisc, Space, Sphere, Torus

_NODES, _DEGREE, _SPARSITY = 8000, 60, 0.8
# No constant was tuned on these draws.
_FIRST_SEED = 300
_TURN = 2 * np.pi
# A grid of the doughnut, and the nearest points that a step on it may reach. Distances are good to about 0.3 %.
_ROWS, _COLUMNS, _REACH = 96, 192, 80

Array = np.ndarray


class Cylinder(Space):
    """Of radius 1 and height 4; points are an angle and a height."""

    stretch, diameter = 1.0, float(np.hypot(np.pi, 4))

    def sample(self, count: int, rng: Generator) -> Array:
        return rng.random((count, 2)) * [_TURN, 4]

    def distances(self, first: Array, second: Array) -> Array:
        turn, rise = (first - second).T
        return np.hypot((turn + np.pi) % _TURN - np.pi, rise)

    def chart(self, points: Array) -> Array:
        return np.column_stack([np.cos(points[:, 0]), np.sin(points[:, 0]), points[:, 1]])


class Doughnut(Space):
    """A tube of radius 1 round a ring of radius 2; points are the angles round the tube and round the ring."""

    stretch, diameter = 1.01, 3 * np.pi

    def sample(self, count: int, rng: Generator) -> Array:
        angles = _TURN * rng.random((4 * count, 2))
        return angles[3 * rng.random(len(angles)) < 2 + np.cos(angles[:, 0])][:count]

    def distances(self, first: Array, second: Array) -> Array:
        places = np.array([first[:, 0] * _ROWS, second[:, 0] * _ROWS, (first[:, 1] - second[:, 1]) * _COLUMNS])
        return np.sqrt(ndimage.map_coordinates(self._squares, places / _TURN, order=1, mode="grid-wrap"))

    def chart(self, points: Array) -> Array:
        tube, ring = points.T
        return np.column_stack([(2 + np.cos(tube)) * np.cos(ring), (2 + np.cos(tube)) * np.sin(ring), np.sin(tube)])

    @cached_property
    def _squares(self) -> Array:
        grid = self.chart(_TURN * np.indices((_ROWS, _COLUMNS)).reshape(2, -1).T / [_ROWS, _COLUMNS])
        lengths = _along_chords(grid, *nearest_pairs(grid, _REACH), _COLUMNS * np.arange(_ROWS))
        return lengths.reshape(_ROWS, _ROWS, _COLUMNS) ** 2


@dataclass(frozen=True)
class Mesh(Space):
    """A point is the number of a vertex of a triangle mesh. Paths take chords of up to three edges."""

    path: Path = Path()
    stretch = 1.0

    @cached_property
    def diameter(self) -> float:
        return float(self._table.max())

    @property
    def area(self) -> float:
        first, second, third = self._rows("v")[self._rows("f").astype(int).T - 1]
        return float(np.linalg.norm(np.cross(second - first, third - first), axis=1).sum() / 2)

    def sample(self, count: int, rng: Generator) -> Array:
        return rng.choice(len(self._table), (count, 1), replace=False)

    def distances(self, first: Array, second: Array) -> Array:
        return self._table[first[:, 0], second[:, 0]].astype(float)

    def chart(self, points: Array) -> Array:
        return self._rows("v")[points[:, 0]]

    def _rows(self, kind: str) -> Array:
        return np.array(
            [line.split()[1:4] for line in self.path.read_text().splitlines() if line[:2] == f"{kind} "], float
        )

    @cached_property
    def _table(self) -> Array:
        corners, faces = self._rows("v"), self._rows("f").astype(np.int32) - 1
        sides = sparse.csr_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel())))
        return _along_chords(corners, *sparse.triu(sides @ sides @ sides, 1).nonzero(), np.arange(len(corners)))


def _along_chords(points: Array, first: Array, second: Array, origins: Array) -> Array:
    chords = np.linalg.norm(points[first] - points[second], axis=1)
    return path_lengths(to_igraph(len(points), first, second), origins, chords)


class CrowdedSphere(Sphere):
    """Twenty times as dense at one pole as at the other."""

    @staticmethod
    def crowding(points: Array) -> Array:
        return 20 ** ((points[:, 0] - 1) / 2)

    def sample(self, count: int, rng: Generator) -> Array:
        return _thinned(super().sample(10 * count, rng), self.crowding, rng)[:count]


class Towns(Box):
    """A square with four towns, whose centres are ten times as dense as the country."""

    @staticmethod
    def crowding(points: Array) -> Array:
        centres = np.array([[0.2, 0.25], [0.75, 0.2], [0.45, 0.6], [0.85, 0.9]])
        return 0.1 + 0.9 * np.exp(-np.square(points[:, None] - centres).sum(axis=2) / (2 * 0.07**2)).max(axis=1)

    def sample(self, count: int, rng: Generator) -> Array:
        return _thinned(super().sample(10 * count, rng), self.crowding, rng)[:count]


def _thinned(points: Array, chance: Callable[[Array], Array], rng: Generator) -> Array:
    return points[rng.random(len(points)) < chance(points)]


class World(NamedTuple):
    """A space and the truth about it. A mesh has no curvature or density to compare with."""

    space: Space
    volume: float
    betti: tuple[int, ...]
    curvature: Callable[[Array], Array | float] = lambda points: 0.0

    def density(self, points: Array) -> Array | float:
        if isinstance(self.space, CrowdedSphere | Towns):
            even = type(self.space).__base__().sample(10**6, np.random.default_rng(0))
            return len(points) / self.volume * self.space.crowding(points) / self.space.crowding(even).mean()
        return np.nan if isinstance(self.space, Mesh) else len(points) / self.volume


WORLDS = {
    "square": World(Box(), 1, (1, 0, 0)),
    "torus": World(Torus(), 1, (1, 2, 1)),
    "sphere": World(Sphere(), 2 * _TURN, (1, 0, 1), lambda points: 1.0),
    "hyperbolic": World(HyperbolicDisc(2, 2.5), _TURN * (np.cosh(2.5) - 1), (1, 0, 0), lambda points: -1.0),
    "doughnut": World(Doughnut(), 2 * _TURN**2, (1, 2, 1), lambda points: 1 - 2 / (2 + np.cos(points[:, 0]))),
    "cylinder": World(Cylinder(), 4 * _TURN, (1, 1, 0)),
    "towns": World(Towns(), 1, (1, 0, 0)),
    "crowded-sphere": World(CrowdedSphere(), 2 * _TURN, (1, 0, 1), lambda points: 1.0),
    "cube": World(Box(3), 1, (1, 0, 0, 0)),
}
QUERIES: dict[str, Callable[[rgg_graph.Reconstruction], Any]] = {
    "curvature": lambda result: result.curvature(),
    "density": lambda result: result.density(),
    "volume": lambda result: result.volume(),
    "topology": lambda result: result.topology(),
    "geodesic": lambda result: result.geodesic(0, 1),
}


def _timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def _fitted(world: World, nodes: int, degree: float, seed: int) -> tuple[Any, Any, dict[str, float]]:
    """Return a simulation, its fit, and the seconds of that and of each query on a result that has cached nothing."""
    drawn = rgg_graph.simulate(nodes, world.space, sparsity=_SPARSITY, mean_degree=degree, seed=seed)
    result, seconds = _timed(rgg_graph.reconstruct, drawn, drawn.link, _SPARSITY, threads=1)
    return drawn, result, {"fit": seconds} | {name: _timed(ask, replace(result))[1] for name, ask in QUERIES.items()}


def _draw(world: World, seed: int) -> dict[str, float]:
    drawn, result, seconds = _fitted(world, _NODES, _DEGREE, seed)
    known, density = np.isfinite(result.density()), world.density(drawn.points)
    bent, crowded = (result.curvature() - world.curvature(drawn.points))[known], (result.density() - density)[known]
    return {
        "median": np.median(result.curvature()[known]),
        "rms": np.sqrt(np.mean(bent**2)),
        "error": np.median(result.curvature_errors()[known]),
        "covered": _covered(bent, result.curvature_errors()[known]),
        "density": np.sqrt(np.mean((result.density() / density - 1)[known] ** 2)),
        "density covered": _covered(crowded, result.density_errors()[known]),
        "volume": result.volume() / world.volume - 1,
        "volume error": result.volume_error() / world.volume,
        "betti": result.topology().betti == world.betti,
        "named": result.topology().name is not None,
        "slowest": max(seconds[name] for name in QUERIES) / seconds["fit"],
    }


def _covered(misses: Array, errors: Array) -> float:
    return np.nan if np.isnan(misses).all() else float(np.mean(abs(misses) <= 1.96 * errors))


def _row(*cells: Any) -> None:
    print("| " + " | ".join("" if cell in ("nan", "nan%") else str(cell) for cell in cells) + " |", flush=True)


def accuracy(worlds: dict[str, World], draws: int) -> None:
    """Print a row for each world. "Covered" is the share of true values within 1.96 standard errors."""
    curvature = "Median curvature", "RMS error, worst", "Standard error", "Covered"
    others = "Density, RMS error", "Covered", "Volume, error", "Standard error", "Covered", "Betti right", "Named"
    _row("World", *curvature, *others, "Slowest query over fit")
    _row(*["---"] * (2 + len(curvature) + len(others)))
    for name, world in worlds.items():
        found = pd.DataFrame([_draw(world, _FIRST_SEED + draw) for draw in range(draws)])
        least, mean, most = found.min(), found.mean(), found.max()
        _row(
            name,
            f"{least['median']:.2f} to {most['median']:.2f}",
            *(f"{figure:.3f}" for figure in (most["rms"], mean["error"])),
            *(f"{mean[column]:.0%}" for column in ("covered", "density", "density covered")),
            f"{least['volume']:+.1%} to {most['volume']:+.1%}",
            f"{mean['volume error']:.1%}",
            *(
                f"{hits.sum()}/{draws}"
                for hits in (abs(found.volume) <= 1.96 * found["volume error"], found.betti, found.named)
            ),
            f"{most['slowest']:.2f}",
        )


def speed(worlds: dict[str, World], sizes: list[int]) -> None:
    """Print seconds of processor time on one thread, at a mean degree of 20."""
    _row("World", "Nodes", "Fitted as", "Fit", *map(str.capitalize, QUERIES))
    _row(*["---"] * (4 + len(QUERIES)))
    for name, world in worlds.items():
        for nodes in sizes:
            _, result, seconds = _fitted(world, nodes, 20, _FIRST_SEED)
            shape = f"{result.report.shape}, {result.report.dimension}"
            _row(name, f"{nodes:,}", shape, *(f"{each:.2f}" for each in seconds.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--only", nargs="*", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--sizes", nargs="+", type=int)
    options = parser.parse_args()
    worlds = {name: WORLDS[name] for name in options.only}
    for folder in options.folders:
        mesh = Mesh(path=folder / "mesh.obj")
        worlds[folder.name] = World(mesh, mesh.area, (1, 0, 1), lambda points: np.nan)
    _fitted(WORLDS["cylinder"], 2000, 30, 0)  # loads the compiled kernels and the libraries
    if options.sizes:
        speed(worlds, options.sizes)
    else:
        accuracy(worlds, options.draws)


if __name__ == "__main__":
    main()
