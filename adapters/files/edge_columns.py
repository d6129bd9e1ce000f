"""Where each format keeps the values that could be weights."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.weights import WEIGHT, EdgeColumns

# The keys of dicts are looked for in this many rows.
_DICTS_SAMPLED = 1000


def table_columns(table: pa.Table, ends: tuple[int, int] = (0, 1), separator: str | None = None) -> EdgeColumns:
    """Return the columns of a table whose ends come first, in the order of a file that had them at `ends`."""
    others = iter(range(2, table.num_columns))
    order = [ends.index(column) if column in ends else next(others) for column in range(table.num_columns)]
    names = [table.column_names[column] for column in order]
    return EdgeColumns(names, lambda column, rows: table[order[column]][:rows], ends, separator=separator)


def with_third_as_weight(columns: EdgeColumns) -> EdgeColumns:
    """NCOL and KONECT define a third column without a name as the weight."""
    return replace(columns, own=2) if columns.ends == (0, 1) and "column_3" in columns.names[2:3] else columns


def dict_columns(dicts: pa.ChunkedArray) -> EdgeColumns:
    """Return the attributes in the dicts that NetworkX writes after each edge."""
    weighted = dicts.filter(pc.match_substring(dicts, f"'{WEIGHT}': ", ignore_case=True))
    sample = " ".join([*dicts[:_DICTS_SAMPLED].to_pylist(), *weighted[:1].to_pylist()])
    names = list(dict.fromkeys(re.findall(r"(?:\{|, )'([^'\\]+)': ", sample)))

    def cells(column: int, rows: int | None) -> pa.ChunkedArray:
        # NumPy's numbers are written as np.float64(1.5).
        pattern = rf"(?:\{{|, )'\Q{names[column]}\E': (?:np\.\w+\()?'?(?P<value>[^,}})']*)"
        return pc.struct_field(pc.extract_regex(dicts[:rows], pattern), "value")

    return EdgeColumns(names, cells)
