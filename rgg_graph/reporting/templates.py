"""Fill in this package's HTML templates."""

from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> bytes:
    """Return a page in UTF-8. An id may hold half a surrogate pair, which is spelled out."""
    return _environment().get_template(template).render(**values).encode(errors="backslashreplace")


@cache
def _environment() -> Environment:
    loader = PackageLoader("rgg_graph.reporting", ".")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(grouped="{:,}".format, rounded=_rounded)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _rounded(value: float | None, decimals: int | None = None) -> str:
    """Round to three significant figures, or to `decimals`."""
    if value is None or not np.isfinite(value):
        return "unknown"
    if decimals is not None:
        return f"{value:z.{decimals}f}"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
