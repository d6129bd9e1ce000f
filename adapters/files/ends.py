"""Choose the two columns of a file that hold the ends of its edges: by the options, the names and the values."""

import warnings

import pyarrow as pa

from rgg_graph.adapters.column_values import ColumnValues
from rgg_graph.adapters.columns import choose_ends, column_position, listed, standard_ends
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.text_ids import printed
from rgg_graph.adapters.weights import with_weight_marked
from rgg_graph.core.errors import InputError

# The two ends of a graph's edges draw on the same ids, and this much overlap overrules the order of the columns.
_MUCH_OVERLAP = 0.5
# No list of edges is as short as it is wide, if it has more columns than this.
_WIDE = 5


def named_ends(table: pa.Table, options: ReadOptions) -> tuple[int, int]:
    """Return the positions of the ends in a table with a header."""
    names = table.column_names
    ends = chosen_ends(names, options) or standard_ends(names)
    if ends := ends or choose_ends(with_weight_marked(names, options.weight), _values(table)):
        return ends
    raise InputError(
        f"Cannot tell which two of the columns {listed(names)} hold the ends of the edges. "
        "If each row is one edge, give --source and --target."
    )


def unnamed_ends(table: pa.Table, options: ReadOptions, split_at_spaces: bool) -> tuple[int, int]:
    """Take the first two columns of a table without a header, unless the values speak against it."""
    if ends := chosen_ends(table.column_names, options):
        return ends
    if table.num_columns == 2:
        return 0, 1
    if table.num_columns > _WIDE and table.num_columns - len(table) in (0, 1):
        raise InputError("This is a square matrix, not a list of edges. Save it as Matrix Market, or list its edges.")
    values = _values(table)
    values.refuse_lists_of_neighbours()
    others = values.overlaps(range(table.num_columns))
    first_two = others.pop((0, 1), 0)
    best = max(others, key=others.__getitem__, default=(0, 1))
    if others.get(best, 0) <= _MUCH_OVERLAP:
        return 0, 1
    numbers, gap = f"columns {best[0] + 1} and {best[1] + 1}", best[1] - best[0]
    if others[best] <= 2 * first_two:
        warnings.warn(
            f"There is no header. Took the first two columns for the ends, though {numbers} share their values too.",
            stacklevel=2,
        )
        return 0, 1
    if split_at_spaces and gap > 1 and table.num_columns >= 2 * gap:
        raise InputError(
            f"The node ids seem to hold spaces, which also separate the columns: {numbers} share their values. "
            "Save the edges with tabs or commas between the columns."
        )
    raise InputError(
        f"There is no header, and the node ids seem to be in {numbers}, not the first two. "
        "Give their numbers with --source and --target."
    )


def _values(table: pa.Table) -> ColumnValues:
    return ColumnValues(lambda column, rows: printed(table[column][:rows]), len(table), table.num_columns)


def chosen_ends(names: list[str], options: ReadOptions) -> tuple[int, int] | None:
    """Return the positions that --source and --target give, if any."""
    if options.source is None or options.target is None:
        return None
    source, target = column_position(names, options.source), column_position(names, options.target)
    if source is None or target is None:
        raise InputError(
            f"No column {options.source if source is None else options.target!r}. The file has: {listed(names)}."
        )
    if source == target:
        raise InputError(f"--source and --target are the same column, {names[source]!r}.")
    return source, target
