"""Fit a graph one component at a time."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import edge_ends
from rgg_graph.core.report import Components, Finding
from rgg_graph.methods.geometry import Fit, Options
from rgg_graph.methods.patchwork import NOT_FITTED, Patchwork
from rgg_graph.queries.search import component_labels

# Fewer nodes than this have more coordinates than independent pairs.
FEWEST_NODES = 6


def fit_components(
    adjacency: sparse.csr_array, method: Callable[[sparse.csr_array, Options], Fit], options: Options
) -> tuple[Patchwork, Finding, Components]:
    """Fit each component that is large enough. The finding is that of the largest."""
    component = component_labels(adjacency)
    sizes = np.bincount(component, minlength=1)
    if sizes[0] < FEWEST_NODES:
        raise InputError(f"The largest component has {sizes[0]} nodes; at least {FEWEST_NODES} are needed.")
    part, local, fits = np.full(len(component), NOT_FITTED, np.int32), np.zeros(len(component), np.int32), []
    for label in np.flatnonzero(sizes >= FEWEST_NODES):
        nodes = np.flatnonzero(component == label)
        part[nodes], local[nodes] = label, np.arange(len(nodes))
        fits.append(method(adjacency[nodes][:, nodes], options))
    geometry = Patchwork(component, part, local, tuple(fit.geometry for fit in fits), 1.0)
    edges = np.bincount(component[edge_ends(adjacency)[0]], minlength=len(sizes))
    return geometry, fits[0].finding, Components(sizes, edges, sizes >= FEWEST_NODES)
