"""When cluster-net cannot work, and how far to trust it when it can."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import Link
from rgg_graph.core.errors import InputError, NoGeometryError
from rgg_graph.core.links import as_link
from rgg_graph.core.memory import require_memory
from rgg_graph.core.report import Verdict
from rgg_graph.methods.cluster_net.scales import CENTRES, Scales, distance_at_level
from rgg_graph.methods.cluster_net.shape import MOST_DIMENSIONS, Shape
from rgg_graph.methods.cluster_net.survey import Survey
from rgg_graph.methods.geometry import Options

TOO_SPARSE = "The graph is too sparse for cluster-net"
_INSTEAD = "Use the likelihood method."

# A link must take this many times as far to lose four fifths of its height as to lose a quarter.
_LEAST_SLOPE_WIDTH = 1.25
# Standard errors by which near nodes must be joined more often than their degrees explain.
_LEAST_EVIDENCE = 4
# Above the first blur, errors near those of guessing one distance for all pairs; above the second, they reach them.
_WEAK_BLUR, _MOST_BLUR = 0.25, 0.5
# Standard errors between the measured s·p(0) and the given one that contradict it.
_CONTRADICTION = 5
# The right link gives at most 1.2 times the graph's edges at the distances found; a wrong one, 2 and more.
_MOST_EDGE_SURPLUS = 1.5
# Far fewer means that clusters barely touch, so that paths wander and read several times too long.
_LEAST_EDGE_SURPLUS = 0.25
# Below this degree times s·p(0), near nodes share a handful of neighbours, and distances can be off by a quarter.
_WEAK_OVERLAP = 15
# Peak bytes for each pair of centres, and for each node and coarse cluster.
_BYTES_A_PAIR, _BYTES_A_DENSITY = 60, 12


def usable_link(options: Options) -> Link:
    """Return the link, which must be given and have a slope to invert (Assumption 1.3)."""
    if options.link is None:
        raise InputError(
            "cluster-net needs the link, such as link='gaussian:0.2' (--link gaussian:0.2). "
            "The likelihood method learns it."
        )
    link = as_link(options.link)
    if distance_at_level(link, 0.2) < _LEAST_SLOPE_WIDTH * distance_at_level(link, 0.75):
        raise InputError(
            f"cluster-net reads distances off the link's slope, and this link is nearly a step. {_INSTEAD}"
        )
    return link


def require_room(adjacency: sparse.csr_array, scales: Scales, pool: int, runs: int) -> None:
    """Refuse a net so fine that its table of distances would outgrow the graph, or the memory."""
    nodes, centres = adjacency.shape[0], scales.centres(pool)
    if centres > max(1.5 * CENTRES, adjacency.nnz**0.5):
        raise InputError(
            f"{TOO_SPARSE}: with {nodes:,} nodes of mean degree {adjacency.nnz / nodes:.3g}, it would need distances "
            f"between about {centres:,} clusters. {_INSTEAD}"
        )
    clusters = 2 * (scales.dimension + 1) * pool / scales.coarse_size(pool)
    needed = (_BYTES_A_PAIR + 4 * runs) * centres**2 + _BYTES_A_DENSITY * clusters * nodes
    require_memory(needed, f"cluster-net on {nodes:,} nodes", _INSTEAD)


def require_signal(surveyed: Survey, scales: Scales, options: Options) -> None:
    """Refuse a graph in which ψ cannot find near nodes, or that contradicts the link."""
    if fault := _blindness(surveyed):
        raise NoGeometryError(f"{fault} {_INSTEAD}")
    if fault := _contradiction(surveyed, scales, options):
        raise InputError(fault)


def judge(surveyed: Survey, scales: Scales, shape: Shape, options: Options) -> tuple[Verdict, str]:
    """Return the verdict and its reason, or refuse distances that cannot have given the graph."""
    if fault := _blindness(surveyed):
        return "none", fault
    if fault := _contradiction(surveyed, scales, options):
        return "weak", fault
    if shape.edge_surplus < _LEAST_EDGE_SURPLUS and scales.dimension < 4:
        fault = f"{TOO_SPARSE}, or has too many dimensions: its clusters barely touch."
        if options.require_geometry:
            raise NoGeometryError(f"{fault} {_INSTEAD}")
        return "none", fault
    if surveyed.hubs:
        return "weak", f"The graph has hubs, which cluster-net mistakes for central places. {_INSTEAD}"
    if surveyed.blur > _WEAK_BLUR or surveyed.low_degree * scales.peak < _WEAK_OVERLAP:
        return "weak", f"The graph is so small or sparse that cluster-net places nodes only roughly. {_INSTEAD}"
    if not shape.clear:
        return "weak", (
            f"Distances predict edges, but fit no manifold of up to {MOST_DIMENSIONS} dimensions, as with communities."
        )
    if shape.edge_surplus > _MOST_EDGE_SURPLUS:
        fault = (
            f"The graph contradicts the link's shape: at the distances found it would give {shape.edge_surplus:.1f} "
            f"times as many edges. Either the link is wrong, or it is too steep for so few edges. {_INSTEAD}"
        )
        if options.require_geometry:
            raise InputError(fault)
        return "weak", fault
    if shape.dimension > scales.dimension:
        return "weak", f"The distances fill {shape.dimension} dimensions, not {scales.dimension}."
    return "geometric", f"Near nodes are joined more often, and their distances fit {scales.dimension} dimensions."


def _blindness(surveyed: Survey) -> str | None:
    if surveyed.evidence < -_LEAST_EVIDENCE:
        return "Nodes that share neighbours are seldom joined, as in a bipartite graph, which cluster-net cannot fit."
    if surveyed.evidence < _LEAST_EVIDENCE or surveyed.blur > _MOST_BLUR:
        return f"{TOO_SPARSE}, or has no geometry: common neighbours do not tell near nodes from far ones."
    return None


def _contradiction(surveyed: Survey, scales: Scales, options: Options) -> str | None:
    # Hubs bend the measured chance, and get a verdict of their own.
    if surveyed.hubs or abs(np.log(surveyed.peak / scales.peak)) <= _CONTRADICTION * surveyed.peak_error:
        return None
    advice = "Check the link." if options.sparsity is None else "Leave the sparsity out to have it estimated."
    return (
        f"The graph contradicts the link: the nearest nodes are joined with chance about {surveyed.peak:.2g}, "
        f"but sparsity * link(0) is {scales.peak:.2g}. {advice}"
    )
