"""Connected graphs with known distances, and the error of an estimate on them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.peers import Distance
from rgg_graph import simulate
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.queries.search import component_labels
from rgg_graph.simulation.spaces import Box, Space, Sphere


class Case(NamedTuple):
    """`adjacency` holds any weights or directions; `model` the link and the sparsity, where the plain model is true."""

    adjacency: sparse.csr_array
    points: np.ndarray
    space: Space
    model: dict[str, Any]

    @property
    def plain(self) -> sparse.csr_array:
        return simple_adjacency(len(self.points), *self.adjacency.nonzero())

    def probes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return random pairs, and edges, from 200 sources. Where no edge joins two known places, the pairs twice."""
        rng, known = np.random.default_rng(0), np.flatnonzero(np.isfinite(self.points[:, 0]))
        sources = rng.permutation(len(known))[:200]
        rows, neighbours = self.adjacency[known[sources]][:, known].nonzero()
        starts = sources.repeat(100)
        pairs = known[starts], known[(starts + rng.integers(1, len(known), len(starts))) % len(known)]
        return [pairs, (known[sources[rows]], known[neighbours]) if len(rows) else pairs]

    def truth(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.space.distances(self.points[sources], self.points[targets])

    def error(self, distance: Distance, pairs: tuple[np.ndarray, np.ndarray]) -> float:
        """Return the RMS error after the best scale factor, in % of the mean true distance."""
        found, true = np.asarray(distance(*pairs), float), self.truth(*pairs)
        return float(100 * np.sqrt(np.mean((found * (found @ true) / (found @ found) - true) ** 2)) / true.mean())

    def errors(self, distance: Distance) -> np.ndarray:
        """Return the error over pairs and over edges."""
        return np.array([self.error(distance, pairs) for pairs in self.probes()])


def simulated(nodes: int, space: str, link: str, **settings: Any) -> Case:
    usual = {"seed": 7} if "neighbours" in settings else {"sparsity": 0.8, "seed": 7}
    world = simulate(nodes, space, link, **usual | settings)
    plain = not {"hubs", "false_edges", "bipartite"} & set(settings)
    model = {"link": world.link, "sparsity": world.sparsity} if plain else {}
    if "neighbours" not in settings and world.edge_weights is None:
        return largest(Case(world.adjacency, world.points, world.space, model))
    values = np.ones(len(world.graph.sources)) if world.edge_weights is None else world.edge_weights
    given = sparse.csr_array((values, (world.graph.sources, world.graph.targets)), world.adjacency.shape, float)
    return largest(Case(given if "neighbours" in settings else given + given.T, world.points, world.space, {}))


def real(folder: Path) -> Case:
    """Read edges.csv.gz (source, target, any weight) and positions.csv (an id, then lat and lon, or coordinates)."""
    # Shuffled, since the order of the rows can give positions away.
    places = pd.read_csv(folder / "positions.csv", dtype=str).sample(frac=1, random_state=0)
    places = places.set_index(places.columns[0]).astype(float)
    edges = pd.read_csv(folder / "edges.csv.gz", dtype=str)
    places = places.reindex([*places.index, *sorted({*edges.source, *edges.target} - {*places.index})])
    ends = [places.index.get_indexer(edges[end]).astype(np.int32) for end in ("source", "target")]
    weights = edges.weight.astype(float) if "weight" in edges else np.ones(len(edges))
    adjacency = sparse.csr_array((weights, ends), (len(places), len(places)))
    adjacency = adjacency + adjacency.T
    if list(places) != ["lat", "lon"]:
        return largest(Case(adjacency, places.to_numpy(), Box(places.shape[1]), {}))
    north, east = np.radians(places.to_numpy().T)
    points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    return largest(Case(adjacency, points, Sphere(2), {}))


def largest(case: Case) -> Case:
    kept = np.flatnonzero(component_labels(case.plain) == 0)
    return case._replace(adjacency=case.adjacency[kept][:, kept], points=case.points[kept])
