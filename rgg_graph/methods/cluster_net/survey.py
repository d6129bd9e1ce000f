"""Measure what the paper is told, the sparsity above all, and whether ψ can tell near nodes from far ones.

A trial net's members are dealt into three groups. ψ on the first ranks each probe node's partners. The product of
the differences on the other two gives ψ² free of noise. The share of edges among ever nearer partners, followed down
to ψ = 0, is s·p(0).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray, Link
from rgg_graph.core.links import invert_link
from rgg_graph.methods.cluster_net.clusters import edge_density
from rgg_graph.methods.cluster_net.net import CoarseNet
from rgg_graph.methods.cluster_net.scales import Scales, distance_at_level

# Enough probe nodes to give the share of edges among the nearest partners to about a percent.
_PROBES = 1000
_PROBES_A_BLOCK = 100
# A small graph is dealt again and again, until about so many nodes have been.
_DEALT_NODES, _MOST_DEALS = 8000, 12
# Partners are ranked out to this share of the nodes in reach, beyond which ψ no longer grows in step with distance.
_RANKED_SHARE = 0.6
_BANDS = 7
# Uneven densities leave a scatter of log degrees below this.
_HUB_SCATTER = 0.3
# The clustering coefficient is about 1 / 2.5 of s·p(0): 0.33 for a Gaussian link in the plane, 0.5 for a wide one.
_PEAK_OVER_CLUSTERING = 2.5


@dataclass(frozen=True)
class Survey:
    """What the trial net shows.

    Attributes:
        peak: The estimate of s·p(0).
        peak_error: Its relative standard error.
        mean_link: The mean of s·p(distance) over edges.
        blur: ψ² between nodes ranked nearest, over ψ² between random nodes: 0 is perfect, 1 is blind.
        evidence: By how many standard errors near nodes are joined more often than their degrees explain.
        low_degree: The degree that a quarter of the nodes stay under.
        degree_scatter: The scatter of log degrees that neither chance nor place explains.
    """

    peak: float
    peak_error: float
    mean_link: float
    blur: float
    evidence: float
    low_degree: float
    degree_scatter: float

    @property
    def hubs(self) -> bool:
        return self.degree_scatter > _HUB_SCATTER


def scales_for(adjacency: sparse.csr_array, link: Link, dimension: int, peak: float, mean_link: float) -> Scales:
    """Return the scales of a graph in which s·p(0) is `peak`, and s·p averages `mean_link` over the edges."""
    nodes, sparsity = adjacency.shape[0], peak / float(link(np.zeros(1))[0])
    shortest, longest = distance_at_level(link, 0.8), distance_at_level(link, 0.25)
    length = np.clip(invert_link(link, mean_link / sparsity), shortest, longest)
    return Scales(link, sparsity, dimension, adjacency.nnz / (nodes * (nodes - 1)), float(length))


def rough_peak(adjacency: sparse.csr_array, rng: Generator) -> float:
    """Return s·p(0) within a factor of about two, from the common neighbours of some edges."""
    picked = rng.integers(adjacency.nnz, size=300)
    first, second = (
        adjacency[np.searchsorted(adjacency.indptr, picked, "right") - 1],
        adjacency[adjacency.indices[picked]],
    )
    clustering = first.multiply(second).nnz / max(first.nnz - len(picked), 1)
    return float(np.clip(_PEAK_OVER_CLUSTERING * clustering, adjacency.nnz / adjacency.shape[0] ** 2, 1))


def survey(adjacency: sparse.csr_array, net: CoarseNet, scales: Scales, rng: Generator) -> Survey:
    """Measure the graph through `net`, which was built with the rough `scales`."""
    nodes = adjacency.shape[0]
    ranked = min(max(8, int(_RANKED_SHARE * scales.reach(nodes // 2))), nodes // 2 - 1)
    deals = [_deal(adjacency, net, ranked, rng) for _ in range(int(np.clip(_DEALT_NODES // nodes, 1, _MOST_DEALS)))]
    mean = _Deal(*(np.mean(values, axis=0) for values in zip(*deals, strict=True)))

    bounds = np.unique(np.append(0, np.geomspace(min(ranked, max(2, ranked / 64)), ranked, _BANDS).astype(int)))
    shares, squares = (np.add.reduceat(values, bounds[:-1]) / np.diff(bounds) for values in (mean.joined, mean.squares))
    peak = _extrapolate(shares, squares, np.diff(bounds), mean.far_square, scales, rng)

    near = min(ranked, max(2, ranked // 8))
    share, pairs = mean.joined[:near].mean(), min(_PROBES * len(deals), nodes) * near / 2  # pairs have two ends
    by_degrees = min(mean.by_degrees[:near].mean(), 1)
    evidence = (share - by_degrees) / np.sqrt(by_degrees * (1 - by_degrees) / pairs + 1e-12)
    blur = np.clip(mean.squares[:near].mean() / mean.random_square, 0, 1) if mean.random_square > 0 else 1.0
    # The farther the nearest partners are from each other, the more rests on the extrapolation.
    error = np.hypot(0.01 + 0.25 * (1 - min(shares[0] / peak, 1)) ** 1.5 + 0.1 * blur, (share * pairs + 1) ** -0.5)
    low_degree = float(np.quantile(np.diff(adjacency.indptr), 0.25))
    return Survey(
        peak, float(error), float(mean.mean_link), float(blur), float(evidence), low_degree, _degree_scatter(adjacency)
    )


class _Deal(NamedTuple):
    joined: FloatArray  # the share of edges among partners of each rank
    by_degrees: FloatArray  # the share that their degrees alone would give
    squares: FloatArray  # their mean ψ², free of noise
    random_square: float  # the same for random pairs
    far_square: float  # and for pairs that share no neighbours
    mean_link: float


def _deal(adjacency: sparse.csr_array, net: CoarseNet, ranked: int, rng: Generator) -> _Deal:
    group = np.array([1, 0, 2, 0])[rng.permutation(adjacency.shape[0]) % 4]
    pool = rng.permutation(np.flatnonzero(group > 0))  # so that no edge within the pool bears on the ranking
    ranking, first, second = (
        np.array([edge_density(adjacency, c.members[group[c.members] == g])[pool] for c in net.clusters]).T
        for g in range(3)
    )
    probes = np.arange(min(_PROBES, len(pool)))
    own, lengths = (first * second).sum(1), np.square(ranking).sum(1)
    pull = np.diff(adjacency.indptr)[pool] / np.sqrt(adjacency.nnz)
    (joined, by_degrees, squares), random_square = np.zeros((3, ranked)), 0.0
    for block in np.array_split(probes, max(1, len(probes) // _PROBES_A_BLOCK)):
        inner = ranking[block] @ ranking.T
        psi = np.where(inner > 0, lengths - 2 * inner, np.finfo(np.float32).max)
        psi[np.arange(len(block)), block] = np.inf
        partners = _ranked(psi, ranked)
        clean = own[block, None] + own - first[block] @ second.T - second[block] @ first.T
        squares += np.take_along_axis(clean, partners, 1).sum(0)
        joined += np.take_along_axis(adjacency[pool[block]].toarray(), pool[partners], 1).sum(0)
        by_degrees += pull[block] @ pull[partners]
        random_square += clean.mean(1).sum()
    mean_link = own.sum() / max((first.sum() + second.sum()) / 2, 1e-9)  # Σ P² / Σ P
    count = len(probes)
    return _Deal(joined / count, by_degrees / count, squares / count, random_square / count, 2 * own.mean(), mean_link)


def _ranked(values: FloatArray, count: int) -> IntArray:
    """Return the columns of the `count` smallest values in each row, smallest first."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, np.argsort(np.take_along_axis(values, columns, 1), axis=1, kind="stable"), 1)


def _extrapolate(
    shares: FloatArray, squares: FloatArray, widths: IntArray, far_square: float, scales: Scales, rng: Generator
) -> float:
    """Fit each band's share of edges as peak · p(c·ψ) / p(0), and return the peak."""
    if far_square <= 0:
        return max(float(shares[0]), scales.density)
    # ψ² levels off once two nodes share no neighbours; this undoes that, exactly so for a Gaussian link.
    squares = -np.log1p(-np.clip(squares / far_square, 1e-9, 0.95))
    # A band's pairs are a step apart, plus the noise of the ranking, which is all there is in the nearest band.
    noise = rng.standard_normal((500, scales.dimension)) * np.sqrt(squares.min() / scales.dimension)
    steps = np.sqrt(squares - squares.min())[:, None, None] * np.eye(scales.dimension)[0]
    psi = np.linalg.norm(steps + noise, axis=2) / np.sqrt(squares.max())
    factors = scales.longest_hop * np.geomspace(0.02, 2, 400)
    shapes = scales.chances(factors[:, None, None] * psi).mean(2) / scales.peak
    weights = np.sqrt(widths)
    peaks = np.clip((shapes * shares) @ weights / (np.square(shapes) @ weights + 1e-30), scales.density, 1)
    return float(peaks[(np.square(peaks[:, None] * shapes - shares) @ weights).argmin()])


def _degree_scatter(adjacency: sparse.csr_array) -> float:
    """Return the scatter of log degrees that neither chance nor the neighbours' degrees explain: 0 without hubs."""
    degrees = np.diff(adjacency.indptr)
    logs = np.log(degrees, dtype=np.float32)
    around = np.column_stack([np.ones(len(logs)), adjacency @ logs / degrees])
    residuals = logs - around @ np.linalg.lstsq(around, logs)[0]
    return float(np.sqrt(max(residuals.var() - 1.5 * np.mean(1 / degrees), 0)))
