from dataclasses import dataclass

import igraph
import numpy as np
import pytest
from scipy.spatial import KDTree

import rgg_graph
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Components, LinkCurve, Report
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.queries.search import component_labels


@dataclass(frozen=True, eq=False)
class Known(Geometry):
    """Exact Euclidean distances, behind an embedding that may be as poor as a test likes."""

    points: np.ndarray
    shown: np.ndarray
    pull: np.ndarray
    scale: float

    def distances(self, sources, targets):
        assert sources.dtype == targets.dtype == np.int32
        return np.sqrt(sum((axis.take(sources) - axis.take(targets)) ** 2 for axis in self.points.T))

    def standard_errors(self, sources, targets):
        return 0.1 * self.distances(sources, targets)

    def probabilities(self, sources, targets):
        logits = self.pull[sources] + self.pull[targets] - 3 * np.log1p(self.distances(sources, targets) / self.scale)
        return 1 / (1 + np.exp(-logits))

    def embedding(self):
        return self.shown


@pytest.fixture(scope="session")
def known():
    """Make a result from true points without a fit. Each node is joined to its nearest, and each group by a path."""

    def make(points, *, shown=None, degree=6, groups=None, pull=None, threads=None):
        count = len(points)
        groups = np.zeros(count) if groups is None else groups
        apart = np.column_stack([points, 1e3 * groups])
        lengths, near = KDTree(apart).query(apart, degree + 1)
        sources = np.concatenate([np.arange(count).repeat(degree + 1), np.arange(count - 1)])
        targets = np.concatenate([near.ravel(), np.arange(1, count)])
        together = (groups[sources] == groups[targets]) & (sources != targets)
        graph = Graph.from_numbered(np.arange(count), sources[together], targets[together])
        component = component_labels(graph.adjacency)
        sizes = np.bincount(component)
        edges = np.bincount(component, graph.adjacency.sum(1)).astype(int) // 2
        scale = float(np.median(lengths[:, -1]))
        part = Known(points, points if shown is None else shown, np.zeros(count) if pull is None else pull, scale)
        parts = np.where(sizes[component] >= 6, 0, -1).astype(np.int32)
        geometry = Patchwork(component, parts, np.arange(count, dtype=np.int32), (part,), scale)
        link = LinkCurve(np.linspace(0, 1, 9), np.linspace(1, 0, 9))
        finding = "geometric", "Known.", points.shape[1], "flat", pull is not None, None, link, None
        report = Report(*finding, "likelihood", "the link's unit", Components(sizes, edges, sizes >= 6))
        return rgg_graph.Reconstruction(graph, geometry, report, threads)

    return make


@pytest.fixture(scope="session")
def towns():
    """Two fitted components, a triangle, a pair and an isolated node, with a repeated edge and a loop."""
    pieces = [rgg_graph.simulate(count, "box", mean_degree=24, seed=count).to_igraph() for count in (500, 120)]
    pieces = [piece.connected_components().giant() for piece in pieces]
    graph = igraph.disjoint_union([*pieces, igraph.Graph.Full(3), igraph.Graph.Full(2), igraph.Graph(1)])
    graph.vs["name"] = [f"n{index:03}" for index in range(graph.vcount() - 6)] + ["t1", "t2", "t3", "p1", "p2", "alone"]
    graph.add_edges([graph.es[0].tuple, ("n005", "n005")])
    return graph


@pytest.fixture(scope="session")
def result(towns):
    return rgg_graph.reconstruct(towns)


@pytest.fixture(scope="session")
def triangles():
    """A result in which no component could be fitted."""
    return rgg_graph.reconstruct(igraph.disjoint_union([igraph.Graph.Full(3)] * 20))
