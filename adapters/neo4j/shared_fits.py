"""Tell which relationship types got their stored distances from one fit. Nothing in the database records it."""

from collections.abc import Sequence, Set
from itertools import combinations
from typing import NamedTuple

# A whole fit's mean edge length is 1 to within rounding. That of anything else is this close only by a rare chance.
ROUNDING = 1e-5
# Every subset of this many other types is tried.
_MOST_TYPES = 8


class Held(NamedTuple):
    """The pairs of nodes on which exactly these `types` hold the same distance, and the sum of those distances.

    `positions` is the property of written positions that lie at just those distances, if there is one.
    """

    types: Set[str]
    pairs: int
    total: float
    positions: str | None = None


def types_sharing_a_fit(own: Set[str], groups: Sequence[Held]) -> set[str]:
    """Return the other types that would be left with a part of a fit if the distances of `own` were replaced.

    It takes evidence: the same distance on the same pair, distances that follow the same written positions, or means
    that are 1 only together. A mean other than 1 shows nothing by itself, since a link or anchors give another unit.
    """
    anchored = [
        Held({name for group in groups if group.positions == positions for name in group.types}, 0, 0.0)
        for positions in {group.positions for group in groups} - {None}
    ]

    def is_whole(types: Set[str]) -> bool:
        held = [group for group in groups if group.types & types]
        pairs = sum(group.pairs for group in held)
        return abs(sum(group.total for group in held) - pairs) <= ROUNDING * pairs

    parts = {name for group in groups for name in group.types if not is_whole({name})}
    if is_whole(own) or not own & parts:
        return set()
    shared = set(own)
    while (
        more := {name for group in (*groups, *anchored) if group.types & shared for name in group.types & parts}
        - shared
    ):
        shared |= more
    rest = sorted(parts - shared)[:_MOST_TYPES]
    subsets = (subset for size in range(len(rest) + 1) for subset in combinations(rest, size))
    shared.update(next((subset for subset in subsets if is_whole(shared.union(subset))), ()))
    # A type that holds every pair of the fit loses nothing.
    return {name for name in shared - own if any(group.types & shared and name not in group.types for group in groups)}
