"""What `place` and `update` cost beside a full fit, in time and error: `python -m benchmarks.updates [FOLDER ...]`."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, real, simulated
from rgg_graph import Graph, Reconstruction, reconstruct, simulate
from rgg_graph.core.graph import pair_keys

CHANGE, UPDATES, PLACED = 0.02, 30, 100

GRAPHS: dict[str, Callable[[], Case]] = {
    "Square": partial(simulated, 10_000, "box", "gaussian"),
    "Square, large": partial(simulated, 100_000, "box", "gaussian"),
    "Square, hard cutoff": partial(simulated, 6000, "box", "step", mean_degree=30),
    "Square, degree 10": partial(simulated, 6000, "box", "gaussian", mean_degree=10),
    "Square, 5 % false edges": partial(simulated, 6000, "box", "gaussian", false_edges=0.05),
    "Square, hubs": partial(simulated, 8000, "box", "gaussian", hubs=1.0),
    "Square, counts": partial(simulated, 6000, "box", "gaussian", edge_weights="counts"),
    "Cube, lengths": partial(simulated, 6000, "box", "gaussian", dimension=3, edge_weights="lengths"),
    "Two sides, hubs": partial(simulated, 8000, "box", "gaussian", bipartite=True, hubs=0.5),
    "Clumped square, 15 nearest": partial(simulated, 6000, "box", "gaussian", neighbours=15, density_ratio=10),
    "Sphere": partial(simulated, 20_000, "sphere", "linear"),
    "Sphere, wide link": partial(simulated, 2000, "sphere", "exponential", mean_degree=300),
    "Flat torus": partial(simulated, 10_000, "torus", "gaussian", mean_degree=30),
    "Hyperbolic disc": partial(simulated, 8000, "hyperbolic", "gaussian", mean_degree=40),
}


def graph_of(case: Case, rows: np.ndarray) -> Graph:
    """Return the graph of some of a case's entries."""
    entries = case.adjacency.tocoo()
    weights = None if (entries.data == 1).all() else entries.data[rows].astype(float)
    return replace(Graph.from_ends(entries.row[rows], entries.col[rows]), weights=weights)


def history(case: Case, steps: int) -> Iterator[Graph]:
    """Yield a graph, and then `steps` more. In each, nodes and single edges come and go, with CHANGE of the edges."""
    entries, rng = case.adjacency.tocoo(), np.random.default_rng(0)
    edges = np.unique(pair_keys(entries.row, entries.col), return_inverse=True)[1]
    # Each is away for ten steps of a cycle. A node takes twice its share of the edges with it.
    nodes_away, edges_away = rng.random(len(case.points)) / (CHANGE / 4), rng.random(edges.max() + 1) / (CHANGE / 2)
    if (case.adjacency != case.adjacency.T).nnz:  # nearest neighbours lose no single edges
        nodes_away, edges_away = nodes_away / 2, edges_away - np.inf
    for step in range(steps + 1):
        nodes, single = (np.abs(times - step - 5) > 5 for times in (nodes_away, edges_away))
        yield graph_of(case, nodes[entries.row] & nodes[entries.col] & single[edges])


def timed(work: Callable[..., Reconstruction], graph: Graph) -> tuple[Reconstruction, float]:
    """Return the result and the CPU time. The graph is copied, so that nothing is cached in it."""
    started = time.process_time()
    return work(replace(graph)), time.process_time() - started


def errors(case: Case, result: Reconstruction, nodes: np.ndarray | None = None) -> np.ndarray:
    """Return the error over random pairs and over edges, in the largest component: from all nodes, or from these."""
    usable = np.zeros(len(case.points), bool)
    usable[result.graph.ids[result.geometry.component == 0]] = True
    usable &= np.isfinite(case.points[:, 0])
    rng, targets = np.random.default_rng(0), np.flatnonzero(usable)
    sources = rng.permutation(targets)[:2000] if nodes is None else nodes[usable[nodes]]
    rows, around = case.adjacency[sources].nonzero()
    probes = [(rng.choice(sources, 50_000), rng.choice(targets, 50_000)), (sources[rows], around)]
    return np.array([case.error(result.pair_distances, (u[usable[v]], v[usable[v]])) for u, v in probes])


def correlation(before: Reconstruction, after: Reconstruction) -> float:
    """Return the least correlation along either axis of the coordinates, over the nodes of both largest components."""
    ids = np.intersect1d(*(result.graph.ids[result.geometry.component == 0] for result in (before, after)))
    old, new = (result.coordinates(2)[result.graph.numbers(ids)] for result in (before, after))
    return min(np.corrcoef(old[:, axis], new[:, axis])[0, 1] for axis in range(min(2, before.report.dimension)))


def shown(ratios: np.ndarray) -> str:
    return " / ".join(f"{ratio:.2f}" for ratio in ratios)


def updating(case: Case, steps: int = UPDATES, **options: Any) -> list[str]:
    fit, graphs = partial(reconstruct, **options), history(case, steps)
    first = fit(next(graphs))
    graph = next(graphs)
    (result, seconds), (full, full_seconds) = timed(first.update, graph), timed(fit, graph)
    cells = [f"{seconds / full_seconds:.2f}", shown(errors(case, result) / errors(case, full))]
    cells.append(f"{correlation(first, result):.4f}")
    afresh = int(result.report.update.afresh)
    for graph in graphs:
        result = result.update(graph)
        afresh += result.report.update.afresh
    last = fit(graph) if steps > 1 else full
    return [*cells, shown(errors(case, result) / errors(case, last)), f"{correlation(first, result):.4f}", str(afresh)]


def placing(case: Case, **options: Any) -> list[str]:
    entries, count = case.adjacency.tocoo(), len(case.points)
    new = np.random.default_rng(0).choice(count, min(PLACED, count // 20), replace=False)
    touching = np.isin(entries.row, new) | np.isin(entries.col, new)
    old = reconstruct(graph_of(case, ~touching), **options)
    result, seconds = timed(old.place, graph_of(case, touching))
    full, full_seconds = timed(partial(reconstruct, **options), graph_of(case, touching | True))
    return [f"{seconds / full_seconds:.3f}", shown(errors(case, result, new) / errors(case, full, new))]


def placing_in_a_million() -> str:
    edges = np.column_stack(simulate(1_000_000).graph.joined)
    touching = (edges < PLACED).any(axis=1)  # nodes are numbered at random
    old, full_seconds = timed(reconstruct, Graph.from_ends(*edges[~touching].T))
    seconds = timed(old.place, Graph.from_ends(*edges[touching].T))[1]
    return f"{PLACED} nodes in a million: {seconds:.2f} s, {seconds / full_seconds:.2%} of the fit."


def main(folders: list[str]) -> None:
    small = simulated(1000, "box", "gaussian", hubs=1.0, edge_weights="counts")
    placing(small), updating(small, 1)  # which compiles
    columns = "Graph", "Edges", "Place: time", "Error", "Update: time", "Error", "Correlation"
    columns += f"Error after {UPDATES}", "Correlation", "Afresh"
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, make in (GRAPHS | {Path(folder).name: partial(real, Path(folder)) for folder in folders}).items():
        case = make()
        options = {} if name in GRAPHS else {"dimension": case.space.dimension}
        cells = [name, f"{case.plain.nnz // 2:,}", *placing(case, **options), *updating(case, **options)]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\n{placing_in_a_million()}")


if __name__ == "__main__":
    main(sys.argv[1:])
