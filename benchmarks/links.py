"""Held-out link prediction: `recommend` beside popularity, common neighbours and Adamic-Adar.

Run `python -m benchmarks.links` for the simulations, or name FOLDERs that hold an edges.csv.gz (source, target).
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import rgg_graph
from rgg_graph import Graph, simulate
from rgg_graph.core.graph import edge_ends, simple_adjacency

K, HELD_OUT, SPLITS, NODES = 10, 0.2, 3, 3000
METHODS = "recommend", "Popularity", "Common neighbours", "Adamic-Adar"
_ROWS_A_BLOCK = 500

SIMULATIONS: dict[str, Callable[[], rgg_graph.Simulation]] = {
    "sphere": lambda: simulate(NODES, "sphere"),
    "degree 8": lambda: simulate(NODES, "box", mean_degree=8),
    "hubs, false edges": lambda: simulate(NODES, "box", hubs=1.2, false_edges=0.05),
    "clumped": lambda: simulate(NODES, "box", density_ratio=100, clumps=8),
    "hyperbolic": lambda: simulate(NODES, "hyperbolic", mean_degree=30),
    "4 dimensions": lambda: simulate(NODES, "sphere", dimension=4, mean_degree=30),
    "two-sided, hubs": lambda: simulate(NODES, "box", bipartite=True, hubs=1),
}


def peer_scores(seen: sparse.csr_array, rows: np.ndarray, two_sided: bool) -> list[np.ndarray]:
    """Score all targets by each peer. Two sides share no neighbours, so there the paths have three steps."""
    degrees = seen.sum(axis=1)
    damped = sparse.diags_array(1 / np.log(np.maximum(degrees, 2))) @ seen
    scores = [np.tile(degrees, (len(rows), 1))]
    for step in (seen, damped):
        paths = seen[rows] @ step
        scores.append((paths @ step if two_sided else paths).toarray())
    return scores


def precisions(graph: Graph, seed: int) -> list[float]:
    """Return for each method the share of its K targets that are held-out edges, over the nodes that have any."""
    count, rng = graph.node_count, np.random.default_rng(seed)
    ends = np.stack(edge_ends(graph.adjacency))
    is_held = rng.random(ends.shape[1]) < HELD_OUT
    seen, held = (simple_adjacency(count, *ends[:, chosen]) for chosen in (~is_held, is_held))
    result = rgg_graph.reconstruct(seen, seed=seed, require_geometry=False, threads=1)
    asked = np.flatnonzero((held.sum(axis=1) > 0) & (seen.sum(axis=1) > 0))
    side = None
    if result.report.sides and min(result.report.sides) > count / 10:  # not just some small components
        side = result.geometry.side
        asked = asked[side[asked] == side[graph.sources[0]]]
    found = result.recommend(asked, K)
    hits = np.array([held[found.source.to_numpy(), found.target.to_numpy()].sum(), 0, 0, 0])
    for rows in np.array_split(asked, len(asked) // _ROWS_A_BLOCK + 1):
        barred = (seen[rows].toarray() > 0) | (rows[:, None] == np.arange(count))
        if side is not None:
            barred |= side[rows, None] == side
        for method, scores in enumerate(peer_scores(seen, rows, side is not None), 1):
            order = rng.permutation(count)  # ties must not follow the ids
            best = order[np.argsort(np.where(barred, np.inf, -scores)[:, order], kind="stable")[:, :K]]
            hits[method] += np.take_along_axis(held[rows].toarray(), best, axis=1).sum()
    return list(hits / (K * len(asked)))


def network(folder: Path) -> Graph:
    """Weights and directions are left out, as the peers have no use for them."""
    edges = pd.read_csv(folder / "edges.csv.gz", dtype=str)
    return Graph.from_ends(edges.source, edges.target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--splits", type=int, default=SPLITS)
    options = parser.parse_args()
    graphs = ((folder.name, network(folder)) for folder in options.folders)
    if not options.folders:
        graphs = ((name, make().graph) for name, make in SIMULATIONS.items())
    print("| Graph | Nodes | Edges |", " | ".join(METHODS), "| Over the best peer |\n|---|" + "--:|" * 7)
    for name, graph in graphs:
        means = np.mean([precisions(graph, seed) for seed in range(options.splits)], axis=0)
        cells = [f"**{mean:.3f}**" if mean == means.max() else f"{mean:.3f}" for mean in means]
        size = f"{graph.node_count:,} | {graph.adjacency.nnz // 2:,}"
        print(f"| {name} | {size} |", " | ".join(cells), f"| {means[0] / means[1:].max():.2f}x |", flush=True)


if __name__ == "__main__":
    main()
