"""What a result says about the space itself, in node numbers; and why not, where the data cannot tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray, read_only
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.errors import InputError, NoGeometryError
from rgg_graph.core.graph import Graph
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Report
from rgg_graph.manifold.curvature import measure_curvature
from rgg_graph.manifold.density import Estimate, measure_density, measure_volume
from rgg_graph.manifold.landmarks import Field
from rgg_graph.manifold.regions import Region, as_placed, regions, too_few
from rgg_graph.manifold.topology import Topology as Topology
from rgg_graph.manifold.topology import find_topology
from rgg_graph.manifold.wording import cannot_tell, curvature_in_words, density_in_words, volume_in_words
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.queries.geodesics import geodesic
from rgg_graph.result.measuring import Measures
from rgg_graph.result.route import Route
from rgg_graph.result.searches import Searches

Found = TypeVar("Found")
_FINDINGS = ("curvature", "density", "volume", "topology")


@dataclass(frozen=True, eq=False)
class Space:
    """Each answer is worked out when first asked for. What the data cannot tell is NaN, and `in_words` says why.

    Curvature and topology are the fit's, since anchors' positions have those of their frame whatever the graph is.
    Density and volume are measured where the anchors put the nodes.
    """

    graph: Graph
    geometry: Patchwork
    report: Report
    measures: Measures
    searches: Searches
    threads: int | None

    @cached_property
    def curvature(self) -> Field:
        return self._by_node("curvature", measure_curvature, [] if self._why_no_curvature else self._regions)

    @cached_property
    def density(self) -> Field:
        return self._by_node("density", measure_density, self._spread_out)

    @cached_property
    def volume(self) -> Estimate:
        return next(iter(self._each("volume", measure_volume, self._spread_out[:1])), Estimate(np.nan, np.nan))

    @cached_property
    def topology(self) -> Topology:
        if self._why_no_shape:
            return Topology.unknown(self._why_no_shape)
        return self._each("topology", partial(find_topology, unit=self.report.unit), self._regions[:1])[0]

    @cached_property
    def in_words(self) -> dict[str, str]:
        return {name: self.describe(name) for name in _FINDINGS}

    def describe(self, name: str) -> str:
        """Return one of `in_words`, without measuring the others."""
        if name not in _FINDINGS:
            raise InputError(f"No finding {name!r}. Choose from: {', '.join(_FINDINGS)}.")
        if name == "topology":
            return self.topology.in_words
        if reason := self._why_no_curvature if name == "curvature" else self._why_no_density:
            return cannot_tell(name, reason)
        if name == "curvature":
            return curvature_in_words(self.curvature, self._regions[0], self.report)
        if name == "density":
            return density_in_words(self.density, self._placed[0], self.report)
        return volume_in_words(self.volume, self._placed[0], self.report)

    def geodesic(self, source: int, target: int) -> Route:
        """Where distances are hop counts or were not fitted, there is nothing but the edges to go along."""
        if self.report.verdict == "none":
            raise NoGeometryError("This graph shows no geometry, so it has no geodesics. Ask for the shortest path.")
        geometry, measure, ends = self.geometry, self.measures.distances, np.array([source, target], np.int32)
        distance, fitted = float(measure(ends[:1], ends[1:])[0]), bool(geometry.fitted[ends].all())
        path: IntArray
        if distance == np.inf or source == target:
            path = ends[: int(source == target)]
        elif not fitted or geometry.hop_lengths[source]:
            path = self.searches.router.route(source, target)
        else:
            nodes = np.flatnonzero(geometry.component == geometry.component[source]).astype(np.int32)
            path = geodesic(self._embedding, measure, nodes, source, target)
        return Route(self.graph.ids[path].tolist(), measure(path[:-1], path[1:]), distance, fitted)

    @cached_property
    def _embedding(self) -> FloatArray:
        with using_threads(self.threads):
            return self.geometry.embedding()

    @cached_property
    def _found(self) -> list[Region] | str:
        with using_threads(self.threads):
            return regions(self.geometry, self.report)

    @property
    def _regions(self) -> list[Region]:
        return [] if isinstance(self._found, str) else self._found

    @cached_property
    def _placed(self) -> list[Region]:
        return [as_placed(region, self.geometry) for region in self._regions]

    @cached_property
    def _spread_out(self) -> list[Region]:
        """Those that anchors leave enough places for a density; none unless the first is among them."""
        return (
            [] if self._why_no_density else [each for each in self._placed if not too_few(each.places, each.dimension)]
        )

    @property
    def _why_no_density(self) -> str | None:
        return self._why_nothing or too_few(self._placed[0].places, self._placed[0].dimension)

    @property
    def _why_nothing(self) -> str | None:
        return self._found if isinstance(self._found, str) else None

    @property
    def _why_no_shape(self) -> str | None:
        weak = "the verdict is weak, so no manifold is established" if self.report.verdict == "weak" else None
        return self._why_nothing or weak

    @property
    def _why_no_curvature(self) -> str | None:
        return self._why_no_shape or (
            "distances along a line do not show its bends" if self.report.dimension == 1 else None
        )

    def _each(self, name: str, measure: Callable[[Region, Generator], Found], among: Sequence[Region]) -> list[Found]:
        with stage(f"Measuring {name}"), using_threads(self.threads):
            return [measure(region, np.random.default_rng(0)) for region in among]

    def _by_node(self, name: str, measure: Callable[[Region, Generator], Field], among: Sequence[Region]) -> Field:
        columns = np.full((2, self.graph.node_count), np.nan)
        for region, field in zip(among, self._each(name, measure, among), strict=True):
            columns[:, region.nodes] = field
        return Field(*read_only(columns))
