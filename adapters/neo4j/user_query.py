"""Check the user's own query, and make it one that our statements can hold as a subquery."""

import re
from dataclasses import replace
from functools import partial

import neo4j
from neo4j.graph import Node, Relationship

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.errors import DatabaseError
from rgg_graph.adapters.neo4j.explanations import code_of
from rgg_graph.adapters.neo4j.selection import MARK, Selection
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS
from rgg_graph.core.progress import stage
from rgg_graph.queries.cypher import quoted, statement

NOT_IDS = "The query must return nodes or relationships themselves, not ids."

# `--`, or brackets that name no type, or whose type is a negation, a wildcard or an expression.
_ANY_TYPE = re.compile(r"-\s*-|-\s*\[(?!\s*\w*\s*:)|-\s*\[\s*\w*\s*:[^\]{]*(?:[!%]|\$\w*\()")
_NAME_STRING_OR_COMMENT = re.compile(
    r"""(?P<name>`[^`]*`)|(?P<string>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_PREFIX = re.compile(r"(?:CYPHER\b\s*(?:[\d.]+\s+)?(?:\w+\s*=\s*\w+\s+)*|(?:PROFILE|EXPLAIN)\s+)*", re.IGNORECASE)


def with_checked_query(database: Database, selection: Selection, query: str) -> Selection:
    """Return the selection, ready to read."""
    text = _NAME_STRING_OR_COMMENT.sub(lambda found: found["name"] or found["string"] or " ", query).strip()
    body = _PREFIX.sub("", text, count=1)
    prefix = re.sub(r"(?i)\b(?:PROFILE|EXPLAIN)\s", "", text.removesuffix(body))
    body = body.rstrip("; \t\r\n")
    if not body:
        raise InputError("The query is empty. Give one that returns `relationship`, or leave --query out.")

    columns, kind = database.transact(partial(_explain, f"{prefix} {body}", selection))
    if kind != "r":
        raise InputError("The query must only read.")
    derived = "relationship" not in columns
    if derived and not set(ENDS) <= set(columns):
        raise InputError(
            "The query must return relationships as `relationship`, or nodes as `source` and `target`."
            f" It returns: {listed(columns)}."
        )
    if derived:
        _refuse_own_output(database, body)
    others = tuple(name for name in columns if name not in ("relationship", *ENDS))
    checked = replace(selection, query=body, prefix=prefix, derived=derived, columns=others)
    try:
        database.transact(partial(_explain, checked.statement("count_query"), checked))
    except DatabaseError as error:
        if not code_of(error.__cause__).endswith("SyntaxError"):
            raise
        return database.transact(partial(_by_element_ids, checked))
    return checked


def _explain(query: str, selection: Selection, transaction: neo4j.Transaction) -> tuple[list[str], str | None]:
    plan = transaction.run(f"EXPLAIN {query}", dict(selection.parameters))
    return list(plan.keys()), plan.consume().query_type


def _by_element_ids(selection: Selection, transaction: neo4j.Transaction) -> Selection:
    """Run a query that cannot be a subquery, as when a column has no alias; return one that finds the same again."""
    columns, kind = (ENDS, Node) if selection.derived else (("relationship",), Relationship)
    ids: dict[str, list[str]] = {column: [] for column in columns}
    values: dict[str, list[float | str | None]] = {column: [] for column in selection.columns}
    weight = selection.weight_among(selection.columns)[:1]
    with stage("Running the query"):
        for record in transaction.run(f"{selection.prefix} {selection.query}", dict(selection.parameters)):
            for column in columns:
                element = record[column]
                if not isinstance(element, kind | None):
                    raise InputError(f"`{column}` holds {element!r:.60}. {NOT_IDS}")
                ids[column].append("" if element is None else element.element_id)
            for column, cells in values.items():
                value = record[column]
                cells.append(
                    value if isinstance(value, int | float | None) else str(value) if column in weight else None
                )
    # Only the columns that could be weights go back to the server.
    values = {column: cells for column, cells in values.items() if column in weight or any(cells)}
    more = "".join(f", $values[{place}][row] AS {quoted(column)}" for place, column in enumerate(values))
    query = statement("pairs_by_id" if selection.derived else "relationships_by_id", columns=more)
    parameters = {name: " ".join(ids[name]) for name in columns} | {"values": list(values.values())}
    return replace(selection, query=query, prefix="", parameters=parameters, columns=tuple(values))


def _refuse_own_output(database: Database, query: str) -> None:
    """Pairs of nodes cannot be filtered by the mark afterwards, so the query itself must avoid what we created."""
    code = _NAME_STRING_OR_COMMENT.sub(lambda found: found["name"] or " ", query)
    if MARK in code:
        return
    for (name,) in database.rows(statement("generated_types", mark=MARK)):
        if _ANY_TYPE.search(code) or re.search(rf"[:|(]\s*(?:{re.escape(name)}\b|{re.escape(quoted(name))})", code):
            raise InputError(
                f"The query could follow the {name} relationships that rgg-graph created, and they are no evidence."
                f"\nName other types in every pattern, or require that `{MARK}` IS NULL."
            )
