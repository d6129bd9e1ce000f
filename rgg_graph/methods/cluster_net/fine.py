"""Algorithms 3 and 4: fine clusters, and a fine net of their centres."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import IntArray
from rgg_graph.methods.cluster_net.clusters import Cluster, smallest
from rgg_graph.methods.cluster_net.net import CoarseNet


@dataclass(frozen=True, eq=False)
class FineNet:
    """The paper's S and Cover.

    Attributes:
        centres: The nodes of the net.
        cover: For each node of the pool, the position in `centres` of the one nearest to it in ψ.
    """

    centres: IntArray
    cover: IntArray


def refine_fine(net: CoarseNet, centres: IntArray, pool: IntArray, size: int) -> list[Cluster]:
    """Algorithm 3 (refine-fine): return the cluster W_w of each centre, the `size` nodes of `pool` nearest in ψ."""
    return [Cluster(int(centre), pool[smallest(net.psi(centre, pool), size)]) for centre in centres]


def refine_fine_net(net: CoarseNet, pool: IntArray, cover_size: int, rng: Generator) -> FineNet:
    """Algorithm 4 (refine-fine-net): greedily pick centres, each covering its `cover_size` nearest in ψ."""
    centres: list[int] = []
    covered, cover, nearest = np.zeros(len(pool), bool), np.zeros(len(pool), np.int32), np.full(len(pool), np.inf)
    for place in rng.permutation(len(pool)):
        if not covered[place]:
            psi = net.psi(pool[place], pool)
            covered[smallest(psi, cover_size)] = True
            cover[psi < nearest] = len(centres)
            np.minimum(nearest, psi, out=nearest)
            centres.append(pool[place])
    return FineNet(np.array(centres), cover)
