"""Set up the queries' searches on a fit, in node numbers, and keep what they build for the next question."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.graph import Graph, pair_keys
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Report
from rgg_graph.methods.patchwork import NO_SIDE, Patchwork
from rgg_graph.methods.ties.reading import edge_strengths
from rgg_graph.queries.latent_graph import LatentGraph
from rgg_graph.queries.links import EdgeSet, lowest, missing_links
from rgg_graph.queries.recommendations import LinkModel, Recommendations, measure_alike, recommend
from rgg_graph.queries.routes import Router
from rgg_graph.result.measuring import Measures

# In more dimensions than this, the number of links to a node says little about its distance.
_MOST_SHARP_DIMENSIONS = 3


@dataclass(frozen=True, eq=False)
class Searches:
    graph: Graph
    geometry: Patchwork
    report: Report
    measures: Measures

    @cached_property
    def edges(self) -> tuple[IntArray, IntArray]:
        """Each edge once, without loops, pointing as it first did in the input."""
        sources, targets = self.graph.joined
        firsts = np.unique(pair_keys(sources, targets), return_index=True)[1]
        firsts = firsts[sources[firsts] != targets[firsts]]
        return sources[firsts], targets[firsts]

    @cached_property
    def degrees(self) -> IntArray:
        return np.bincount(np.concatenate(self.edges), minlength=self.graph.node_count)

    @cached_property
    def latent_graph(self) -> LatentGraph:
        return self._linked(self.geometry)

    @cached_property
    def router(self) -> Router:
        return Router(self.graph.node_count, self.edges, self.measures.distances(*self.edges))

    def missing_links(self, nodes: IntArray, count: int) -> tuple[IntArray, IntArray]:
        by_degree = np.argsort(-self.degrees, kind="stable").astype(np.int32)
        by_degree = by_degree[self.geometry.fitted[by_degree]]
        hubs = by_degree if self.report.hubs else by_degree[:0]
        starts, two_sided = by_degree[np.isin(by_degree, nodes)], bool(self.report.sides)
        edges = EdgeSet(self.graph.adjacency)
        return missing_links(self._fit_graph, self.measures.probabilities, edges, starts, hubs, count, two_sided)

    def recommend(self, nodes: IntArray, k: int, among: BoolArray) -> tuple[Recommendations, FloatArray]:
        """Return the recommendations, and their distances."""
        fit = self.geometry.free
        model = LinkModel(
            latent=lambda: self._fit_graph,
            probabilities=Measures(replace(fit, side=None), nullcontext).probabilities,
            edges=EdgeSet(self.graph.adjacency),
            degrees=self.degrees,
            component=fit.component,
            side=np.full(len(among), NO_SIDE, np.int8) if fit.side is None else fit.side,
            hop_part=np.where(fit.hop_lengths > 0, fit.part, -1),
            is_blurred=self.report.hubs or self.report.dimension > _MOST_SHARP_DIMENSIONS,
        )
        with self.measures.threads():  # once, and not for each of its many batches
            found = recommend(model, nodes, k, among & fit.fitted)
        # Within a part that counts hops, equal chances mean equal distances, until anchors move the nodes.
        part = model.hop_part[found.sources]
        alike = np.flatnonzero((part >= 0) & (fit is self.geometry))
        kinds = np.arange(-len(part), 0)
        kinds[alike] = np.unique(found.probabilities[alike], return_inverse=True)[1] * len(fit.parts) + part[alike]
        return found, measure_alike(self.measures.distances, found.sources, found.targets, kinds)

    def surprises(self, count: int) -> tuple[IntArray, IntArray]:
        """Return the least likely of the fitted edges, allowing for their weights."""
        fitted = self.geometry.fitted[self.edges[0]]
        sources, targets = (ends[fitted] for ends in self.edges)
        chances = self.measures.probabilities(sources, targets)
        if self.report.evidence.weights in ("strengths", "lengths"):  # the edges are in the order of their keys
            strengths = edge_strengths(self.graph, self.report.evidence)[fitted]
            chances *= self.geometry.weight_chances(sources, targets, strengths)
        rare = lowest(chances, count)
        rare = rare[np.lexsort((-self.measures.distances(sources[rare], targets[rare]), chances[rare]))[:count]]
        return sources[rare], targets[rare]

    @cached_property
    def _fit_graph(self) -> LatentGraph:
        """Likely pairs are near in the fit, wherever anchors put them."""
        return self.latent_graph if self.geometry.free is self.geometry else self._linked(self.geometry.free)

    def _linked(self, space: Patchwork) -> LatentGraph:
        with stage("Linking near nodes"), self.measures.threads():
            distances = replace(self.measures, geometry=space).distances
            return LatentGraph(space.embedding(), space.component, space.hop_lengths, self.edges, distances)
