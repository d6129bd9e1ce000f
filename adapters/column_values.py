"""What the values in a table's columns say about which of them hold node ids."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import combinations, islice

from rgg_graph.core.errors import InputError

_SAMPLE_ROWS = 20_000
_COLUMNS_COMPARED = 20
# A column with no more values than this holds flags or categories.
_FEW_VALUES = 5
# Fewer rows than this cannot show that a column holds ids rather than small numbers.
_FEW_ROWS = 20
# A column of everyone's k-th nearest neighbour holds about two thirds of the nodes, and fewer where there are hubs.
_NEIGHBOURS_COVER = 0.35


class ColumnValues:
    """Compares the columns of a table by their first rows. `cells(column, rows)` returns the top of one column."""

    def __init__(self, cells: Callable[[int, int], Sequence[Hashable]], rows: int, columns: int) -> None:
        self._cells, self._rows, self._columns = cells, rows, columns
        self._sample = cache(lambda column: cells(column, _SAMPLE_ROWS))
        self._distinct = cache(lambda column: set(self._sample(column)))

    def repeat(self, column: int) -> bool:
        """Return whether a column has a value twice."""
        return len(self._distinct(column)) < len(self._sample(column))

    def overlaps(self, columns: Iterable[int]) -> dict[tuple[int, int], float]:
        """Return the share of their values that pairs of columns have in common, leaving out flags and categories."""
        sets = {column: self._distinct(column) for column in list(columns)[:_COLUMNS_COMPARED]}
        shares = {}
        for a, b in combinations((column for column in sets if len(sets[column]) > _FEW_VALUES), 2):
            common = len(sets[a] & sets[b])
            shares[a, b] = common / (len(sets[a]) + len(sets[b]) - common)
        return shares

    def describe(self, pair: tuple[int, int], ends: tuple[int, int]) -> bool:
        """Return whether a pair of columns follows from the `ends`, as the nodes' names or coordinates do."""
        return all(
            any(
                len(set(zip(self._sample(end), self._sample(column), strict=False))) == len(self._distinct(end))
                for end in ends
            )
            for column in pair
        )

    def refuse_lists_of_neighbours(self, columns: Sequence[int] | None = None, fewest: int = 2) -> None:
        """Raise `InputError` if there is a row for each node, and at least `fewest` more columns hold node ids."""
        first, *others = (range(self._columns) if columns is None else columns)[:_COLUMNS_COMPARED] or [0]
        nodes = self._distinct(first)
        # Not all differ, since a table that leaves out each row's own node starts with its nearest neighbour.
        if self._rows < _FEW_ROWS or 2 * len(nodes) <= len(self._sample(first)):
            return
        varied = (column for column in others if len(self._distinct(column)) > _NEIGHBOURS_COVER * len(nodes))
        suspects = [column for column in varied if nodes & self._distinct(column)]
        if len(suspects) < fewest:
            return
        # The first rows of a large list of edges look the same, so only whole columns can tell.
        nodes = set(self._cells(first, self._rows))
        shared = (len(nodes.intersection(self._cells(column, self._rows))) for column in suspects)
        with_ids = (count for count in shared if count > _NEIGHBOURS_COVER * len(nodes))
        if 2 * len(nodes) > self._rows and len(list(islice(with_ids, fewest))) == fewest:
            raise InputError(
                "Each row seems to list several neighbours of one node, and any two columns would hold only some of "
                "the edges. Save the table with one row for each edge."
            )
