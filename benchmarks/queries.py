"""Time the queries on a result: two against their targets, then all of them on graphs of several shapes.

Run `python -m benchmarks.queries`, or name the parts to run, such as `targets recommend hubs`.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

import numpy as np
from scipy import sparse

import rgg_graph
from rgg_graph import Reconstruction, simulate

_PAIRS = 10_000_000
_SAMPLE = 500


def _ring(nodes: int) -> sparse.csr_array:
    return sparse.diags_array([1.0] * 4, offsets=[1, 2, nodes - 2, nodes - 1], shape=(nodes, nodes)).tocsr()


def _islands(count: int) -> sparse.csr_array:
    kinds = [simulate(nodes, "box", mean_degree=8, seed=nodes).adjacency for nodes in range(20, 201, 20)]
    return sparse.block_diag(kinds * (count // len(kinds)), "csr")


SHAPES: dict[str, Callable[[], Any]] = {
    "small": lambda: simulate(1_000, "sphere"),
    "large": lambda: simulate(100_000, "sphere"),
    "hubs": lambda: simulate(30_000, "box", hubs=1.2, false_edges=0.02),
    "dense": lambda: simulate(3_000, "sphere", mean_degree=600),
    "clumped": lambda: simulate(30_000, "box", density_ratio=300, clumps=12),
    "4-d": lambda: simulate(20_000, "sphere", dimension=4, mean_degree=40),
    "thin": lambda: _ring(50_000),
    "islands": lambda: _islands(2_000),
}
_TO_RECOMMEND: dict[str, dict[str, Any]] = {
    "sphere": {"space": "sphere"},
    "hubs, false edges": {"space": "box", "hubs": 1.2, "false_edges": 0.02},
    "two-sided": {"space": "box", "bipartite": True},
    "two-sided, hubs": {"space": "box", "bipartite": True, "hubs": 1},
}


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    value = work()
    return perf_counter() - start, value


def _fit(shape: str) -> tuple[float, Reconstruction]:
    graph = SHAPES[shape]()
    return _timed(lambda: rgg_graph.reconstruct(graph, require_geometry=False))


def _recalls(result: Reconstruction, radius: float) -> tuple[float, float]:
    """Return the recall of `nearest` and `within`, asked of all nodes, against brute force on a sample of them."""
    nodes = result.graph.ids
    nearest, counts = result.nearest(k=10), result.within(None, radius).source.value_counts()
    hits = np.zeros((2, 2))
    for node in np.random.default_rng(0).choice(nodes, _SAMPLE, replace=False):
        others = nodes[result.geometry.component == result.geometry.component[node]]
        exact = np.sort(result.pair_distances(np.full(len(others), node), others))[1:]
        found = nearest.latent_distance.to_numpy()[slice(*nearest.source.searchsorted([node, node + 1]))]
        # A node that ties with the tenth is as right as the tenth.
        hits[0] += np.count_nonzero(found <= exact[:10].max(initial=0)), len(exact[:10])
        hits[1] += counts.get(node, 0), np.count_nonzero(exact <= radius)
    return hits[0, 0] / hits[0, 1], hits[1, 0] / hits[1, 1]


def _radius(result: Reconstruction) -> float:
    """Return a radius that holds about 20 nodes."""
    return float(result.nearest(result.graph.ids[::50], 20).groupby("source").latent_distance.max().median())


def _print_targets() -> None:
    fit_time, result = _fit("large")
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(result.graph.node_count, size=(2, _PAIRS))
    first, second = rng.random((2, _PAIRS, 8))
    numpy_time = min(_timed(lambda: np.linalg.norm(first - second, axis=1))[0] for _ in range(3))
    pair_time = min(_timed(lambda: result.pair_distances(sources, targets))[0] for _ in range(3))
    nearest_time = _timed(lambda: result.nearest(k=10))[0]
    print("| Work | Measured | Target |\n|---|---|---|")
    print(
        f"| `pair_distances`, 10M random pairs of 100,000 nodes | {pair_time:.2f} s, {pair_time / numpy_time:.2f}x "
        f"NumPy's row-wise distance in 8 dimensions ({numpy_time:.2f} s) | at most 3x |"
    )
    print(
        f"| 10 nearest of each of 100,000 nodes, as the first query | {nearest_time:.2f} s, "
        f"{nearest_time / fit_time:.2f}x the fit ({fit_time:.1f} s) | at most 1x |"
    )
    recall = _recalls(result, _radius(result))[0]
    print(f"| Their recall against brute force, on {_SAMPLE} of the nodes | {recall:.4f} | at least 0.99 |\n")


def _print_recommendations() -> None:
    """Time ten for each of 100,000 nodes, as the first query and on one thread."""
    print("| Graph | Fit (s) | `recommend` (s) | Over the fit | In processor time | Recall |\n|---|" + "--:|" * 5)
    for name, options in _TO_RECOMMEND.items():
        world = simulate(100_000, **options)
        clocks = [(perf_counter(), process_time())]
        result = rgg_graph.reconstruct(world, threads=1)
        clocks.append((perf_counter(), process_time()))
        found = result.recommend(k=10)
        fit, query = np.diff([*clocks, (perf_counter(), process_time())], axis=0)
        # So few nodes are answered by trying every pair.
        exact = result.recommend(np.random.default_rng(0).choice(result.graph.ids, _SAMPLE, replace=False), 10)
        recall = len(exact.merge(found, on=["source", "target"])) / len(exact)
        ratios = " | ".join(f"{ratio:.2f}x" for ratio in query / fit)
        print(f"| {name} | {fit[0]:.1f} | {query[0]:.1f} | {ratios} | {recall:.4f} |", flush=True)
    print()


def _measure(shape: str, folder: Path) -> dict[str, str]:
    fit_time, result = _fit(shape)
    ids, radius = result.graph.ids, _radius(replace(result))
    largest = ids[result.geometry.component == 0]
    one, other = largest[0], largest[len(largest) // 2]
    queries: dict[str, Callable[[], Any]] = {
        "`nearest`, one node, as the first query": lambda: result.nearest([one]),
        "`nearest`, one node": lambda: result.nearest([other]),
        "`nearest`, all nodes": result.nearest,
        "`within`, all nodes, about 20 each": lambda: result.within(None, radius),
        "`missing_links`": result.missing_links,
        "`recommend`, all nodes": result.recommend,
        "`surprising_edges`": result.surprising_edges,
        "`shortest_path`, the first": lambda: result.shortest_path(one, other),
        "`shortest_path`": lambda: result.shortest_path(other, one),
        "`distance_matrix`, 1,000 nodes": lambda: result.distance_matrix(ids[:1000]),
        "`coordinates`": lambda: result.coordinates(2),
        "`to_frame`": result.to_frame,
        "`to_igraph`": result.to_igraph,
        "`save`": lambda: result.save(folder / "result.rgg"),
        "`load`": lambda: rgg_graph.load(folder / "result.rgg"),
        "`write_report`": lambda: replace(result).write_report(folder / "report.html"),
    }
    column = {"Nodes": f"{len(ids):,}", "Edges": f"{len(result.graph.sources):,}", "The fit": f"{fit_time:.3f}"}
    column |= {name: f"{_timed(query)[0]:.3f}" for name, query in queries.items()}
    of_nearest, of_within = _recalls(result, radius)
    return column | {"Recall of `nearest`": f"{of_nearest:.4f}", "Recall of `within`": f"{of_within:.4f}"}


def main(parts: list[str] | None = None) -> None:
    parts = parts or ["targets", "recommend", *SHAPES]
    with TemporaryDirectory() as folder:
        _measure("small", Path(folder))  # so that no figure includes an import or a compilation
        if "targets" in parts:
            _print_targets()
        if "recommend" in parts:
            _print_recommendations()
        columns = {shape: _measure(shape, Path(folder)) for shape in parts if shape not in ("targets", "recommend")}
    if columns:
        print("| Seconds |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
        for row in next(iter(columns.values())):
            print(f"| {row} |", " | ".join(column[row] for column in columns.values()), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
