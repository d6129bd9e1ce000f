"""Freeze saved results in the current version of the format, with their answers: `python tests/result/freeze.py`.

Run it once for each version. Files that exist are never replaced, since every later release must read them.
"""

import json
from pathlib import Path

import igraph
import numpy as np

import rgg_graph
from rgg_graph import simulate
from rgg_graph.result.saved.archive import VERSION


def islands():
    pieces = [simulate(count, "box", mean_degree=12, seed=count).to_igraph() for count in (200, 30, 20)]
    graph = igraph.disjoint_union([*pieces, igraph.Graph.Full(3), igraph.Graph(1)])
    graph.vs["name"] = [f"n{index}" for index in range(graph.vcount())]
    return rgg_graph.reconstruct(graph)


def supernode():
    graph = simulate(250, "box", mean_degree=14).to_igraph()
    graph.add_vertex()
    graph.add_edges((node, 250) for node in range(250))
    return rgg_graph.reconstruct(graph)


def anchored():
    world = simulate(200, "sphere")
    x, y, z = world.points[:20].T
    degrees = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T
    anchors = {node: {"latitude": north, "longitude": east} for node, (north, east) in enumerate(degrees.tolist())}
    return rgg_graph.reconstruct(world, anchors=anchors)


def updated():
    """With a link function, an anchor whose node has left, and a node that was placed since."""
    world = simulate(300, "box", "gaussian:0.1")
    edges, anchors = np.column_stack(world.graph.joined), dict(enumerate(world.points[:20].tolist()))
    result = rgg_graph.reconstruct(edges, lambda t: np.exp(-t * t / 0.02), anchors=anchors)
    return result.update(edges[edges.min(axis=1) > 1]).place(edges[edges.min(axis=1) == 1])


def cluster_net():
    world = simulate(600, "sphere", f"linear:{np.pi}", sparsity=0.5)
    return rgg_graph.reconstruct(world, world.link, world.sparsity, method="cluster-net")


# One case for each kind of geometry that a fit can return.
CASES = {
    "islands": islands,
    "hubs": lambda: rgg_graph.reconstruct(simulate(150, "box", hubs=1)),
    "supernode": supernode,
    "curved": lambda: rgg_graph.reconstruct(simulate(600, "hyperbolic", mean_degree=40)),
    "even-edges": lambda: rgg_graph.reconstruct(igraph.Graph.Lattice([15, 15], circular=False)),
    "nothing-fitted": lambda: rgg_graph.reconstruct(igraph.disjoint_union([igraph.Graph.Full(3)] * 20)),
    "bipartite": lambda: rgg_graph.reconstruct(simulate(300, "box", bipartite=True)),
    "sphere": lambda: rgg_graph.reconstruct(simulate(400, "sphere", "gaussian:0.3"), "gaussian:0.3"),
    "torus": lambda: rgg_graph.reconstruct(simulate(600, "torus")),
    "tree": lambda: rgg_graph.reconstruct(igraph.Graph.Tree(100, 2), require_geometry=False),
    "cluster-net": cluster_net,
    "counts": lambda: rgg_graph.reconstruct(simulate(120, "box", edge_weights="counts")),
    "nearest": lambda: rgg_graph.reconstruct(simulate(120, "box", neighbours=10, density_ratio=5)),
    "anchored": anchored,
    "updated": updated,
}


def freeze(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, fit in CASES.items():
        if (folder / f"{name}.rgg").exists():
            continue
        result = fit()
        drawn = np.random.default_rng(0).choice(result.graph.ids, (2, 20))
        edges = result.graph.ids[[result.graph.sources[-20:], result.graph.targets[-20:]]]
        sources, targets = np.hstack([drawn, edges]).tolist()
        frozen = {"verdict": result.report.verdict, "dimension": int(result.report.dimension)}
        frozen |= {"sources": sources, "targets": targets}
        for question in ("pair_distances", "standard_errors", "probabilities"):
            frozen[question] = getattr(result, question)(sources, targets).tolist()
        (folder / f"{name}.json").write_text(json.dumps(frozen) + "\n")
        result.save(folder / f"{name}.rgg")
        print(name, result.report.shape, sorted({type(part).__name__ for part in result.geometry.parts}))


if __name__ == "__main__":
    freeze(Path(__file__).parent / "frozen" / f"version-{VERSION}")
