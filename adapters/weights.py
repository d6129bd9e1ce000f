"""Choose which of the values on a graph's edges are its weights. What they mean is left to the method."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rgg_graph.adapters.columns import ROW_NUMBERS, column_position, listed, plain
from rgg_graph.adapters.numbers import as_numbers, holds_numbers
from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.errors import InputError, NotANumberError
from rgg_graph.core.graph import Graph

# True for the input's own weights, None for none, or a column's name or number.
Choice: TypeAlias = bool | str | int | None
Weight: TypeAlias = Choice | ArrayLike

WEIGHT = "weight"
# Enough rows to see what a column holds.
SAMPLE_ROWS = 200
_COLUMNS_SAMPLED = 50
_NEO4J_TYPE = re.compile(r"(?i):(?:int|long|short|byte|float|double|string)$")
_OWN_OUTPUT = re.compile(r"latentdistance|standarderror$")


@dataclass(frozen=True, eq=False)
class EdgeColumns:
    """The columns, attributes or properties of a graph's edges.

    Attributes:
        names: Their names, in the input's order.
        cells: Given a position and a number of rows, or None for all, returns the top of that column.
        ends: The positions of the edges' ends, where those are columns too. Only then do columns have numbers.
        own: The position of the column that the format defines as the weight, whatever it is called.
        separator: The character between the cells of a text file.
    """

    names: Sequence[str]
    cells: Callable[[int, int | None], Any]
    ends: tuple[int, ...] = ()
    own: int | None = None
    separator: str | None = None

    @classmethod
    def of_records(cls, records: Sequence[Mapping[Any, Any]]) -> "EdgeColumns":
        """Take a mapping of attributes for each edge."""
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        return cls(list(map(str, keys)), lambda column, rows: [record.get(keys[column]) for record in records[:rows]])

    def numeric(self, besides: int | None = None) -> tuple[str, ...]:
        """Return the names of the columns that could be weights."""
        others = [column for column in range(len(self.names)) if column not in (*self.ends, besides)]
        sampled = (column for column in others[:_COLUMNS_SAMPLED] if could_be_weights(self.names[column]))
        return tuple(self.names[column] for column in sampled if holds_numbers(self.cells(column, SAMPLE_ROWS)))

    def find(self, name: str) -> int | None:
        """Return the position of a column, given its name in any case and without Neo4j's type, or its number."""
        if name.isdecimal() and not self.ends and name not in self.names:
            return None
        exact = name in self.names
        return column_position(self.names if exact else [_NEO4J_TYPE.sub("", each) for each in self.names], name)


NO_COLUMNS = EdgeColumns((), lambda column, rows: ())


def is_own_output(name: str) -> bool:
    """Return whether this is one of the usual names of what rgg-graph writes."""
    return bool(_OWN_OUTPUT.search(plain(_NEO4J_TYPE.sub("", name))))


def could_be_weights(name: str) -> bool:
    return plain(name) not in ROW_NUMBERS and not is_own_output(name)


def with_weight_marked(names: Sequence[str], weight: Choice) -> list[str]:
    """Return a table's names with the chosen column's as "weight", so that it is not taken for an end."""
    chosen = column_position(names, weight) if isinstance(weight, str) else None
    return [WEIGHT if column == chosen and len(names) > 2 else name for column, name in enumerate(names)]


def as_choice(weight: Any) -> Choice:
    """Return `weight` as True, None or text."""
    if weight is None or isinstance(weight, bool | np.bool_):
        return True if weight else None
    if isinstance(weight, str | Integral):
        return str(weight)
    raise InputError(f"weight must be the name or the number of a column, or None, not {weight!r:.60}.")


def is_listed(weight: Weight) -> bool:
    """Return whether `weight` holds the values themselves."""
    return isinstance(weight, Sized) and not isinstance(weight, str | bytes | Mapping | set) and np.iterable(weight)


def without_weights(graph: Graph) -> Graph:
    if graph.weights is None and graph.no_edge is None and not graph.other_numbers:
        return graph
    return replace(graph, weights=None, weight_name=None, other_numbers=(), no_edge=None)


def with_weights(graph: Graph, columns: EdgeColumns, weight: Choice) -> Graph:
    """Return the graph with the chosen column as its weights, and the names of the other numeric ones."""
    graph = without_weights(graph)
    if weight is None:
        return graph
    if weight is not True:
        weighted = _with_column(graph, columns, _named(columns, str(weight)))
        if weighted.weights is not None and len(weighted.weights) and np.isnan(weighted.weights).all():
            warnings.warn(
                f"Every edge lacks a value in {weighted.weight_name!r:.40}, so there are no weights.", stacklevel=2
            )
        return weighted
    try:
        if (position := weight_position(columns, weight)) is not None:
            weighted = _with_column(graph, columns, position)
            if weighted.weights is not None and not np.isnan(weighted.weights).all():
                return weighted
    except InputError as error:  # nobody asked for this column, so it must not stop the fit
        warnings.warn(f"The weights are not used. {error} To say so, pass weight=None or --no-weight.", stacklevel=2)
        return replace(graph, other_numbers=tuple(name for name in columns.numeric() if plain(name) != WEIGHT))
    return replace(graph, other_numbers=columns.numeric())


def weight_position(columns: EdgeColumns, weight: Choice) -> int | None:
    """Return the position of the chosen column, if there is one."""
    if weight is not True:
        return None if weight is None else _named(columns, str(weight))
    position = columns.find(WEIGHT) if columns.own is None else columns.own
    return None if position in columns.ends else position


def with_listed_weights(graph: Graph, values: Any) -> Graph:
    """Return the graph with one given value for each row, in the rows' order."""
    if getattr(values, "ndim", 1) != 1 or len(values) != len(graph.sources):
        shape = getattr(values, "shape", (len(values),))
        raise InputError(f"weight needs one value for each of the {len(graph.sources):,} edges, not shape {shape}.")
    weights = _numbers(graph, EdgeColumns([WEIGHT], lambda column, rows: values), 0)
    return replace(without_weights(graph), weights=weights)


def with_entries(graph: Graph, entries: FloatArray, weight: Choice) -> Graph:
    """Take a matrix's entries for the weights, unless all are 1 and so only say which nodes are joined."""
    if weight not in (True, None, WEIGHT):
        raise InputError(f"A matrix has no column {weight!r}: its entries are the weights. Leave the option out.")
    if weight is None or ((entries == 1) | (graph.sources == graph.targets)).all():
        return without_weights(graph)
    return replace(graph, weights=entries.astype(float, copy=False), weight_name=None)


def no_such_weight(name: str, choices: Iterable[str]) -> InputError:
    return InputError(f"The edges have no {name!r} to use as the weight. {_choices(choices)}")


def _choices(names: Iterable[str]) -> str:
    numeric = listed(list(names))
    return f"These hold numbers: {numeric}." if numeric else "Nothing else on the edges holds numbers."


def _named(columns: EdgeColumns, name: str) -> int:
    position = columns.find(name) if name.strip() else None  # a shell's unset variable must not pick row numbers
    if position is None:
        raise no_such_weight(name, columns.numeric())
    if position in columns.ends:
        counting = ", counting from 1," if name not in columns.names and name.isdecimal() else ""
        raise InputError(f"Column {name!r}{counting} holds ends of the edges. {_choices(columns.numeric())}")
    return position


def _with_column(graph: Graph, columns: EdgeColumns, position: int) -> Graph:
    weights, name = _numbers(graph, columns, position), columns.names[position]
    return replace(graph, weights=weights, weight_name=name, other_numbers=columns.numeric(besides=position))


def _numbers(graph: Graph, columns: EdgeColumns, position: int) -> FloatArray:
    try:
        return as_numbers(columns.cells(position, None), columns.separator)
    except NotANumberError as error:
        source, target = (graph.ids.item(ends[error.row]) for ends in (graph.sources, graph.targets))
        others = columns.numeric(besides=position)
        raise InputError(
            f"Row {error.row + 1:,} of the edges, from {source!r:.60} to {target!r:.60}, has {error.cell!r:.40} in "
            f"{columns.names[position]!r:.40}, which {error.reason}." + (f" {_choices(others)}" if others else "")
        ) from None
