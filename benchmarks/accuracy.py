"""Error beside the best peer, and the coverage of standard errors: `python -m benchmarks.accuracy [FOLDER ...]`.

Each folder holds a real network with known positions, in the form that `cases.real` reads.
"""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, real, simulated
from benchmarks.peers import PEERS
from rgg_graph import reconstruct

SIMULATED: dict[str, tuple[int, str, str, dict[str, Any]]] = {
    "Sphere, wide link": (4000, "sphere", "exponential", {"mean_degree": 400}),
    "Flat torus, wide link": (4000, "torus", "exponential", {"mean_degree": 300}),
    "Square": (6000, "box", "gaussian", {"mean_degree": 20}),
    "Square, hard cutoff": (6000, "box", "step", {"mean_degree": 30, "sparsity": 1}),
    "Square, clumped": (6000, "box", "exponential", {"mean_degree": 60, "density_ratio": 10, "clumps": 5}),
    "Flat torus": (6000, "torus", "gaussian", {"mean_degree": 50}),
    "Hyperbolic disc": (6000, "hyperbolic", "gaussian", {"mean_degree": 50}),
    "Varying curvature": (6000, "cigar", "gaussian", {"mean_degree": 50}),
    "Cube": (6000, "box", "gaussian", {"mean_degree": 50, "dimension": 3}),
    "5-sphere": (4000, "sphere", "gaussian", {"mean_degree": 100, "dimension": 5}),
    "Bipartite sphere": (6000, "sphere", "gaussian", {"mean_degree": 30, "bipartite": True}),
    "Sphere, hubs": (6000, "sphere", "power", {"mean_degree": 40, "hubs": 0.7}),
    "Square, 5 % false edges": (6000, "box", "gaussian", {"mean_degree": 30, "false_edges": 0.05}),
    "Square, clumps, hubs and false edges": (
        4000,
        "box",
        "exponential",
        {"mean_degree": 30, "density_ratio": 20, "clumps": 6, "hubs": 1.0, "false_edges": 0.05},
    ),
}


def score(name: str, case: Case, dimension: int | None = None) -> np.ndarray:
    """Print a row, and return the best peer's errors over ours."""
    result = reconstruct(case.adjacency, dimension=dimension)
    ours, report = case.errors(result.pair_distances), result.report
    by_peer = [
        np.min([case.errors(run) for run in peer(case.adjacency, case.space.dimension)], axis=0) for peer in PEERS
    ]
    best = np.min(by_peer, axis=0)
    errors = " | ".join(f"{pairs:.1f} / {edges:.1f}" for pairs, edges in (by_peer[0], best, ours))
    last = _without_dimension(case) if dimension else _coverage(case)
    found = f"{report.verdict}, {report.shape} {report.dimension}"
    print(f"| {name} | {case.adjacency.nnz // 2:,} | {errors} | {found} | {last} |", flush=True)
    return best / ours


def _coverage(case: Case) -> str:
    if not case.model:
        return ""
    result = reconstruct(case.adjacency, **case.model)
    shares = [
        np.mean(np.abs(result.pair_distances(*pairs) - case.truth(*pairs)) < 1.96 * result.standard_errors(*pairs))
        for pairs in case.probes()
    ]
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def _without_dimension(case: Case) -> str:
    result = reconstruct(case.adjacency)
    return "{:.1f} / {:.1f} in dimension {}".format(*case.errors(result.pair_distances), result.report.dimension)


def _table(last_column: str, cases: dict[str, Case], give_dimension: bool) -> None:
    print(f"| Graph | Edges | Hop counts | Best peer | rgg-graph | Found | {last_column} |\n{'|---' * 7}|")
    gains = [score(name, case, case.space.dimension if give_dimension else None) for name, case in cases.items()]
    mean = np.exp(np.log(gains).mean())
    print(f"\nBest peer's error over ours: geometric mean {mean:.2f}, least {np.min(gains):.2f}.\n")


def main(folders: Sequence[str] = ()) -> None:
    warnings.simplefilter("ignore")  # the peers' own
    _table("Coverage, %", {name: simulated(*given, **more) for name, (*given, more) in SIMULATED.items()}, False)
    if folders:
        _table("With no dimension given", {Path(folder).name: real(Path(folder)) for folder in folders}, True)


if __name__ == "__main__":
    main(sys.argv[1:])
