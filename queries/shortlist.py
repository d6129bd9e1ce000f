"""The few best targets of each of many nodes, kept while candidates arrive in batches."""

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.queries.latent_graph import ranks_within

# A pair in an answer, with its share of sorting and of the data frame.
BYTES_A_PAIR = 100
_ENTRIES_A_CHUNK = 1_000_000


class Shortlist:
    """For each row, the `k` targets of least cost so far.

    Attributes:
        limits: The cost that a candidate must beat in each row: `ceiling`, until the row is full.
    """

    def __init__(self, rows: int, k: int, ceiling: float = np.inf) -> None:
        self._k, self._ceiling = k, ceiling
        self._targets, self._costs = np.full((rows, k), -1, np.int32), np.full((rows, k), ceiling)
        self.limits = np.full(rows, ceiling)

    def is_full(self, rows: IntArray) -> BoolArray:
        return self.limits[rows] < self._ceiling

    def lacks(self, rows: IntArray, targets: IntArray) -> BoolArray:
        """Return which targets are not yet in their rows."""
        lacking = np.empty(len(rows), bool)
        for at in chunks(len(rows), _ENTRIES_A_CHUNK // self._k + 1):
            lacking[at] = (self._targets.take(rows[at], axis=0) != targets[at, None]).all(axis=1)
        return lacking

    def add(self, rows: IntArray, targets: IntArray, costs: FloatArray) -> None:
        """Take in distinct candidates that beat their limits and that their rows lack."""
        changed = np.sort(rows)
        changed = changed[np.diff(changed, prepend=-1) > 0]  # several times faster than np.unique
        old_rows, old_ranks = np.nonzero(self._costs[changed] < self._ceiling)
        old = changed[old_rows], old_ranks
        rows, targets, costs = in_order(
            np.concatenate([old[0], rows]),
            np.concatenate([self._targets[old], targets]),
            np.concatenate([self._costs[old], costs]),
        )
        ranks = ranks_within(rows)
        top = ranks < self._k
        places = rows[top], ranks[top]
        self._targets[places], self._costs[places] = targets[top], costs[top]
        self.limits[changed] = self._costs[changed, -1]

    def entries(self, rows: IntArray) -> tuple[IntArray, IntArray, FloatArray, IntArray]:
        """Return for each entry of `rows` the position of its row, its target, its cost and its rank, from 1."""
        positions, ranks = np.nonzero(self._costs[rows] < self._ceiling)
        places = rows[positions], ranks
        return positions, self._targets[places], self._costs[places], ranks + 1


def in_order(rows: IntArray, targets: IntArray, costs: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Sort by row, then cost, then target."""
    # Two plain sorts take a third of the time of a lexsort, which only ties need.
    distinct, places = np.unique(costs, return_inverse=True)
    keys = rows.astype(np.int64) * len(distinct) + places
    order = np.argsort(keys)
    ties = np.flatnonzero(np.diff(keys[order]) == 0)
    tied = np.union1d(ties, ties + 1)
    order[tied] = order[tied][np.lexsort((targets[order[tied]], keys[order[tied]]))]
    return rows[order], targets[order], costs[order]
