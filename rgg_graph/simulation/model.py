"""The paper's random graph (Definition 1.5), and the ways in which real networks depart from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray, Link
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, edge_ends, simple_adjacency
from rgg_graph.core.links import FAMILIES, NamedLink, as_link
from rgg_graph.core.memory import require_memory
from rgg_graph.simulation.degree import PairSample
from rgg_graph.simulation.edges import EdgeLaw, draw_edges
from rgg_graph.simulation.nearest import nearest_nodes
from rgg_graph.simulation.spaces import Space, as_space

if TYPE_CHECKING:
    import igraph

_DEFAULT_MEAN_DEGREE = 20.0
# The mean count, above the 1 that makes it an edge, where the link is 1.
_COUNT_SCALE = 20.0
# The standard deviation of the log of a measured length.
_LENGTH_ERROR = 0.1
# Peak memory, measured.
_BYTES_A_COORDINATE = 100
_BYTES_AN_EDGE = 60


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A random graph with the truth behind it. Node ids are 0, 1, 2, ...; `reconstruct` takes it as it is.

    Attributes:
        adjacency: The symmetric sparse matrix of ones.
        points: Each node's hidden place, in the coordinates of `space`.
        link: The link, with its length filled in if a mean degree chose it; None with `neighbours`.
        sparsity: The factor on the link.
        weights: Each node's factor on the chance of an edge, with `hubs`; otherwise None.
        sides: Each node's side, 0 or 1, in a bipartite graph; otherwise None.
        nearest: With `neighbours`, the nodes that each node points to, shape (nodes, neighbours); otherwise None.
        edge_weights: The count or the length of each edge of `graph`, if they were asked for; otherwise None.
    """

    adjacency: sparse.csr_array
    points: FloatArray
    space: Space
    link: Link | None
    sparsity: float
    weights: FloatArray | None
    sides: IntArray | None
    nearest: IntArray | None = None
    edge_weights: FloatArray | None = None

    @property
    def dimension(self) -> int:
        return self.space.dimension

    @property
    def diameter(self) -> float:
        return self.space.diameter

    @cached_property
    def graph(self) -> Graph:
        """Each edge once, lower end first, in row order; with `neighbours`, from each node to its nearest."""
        ends = edge_ends(self.adjacency) if self.nearest is None else _arcs(self.nearest)
        return replace(Graph.from_numbered(np.arange(len(self.points)), *ends), weights=self.edge_weights)

    @cached_property
    def edge_distances(self) -> FloatArray:
        """The true length of each edge of `graph`."""
        return self.distances(self.graph.sources, self.graph.targets)

    def distances(self, sources: ArrayLike, targets: ArrayLike) -> FloatArray:
        """Return the exact geodesic distance of each pair of nodes. The two arrays broadcast."""
        first, second = np.broadcast_arrays(np.asarray(sources, int), np.asarray(targets, int))
        ends = self.points.take(first.ravel(), 0), self.points.take(second.ravel(), 0)
        return self.space.distances(*ends).reshape(first.shape)

    def read_graph(self) -> Graph:
        return self.graph

    def to_igraph(self) -> igraph.Graph:
        """Return the graph without its truth, with edges in the order of `edge_distances`."""
        from rgg_graph.queries.search import to_igraph

        graph = to_igraph(len(self.points), *self.graph.joined, directed=self.nearest is not None)
        if self.edge_weights is not None:
            graph.es["weight"] = self.edge_weights.tolist()
        return graph

    def __repr__(self) -> str:
        link = self.link if isinstance(self.link, NamedLink) else "custom"
        law = (
            f"link={link}, sparsity={self.sparsity:g}"
            if self.nearest is None
            else f"neighbours={self.nearest.shape[1]}"
        )
        return f"Simulation({len(self.points):,} nodes, {self.adjacency.nnz // 2:,} edges, {self.space}, {law})"


def simulate(
    nodes: int,
    space: Space | str = "sphere",
    link: Link | str = "gaussian",
    *,
    dimension: int | None = None,
    sparsity: float | None = None,
    mean_degree: float | None = None,
    density_ratio: float = 1.0,
    clumps: int = 1,
    hubs: float = 0.0,
    false_edges: float = 0.0,
    bipartite: bool = False,
    neighbours: int | None = None,
    edge_weights: Literal["counts", "lengths"] | None = None,
    seed: int = 0,
) -> Simulation:
    """Place nodes on a manifold, and join each pair at distance t with probability `sparsity * link(t)`.

    Args:
        nodes: How many.
        space: "sphere", "torus" or "box", of any `dimension` (2 by default); "hyperbolic"; "cigar", whose curvature
            varies; or a `Space`.
        link: A function, text such as "linear:3.14", or a family's bare name, whose length `mean_degree` then sets.
        sparsity: The factor on the link, 1 by default.
        mean_degree: Sets the length of a bare family (20 by default), or else the sparsity. False edges count.
        density_ratio: The highest density of nodes over the lowest.
        clumps: The number of peaks of an uneven density.
        hubs: The standard deviation of the log of each node's weight; both weights multiply the chance of an edge.
        false_edges: The share of the edges that join random pairs, whatever their distance.
        bipartite: Put each node on one of two sides, and join only across them.
        neighbours: In place of a link, point from each node to this many nearest.
        edge_weights: Give each edge "counts", 1 + Poisson(20 * link * the nodes' weights), or "lengths", its true
            length with an error of 10 %. The edges are the same as without.

    >>> world = simulate(2000, "torus", mean_degree=30)
    >>> world.distances([0, 1], [2, 3]).shape
    (2,)
    """
    _require("nodes", nodes, 2, 2**31 - 1, whole=True)
    _require("density_ratio", density_ratio, 1, 1000)
    _require("clumps", clumps, 1, 1000, whole=True)
    _require("hubs", hubs, 0, 3)
    _require("false_edges", false_edges, 0, 0.9)
    _require("seed", seed, 0, np.inf, whole=True)
    if sparsity is not None:
        _require("sparsity", sparsity, 1e-12, 1)
    if mean_degree is not None:
        _require("mean_degree", mean_degree, 1e-3, nodes - 1)
    if edge_weights not in (None, "counts", "lengths"):
        raise InputError(f"edge_weights must be 'counts', 'lengths' or None, not {edge_weights!r}.")
    if neighbours is not None:
        _require("neighbours", neighbours, 1, nodes - 1, whole=True)
        if (
            link != "gaussian"
            or sparsity
            or mean_degree
            or hubs
            or false_edges
            or bipartite
            or edge_weights == "counts"
        ):
            raise InputError(
                "With neighbours, the places alone decide the edges. Leave out the link, sparsity, mean degree, hubs, "
                "false edges, sides and counts."
            )
    space = as_space(space, dimension)
    bare = isinstance(link, str) and link.lower() in FAMILIES
    if not bare and sparsity is not None and mean_degree is not None:
        raise InputError("A link with its length, a sparsity and a mean degree cannot all be chosen. Leave one out.")
    checked = as_link(f"{link}:1" if bare else link)
    node_bytes = _BYTES_A_COORDINATE * nodes * (space.dimension + 1)
    require_memory(node_bytes, f"Placing {nodes:,} nodes", "Use fewer nodes.")

    rng = np.random.default_rng(seed)
    points = _place(space, nodes, density_ratio, clumps, rng)
    if neighbours is not None:
        arcs = nodes * neighbours
        require_memory(node_bytes + _BYTES_AN_EDGE * arcs, f"Drawing {arcs:,} edges", "Ask for fewer neighbours.")
        nearest = nearest_nodes(space, points, neighbours)
        world = Simulation(simple_adjacency(nodes, *_arcs(nearest)), points, space, None, 1.0, None, None, nearest)
        return _with_lengths(world, rng) if edge_weights else world
    weights = rng.lognormal(-(hubs**2) / 2, hubs, nodes) if hubs else None
    sides = rng.permutation(nodes) % 2 if bipartite else None
    given = law = EdgeLaw(space, points, checked, sparsity or 1.0, weights, sides)
    pairs = PairSample.draw(law, rng)
    if bare:
        degree = (mean_degree or min(_DEFAULT_MEAN_DEGREE, nodes / 5)) * (1 - false_edges)
        law = pairs.solve(lambda length: replace(given, link=as_link(f"{link}:{length}")), degree, 1e3 * space.diameter)
    elif mean_degree is not None:
        law = pairs.solve(lambda factor: replace(given, sparsity=factor), mean_degree * (1 - false_edges), 1.0)

    edges = nodes * pairs.mean_degree(law) / 2 / (1 - false_edges)
    require_memory(
        node_bytes + _BYTES_AN_EDGE * edges, f"Drawing {edges:,.0f} edges", "Shorten the link or give a mean degree."
    )
    adjacency = simple_adjacency(nodes, *draw_edges(law, rng))
    if false_edges:
        adjacency = _add_false_edges(adjacency, false_edges, sides, rng)
    world = Simulation(adjacency, points, space, law.link, law.sparsity, weights, sides)
    if edge_weights == "counts":
        return _with_counts(world, law, rng)
    return _with_lengths(world, rng) if edge_weights else world


def _arcs(nearest: IntArray) -> tuple[IntArray, IntArray]:
    return np.arange(len(nearest)).repeat(nearest.shape[1]), nearest.ravel()


def _with_counts(world: Simulation, law: EdgeLaw, rng: Generator) -> Simulation:
    chances = law.chances(world.graph.sources, world.graph.targets, world.edge_distances)
    return replace(world, edge_weights=1.0 + rng.poisson(_COUNT_SCALE * chances / law.sparsity))


def _with_lengths(world: Simulation, rng: Generator) -> Simulation:
    lengths = world.edge_distances
    return replace(world, edge_weights=lengths * rng.lognormal(0, _LENGTH_ERROR, len(lengths)))


def _require(name: str, value: Any, least: float, most: float, whole: bool = False) -> None:
    kinds = (int, np.integer) if whole else (int, float, np.number)
    if not isinstance(value, kinds) or not least <= value <= most:
        raise InputError(f"{name} must be a {'whole ' * whole}number from {least:,} to {most:,}, not {value!r}.")


def _place(space: Space, count: int, density_ratio: float, clumps: int, rng: Generator) -> FloatArray:
    """Draw points whose density falls exponentially with the distance from the nearest of some random peaks."""
    if density_ratio == 1:
        return space.sample(count, rng)
    peaks, farthest = space.sample(clumps, rng), 0.0
    kept: list[FloatArray] = []
    while sum(map(len, kept)) < count:
        points = space.sample(20_000, rng)
        gaps = np.min([space.distances(points, peak[None]) for peak in peaks], axis=0)
        farthest = farthest or gaps.max()
        kept.append(points[rng.random(len(points)) < density_ratio ** -np.minimum(gaps / farthest, 1)])
    return np.concatenate(kept)[:count]


def _add_false_edges(
    adjacency: sparse.csr_array, share: float, sides: IntArray | None, rng: Generator
) -> sparse.csr_array:
    nodes, count = np.arange(adjacency.shape[0]), round(adjacency.nnz / 2 * share / (1 - share))
    pools = (nodes, nodes) if sides is None else (nodes[sides == 0], nodes[sides == 1])
    ends = (np.append(true, rng.choice(pool, count)) for true, pool in zip(edge_ends(adjacency), pools, strict=True))
    return simple_adjacency(len(nodes), *ends)
