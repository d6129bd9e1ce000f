"""Whether directions carry evidence: they do where each node chooses about so many of its nearest."""

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.methods.ties.merging import Rows

# Near nodes mostly choose each other. Stored directions that mean nothing give each pair once, or always twice.
_BOTH_WAYS = (0.05, 0.99)
# The variance of the number chosen over its mean. Chance alone gives 1, and the number chosen by is near that too.
_EVEN, _EVEN_IF_REVERSED = 0.9, 0.4
# In standard errors: how much more even the number chosen must be than the number chosen by.
_SIGNIFICANT = 4.0


def choices(rows: Rows, ways: BoolArray) -> slice | None:
    """Given whether each edge runs forwards and backwards, return the order of those two that runs from the chooser.

    It is None if the directions mean nothing.
    """
    if not _BOTH_WAYS[0] < ways.all(axis=0).mean() < _BOTH_WAYS[1]:
        return None
    outs, ins = rows.by_node(ways), rows.by_node(ways[::-1])
    used = outs + ins > 0
    outs, ins = outs[used], ins[used]
    # A sign test, so that a few hubs do not decide it.
    excess = np.sign(np.abs(ins - ins.mean()) - np.abs(outs - outs.mean()))
    lead = excess.sum() / np.sqrt(np.count_nonzero(excess) + 1)
    if lead > _SIGNIFICANT and outs.var() < _EVEN * outs.mean():
        return slice(None)
    return slice(None, None, -1) if lead < -_SIGNIFICANT and ins.var() < _EVEN_IF_REVERSED * ins.mean() else None


def ways_to_strongest(rows: Rows, strengths: FloatArray) -> BoolArray | None:
    """Return the directions that a nearest-neighbour graph had before it was made symmetric; None if it was not one.

    In such a graph, every edge is among the strongest at one of its ends: as many as the least degree.
    """
    ends = np.array([rows.sources, rows.targets])
    degrees = np.bincount(ends.ravel(), minlength=rows.node_count)
    chosen = degrees[degrees > 0].min()
    if chosen * np.count_nonzero(degrees) < len(strengths):
        return None
    both = np.tile(strengths, 2)
    ordered = both[np.lexsort((-both, ends.ravel()))]
    ways = strengths >= ordered[(np.cumsum(degrees) - degrees)[ends] + chosen - 1]
    return ways if ways.any(axis=0).all() else None
