"""Time and memory of a default fit, by size and shape and beside the peers: `python -m benchmarks.speed [--huge]`."""

import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import psutil
from scipy import sparse

from benchmarks import peers
from benchmarks.cases import Case, simulated
from rgg_graph import reconstruct, simulate
from rgg_graph.core.graph import edge_ends
from rgg_graph.core.memory import GIB
from rgg_graph.methods.footprint import peak_bytes


class Timing(NamedTuple):
    nodes: int
    edges: int
    seconds: float
    edge_error: float
    peak: int
    growth: int
    estimate: int


def sphere(nodes: int, degree: float, **settings: Any) -> Case:
    return simulated(nodes, "sphere", "linear", mean_degree=degree, sparsity=0.9, **settings)


def nearest(directed: bool) -> Case:
    case = simulated(100_000, "box", "gaussian", neighbours=15, density_ratio=10, clumps=5)
    return case if directed else case._replace(adjacency=case.plain)


def islands() -> Case:
    sizes = np.random.default_rng(0).integers(20, 201, 5000)
    pieces = [simulate(int(size), "box", mean_degree=10, seed=seed) for seed, size in enumerate(sizes)]
    adjacency = sparse.csr_array(sparse.block_diag([piece.adjacency for piece in pieces]))
    # A square's unit follows its number of nodes, where the link's reach is the same in all.
    points = np.vstack([piece.points / piece.edge_distances.mean() for piece in pieces])
    return Case(adjacency, points, pieces[0].space, {})


def with_supernode() -> Case:
    """The supernode's own place is unknown, so its edges count in the error."""
    case = simulated(50_000, "box", "gaussian")
    ones = np.ones((1, len(case.points)), np.float32)
    adjacency = sparse.csr_array(sparse.block_array([[case.adjacency, ones.T], [ones, None]]))
    return case._replace(adjacency=adjacency, points=np.vstack([case.points, case.points.mean(axis=0)]))


def _run(case: Case, peer: str | None) -> Timing:
    """Time the fit and a distance for every edge, after a small run that compiles and imports."""
    warnings.simplefilter("ignore")

    def fit(adjacency: sparse.csr_array) -> peers.Distance:
        return next(getattr(peers, peer)(adjacency, 2)) if peer else reconstruct(adjacency).pair_distances

    fit(sphere(5000, 20).adjacency)
    ends = edge_ends(case.adjacency)
    before, started = psutil.Process().memory_info().rss, time.perf_counter()
    distance = fit(case.adjacency)
    distance(*ends)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    size, error = (len(case.points), case.plain.nnz // 2), case.error(distance, case.probes()[1])
    estimate = peak_bytes(*size, with_reaches=bool((case.adjacency != case.adjacency.T).nnz))
    return Timing(*size, seconds, error, peak, peak - before, estimate)


def timed(make: Callable[[], Case], peer: str | None = None) -> Timing:
    """Draw the graph and fit it in fresh processes, so that the peak memory is the fit's own."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return pool.submit(_run, pool.submit(make).result(), peer).result()


SHAPES: dict[str, Callable[[], Case]] = {
    "Sphere, degree 50": partial(sphere, 10_000, 50),
    "Sphere, degree 20": partial(sphere, 100_000, 20),
    "Sphere, degree 20, large": partial(sphere, 1_000_000, 20),
    "Sphere, wide link": partial(simulated, 4000, "sphere", "exponential", mean_degree=1000),
    "Flat torus": partial(simulated, 50_000, "torus", "gaussian", mean_degree=30),
    "Line": partial(simulated, 50_000, "box", "gaussian", mean_degree=60, dimension=1),
    "Square, small": partial(simulated, 8000, "box", "gaussian"),
    "Square with hubs, small": partial(simulated, 8000, "box", "gaussian", hubs=1.0),
    "Square": partial(simulated, 20_000, "box", "gaussian"),
    "Square with hubs": partial(simulated, 20_000, "box", "gaussian", hubs=1.0),
    "Square, large": partial(simulated, 100_000, "box", "gaussian"),
    "Square with hubs, large": partial(simulated, 100_000, "box", "gaussian", hubs=1.0),
    "Square, large, counts": partial(simulated, 100_000, "box", "gaussian", edge_weights="counts"),
    "Square, large, lengths": partial(simulated, 100_000, "box", "gaussian", edge_weights="lengths"),
    "Beads: two sides, hubs": partial(simulated, 50_000, "box", "gaussian", bipartite=True, hubs=0.5),
    "Beads, counts": partial(simulated, 50_000, "box", "gaussian", bipartite=True, hubs=0.5, edge_weights="counts"),
    "Clumped square, 15 nearest, undirected": partial(nearest, directed=False),
    "Clumped square, 15 nearest": partial(nearest, directed=True),
    "Sphere, degree 20, large, counts": partial(sphere, 1_000_000, 20, edge_weights="counts"),
    "Square with a supernode": with_supernode,
    "5,000 components of 20 to 200 nodes": islands,
}
HUGE = {"Sphere, degree 20, huge": partial(sphere, 5_000_000, 20)}


def main(huge: bool = False) -> None:
    print(f"| Graph | Nodes | Edges | Seconds | µs an edge | Edge error | Peak GiB | Estimate / use |\n{'|---' * 8}|")
    ours = {}
    for name, make in (SHAPES | HUGE if huge else SHAPES).items():
        ours[name] = run = timed(make)
        print(
            f"| {name} | {run.nodes:,} | {run.edges:,} | {run.seconds:.1f} | {1e6 * run.seconds / run.edges:.1f} "
            f"| {run.edge_error:.1f} | {run.peak / GIB:.1f} | {run.estimate / run.growth:.2f} |",
            flush=True,
        )
    print(
        "\n| Peer | Nodes | Its seconds | Our time over its | Its error over edges | Ours over its |\n"
        + "|---" * 6
        + "|"
    )
    for peer, name in ("node2vec_umap", "Sphere, degree 50"), ("pivot_mds", "Sphere, degree 20"):
        run, theirs = ours[name], timed(SHAPES[name], peer)
        print(
            f"| {peer} | {run.nodes:,} | {theirs.seconds:.1f} | {run.seconds / theirs.seconds:.2f} "
            f"| {theirs.edge_error:.1f} | {run.edge_error / theirs.edge_error:.2f} |"
        )


if __name__ == "__main__":
    main("--huge" in sys.argv)
