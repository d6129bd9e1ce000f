"""Error against the number of nodes for both methods, beside the paper's rate and the information floor.

    python -m benchmarks.paper_rates --write

prints its tables in docs/benchmarks.md, and with --write puts them and the plot there.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rgg_graph import ClusterNet, RggGraphError, Simulation, evaluate, reconstruct, simulate
from rgg_graph.simulation.spaces import as_space

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
SIZES = (2000, 4000, 8000, 16000)
CASES = [(space, regime) for regime in ("dense", "sparse") for space in ("sphere", "torus")]
METHODS = {"cluster-net": "#c8501e", "likelihood": "#1f6fb4"}
# Beyond this the likelihood method takes more memory than a laptop has.
LIKELIHOOD_MOST_EDGES = 20_000_000
CHOICES = {
    "`ClusterNet()`": ClusterNet(),
    "`gated_psi=True`": ClusterNet(gated_psi=True),
    "`splits=True`": ClusterNet(splits=True),
    "`padding=True`": ClusterNet(padding=True),
    "all three": ClusterNet(gated_psi=True, splits=True, padding=True),
}


class Score(NamedTuple):
    """Errors are fractions of the diameter. All are NaN where the method was not run or refused the graph."""

    rms: float = np.nan
    worst: float = np.nan
    seconds: float = np.nan
    result: Any = None

    def __str__(self) -> str:
        return "-" if np.isnan(self.rms) else f"{self.rms:.4f} / {self.worst:.3f}"


def wide_world(nodes: int, space: str, regime: str = "dense", dimension: int = 2) -> Simulation:
    degree = np.sqrt(nodes) * np.log(nodes) if regime == "sparse" else None
    return simulate(
        nodes, space, f"linear:{as_space(space, dimension).diameter}", dimension=dimension, mean_degree=degree
    )


def score(world: Simulation, method: Any, told: bool = True) -> Score:
    if method == "likelihood" and world.adjacency.nnz > 2 * LIKELIHOOD_MOST_EDGES:
        return Score()
    sparsity, dimension = (world.sparsity, world.dimension) if told else (None, None)
    start = time.perf_counter()
    try:
        result = reconstruct(world, world.link, sparsity, dimension, method)
    except RggGraphError as error:
        print(f"{method} on {world}: {error}")
        return Score()
    seconds, scored = time.perf_counter() - start, evaluate(result, world)
    return Score(scored.rms / world.diameter, scored.worst / world.diameter, seconds, result)


def random_pairs(world: Simulation) -> np.ndarray:
    pairs = np.random.default_rng(0).integers(len(world.points), size=(2, 100_000))
    return pairs[:, pairs[0] != pairs[1]]


def floor(world: Simulation) -> float:
    """The Cramér-Rao bound on a pair's error if every other node's place were known, for the linear link."""
    chances = world.sparsity * world.link(world.distances(*random_pairs(world)))
    slope = world.sparsity / world.diameter
    information = len(world.points) * np.mean(slope**2 / (chances * (1 - chances))) / world.dimension
    return float(np.sqrt(2 / information) / world.diameter)


def papers_rate(world: Simulation) -> float:
    """Theorem 1.7 without its constant."""
    nodes = len(world.points)
    return (np.log(nodes) ** 2 / (world.sparsity * nodes)) ** (1 / (world.dimension + 2))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def rates(sizes: Sequence[int]) -> tuple[str, Figure]:
    figure, rows = Figure(figsize=(9, 7), layout="constrained"), []
    for axes, (space, regime) in zip(figure.subplots(2, 2, sharey=True).flat, CASES, strict=True):
        curves: dict[str, list[float]] = {name: [] for name in (*METHODS, "floor", "rate")}
        for nodes in sizes:
            world = wide_world(nodes, space, regime)
            scores = [score(world, method)._replace(result=None) for method in METHODS]
            values = [*(one.rms for one in scores), floor(world), papers_rate(world)]
            for curve, value in zip(curves.values(), values, strict=True):
                curve.append(value)
            seconds = " / ".join(f"{one.seconds:.1f}".replace("nan", "-") for one in scores)
            rows.append([f"{space}, {regime}", f"{nodes:,}", *scores, f"{curves['floor'][-1]:.4f}", seconds])
        rows.append(["", "exponent of n", *(_exponent(sizes, curves[name]) for name in (*METHODS, "floor")), ""])
        _draw(axes, f"{space.capitalize()}, {'s = 1' if regime == 'dense' else 'mean degree √n log n'}", sizes, curves)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return table(["Graph", "Nodes", "cluster-net", "likelihood", "Floor", "Seconds"], rows), figure


def _exponent(sizes: Sequence[int], errors: Sequence[float]) -> str:
    known = np.isfinite(errors)
    return f"{np.polyfit(np.log(sizes)[known], np.log(errors)[known], 1)[0]:.2f}" if known.sum() > 1 else ""


def _draw(axes: Any, title: str, sizes: Sequence[int], curves: dict[str, list[float]]) -> None:
    for method, colour in METHODS.items():
        axes.loglog(sizes, curves[method], "o-", color=colour, label=method)
    rate = np.array(curves["rate"]) * curves["cluster-net"][0] / curves["rate"][0]
    axes.loglog(sizes, rate, "--", color="0.2", label="the paper's rate, from the first point")
    axes.loglog(sizes, curves["floor"], ":", color="0.2", label="information floor")
    axes.minorticks_off()
    axes.margins(x=0.08)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set_yticks(ticks := [0.005, 0.01, 0.02, 0.05, 0.1, 0.2], map(str, ticks))
    axes.set(title=title, xlabel="nodes", ylabel="RMS error / diameter")
    axes.grid(color="0.92")
    axes.label_outer()


def choices(nodes: int) -> str:
    world, rows = wide_world(nodes, "sphere"), []
    pairs = random_pairs(world)
    for name, method in CHOICES.items():
        one = score(world, method)
        above = f"{np.mean(one.result.pair_distances(*pairs) >= world.distances(*pairs)):.1%}" if one.result else ""
        rows.append([name, one, above, f"{one.seconds:.1f}"])
    return table(["Choice", "RMS / worst", "Upper bounds", "Seconds"], rows)


def untold(nodes: int) -> str:
    worlds = {
        "Sphere, wide link": wide_world(nodes, "sphere"),
        "3-sphere, wide link": wide_world(nodes, "sphere", dimension=3),
        "Box, exponential link, density 9:1": simulate(nodes, "box", "exponential:0.4", sparsity=0.7, density_ratio=9),
        "Cigar, Gaussian link, degree 150": simulate(nodes, "cigar", sparsity=0.6, mean_degree=150),
        "Hyperbolic disc, Gaussian link, degree 30": simulate(nodes, "hyperbolic", sparsity=0.8, mean_degree=30),
    }
    rows = []
    for name, world in worlds.items():
        one, pairs = score(world, "cluster-net", told=False), random_pairs(world)
        if not one.result:
            rows.append([name, one, "", "", ""])
            continue
        errors, report = one.result.pair_distances(*pairs) - world.distances(*pairs), one.result.report
        covered = np.mean(np.abs(errors) < 1.96 * one.result.standard_errors(*pairs))
        found = f"{report.sparsity:.2f} ({world.sparsity:g})", f"{report.dimension} ({world.dimension})"
        rows.append([name, one, *found, f"{covered:.0%}"])
    return table(["Graph", "RMS / worst", "Sparsity (true)", "Dimension (true)", "Within 1.96 standard errors"], rows)


def simulation_times(sizes: Sequence[int]) -> str:
    def seconds(nodes: int, space: str) -> str:
        start = time.perf_counter()
        simulate(nodes, space)
        return f"{time.perf_counter() - start:.1f} s"

    spaces = ("sphere", "torus", "hyperbolic", "cigar")
    return table(["Nodes", *spaces], ([f"{nodes:,}", *(seconds(nodes, space) for space in spaces)] for nodes in sizes))


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the tables and the plot in docs/benchmarks.md")
    write = parser.parse_args(arguments).write
    for method in METHODS:  # compile before timing
        score(wide_world(600, "sphere"), method)
    by_size, figure = rates(SIZES)
    tables = {"rates": by_size, "choices": choices(4000), "untold": untold(4000)}
    tables["simulation"] = simulation_times((100_000, 1_000_000))
    print(*tables.values(), sep="\n\n")
    print("\nTargets for cluster-net, dense: at most 0.035 / 0.17 at 8,000 nodes, and an exponent of at most -0.25.")
    if write:
        page = PAGE.read_text("utf-8")
        for name, text in tables.items():
            page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{text}\n\g<2>", page)
        PAGE.write_text(page, "utf-8")
        figure.savefig(PAGE.with_name("paper-rates.png"), dpi=100)


if __name__ == "__main__":
    main(sys.argv[1:])
