"""Betti numbers, from gudhi's persistent homology of a Rips complex on well-spread landmarks.

Lengths are counted in spacings: the landmarks' own, or that of the nodes where they are sparser still. So a thin
region is no hole.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import comb

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.manifold.landmarks import bearings, tangent_frames
from rgg_graph.manifold.regions import Region
from rgg_graph.methods.likelihood.manifold.cells import farthest_points
from rgg_graph.methods.simd import lanes_of, padded
from rgg_graph.queries.search import membership, to_igraph

# So many landmarks span a doughnut's tube some twenty times, and take well under the time of a fit.
_LANDMARKS = 400
# The nodes' spacing is the distance to this neighbour. Chance then leaves no gap of more than a spacing or so.
_NEIGHBOUR = 10
# Nor is a spacing under this many standard errors of a distance, which would open gaps of their own.
_BLURS = 2
# Chance gaps closed by 2.8 spacings in 300 draws. A hole counts if it is there at the first length and the second.
_BORN_BY, _OPEN_AT = 3.0, 3.7
# The shortest loop round a torus closes at a third of its length, so a space must be this many spacings across.
_LEAST_DIAMETER = 9
# An upper bound on the simplices that take about a second.
_MOST_SIMPLICES = 3e7
_COLLAPSES = 4
# Homology modulo 2 is blind to orientation, and modulo an odd prime it is that of the rationals in any usual space.
_ODD_PRIME = 11
# The nodes around a landmark that show its tangent space, and whether it is on a rim.
_AROUND = 40
# The mean of the directions to them is 0.64 long on a rim, 0.5 on a solid's, and elsewhere about 0.15.
_LOPSIDED = 0.5
# Two tangent spaces are compared if the one's shadow on the other keeps this share of its area.
_ALIGNED = 0.7


class Homology(NamedTuple):
    """Betti numbers over the rationals and modulo 2, and whether no hole was only just too small to count."""

    betti: tuple[int, ...]
    modulo_2: tuple[int, ...]
    is_clear: bool


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Landmarks that cover a region.

    Attributes:
        apart: The distances among them, in spacings.
        patches: The points around each, itself first.
        resolution: The width of the smallest hole that counts, where the nodes are as dense as usual.
    """

    dimension: int
    apart: FloatArray
    patches: FloatArray
    resolution: float

    @classmethod
    def of(cls, region: Region, sample: IntArray) -> Self:
        points = padded(region.points[sample])
        *chosen, farthest = farthest_points(points, _LANDMARKS + 1, lanes_of(points))
        cover = np.linalg.norm(points[chosen] - points[farthest], axis=1).min()
        chords, around = cKDTree(points).query(points[chosen], _AROUND)
        spacings = np.maximum(chords[:, _NEIGHBOUR], max(cover, _BLURS * np.median(region.blur(sample[chosen]))))
        lengths = region.distances(sample[chosen, None], sample[chosen])
        resolution = _OPEN_AT * float(np.median(spacings))
        return cls(region.dimension, 2 * lengths / (spacings + spacings[:, None]), points[around], resolution)

    def homology(self) -> Homology | None:
        """Return None if the landmarks are too few for the space."""
        from gudhi import SimplexTree

        if self.apart.max() < _LEAST_DIAMETER:
            return None
        rips = SimplexTree.create_from_array(self.apart, max_filtration=_OPEN_AT)
        rips.collapse_edges(_COLLAPSES)
        degrees = np.bincount([end for ends, _ in rips.get_skeleton(1) for end in ends]) - 1
        if comb(degrees, self.dimension + 1).sum() > _MOST_SIMPLICES:
            return None
        rips.expansion(self.dimension + 1)
        counts, is_clear = [], True
        for prime in (_ODD_PRIME, 2):
            rips.compute_persistence(prime, persistence_dim_max=rips.dimension() <= self.dimension)
            bars = [rips.persistence_intervals_in_dimension(k).reshape(-1, 2).T for k in range(self.dimension + 1)]
            deaths = [deaths[(births <= _BORN_BY) & (deaths > _BORN_BY)] for births, deaths in bars]
            counts.append(tuple(int(np.isinf(each).sum()) for each in deaths))
            is_clear &= bool(np.isinf(np.concatenate(deaths)).all())
        # A closed space encloses a void. If none shows, the space is thinner than the landmarks are apart.
        return Homology(counts[0], counts[1], is_clear) if counts[1][-1] or self._has_rim() else None

    def is_orientable(self) -> bool:
        """Return whether no loop of landmarks comes back mirrored."""
        count, frames = len(self.apart), tangent_frames(self.patches, self.dimension)
        first, second = np.nonzero(self.apart <= _BORN_BY)
        turns = np.linalg.det(frames[first].mT @ frames[second])
        first, second = first[abs(turns) > _ALIGNED], (second + count * (turns < 0))[abs(turns) > _ALIGNED]
        # Vertex i + count is landmark i, mirrored.
        sheets = membership(
            to_igraph(2 * count, np.r_[first, first + count], np.r_[second, second + count] % (2 * count))
        )
        return bool((sheets[:count] != sheets[count:]).all())

    def _has_rim(self) -> bool:
        return bool((np.linalg.norm(bearings(self.patches, self.dimension).mean(axis=1), axis=1) > _LOPSIDED).any())
