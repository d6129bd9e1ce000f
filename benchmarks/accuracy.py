"""Error beside the best peer, and the coverage of standard errors: `python -m benchmarks.accuracy [FOLDER ...]`.

Each folder holds a real network with known positions, in the form that `cases.real` reads.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.cases import Case, real, simulated
from benchmarks.misfits import MISFITS
from benchmarks.peers import DIRECTED_PEERS, PEERS, WEIGHTED_PEERS, hop_counts
from rgg_graph import Reconstruction, reconstruct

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
WITH_EVIDENCE: dict[str, tuple[int, str, str, dict[str, Any]]] = {
    "Square, counts": (3000, "box", "gaussian", {"edge_weights": "counts"}),
    "Sphere, hubs, counts": (3000, "sphere", "power", {"edge_weights": "counts", "mean_degree": 40, "hubs": 0.7}),
    "Two sides, counts": (3000, "box", "gaussian", {"edge_weights": "counts", "bipartite": True, "hubs": 0.5}),
    "Cube, lengths": (3000, "box", "gaussian", {"edge_weights": "lengths", "dimension": 3}),
    "Clumped square, 15 nearest": (3000, "box", "gaussian", {"neighbours": 15, "density_ratio": 20, "clumps": 4}),
    "Uneven sphere, 30 nearest": (3000, "sphere", "gaussian", {"neighbours": 30, "density_ratio": 10}),
    "Clumped cube, 20 nearest": (3000, "box", "gaussian", {"neighbours": 20, "density_ratio": 20, "dimension": 3}),
}
_PAIR = "{:.1f} / {:.1f}".format


def best_of(peers: Sequence[Callable], given: sparse.csr_array, case: Case) -> np.ndarray:
    """Return the lowest error over pairs, and over edges, of any setting of these peers."""
    return np.nanmin([case.errors(run) for peer in peers for run in peer(given, case.space.dimension)], axis=0)


def best_peers(case: Case) -> list[np.ndarray]:
    """Return the best errors from the edges alone, and with any weights or directions as well."""
    given = case.adjacency
    plain = np.full(2, np.inf) if _is_complete(case) else best_of(PEERS, case.plain, case)
    more = DIRECTED_PEERS if (given != given.T).nnz else WEIGHTED_PEERS if _is_weighted(case) else ()
    return [plain, np.minimum(plain, best_of(more, given, case)) if more else plain]


def _is_complete(case: Case) -> bool:
    return case.adjacency.nnz > 0.9 * len(case.points) ** 2


def _is_weighted(case: Case) -> bool:
    return bool(np.ptp(case.adjacency.data))


def _coverage(case: Case, result: Reconstruction, unit: float | None = None) -> str:
    """Without a `unit`, the distances get their best scale factor over pairs."""
    found = [
        (result.pair_distances(*pairs), case.truth(*pairs), result.standard_errors(*pairs)) for pairs in case.probes()
    ]
    unit = unit or (found[0][0] @ found[0][1]) / (found[0][0] @ found[0][0])
    shares = (np.mean(np.abs(unit * ours - true) < 1.96 * unit * errors) for ours, true, errors in found)
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def _found(result: Reconstruction) -> str:
    return f"{result.report.verdict}, {result.report.shape} {result.report.dimension}"


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _head(*titles: str) -> None:
    _row(*titles)
    print("|---" * len(titles) + "|")


def _sum_up(what: str, gains: list[np.ndarray]) -> None:
    mean = np.exp(np.log(gains).mean())
    print(f"\nBest peer's error over ours, {what}: geometric mean {mean:.2f}, least {np.min(gains):.2f}.\n")


def plain_table() -> None:
    _head("Graph", "Edges", "Hop counts", "Best peer", "rgg-graph", "Found", "Coverage, %")
    gains = []
    for name, (*given, more) in SIMULATED.items():
        case = simulated(*given, **more)
        result, hops, peer = reconstruct(case.adjacency), best_of([hop_counts], case.plain, case), best_peers(case)[0]
        gains.append(peer / (ours := case.errors(result.pair_distances)))
        covered = (
            _coverage(case, reconstruct(case.adjacency, **case.model), 1) if case.model else _coverage(case, result)
        )
        _row(name, f"{case.adjacency.nnz // 2:,}", _PAIR(*hops), _PAIR(*peer), _PAIR(*ours), _found(result), covered)
    _sum_up("from the edges", gains)


def evidence_table(cases: dict[str, Case], give_dimension: bool) -> None:
    _head(
        "Graph",
        "Edges",
        "Edges alone: best peer",
        "rgg-graph",
        "All evidence: best peer",
        "rgg-graph",
        "Found",
        "Coverage, %",
    )
    gains: dict[str, list[np.ndarray]] = {"from the edges alone": [], "with weights or directions": []}
    for name, case in cases.items():
        has_more = _is_weighted(case) or (case.adjacency != case.adjacency.T).nnz
        inputs = (None if _is_complete(case) else case.plain, case.adjacency if has_more else None)
        cells = []
        for given, peer, column in zip(inputs, best_peers(case), gains.values(), strict=True):
            if given is None:
                cells += ["", ""]
                continue
            result = reconstruct(given, dimension=case.space.dimension if give_dimension else None)
            column.append(peer / (ours := case.errors(result.pair_distances)))
            cells += [_PAIR(*peer), _PAIR(*ours)]
        _row(name, f"{case.plain.nnz // 2:,}", *cells, _found(result), _coverage(case, result))
    for what, column in gains.items():
        _sum_up(what, column)


def main(folders: Sequence[str] = ()) -> None:
    warnings.simplefilter("ignore")  # the peers' own
    plain_table()
    evidence_table({name: simulated(*given, **more) for name, (*given, more) in WITH_EVIDENCE.items()}, False)
    evidence_table({name: draw(np.random.default_rng(7)) for name, draw in MISFITS.items()}, True)
    if folders:
        evidence_table({Path(folder).name: real(Path(folder)) for folder in folders}, True)


if __name__ == "__main__":
    main(sys.argv[1:])
