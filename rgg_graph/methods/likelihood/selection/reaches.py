"""Each node's reach, from the directions alone.

Edges drift towards where nodes are dense and reaches short. The potential whose slope best matches that drift is half
the log of a random walk's visits, and so -(dimension + 2) / 2 times the log reach (Hashimoto, Sun and Jaakkola, 2015).
Unlike the visits it needs no strongly connected graph, and it solves a symmetric system.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.solver.coarsening import Level

_TOLERANCE, _MOST_STEPS = 1e-4, 100
# Coarsening ends at about this many groups, across which the steps then carry news quickly.
_FEWEST_GROUPS = 200


def log_reaches(observed: Observed, level: Level, dimension: int) -> FloatArray:
    """Return the mean log reach of each of the `level`'s groups."""
    assert observed.marks
    arcs = (observed.marks.levels > 0).astype(np.float32)
    both, surplus = arcs + arcs.T, arcs.sum(axis=0) - arcs.sum(axis=1)
    degrees, coarsest, size = both.sum(axis=1), level, observed.node_count
    while len(coarsest.rows) > _FEWEST_GROUPS and (coarser := coarsest.coarser()).adjacency.nnz:
        coarsest = coarser
    levels = coarsest.chain
    volumes = [each.adjacency.sum(axis=1) for each in levels]

    def spread(residuals: FloatArray, depth: int = 0) -> FloatArray:
        """Jacobi's step on every level at once: Bramble, Pasciak and Xu's preconditioner."""
        if depth + 1 == len(levels):
            return residuals / volumes[depth]
        groups = levels[depth + 1].groups
        return residuals / volumes[depth] + spread(np.bincount(groups, residuals), depth + 1)[groups]

    laplacian = LinearOperator((size, size), lambda x: degrees * x - both @ x.astype(np.float32), dtype=float)
    preconditioner = LinearOperator((size, size), spread, dtype=float)
    potential = cg(laplacian, surplus.astype(float), rtol=_TOLERANCE, maxiter=_MOST_STEPS, M=preconditioner)[0]
    return level.means(-2 / (dimension + 2) * (both @ (potential - potential.mean()) / degrees))
