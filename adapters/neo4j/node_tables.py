"""Read some properties of a graph's nodes, to name and colour them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import neo4j

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def read_node_table(batches: Batches, nodes: Nodes, names: Sequence[str]) -> pd.DataFrame:
    """Return these properties, indexed by the nodes' ids. A node that has gone since the read has none."""
    import pandas as pd

    names, ids = list(dict.fromkeys(names)), nodes.snapshot.graph.ids
    cells: list[Any] = [[None] * len(names)] * len(ids)

    def note(batch: IntArray, record: neo4j.Record) -> None:
        for row, values in zip(batch[record[0]].tolist(), record[1], strict=True):
            cells[row] = values

    read = partial(nodes.ask, nodes.statement("read_properties"), names=names)
    batches.run("Reading node properties", nodes.rows(), read, note, writes=False)
    # As objects, since a column of whole numbers with gaps would otherwise lose digits.
    table = pd.DataFrame(cells, pd.Index(ids, name="node"), names, dtype=object)
    if absent := [name for name in names if table[name].isna().all()]:
        others = partial(nodes.ask, nodes.statement("property_names"), nodes.rows()[: batches.size])
        known = listed(sorted(batches.database.transact(others)[0])) or "none"
        raise InputError(f"No node of this graph has the property {absent[0]!r}. They have: {known}.")
    return table
