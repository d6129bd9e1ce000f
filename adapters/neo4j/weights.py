"""Which relationship property, or which column of a query, holds the weights."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.selection import Selection
from rgg_graph.adapters.weights import (
    SAMPLE_ROWS,
    EdgeColumns,
    could_be_weights,
    is_own_output,
    no_such_weight,
    with_weights,
)
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.queries.cypher import quoted, statement


def with_weight_found(database: Database, selection: Selection) -> Selection:
    """Return the selection with the spellings of its weight: in any case, and a query's column before a property."""
    if selection.weight is None:
        return selection
    if is_own_output(str(selection.weight)):
        raise InputError(f"{selection.weight!r} is what rgg-graph writes, and no evidence. Choose another weight.")
    names = selection.weight_among(selection.columns)[:1]
    if not names and not selection.derived:
        names = selection.weight_among(name for (name,) in database.rows(statement("property_keys")))
    return replace(selection, weight_names=names)


def with_read_weights(
    database: Database, selection: Selection, graph: Graph, words: pa.ChunkedArray | None, relationships: pa.Array
) -> Graph:
    """Return the graph with `words`, one for each edge, as its weights, and the names of its other numbers."""
    if selection.weight is None:
        return graph
    numeric = _numeric_properties(database, selection, relationships)
    others = [name for name in numeric if name not in selection.weight_names]
    if words is not None and pc.max(pc.binary_length(words)).as_py():
        name = next((name for name in selection.weight_names if name in numeric), selection.weight_names[0])
        columns = EdgeColumns([name], lambda column, rows: pc.replace_substring(words[:rows], "\xa0", " "), own=0)
        graph = with_weights(graph, columns, selection.weight is True or name)
    elif len(graph.sources) and selection.weight is not True:
        raise no_such_weight(str(selection.weight), others + _numeric_columns(database, selection))
    if graph.weights is None:  # this runs the query again, so it is done only where it may help
        others += _numeric_columns(database, selection)
    return replace(graph, other_numbers=tuple(dict.fromkeys(others)))


def _numeric_properties(database: Database, selection: Selection, relationships: pa.Array) -> list[str]:
    if selection.derived or not len(relationships):
        return []
    sample = relationships.take(np.arange(0, len(relationships), len(relationships) // SAMPLE_ROWS + 1))
    rows = database.rows(statement("numeric_properties"), ids=" ".join(sample.to_pylist()))
    return [name for (name,) in rows if could_be_weights(name)]


def _numeric_columns(database: Database, selection: Selection) -> list[str]:
    names = [name for name in selection.columns if name not in selection.weight_names and could_be_weights(name)]
    if not names or selection.query is None:
        return []
    parts = {"query": selection.query, "columns": ", ".join(map(quoted, names)), "rows": str(SAMPLE_ROWS)}
    rows = database.rows(f"{selection.prefix}\n{statement('numeric_columns', **parts)}", **selection.parameters)
    return [names[column] for (column,) in rows]
