"""Whether directions carry evidence: they do where each node chooses about so many of its nearest."""

import numpy as np

from rgg_graph.methods.ties.merging import Rows

# Near nodes mostly choose each other. Stored directions that mean nothing give each pair once, or always twice.
_BOTH_WAYS = (0.05, 0.99)
# The variance of the number chosen over its mean. Chance alone gives 1, and the number chosen by is near that too.
_EVEN, _EVEN_IF_REVERSED = 0.9, 0.4
# In standard errors: how much more even the number chosen must be than the number chosen by.
_SIGNIFICANT = 4.0


def chooser(rows: Rows) -> int:
    """Return 1 if the sources choose, -1 if the targets do, and 0 if directions mean nothing."""
    forwards, backwards = rows.counts > 0
    if not _BOTH_WAYS[0] < np.mean(forwards & backwards) < _BOTH_WAYS[1]:
        return 0
    outs, ins = (
        np.bincount(rows.sources, first, rows.node_count) + np.bincount(rows.targets, second, rows.node_count)
        for first, second in ((forwards, backwards), (backwards, forwards))
    )
    used = outs + ins > 0
    outs, ins = outs[used], ins[used]
    # A sign test, so that a few hubs do not decide it.
    excess = np.sign(np.abs(ins - ins.mean()) - np.abs(outs - outs.mean()))
    lead = excess.sum() / np.sqrt(np.count_nonzero(excess) + 1)
    if lead > _SIGNIFICANT and outs.var() < _EVEN * outs.mean():
        return 1
    return -1 if lead < -_SIGNIFICANT and ins.var() < _EVEN_IF_REVERSED * ins.mean() else 0
