"""The main job: a graph in, a reconstruction out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.sides import with_sides
from rgg_graph.adapters.weights import Weight
from rgg_graph.core.arrays import Link
from rgg_graph.core.compiled import using_threads
from rgg_graph.fitting.afresh import fitted, read_evidence
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.queries.search import component_labels
from rgg_graph.result.reconstruction import Reconstruction

if TYPE_CHECKING:
    from rgg_graph.methods.cluster_net.method import ClusterNet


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
    weighted = weight is not None and weight is not False
    recipe = Recipe.checked(method, link, sparsity, dimension, seed, require_geometry, weighted, directed, two_sided)
    places = None
    if anchors is not None:
        from rgg_graph.adapters.place_sources import as_places

        places = as_places(anchors)
        recipe = recipe.for_anchors(places.frame.dimension)
    with using_threads(threads):
        given = with_sides(as_graph(graph, two_sided, node_id, weight), two_sided)
        if places:
            places.among(given).require_a_unit(component_labels(given.adjacency))  # before the long fit
        result = Reconstruction(*fitted(read_evidence(given, recipe), recipe), threads)
    return result.anchored(places) if places else result
