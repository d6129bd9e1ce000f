"""Turn a value for each node into what the map colours by: a scale of numbers, or some categories."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np

from rgg_graph.adapters.node_tables import spelled
from rgg_graph.adapters.numbers import as_numbers
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import NotANumberError

# Whole numbers with no more values than this are taken for the codes of groups.
_MOST_CODES = 12
# The ends of a scale leave out a few outliers, which would squeeze the rest into one colour.
_SCALE_QUANTILES = (0.02, 0.98)
# Positive values whose ends differ by more than this factor get a logarithmic scale.
_WIDEST_LINEAR = 10
# A signed scale spans at least this many standard errors, so that noise about zero stays pale.
_LEAST_ERRORS = 4
_PADDED_CODE = re.compile(r"\s*0\d")


@dataclass(frozen=True, eq=False)
class Scale:
    """Numbers, NaN where missing, coloured from `low` to `high`. `kind` is "linear", "log" or "signed".

    `meaning` goes in the legend, and `suffix` after each value. If it `is_given`, it is the user's and not the fit's.
    """

    title: str
    values: FloatArray
    errors: FloatArray | None
    low: float
    high: float
    kind: str
    meaning: str = ""
    suffix: str = ""
    is_given: bool = False


@dataclass(frozen=True, eq=False)
class Categories:
    """Each node's position in `labels`, or -1. The commonest come first."""

    title: str
    values: IntArray
    labels: list[str]
    is_given: bool = False


def scale(
    title: str,
    values: FloatArray,
    errors: FloatArray | None = None,
    *,
    signed: bool = False,
    meaning: str = "",
    suffix: str = "",
) -> Scale | None:
    """Return None if no value is known."""
    known = np.isfinite(values)
    if not known.any():
        return None
    low, high = np.quantile(values[known], _SCALE_QUANTILES).tolist()
    if low == high:
        low, high = float(values[known].min()), float(values[known].max())
    if signed:
        noise = 0.0 if errors is None else float(np.median(np.nan_to_num(errors[known], posinf=0)))
        reach = max(-low, high, _LEAST_ERRORS * noise)
        return Scale(title, values, errors, -reach, reach, "signed", meaning, suffix)
    return Scale(
        title, values, errors, low, high, "log" if 0 < _WIDEST_LINEAR * low < high else "linear", meaning, suffix
    )


def categories(title: str, texts: Sequence[str]) -> Categories:
    """Empty text is a missing value."""
    labels = [label for label, _ in Counter(filter(None, texts)).most_common()]
    positions = {label: position for position, label in enumerate(labels)}
    return Categories(title, np.array([positions.get(text, -1) for text in texts], np.int32), labels)


def colouring_of(title: str, cells: Sequence[Any], separator: str | None) -> Scale | Categories:
    """Colour by a user's attribute. Its cells may be of any type, and numbers may come as text."""
    texts = [normalize("NFC", spelled(cell).strip()).encode(errors="replace").decode() for cell in cells]
    if not any(map(_PADDED_CODE.match, texts)):  # such as a postcode
        with suppress(NotANumberError):
            numbers = as_numbers(texts, separator)
            distinct = np.unique(numbers[np.isfinite(numbers)])
            is_measure = len(distinct) > _MOST_CODES or (distinct != distinct.round()).any()
            if is_measure and (found := scale(title, numbers)):
                return replace(found, is_given=True)
    return replace(categories(title, texts), is_given=True)
