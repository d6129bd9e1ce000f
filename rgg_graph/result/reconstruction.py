"""The result of a reconstruction, in the user's node ids."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from rgg_graph.anchors.geometry import Anchored, require_anchored
from rgg_graph.core.arrays import MOST_COORDINATES, BoolArray, FloatArray, IntArray, read_only
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.places import RADIUS
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Report
from rgg_graph.methods.patchwork import NO_SIDE, Patchwork
from rgg_graph.queries.axes import PLOTTED_AXES, dropped_axes_in_words
from rgg_graph.queries.search import to_igraph
from rgg_graph.result.measuring import Measures
from rgg_graph.result.route import Route
from rgg_graph.result.summary import measured_rows, summarise

# Whatever a plain fit does not need is imported where it is used.
if TYPE_CHECKING:
    import igraph
    import pandas as pd
    from matplotlib.figure import Figure
    from scipy import sparse

    from rgg_graph.queries.neighbours import Neighbours
    from rgg_graph.reporting.node_map import NodeMap
    from rgg_graph.reporting.overview import Overview
    from rgg_graph.result.described import Described
    from rgg_graph.result.searches import Searches
    from rgg_graph.result.space import Space, Topology


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction:
    """Latent distances between the nodes of a graph, and the queries that use them.

    Nodes are named by their ids. Distances are in `report.unit`, and infinite between components. In a component that
    was not fitted, every pair gets the mean length of an edge, and tables say `fitted=False`.

    Attributes:
        graph: The node ids and the edges as they were given.
        geometry: The fitted space, in node numbers.
        report: What the fit found, and how far to trust it.
        threads: The most threads that a query may use; by default one a core.
    """

    graph: Graph
    geometry: Patchwork
    report: Report
    threads: int | None = None

    def __repr__(self) -> str:
        report, components = self.report, self.report.components
        pieces = f" in {len(components.sizes):,} components" if len(components.sizes) > 1 else ""
        not_fitted = f", {components.edges_not_fitted:,} of the edges not fitted" if components.edges_not_fitted else ""
        return (
            f"<Reconstruction of {self.graph.size_in_words}{pieces}{not_fitted}: "
            f"verdict {report.verdict}, dimension {report.dimension}, {report.shape}, unit {report.unit}>"
        )

    def distance(self, source: Hashable, target: Hashable) -> float:
        """Return the latent distance between two nodes."""
        return float(self.pair_distances([source], [target])[0])

    def pair_distances(self, sources: Iterable[Any], targets: Iterable[Any]) -> FloatArray:
        """Return the latent distance from each source to the target in the same place."""
        return self._measures.distances(*self._pairs(sources, targets))

    def standard_errors(self, sources: Iterable[Any], targets: Iterable[Any]) -> FloatArray:
        """Return the standard error of each of `pair_distances`."""
        return self._measures.standard_errors(*self._pairs(sources, targets))

    def probabilities(self, sources: Iterable[Any], targets: Iterable[Any]) -> FloatArray:
        """Return the chance, under the fitted model, that each pair is an edge."""
        return self._measures.probabilities(*self._pairs(sources, targets))

    def distance_matrix(self, nodes: Iterable[Any] | None = None) -> FloatArray:
        """Return the distances among `nodes`, shape (nodes, nodes); by default among all, in the order of `graph.ids`.

        Raises:
            TooLargeError: At once, if the matrix would not fit in memory.
        """
        return self._measures.distance_matrix(self._numbers(nodes))

    @cached_property
    def edge_distances(self) -> FloatArray:
        """The latent distance of each row of the input, in its order; 0 for a loop, infinite between components."""
        return read_only(self._measures.distances(self.graph.sources, self.graph.targets))

    @cached_property
    def edge_standard_errors(self) -> FloatArray:
        """The standard error of each of `edge_distances`."""
        return read_only(self._measures.standard_errors(self.graph.sources, self.graph.targets))

    @cached_property
    def edge_probabilities(self) -> FloatArray:
        """The chance that the fitted model gives each edge of the input."""
        return read_only(self._measures.probabilities(self.graph.sources, self.graph.targets))

    @cached_property
    def edge_fitted(self) -> BoolArray:
        """Whether each edge of the input has its ends in components that were fitted."""
        return read_only(self._fitted[self.graph.sources] & self._fitted[self.graph.targets])

    def anchored(self, anchors: Any) -> Reconstruction:
        """Return the same fit, tied to the known positions of some nodes. They replace any earlier anchors.

        Args:
            anchors: A data frame indexed by node, a mapping from nodes to positions, or the path of a table. Columns
                latitude and longitude mean the Earth, and kilometres; 1 to 3 others are Euclidean, in their own unit.

        Raises:
            InputError: An id is unknown or repeated, a coordinate is impossible, or the anchors give no unit.
        """
        from rgg_graph.adapters.place_sources import as_places
        from rgg_graph.fitting.afresh import Parts
        from rgg_graph.fitting.anchoring import anchored

        known = as_places(anchors).among(self.graph)
        with using_threads(self.threads):
            return Reconstruction(*anchored(Parts(self.graph, self.geometry, self.report), known), self.threads)

    def place(self, new_edges: Any, *, weight: Any = True, node_id: str | None = None) -> Reconstruction:
        """Return a result that also has the new nodes of `new_edges`. No old node moves, and no old distance changes.

        `new_edges`, `weight` and `node_id` are read as by `reconstruct`. To let old nodes move, call `update`.
        """
        from rgg_graph.fitting.extending import extended

        with using_threads(self.threads):
            parts = extended(self.graph, self.geometry, self.report, new_edges, weight, node_id)
        return Reconstruction(*parts, self.threads)

    def update(self, graph: Any, *, weight: Any = True, node_id: str | None = None) -> Reconstruction:
        """Return the fit of the whole graph as it is now, started from this one, in the same frame and unit.

        `graph`, `weight` and `node_id` are read as by `reconstruct`; the other choices and the anchors are this fit's.
        If the old model no longer suits, the graph is fitted afresh, and `report.update` says so.
        """
        from rgg_graph.fitting.updating import updated

        with using_threads(self.threads):
            parts = updated(self.graph, self.geometry, self.report, graph, weight, node_id)
        return Reconstruction(*parts, self.threads)

    def positions(self) -> pd.DataFrame:
        """Return a frame indexed by node, with the anchors' columns and radius_95.

        A node lies within radius_95 of its position with a chance of 95 %. An anchor has its given position and 0,
        unless the graph contradicts it. Nodes in a component without anchors have NaN.
        """
        import pandas as pd

        placement = require_anchored(self.geometry).placement
        index = pd.Index(self._id_series, name="node", tupleize_cols=False)
        columns = [*placement.anchors.frame.columns, RADIUS]
        return pd.DataFrame(np.column_stack([placement.coordinates, placement.radii]), index, columns)

    def barriers(self) -> pd.DataFrame:
        """Compare latent with physical distance, on each distinct fitted edge between two anchors.

        The columns are source, target, physical_distance, latent_distance, stretch and stretch_error. The stretch is
        above 1 across a barrier, below 1 along a shortcut, and 1 for a usual edge of any length.
        """
        from rgg_graph.anchors.barriers import edge_barriers

        with using_threads(self.threads):
            sources, targets, columns = edge_barriers(require_anchored(self.geometry), self._searches.edges)
        return self._frame(sources, targets, **columns).drop(columns="fitted")

    def node_barriers(self) -> pd.DataFrame:
        """Return one row for each node: node, the mean stretch of its `barriers`, stretch_error, and how many edges."""
        import pandas as pd

        from rgg_graph.anchors.barriers import node_barriers

        with using_threads(self.threads):
            return pd.DataFrame(
                {"node": self._id_series, **node_barriers(require_anchored(self.geometry), self._searches.edges)}
            )

    def nearest(self, nodes: Iterable[Any] | None = None, k: int = 10) -> pd.DataFrame:
        """Return the `k` nodes nearest to each of `nodes` (by default all), joined to it or not.

        The columns are source, target, latent_distance, rank (from 1) and fitted. A node in a component of `k` nodes
        or fewer has fewer rows.
        """
        from rgg_graph.queries.neighbours import nearest

        k = min(_positive("k", k), int(self.report.components.sizes[0]) - 1)
        numbers = self._numbers(nodes)
        return self._neighbour_frame(nearest(self._searches.latent_graph, numbers, k))

    def within(self, nodes: Iterable[Any] | None, radius: float) -> pd.DataFrame:
        """Return every other node within `radius` of each of `nodes` (None for all), in the columns of `nearest`."""
        from rgg_graph.queries.neighbours import within

        if not isinstance(radius, Real) or not float(radius) >= 0:
            raise InputError(f"radius must be a number, 0 or more, not {radius!r}.")
        numbers = self._numbers(nodes)
        with using_threads(self.threads):
            return self._neighbour_frame(within(self._searches.latent_graph, numbers, float(radius)))

    def shortest_path(self, source: Hashable, target: Hashable) -> Route:
        """Return the route along the graph's edges whose latent distances have the least sum."""
        ends = self.graph.numbers([source, target])
        distance = float(self._measures.distances(ends[:1], ends[1:])[0])
        path = self._searches.router.route(*ends.tolist()) if distance < np.inf else ends[:0]
        steps = self._measures.distances(path[:-1], path[1:])
        return Route(self.graph.ids[path].tolist(), steps, distance, bool(self._fitted[ends].all()))

    def geodesic(self, source: Hashable, target: Hashable) -> Route:
        """Return the shortest way between two nodes through the latent space, by nodes that need not be joined."""
        return self._space.geodesic(*self.graph.numbers([source, target]).tolist())

    def curvature(self) -> FloatArray:
        """Return the curvature at each of `graph.ids`: Gaussian in dimension 2, mean sectional above; or NaN."""
        return self._space.curvature.values

    def curvature_errors(self) -> FloatArray:
        """Return the standard error of each of `curvature`."""
        return self._space.curvature.errors

    def density(self) -> FloatArray:
        """Return the nodes in a unit of volume around each of `graph.ids`. NaN if unknown."""
        return self._space.density.values

    def density_errors(self) -> FloatArray:
        """Return the standard error of each of `density`."""
        return self._space.density.errors

    def volume(self) -> float:
        """Return the length, area or volume of the space that the largest component fills. NaN if unknown."""
        return self._space.volume.value

    def volume_error(self) -> float:
        """Return the standard error of `volume`."""
        return self._space.volume.error

    def topology(self) -> Topology:
        """Return the Betti numbers of the largest component's space, and its name where one is clear."""
        return self._space.topology

    def in_words(self, name: str) -> str:
        """Return what was found on the "curvature", "density", "volume" or "topology", or why the data cannot tell."""
        return self._space.describe(name)

    def missing_links(self, count: int = 100, nodes: Iterable[Any] | None = None) -> pd.DataFrame:
        """Return the `count` pairs likeliest to be edges that are not, among all pairs or those that touch `nodes`.

        The columns are those of `pair_frame`. Components that were not fitted are left out.
        """
        count, numbers = _positive("count", count), self._numbers(nodes)
        return self._pair_frame(*self._searches.missing_links(numbers, count))

    def recommend(
        self, nodes: Iterable[Any] | None = None, k: int = 10, among: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Return the `k` likeliest new links of each of `nodes` (by default all), to any node or to those `among`.

        The columns are source, target, probability, rank (from 1), latent_distance and fitted. A target is never the
        node itself, joined to it already, or on its own side of a two-sided graph. Pairs to which the fit gives no
        chance are left out, as are components that were not fitted, so a node may have fewer rows.
        """
        k, numbers, is_offered = _positive("k", k), self._numbers(nodes), np.zeros(self.graph.node_count, bool)
        is_offered[self._numbers(among)] = True
        (sources, targets, chances, ranks), distances = self._searches.recommend(numbers, k, is_offered)
        return self._frame(sources, targets, probability=chances, rank=ranks, latent_distance=distances)

    def surprising_edges(self, count: int = 100) -> pd.DataFrame:
        """Return the `count` edges that the fit finds least likely, such as shortcuts and errors in the data.

        Where weights were used, so is how unlikely each edge's weight is, whether too strong or too weak.
        The columns are those of `pair_frame`. Loops, repeats and components that were not fitted are left out.
        """
        return self._pair_frame(*self._searches.surprises(_positive("count", count)))

    def embedding(self) -> FloatArray:
        """Return features to learn from: all the fitted axes, shape (nodes, axes), in the order of `graph.ids`.

        Their distances follow the latent ones, in a curved space only at short range. Components are set side by side,
        unless anchors place them all; the gaps between them mean nothing.
        """
        from rgg_graph.methods.charting import side_by_side

        geometry = self.geometry
        with using_threads(self.threads):
            points = geometry.embedding()
        if isinstance(geometry, Anchored) and geometry.placement.fixed.all():
            return np.array(points, float)
        return side_by_side(points, geometry.component, geometry.edge_length * geometry.scale)

    def neighbour_graph(
        self, nodes: Iterable[Any] | None = None, k: int = 10, among: Iterable[Any] | None = None
    ) -> sparse.csr_array:
        """Return the distances to near nodes as a sparse matrix, for scikit-learn's metric="precomputed".

        Rows are `nodes`, by default all of `graph.ids`. Columns are `among`, by default the same as the rows. A row has
        its k + 1 nearest columns, nearest first, of which one may be the node itself. Where its component has too few,
        others fill the row, at ten times the longest distance in the matrix.
        """
        from rgg_graph.result.neighbour_graph import neighbour_graph

        k, rows = _positive("k", k), self._numbers(nodes)
        columns = rows if among is None else self._numbers(among)
        return neighbour_graph(self._searches.latent_graph, rows, k, columns, self.graph.node_count)

    def coordinates(self, dimensions: int | None = None) -> FloatArray:
        """Return points to plot, shape (nodes, dimensions), in the order of `graph.ids`.

        Without `dimensions` there are 2, and a warning if the fit needs more; `embedding` has them all.
        A curved space cannot be drawn flat without distortion, so measure with `pair_distances`, not on these.
        Components are set side by side; the gaps between them mean nothing.
        """
        from rgg_graph.methods.charting import lay_out

        dimensions = self._plotted_axes(dimensions)
        with using_threads(self.threads):
            return lay_out(self.geometry, dimensions)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each edge of the input, in its order, in the columns of `pair_frame`."""
        return self._pair_frame(self.graph.sources, self.graph.targets)

    def pair_frame(self, sources: Iterable[Any], targets: Iterable[Any]) -> pd.DataFrame:
        """Return one row for each pair: source, target, latent_distance, standard_error, probability, fitted."""
        return self._pair_frame(*self._pairs(sources, targets))

    def node_frame(self, dimensions: int | None = None) -> pd.DataFrame:
        """Return one row for each node: node, its `coordinates` as x1, x2, ..., degree, component, fitted.

        A two-sided graph also has side: 0 or 1, and missing in a component without sides. Last come curvature,
        curvature_error, density and density_error, which are NaN where the data cannot tell.
        """
        import pandas as pd

        points = self.coordinates(self._plotted_axes(dimensions))
        axes = {f"x{axis}": values for axis, values in enumerate(points.T, 1)}
        facts = {"degree": self._searches.degrees, "component": self.geometry.component, "fitted": self._fitted}
        if (side := self.geometry.side) is not None:
            facts["side"] = pd.arrays.IntegerArray(side, side == NO_SIDE)
        for name, measure in (("curvature", self._space.curvature), ("density", self._space.density)):
            facts |= {name: measure.values, f"{name}_error": measure.errors}
        return pd.DataFrame({"node": self._id_series, **axes, **facts})

    def to_igraph(self) -> igraph.Graph:
        """Return an undirected igraph graph with the input's edges, in its order, but for rows that are no edge.

        Vertices follow `graph.ids`, which are their "name". Edges have "latent_distance", "standard_error" and
        "fitted". None is called "weight", which community and ranking algorithms would read as a strength.
        """
        graph = to_igraph(self.graph.node_count, *self.graph.joined)
        rows = self.graph.edge_rows
        graph.vs["name"] = self.graph.ids.tolist()
        graph.es["latent_distance"] = self.edge_distances[rows].tolist()
        graph.es["standard_error"] = self.edge_standard_errors[rows].tolist()
        graph.es["fitted"] = self.edge_fitted[rows].tolist()
        return graph

    def annotate(self, graph: Any, name: str = "latent_distance") -> None:
        """Set the attribute `name` on every edge of an igraph or NetworkX graph, or that column on a data frame."""
        from rgg_graph.adapters.annotate import annotate

        annotate(graph, self.graph, self.edge_distances, name)

    def summary(self) -> dict[str, Any]:
        """Return the verdict, the counts and the spread of the edges' distances, as plain values ready for JSON."""
        return summarise(self.graph, self.report, self.edge_fitted, self.edge_distances, self.edge_standard_errors)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result to one file, which `rgg_graph.load` reads. The file appears whole or not at all."""
        from rgg_graph.result.saved.archive import write_result

        write_result(path, self.graph, self.geometry, self.report)

    def write_report(
        self,
        path: str | PathLike[str],
        node_table: Any = None,
        *,
        node_name: str | bool | None = True,
        colour_by: str | Iterable[str] = (),
        focus: Iterable[Any] | None = None,
        static: bool = False,
    ) -> None:
        """Write one self-contained HTML page: the verdict, the map, the space, the link, the surprising edges.

        The map is that of `explore`, which explains the options, so the page holds ids and edges. With `static` it is
        a picture: the page has no script, and names only the ends of the surprising edges and contradicted anchors.
        """
        from rgg_graph.reporting.page import write_page
        from rgg_graph.result.described import describe_nodes

        if static and (colour_by or focus is not None):
            raise InputError("colour_by and focus are for the interactive map, which static=True leaves out.")
        with stage("Writing the report"):
            described, overview = describe_nodes(self.graph, node_table, node_name, colour_by), self._overview()
            node_map = self._map(overview, described, focus) if overview.has_fit and not static else None
            write_page(path, described.named(overview), self._space.in_words, node_map)

    def explore(
        self,
        node_table: Any = None,
        *,
        node_name: str | bool | None = True,
        colour_by: str | Iterable[str] = (),
        focus: Iterable[Any] | None = None,
    ) -> NodeMap:
        """Return an interactive map, which a notebook shows and its `save` writes as a page.

        It holds the ids and edges of all nodes, or of a sample in a large graph, and no attribute but those chosen.

        Args:
            node_table: Where names and colours come from: an igraph or NetworkX graph, a `Neo4jGraph`, a data frame
                indexed by node, a mapping from nodes, or the path of a table or of a GraphML, GML or Pajek file.
            node_name: Its attribute of names; by default any called name, label or title. None shows ids alone.
            colour_by: One or more of its attributes to colour by.
            focus: Nodes that must be in the sample, with their neighbours. The map opens on the first.
        """
        from rgg_graph.result.described import describe_nodes

        described = describe_nodes(self.graph, node_table, node_name, colour_by)
        return self._map(self._overview(), described, focus)

    def plot(self) -> Figure:
        """Draw the map, the link and the spread of distances and errors on a new pyplot figure, and return it."""
        from rgg_graph.reporting.charts import draw_all

        return draw_all(self._overview())

    def _numbers(self, nodes: Any) -> IntArray:
        """Return the numbers of some ids, of a single id, or of all nodes for None."""
        if nodes is None:
            return np.arange(self.graph.node_count, dtype=np.int32)
        if isinstance(nodes, str | bytes) or not isinstance(nodes, Iterable):
            return self.graph.numbers([nodes])
        if isinstance(nodes, tuple | frozenset):
            with suppress(InputError):  # it is a collection of ids unless it is one itself
                return self.graph.numbers([nodes])
        return self.graph.numbers(nodes)

    def _pairs(self, sources: Any, targets: Any) -> tuple[IntArray, IntArray]:
        sources, targets = self.graph.numbers(sources), self.graph.numbers(targets)
        if len(sources) != len(targets):
            raise InputError(
                f"Sources and targets are paired up, but there are {len(sources):,} and {len(targets):,}. "
                "For every pair among some nodes, call distance_matrix."
            )
        return sources, targets

    def _plotted_axes(self, dimensions: int | None) -> int:
        if dimensions is None:
            if loss := dropped_axes_in_words(self.report):
                warnings.warn(loss, stacklevel=3)
            return PLOTTED_AXES
        if _positive("dimensions", dimensions) > MOST_COORDINATES:
            raise InputError(f"dimensions must be at most {MOST_COORDINATES}, not {dimensions}.")
        return dimensions

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self.geometry, partial(using_threads, self.threads))

    @cached_property
    def _fitted(self) -> BoolArray:
        return self.geometry.fitted

    @cached_property
    def _searches(self) -> Searches:
        from rgg_graph.result.searches import Searches

        return Searches(self.graph, self.geometry, self.report, self._measures)

    @cached_property
    def _space(self) -> Space:
        from rgg_graph.result.space import Space

        return Space(self.graph, self.geometry, self.report, self._measures, self._searches, self.threads)

    @cached_property
    def _id_series(self) -> pd.Series:
        """The ids, converted once. Unless all are text or integers, pandas is kept from guessing at their type."""
        import pandas as pd

        ids = self.graph.ids
        text = ids.dtype == object and all(type(node) is str and node.isprintable() for node in ids)
        return pd.Series(ids, dtype=None if text else ids.dtype)

    def _id_column(self, nodes: IntArray) -> pd.Series:
        import pandas as pd

        return pd.Series(self._id_series.array.take(nodes), dtype=self._id_series.dtype, copy=False)

    def _frame(self, sources: IntArray, targets: IntArray, **columns: np.ndarray) -> pd.DataFrame:
        import pandas as pd

        ends = {"source": self._id_column(sources), "target": self._id_column(targets)}
        return pd.DataFrame({**ends, **columns, "fitted": self._fitted[sources] & self._fitted[targets]}, copy=False)

    def _neighbour_frame(self, found: Neighbours) -> pd.DataFrame:
        return self._frame(found.sources, found.targets, latent_distance=found.distances, rank=found.ranks)

    def _pair_frame(self, sources: IntArray, targets: IntArray) -> pd.DataFrame:
        return self._frame(
            sources,
            targets,
            latent_distance=self._measures.distances(sources, targets),
            standard_error=self._measures.standard_errors(sources, targets),
            probability=self._measures.probabilities(sources, targets),
        )

    def _overview(self) -> Overview:
        from rgg_graph.result.presenting import overview_of

        measured = measured_rows(self.graph, self.edge_fitted)
        spreads = self.edge_distances[measured], self.edge_standard_errors[measured]
        return overview_of(self._searches, self.summary(), self.coordinates(3), *spreads)

    def _map(self, overview: Overview, described: Described, focus: Iterable[Any] | None) -> NodeMap:
        from rgg_graph.result.presenting import map_of

        return map_of(self._searches, self._space, overview, described, self._numbers([] if focus is None else focus))


def load(path: str | PathLike[str], *, threads: int | None = None) -> Reconstruction:
    """Read a result that `Reconstruction.save` wrote. Nothing in the file is run as code.

    Raises:
        InputError: If the file is damaged, is not a saved result, or needs a later release.
    """
    from rgg_graph.result.saved.archive import read_result

    return Reconstruction(*read_result(path), threads)


def _positive(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)
