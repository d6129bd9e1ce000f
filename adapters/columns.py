"""Find the two columns of a table that hold the ends of its edges."""

import re
from collections.abc import Sequence

from rgg_graph.adapters.column_values import ColumnValues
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
ROW_NUMBERS = {"", "id", "index", "edgeid", "unnamed:0", "_indexlevel0"}
_TIME_WORDS = {"time", "date", "datetime", "timestamp"}
_NEO4J_END = re.compile(r"(:(?:START|END)_ID)(?:\((.*)\))?(?:\{.*\})?$", re.IGNORECASE)
_APOC_COLUMN = re.compile(r"(_id|_start|_end):id", re.IGNORECASE)

# The two ends of a graph's edges draw on the same ids, so this share of values in common confirms two columns.
_SOME_OVERLAP = 0.2


def plain(name: str) -> str:
    """Return a column's name without the case and spacing that people vary."""
    if neo4j_end := _NEO4J_END.search(name.strip()):
        return neo4j_end[1].lower()
    if typed := _APOC_COLUMN.fullmatch(name.strip()):
        return typed[1].lower()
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


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+", name)


def _is_measure(name: str) -> bool:
    return plain(name) in _MEASURES or any(word.lower() in _TIME_WORDS for word in _words(name))


def are_paired(source: str, target: str) -> bool:
    """Return whether two names differ only by words such as "from" and "to"."""
    words = _words(source), _words(target)
    if len(words[0]) != len(words[1]):
        return False
    differences = [(one.lower(), other.lower()) for one, other in zip(*words, strict=True) if one != other]
    return len(differences) == 1 and differences[0] in _PAIRED_WORDS


def _candidates(names: Sequence[str], row_numbers: set[str] = ROW_NUMBERS) -> list[int]:
    """Return the positions of the columns other than measures and row numbers."""
    left = list(range(len(names)))
    if len(left) > 2:
        left = [column for column in left if not _is_measure(names[column])]
    return [column for column in left if plain(names[column]) not in row_numbers] if len(left) > 2 else left


def _first_pair(names: Sequence[str], left: list[int]) -> tuple[int, int] | None:
    if len(left) < 2:
        return None
    first, second = left[:2]
    if are_paired(names[second], names[first]):
        return second, first
    if are_paired(names[first], names[second]):
        return first, second
    # One end beside its weight, as where the other end's column was lost, is not a pair.
    return (first, second) if left == [first, first + 1] and plain(names[second]) not in _MEASURES else None


def likely_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the ends by the names alone, or None if those leave them in doubt."""
    return standard_ends(names) or _first_pair(names, _candidates(names))


def choose_ends(names: Sequence[str], values: ColumnValues) -> tuple[int, int] | None:
    """Like `likely_ends`, but the values can overrule names that are not standard, or settle what they leave open."""
    if len(names) <= 2 or standard_ends(names):
        return likely_ends(names)
    left = _candidates(names)
    named = _first_pair(names, left)
    is_paired = named is not None and are_paired(names[named[0]], names[named[1]])
    if not is_paired and any(plain(name) == "id" and values.repeat(column) for column, name in enumerate(names)):
        left = _candidates(names, ROW_NUMBERS - {"id"})  # an id that repeats is a node's
        named = _first_pair(names, left)
    compared = [column for column, name in enumerate(names) if not _is_measure(name)]
    # In a graph of few edges, row numbers cover the same values as the two ends do.
    values.refuse_lists_of_neighbours(compared, fewest=3 if named else 2)
    if named is None and len(left) < 2:
        return None
    ends = named or (left[0], left[1])
    others = values.overlaps(column for column in compared if column in left or plain(names[column]) == "id")
    own = others.pop((min(ends), max(ends)), 0)
    if named is None:
        rivals = (share for pair, share in others.items() if set(pair) <= set(left))
        return ends if own > max(_SOME_OVERLAP, 2 * max(rivals, default=0)) else None
    for pair, share in others.items():
        is_rival = not is_paired and share > 2 * own if set(pair) & set(ends) else not values.describe(pair, ends)
        if is_rival and share > _SOME_OVERLAP:
            return None
    return named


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
