"""Tell a table of numbers that is a matrix from one that lists edges."""

from collections.abc import Sequence

from rgg_graph.adapters.columns import standard_ends
from rgg_graph.core.arrays import BoolArray

# A table of edges seldom has this many columns that hold nothing but numbers, and hardly ever the second.
WIDE, _VERY_WIDE = 5, 20
# The ends of edges are seldom 0 and never blank, so a column with this share of such cells holds none.
_MANY_GAPS = 0.1


def looks_like_a_matrix(names: Sequence[str], gaps: BoolArray, fractions: BoolArray) -> bool:
    """Judge by which cells are 0 or blank, and which are not whole numbers, both of shape (rows, columns)."""
    if gaps.shape[1] < WIDE or standard_ends(names):
        return False
    has_gaps = gaps.mean(axis=0) >= _MANY_GAPS
    # Look where the ends would be. Only in a very wide table are the other columns unlikely to be flags.
    is_sparse = has_gaps[:2].all() or (gaps.shape[1] > _VERY_WIDE and gaps.mean() > 0.5)
    return bool(is_sparse or fractions.any(axis=0).all())
