"""The main job: a graph in, a reconstruction out."""

from typing import Any

from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.core.arrays import Link
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.report import Report
from rgg_graph.methods.components import fit_components
from rgg_graph.methods.geometry import Options
from rgg_graph.methods.likelihood.method import fit_likelihood
from rgg_graph.result.reconstruction import Reconstruction


def reconstruct(
    graph: Any,
    link: Link | None = None,
    sparsity: float | None = None,
    dimension: int | None = None,
    method: str = "likelihood",
    seed: int = 0,
    *,
    require_geometry: bool = True,
    threads: int | None = None,
) -> Reconstruction:
    """Estimate the latent distances between the nodes of `graph`."""
    options = Options(link, sparsity, dimension, seed, require_geometry)
    numbered = as_graph(graph)
    with using_threads(threads):
        geometry, finding, components = fit_components(numbered.adjacency, fit_likelihood, options)
    unit = "mean edge length" if link is None else "the link's unit"
    return Reconstruction(numbered, geometry, Report(**vars(finding), method=method, unit=unit, components=components))
