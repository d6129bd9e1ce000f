"""Put many pairs to a geometry, in blocks that suit the cache and the threads."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import in_parallel
from rgg_graph.core.memory import require_memory
from rgg_graph.methods.patchwork import Patchwork

# Pairs go to the geometry this many at a time: its temporary arrays stay in the cache, and Ctrl-C is heard.
_PAIRS_A_BLOCK = 65_536
# A distance matrix is filled this many entries at a time.
_ENTRIES_A_BLOCK = 2_000_000


@dataclass(frozen=True, eq=False)
class Measures:
    """A geometry's measures of pairs of node numbers. `threads` starts the threads for work that is worth them."""

    geometry: Patchwork
    threads: Callable[[], AbstractContextManager[None]]

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self._in_blocks(self.geometry.distances, sources, targets)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self._in_blocks(self.geometry.standard_errors, sources, targets)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self._in_blocks(self.geometry.probabilities, sources, targets)

    def distance_matrix(self, nodes: IntArray) -> FloatArray:
        """Return the distances among `nodes`, measuring each pair once."""
        count = len(nodes)
        require_memory(
            8 * count**2,
            f"A distance matrix of {count:,} nodes",
            "Pass fewer nodes, or call pair_distances, nearest or within for just the pairs that you need.",
        )
        matrix = np.empty((count, count))
        step = max(1, min(_ENTRIES_A_BLOCK // max(count, 1), count // 8))
        for start in range(0, count, step):
            rows, columns = nodes[start : start + step], nodes[start:]
            block = self.distances(rows.repeat(len(columns)), np.tile(columns, len(rows))).reshape(len(rows), -1)
            square = block[:, : len(rows)]
            square[:] = np.minimum(square, square.T)  # symmetric to the last bit, as SciPy's squareform demands
            matrix[start : start + step, start:], matrix[start:, start : start + step] = block, block.T
        return matrix

    def _in_blocks(
        self, measure: Callable[[IntArray, IntArray], FloatArray], sources: IntArray, targets: IntArray
    ) -> FloatArray:
        values, order = np.empty(len(sources)), None
        if len(values) > _PAIRS_A_BLOCK and any(part.hop_length for part in self.geometry.parts):
            # Hop counts cost a search for each source in each block, so keep a source's pairs together.
            order = np.argsort(sources.astype(np.min_scalar_type(len(self.geometry.part))), kind="stable")

        def fill(start: int) -> None:
            places = slice(start, start + _PAIRS_A_BLOCK)
            block = places if order is None else order[places]
            values[block] = measure(sources[block], targets[block])

        if len(values) > _PAIRS_A_BLOCK:
            with self.threads():
                in_parallel(fill, range(0, len(values), _PAIRS_A_BLOCK))
        elif len(values):  # starting threads would cost more than the work
            fill(0)
        return values
