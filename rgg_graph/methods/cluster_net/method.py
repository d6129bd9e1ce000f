"""The paper's method from end to end, for one connected graph."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Finding, LinkCurve
from rgg_graph.methods.cluster_net import checks
from rgg_graph.methods.cluster_net.distances import NetDistances, fine_distance
from rgg_graph.methods.cluster_net.geometry import NetGeometry
from rgg_graph.methods.cluster_net.net import Roles, build_net
from rgg_graph.methods.cluster_net.scales import Scales, distance_at_level
from rgg_graph.methods.cluster_net.shape import read_shape
from rgg_graph.methods.cluster_net.survey import Survey, rough_peak, scales_for, survey
from rgg_graph.methods.geometry import Fit, Options

_PARTS = 8


@dataclass(frozen=True, kw_only=True)
class ClusterNet:
    """The paper's method. Pass one as `method=` to make the paper's own choices; each of them costs accuracy.

    Attributes:
        gated_psi: Compute ψ over the d axes of one frame, behind a gate, instead of over all coarse clusters.
        splits: Cut the nodes into 8 parts and run once for each of the 28 pairs, with no node in two roles.
        padding: Add 2ξ to every hop, which makes the distances upper bounds.
    """

    gated_psi: bool = False
    splits: bool = False
    padding: bool = False

    def fit(self, adjacency: sparse.csr_array, options: Options) -> Fit:
        """Fit one connected graph."""
        rng = np.random.default_rng(options.seed)
        scales, surveyed = measure_scales(adjacency, options, rng)
        # The dimension and the verdict are read from the recipe's table, which is the sharpest.
        runs = ClusterNet()._runs(adjacency, scales, rng)
        shape = read_shape(runs[0], scales)
        if options.dimension is None and shape.clear and shape.dimension != scales.dimension:
            scales = replace(scales, dimension=shape.dimension)
            runs = ClusterNet()._runs(adjacency, scales, rng)
            shape = replace(shape, edge_surplus=read_shape(runs[0], scales).edge_surplus)
        verdict, reason = checks.judge(surveyed, scales, shape, options)
        if self != ClusterNet():
            runs = self._runs(adjacency, scales, rng)

        grid = np.append(0, np.geomspace(1e-3 * scales.edge_length, distance_at_level(scales.link, 1e-4), 400))
        curve = LinkCurve(grid, scales.chances(grid))
        doubt = _relative_error(runs[0], scales, surveyed, options, trusted=verdict == "geometric")
        return Fit(
            NetGeometry(runs, scales.longest_hop, doubt, curve),
            Finding(verdict, reason, scales.dimension, "paths", surveyed.hubs, scales.sparsity, curve, None),
        )

    def _runs(self, adjacency: sparse.csr_array, scales: Scales, rng: Generator) -> tuple[NetDistances, ...]:
        nodes, runs = adjacency.shape[0], []
        casts = list(split_roles(nodes, rng)) if self.splits else [Roles.shared(nodes)]
        checks.require_room(adjacency, scales, len(casts[0].fine), len(casts))
        with stage("Building nets of clusters", len(casts)) as advance:
            for roles in casts:
                net = build_net(adjacency, scales, roles, rng, gated=self.gated_psi)
                runs.append(fine_distance(adjacency, net, scales, roles.fine, rng, padding=self.padding))
                if not np.isfinite(runs[-1].table).all():
                    raise InputError(f"{checks.TOO_SPARSE} with splits: a quarter of it falls apart. Leave splits off.")
                advance(1)
        return tuple(runs)


def fit_cluster_net(adjacency: sparse.csr_array, options: Options) -> Fit:
    """Fit one connected graph by the finite-sample recipe."""
    return ClusterNet().fit(adjacency, options)


def measure_scales(adjacency: sparse.csr_array, options: Options, rng: Generator) -> tuple[Scales, Survey]:
    """Return the algorithms' scales, with the sparsity estimated unless given, and the survey behind them."""
    link, dimension, nodes = checks.usable_link(options), options.dimension or 2, adjacency.shape[0]
    with stage("Measuring the graph"):
        peak = rough_peak(adjacency, rng)
        rough = scales_for(adjacency, link, dimension, peak, peak / 2)
        checks.require_room(adjacency, rough, nodes, 1)
        surveyed = survey(adjacency, build_net(adjacency, rough, Roles.shared(nodes), rng), rough, rng)
    top = float(link(np.zeros(1))[0])
    peak = min(surveyed.peak, top) if options.sparsity is None else options.sparsity * top
    scales = scales_for(adjacency, link, dimension, peak, surveyed.mean_link)
    if options.require_geometry:
        checks.require_signal(surveyed, scales, options)
    return scales, surveyed


def split_roles(node_count: int, rng: Generator) -> Iterator[Roles]:
    """Yield the 28 casts of Algorithm 5. Each pair of nodes is in V_fine in at least one."""
    if node_count < 10 * _PARTS:
        raise InputError(f"splits needs at least {10 * _PARTS} nodes in each component, and one has {node_count}.")
    part = rng.permutation(node_count) % _PARTS
    for chosen in combinations(range(_PARTS), 2):
        fine = np.isin(part, chosen)
        witnesses, net, axes = map(np.sort, np.array_split(rng.permutation(np.flatnonzero(~fine)), 3))
        yield Roles(witnesses, net, axes, np.flatnonzero(fine))


def _relative_error(run: NetDistances, scales: Scales, surveyed: Survey, options: Options, trusted: bool) -> float:
    """Return the error that is a share of the distance. The constants are fitted to simulations."""
    stitched = (1 - scales.reach(1)) ** 2  # near 1 where few pairs are one hop apart
    noise = np.sqrt(np.median(run.variances)) / scales.longest_hop
    overlap = surveyed.low_degree * scales.peak  # about twice the common neighbours of near nodes
    paths = (0.04 if scales.dimension == 1 else 0.015) + stitched * (
        0.15 * noise + 1.3 / overlap + 0.035 * abs(scales.dimension - 2)
    )
    if not trusted:
        paths += 0.1 + 0.25 * surveyed.degree_scatter
    if options.sparsity is not None:
        return float(paths)
    chance = scales.chances(np.array([scales.edge_length]))
    shifted = scales.distance_at(chance * np.exp([-surveyed.peak_error, surveyed.peak_error]))
    return float(np.hypot(paths, np.ptp(shifted) / (2 * scales.edge_length)))
