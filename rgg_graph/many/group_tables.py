"""The two tables that are made from the ledger: the input's rows with their distances, and the summary."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from rgg_graph.adapters.files.grouped_edges import GroupedEdges
from rgg_graph.adapters.files.new_columns import NewColumns
from rgg_graph.adapters.files.spill import Spill
from rgg_graph.many.group_job import EDGE_VALUES
from rgg_graph.many.ledger import Ledger

_GROUPS_A_PART = 10_000
_TEXT, _COUNT = pa.string(), pa.int64()
_SUMMARY = pa.schema(
    {
        "group": _TEXT,
        "status": _TEXT,
        "rows": _COUNT,
        "nodes": _COUNT,
        "edges": _COUNT,
        "verdict": _TEXT,
        "dimension": _COUNT,
        "shape": _TEXT,
        "unit": _TEXT,
        "weights": _TEXT,
        "directions": pa.bool_(),
        "anchors": _COUNT,
        "rows_not_fitted": _COUNT,
        "file": _TEXT,
        "message": _TEXT,
        "warnings": _TEXT,
    }
)


def distance_parts(edges: GroupedEdges, ledger: Ledger, columns: NewColumns) -> Iterator[pa.Table]:
    """Yield the rows in the input's order. Those of a group without a fit have empty cells."""
    with closing(Spill()) as by_part:
        all_fitted = True
        for name in edges.groups:
            if stored := ledger.edges(name):
                values, rows = np.frombuffer(stored, EDGE_VALUES), edges.rows(name)
                all_fitted &= bool(values["fitted"].all())
                table = pa.table({"row": rows, **{field: values[field] for field in EDGE_VALUES.fields or ()}})
                by_part.deal(table, *edges.parts_of(rows))
        for number, (start, part) in enumerate(edges.parts()):
            found = {field: np.ma.masked_all(len(part), EDGE_VALUES[field]) for field in EDGE_VALUES.fields or ()}
            if number in by_part:
                table = by_part[number]
                for field, column in found.items():
                    column[table["row"].to_numpy() - start] = table[field].to_numpy()
            yield columns.added(
                part, found["distance"], found["standard_error"], None if all_fitted else found["fitted"]
            )


def summary_parts(edges: GroupedEdges, ledger: Ledger) -> Iterator[pa.Table]:
    """Yield a row for each group, in the order in which they first come in the input."""

    def row(name: str) -> dict[str, Any]:
        summary = ledger.summary(name)
        return summary | {
            "group": name,
            "rows": edges.groups.row_count(name),
            "warnings": " ".join(summary["warnings"]),
        }

    rows = map(row, edges.groups)
    while part := list(islice(rows, _GROUPS_A_PART)):
        yield pa.Table.from_pylist(part, _SUMMARY)
