"""Load the Cypher files, and quote the names that Cypher cannot take as parameters."""

from functools import cache
from pathlib import Path
from string import Template

from rgg_graph.core.errors import InputError

_STATEMENTS = Path(__file__).with_name("statements")
_RECIPES = Path(__file__).with_name("recipes")


class _Statement(Template):
    delimiter = "@"  # `$` marks Cypher's own parameters


def quoted(name: str) -> str:
    """Return a label, type or property name as a Cypher identifier that means exactly `name`."""
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"{name!r} cannot be the name of a label, relationship type or property.")
    # Cypher decodes \uXXXX before it looks for backticks, so a backslash must itself arrive encoded.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


@cache
def _template(name: str) -> _Statement:
    return _Statement((_STATEMENTS / f"{name}.cypher").read_text(encoding="utf-8").strip())


def statement(name: str, /, **parts: str) -> str:
    """Return one of the adapter's statements, with each `@part` replaced by Cypher whose names are already quoted."""
    return _template(name).substitute(parts)


def recipe_names() -> list[str]:
    """Return the names of the queries that put the written values to use."""
    return sorted(path.stem for path in _RECIPES.glob("*.cypher"))


def recipe(name: str) -> str:
    """Return a recipe's Cypher, ready to run. Its opening comment names its parameters."""
    if name not in recipe_names():
        raise InputError(f"No recipe {name!r}. There are: {', '.join(recipe_names())}.")
    return (_RECIPES / f"{name}.cypher").read_text(encoding="utf-8")
