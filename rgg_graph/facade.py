"""The main job: a graph in, a reconstruction out."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.sides import with_sides
from rgg_graph.adapters.weights import Weight
from rgg_graph.core.arrays import Link
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.links import as_link
from rgg_graph.core.memory import require_memory
from rgg_graph.core.report import Evidence, Report
from rgg_graph.methods.components import Method, fit_components
from rgg_graph.methods.footprint import peak_bytes
from rgg_graph.methods.geometry import Options
from rgg_graph.methods.likelihood.method import fit_likelihood, fit_many
from rgg_graph.methods.ties.reading import Ties, read_ties
from rgg_graph.queries.search import component_labels
from rgg_graph.result.reconstruction import Reconstruction

if TYPE_CHECKING:
    from rgg_graph.methods.cluster_net.method import ClusterNet

HIGHEST_DIMENSION = 10


def reconstruct(
    graph: Any,
    link: Link | str | None = None,
    sparsity: float | None = None,
    dimension: int | None = None,
    method: str | ClusterNet = "likelihood",
    seed: int = 0,
    *,
    weight: Weight = True,
    directed: bool = True,
    two_sided: bool | None = None,
    node_id: str | None = None,
    anchors: Any = None,
    require_geometry: bool = True,
    threads: int | None = None,
) -> Reconstruction:
    """Estimate the latent distances between the nodes of `graph` from its edges, and any weights and directions.

    Args:
        graph: An igraph or NetworkX graph, a `Neo4jGraph`, an adjacency matrix, an array or data frame of edges, or
            the path of a file.
        link: The chance of an edge by distance, as a vectorised function or text such as "gaussian:0.2". With it,
            distances are in its unit. Without it, it is learned, and the mean edge has length 1.
        sparsity: The factor on `link`. Estimated if not given.
        dimension: The dimension of the manifold. Chosen from the data if not given.
        method: "likelihood", or "cluster-net" or a `ClusterNet` for the paper's algorithms, which need `link`.
        seed: The same seed and node ids give the same distances.
        weight: The name of a column, attribute or property; a column's number, from 1; a value for each edge; or None
            to use neither weights nor repeats. By default a matrix's entries, or whatever is named "weight". The fit
            finds out whether they are strengths, lengths or neither: see `report.evidence`.
        directed: Whether to use the edges' directions, where they say how far each node reaches. With `link`, never.
        two_sided: Whether the starts and the ends of the edges are two kinds of node, each with ids of its own, as
            users and films are. If not given, a graph whose edges show that they are is refused.
        node_id: The vertex attribute of an igraph graph, or of a file, to use as the id; "index" for igraph's indices.
        anchors: The known positions of some nodes, as for `Reconstruction.anchored`. They settle the dimension and the
            unit, and give every node a position.
        require_geometry: Whether to refuse a graph that shows no geometry.
        threads: The most threads to use; by default one a core.

    Raises:
        NoGeometryError: The graph looks random.
        InputError: The graph is empty, tiny or complete, an option or anchor is invalid, or edges contradict `link`.
        TooLargeError: The fit would not fit in memory.
    """
    options = _checked_options(link, sparsity, dimension, seed, require_geometry)
    if two_sided not in (None, True, False):
        raise InputError(f"two_sided must be True, False or None, not {two_sided!r}.")
    if directed not in (True, False):
        raise InputError(f"directed must be True or False, not {directed!r}.")
    places = None
    if anchors is not None:
        from rgg_graph.adapters.place_sources import as_places

        places = as_places(anchors)
        if options.dimension not in (None, places.frame.dimension):
            raise InputError(
                f"The anchors settle the dimension, at {places.frame.dimension}, not {dimension}. "
                "Leave it out, or fit without anchors and add them with result.anchored or query --anchors."
            )
        options = replace(options, dimension=places.frame.dimension)
    name, chosen = _method(method, options)
    with using_threads(threads):
        given = with_sides(as_graph(graph, two_sided, node_id, weight), two_sided)
        if places:
            places.among(given).require_a_unit(component_labels(given.adjacency))  # before the long fit
        if name == "likelihood":
            weighted = weight is not None and weight is not False
            ties = read_ties(given, weighted=weighted, directed=bool(directed) and link is None, seed=options.seed)
        else:
            ties = _as_in_the_paper(given)
        numbered = ties.graph
        if name == "likelihood":  # cluster-net's needs follow from its scales, and it checks them itself
            nodes, edges = numbered.node_count, numbered.adjacency.nnz // 2
            work = f"Fitting {nodes:,} nodes and {edges:,} edges"
            needed = peak_bytes(nodes, edges, ties.evidence.directions)
            require_memory(needed, work, "Fit a part of the graph, or use a larger machine.")
        geometry, finding, components = fit_components(numbered, chosen, replace(options, marks=ties.marks))
    unit = "mean edge length" if link is None else "the link's unit"
    report = Report(
        **vars(finding),
        method=name,
        unit=unit,
        components=components,
        sides=geometry.side_sizes,
        evidence=_unused(ties.evidence) if finding.shape == "paths" else ties.evidence,
    )
    result = Reconstruction(numbered, geometry, report, threads)
    return result.anchored(places) if places else result


def _unused(evidence: Evidence) -> Evidence:
    """Hop counts have no use for weights or directions."""
    return Evidence("ignored" if evidence.weights in ("strengths", "lengths") else evidence.weights)


def _as_in_the_paper(graph: Graph) -> Ties:
    """The paper's model knows only whether two nodes are joined."""
    return Ties(graph.with_zeros_as_no_edge(), Evidence("absent" if graph.weights is None else "ignored"))


def _checked_options(
    link: Link | str | None, sparsity: Any, dimension: Any, seed: Any, require_geometry: bool
) -> Options:
    if sparsity is not None and link is None:
        raise InputError("sparsity is a factor on a link. Give the link too, or leave both out.")
    if sparsity is not None and not (isinstance(sparsity, Real) and 0 < float(sparsity) <= 1):
        raise InputError(f"sparsity must be above 0 and at most 1, not {sparsity!r}.")
    if dimension is not None and not (isinstance(dimension, Integral) and 1 <= int(dimension) <= HIGHEST_DIMENSION):
        raise InputError(f"dimension must be a whole number from 1 to {HIGHEST_DIMENSION}, not {dimension!r}.")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return Options(
        None if link is None else as_link(link),
        None if sparsity is None else float(sparsity),
        None if dimension is None else int(dimension),
        int(seed),
        require_geometry,
    )


def _method(method: Any, options: Options) -> tuple[str, Method]:
    if method == "likelihood":
        return method, Method(fit_likelihood, fit_many)
    from rgg_graph.methods.cluster_net.checks import usable_link
    from rgg_graph.methods.cluster_net.method import ClusterNet

    if method != "cluster-net" and not isinstance(method, ClusterNet):
        raise InputError(f"No method {method!r}. The methods are 'likelihood' and 'cluster-net'.")
    usable_link(options)
    return "cluster-net", Method((method if isinstance(method, ClusterNet) else ClusterNet()).fit, None)
