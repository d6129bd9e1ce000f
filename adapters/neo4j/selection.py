"""Which part of a database is the graph, checked against what the database has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.weights import WEIGHT, Choice
from rgg_graph.core.errors import InputError
from rgg_graph.queries.cypher import quoted, statement

# Relationships that we create carry this property, and no read takes them for evidence.
MARK = "rgg_graph_generated"
# The mark's value: the version of what such a relationship stores.
MARK_VERSION = 1
EVERYTHING = "*"

_MOST_NAMES_LISTED = 30


def as_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one name or several as a tuple without repeats."""
    given = tuple(dict.fromkeys([names] if isinstance(names, str) else names or ()))
    any_of(given)  # refuses what cannot be a name
    return given


def any_of(names: Iterable[str]) -> str:
    """Return Cypher such as ":`A`|`B`"; without names, nothing, which matches all."""
    alternatives = "|".join(map(quoted, names))
    return alternatives and f":{alternatives}"


@dataclass(frozen=True)
class Selection:
    """Labels and types, or a query; and the property that names the nodes.

    Attributes:
        derived: Whether the query returns pairs of nodes, which have no relationship to write on.
        prefix: The query's own `CYPHER` options, which must stand before the whole statement.
        columns: The query's columns other than those that give the edges.
        weight: The weight that was asked for.
        weight_names: The column, or the properties, that answer to it.
    """

    labels: tuple[str, ...]
    types: tuple[str, ...]
    key_property: str | None
    query: str | None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    derived: bool = False
    prefix: str = ""
    columns: tuple[str, ...] = ()
    weight: Choice = None
    weight_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.query is not None and (self.labels or self.types):
            raise InputError("Give either a query, or labels and relationship types, not both.")
        if self.query is None and self.parameters:
            raise InputError("Query parameters need a query.")

    def weight_among(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return the names that answer to the weight. By default that is "weight" in any case, the exact one first."""
        wanted = WEIGHT if self.weight is True else str(self.weight or "")
        alike = sorted((name for name in names if name.lower() == wanted.lower()), key=lambda name: name != wanted)
        return (wanted,) if self.weight is not True and wanted in alike else tuple(alike)

    def stored_weight(self, relationship: str) -> str:
        """Return Cypher for the weight that a relationship holds, which is null if it comes from elsewhere."""
        names = (name for name in self.weight_names if name not in self.columns)
        return f"coalesce({', '.join([*(f'{relationship}.{quoted(name)}' for name in names), 'null'])})"

    def statement(self, name: str) -> str:
        """Return a statement that reads or counts the selection."""
        parts = {"mark": MARK, "labels": any_of(self.labels), "types": any_of(self.types)}
        column = next((quoted(name) for name in self.weight_names if name in self.columns), None)
        word = statement("weight_word", value=column or self.stored_weight("relationship"))
        parts["weight"] = f"\n{word}" if self.weight_names else ""
        if self.query is not None:
            parts["pairs"] = statement(
                "query_pairs" if self.derived else "query_relationships", query=self.query, **parts
            )
        key = "null" if self.key_property is None else f"node.{quoted(self.key_property)}"
        parts |= {"entry": statement("node_entry", key=key), "edges": statement("node_edges", **parts)}
        return f"{self.prefix}\n{statement(name, **parts)}"

    def resolved(self, database: Database) -> "Selection":
        """Return the selection with its labels and types filled in. A name that the database lacks is an error."""
        labels = () if EVERYTHING in self.labels else self.labels
        if labels:
            _require_known("label", labels, [name for (name,) in database.rows(statement("labels"))])
        known = [name for (name,) in database.rows(statement("relationship_types"))]
        _require_known("relationship type", [name for name in self.types if name != EVERYTHING], known)
        if self.types and EVERYTHING not in self.types:
            return replace(self, labels=labels)
        if len(known) > 1:
            counts = database.rows(statement("count_by_type", labels=any_of(labels), mark=MARK))
            if len(counts) > 1 and not self.types:
                types = ", ".join(f"{name!r} ({count:,})" for name, count in counts[:_MOST_NAMES_LISTED])
                raise InputError(
                    f"There are {len(counts):,} relationship types: {types}."
                    f"\nChoose with --type (relationship_types=), or mix them all with {EVERYTHING!r}."
                )
            known = [name for name, _ in counts]
        return replace(self, labels=labels, types=tuple(known))


def _require_known(kind: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            likeliest = sorted(known, key=lambda other: -SequenceMatcher(None, name.lower(), other.lower()).ratio())
            raise InputError(
                f"No {kind} {name!r}. The database has: {listed(likeliest, _MOST_NAMES_LISTED) or 'none'}."
            )
