"""What a result says about the space itself, in node numbers; and why not, where the data cannot tell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgg_graph.core.arrays import read_only
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report
from rgg_graph.manifold.curvature import measure_curvature
from rgg_graph.manifold.density import MOST_DIMENSIONS, Estimate, measure_density
from rgg_graph.manifold.landmarks import Field
from rgg_graph.manifold.regions import Region, as_placed, regions
from rgg_graph.manifold.topology import Topology as Topology
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.result.measuring import Measures
from rgg_graph.result.route import Route
from rgg_graph.result.searches import Searches


@dataclass(frozen=True, eq=False)
class Space:
    graph: Graph
    geometry: Patchwork
    report: Report
    measures: Measures
    searches: Searches
    threads: int | None

    @cached_property
    def _regions(self) -> list[Region]:
        if (
            self.report.verdict == "none"
            or self.report.dimension > MOST_DIMENSIONS
            or self.report.method != "likelihood"
        ):
            return []
        found = regions(self.geometry, self.report.dimension, self.report.shape)
        return [region for region in found if len(region.nodes) >= 200]

    def _by_node(self, fields: list[Field]) -> Field:
        columns = np.full((2, self.graph.node_count), np.nan)
        for region, field in zip(self._regions, fields, strict=False):
            columns[:, region.nodes] = field
        return Field(*read_only(columns))

    @cached_property
    def curvature(self) -> Field:
        with using_threads(self.threads):
            rng = np.random.default_rng(0)
            return self._by_node([measure_curvature(region, rng) for region in self._regions if region.dimension > 1])

    @cached_property
    def _densities(self) -> list[tuple[Field, Estimate]]:
        with using_threads(self.threads):
            rng = np.random.default_rng(0)
            return [measure_density(as_placed(region, self.geometry), rng) for region in self._regions]

    @cached_property
    def density(self) -> Field:
        return self._by_node([field for field, _ in self._densities])

    @cached_property
    def volume(self) -> Estimate:
        return self._densities[0][1] if self._densities else Estimate(np.nan, np.nan)

    @cached_property
    def topology(self) -> Topology:
        return Topology(None, None, "The topology was not measured.")

    @cached_property
    def in_words(self) -> dict[str, str]:
        known = "The {} is in the result's unit." if self._regions else "The data cannot tell the {}."
        return {name: known.format(name) for name in ("curvature", "density", "volume")} | {
            "topology": self.topology.in_words
        }

    def geodesic(self, source: int, target: int) -> Route:
        ends = np.array([source, target], np.int32)
        distance = float(self.measures.distances(ends[:1], ends[1:])[0])
        path = self.searches.router.route(source, target) if distance < np.inf else ends[:0]
        steps = self.measures.distances(path[:-1], path[1:])
        return Route(self.graph.ids[path].tolist(), steps, distance, bool(self.geometry.fitted[ends].all()))
