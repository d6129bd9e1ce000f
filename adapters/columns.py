"""Find the two columns of a table that hold the ends of its edges."""

import re
from collections.abc import Sequence

from rgg_graph.core.errors import InputError

# Names that mean an edge's ends wherever they stand, as `plain` spells them. Earlier pairs win.
_END_NAMES = [
    (":start_id", ":end_id"),  # neo4j-admin import
    ("_start", "_end"),  # APOC export
    ("source", "target"),
    ("~from", "~to"),  # Gremlin
    ("src", "dst"),
    ("sourceid", "targetid"),
    ("sourcenodeid", "targetnodeid"),  # Graph Data Science
    ("fromnodeid", "tonodeid"),  # SNAP
]
# Words that make a pair of names, as in from_airport and to_airport. They may as well name two dates.
_PAIRED_WORDS = [
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("from", "to"),
    ("start", "end"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("head", "tail"),
    ("row", "col"),
    ("left", "right"),
    ("1", "2"),
    ("a", "b"),
    ("i", "j"),
    ("u", "v"),
    ("n", "m"),
]
_MEASURES = {"weight", "count", "value", "score", "distance", "length", "latentdistance", "standarderror", "fitted"}
_MEASURES |= {"type", "label", "time", "timestamp", "date", "year"}
_ROW_NUMBERS = {"", "id", "index", "edgeid", "unnamed:0"}
_NEO4J_END = re.compile(r"(:(?:START|END)_ID)(?:\((.*)\))?(?:\{.*\})?$", re.IGNORECASE)


def plain(name: str) -> str:
    """Return a column's name without the case and spacing that people vary."""
    if neo4j_end := _NEO4J_END.search(name.strip()):
        return neo4j_end[1].lower()
    return re.sub(r"(?<=.)[\s_.-]+", "", name.strip().casefold())


def neo4j_id_space(name: str) -> str | None:
    """Return "Person" for `:START_ID(Person)`, "" for `:START_ID`, and None for other names."""
    neo4j_end = _NEO4J_END.search(name.strip())
    return (neo4j_end[2] or "") if neo4j_end else None


def standard_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the ends if they have names that can mean nothing else."""
    spelled = [plain(name) for name in names]
    for source, target in _END_NAMES:
        if spelled.count(source) == spelled.count(target) == 1:
            return spelled.index(source), spelled.index(target)
    return None


def are_paired(source: str, target: str) -> bool:
    """Return whether two names differ only by words such as "from" and "to"."""
    words = [re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+", name) for name in (source, target)]
    if len(words[0]) != len(words[1]):
        return False
    differences = [(one.lower(), other.lower()) for one, other in zip(*words, strict=True) if one != other]
    return len(differences) == 1 and differences[0] in _PAIRED_WORDS


def likely_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the ends, or None if the names leave them in doubt."""
    if standard := standard_ends(names):
        return standard
    left = list(range(len(names)))
    for others in (_MEASURES, _ROW_NUMBERS):
        if len(left) > 2:
            left = [column for column in left if plain(names[column]) not in others]
    if len(left) < 2:
        return None
    first, second = left[:2]
    if are_paired(names[second], names[first]):
        return second, first
    if are_paired(names[first], names[second]):
        return first, second
    # One end beside its weight, as where the other end's column was lost, is not a pair.
    return (first, second) if left == [first, first + 1] and plain(names[second]) not in _MEASURES else None


def column_position(names: Sequence[str], wanted: str) -> int | None:
    """Return the position of a column given by name, in any case, or by number counting from 1."""
    for spell in (str, plain):
        matches = [position for position, name in enumerate(names) if spell(name) == spell(wanted)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {wanted!r}. Choose one by its number.")
        if matches:
            return matches[0]
    return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= len(names) else None


def listed(names: Sequence[str], most: int = 12) -> str:
    """Return names for a one-line message."""
    return ", ".join(f"{name!r:.40}" for name in names[:most]) + (", ..." if len(names) > most else "")
