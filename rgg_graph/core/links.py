"""Links: the chance of an edge as a function of distance, p in the paper."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray, Link, ReadOnlyArrays
from rgg_graph.core.errors import InputError


def _logistic(t: FloatArray, radius: float, steepness: float = 8.0) -> FloatArray:
    return 1 / (1 + np.exp(steepness * (t / radius - 1)))


def _power(t: FloatArray, scale: float, exponent: float = 4.0) -> FloatArray:
    return 1 / (1 + (t / scale) ** exponent)


# Every family's first parameter is a length.
FAMILIES: dict[str, Callable[..., FloatArray]] = {
    "exponential": lambda t, scale: np.exp(-t / scale),
    "gaussian": lambda t, scale: np.exp(-np.square(t / scale) / 2),
    "linear": lambda t, reach: np.maximum(1 - t / reach, 0),
    "logistic": _logistic,
    "power": _power,
    "step": lambda t, radius: (t <= radius).astype(float),
}

# A link's unit is unknown, so it is probed over every scale from picometres to light weeks.
_PROBES = np.concatenate([[0], np.geomspace(1e-12, 1e15, 2701)])
# Rounding in a user's float32 formula stays below this.
_ROUNDING = 1e-6
# A table holds a link wherever it has fallen to one of these shares of its peak. They are closest at both ends.
_TABULATED_SHARES = 1 / (1 + np.exp(np.linspace(-12, 30, 841)))


@dataclass(frozen=True)
class NamedLink:
    """A member of one of `FAMILIES`. As text it is `family:length`, or `family:length,shape`."""

    family: str
    parameters: tuple[float, ...]

    def __call__(self, distances: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return FAMILIES[self.family](np.asarray(distances, float), *self.parameters)

    def __str__(self) -> str:
        return f"{self.family}:{','.join(map(repr, self.parameters))}"


@dataclass(frozen=True, eq=False)
class LinkCurve(ReadOnlyArrays):
    """The chance of an edge at each of some rising distances. As a link, it is linear between them."""

    distances: FloatArray
    probabilities: FloatArray

    def __call__(self, distances: FloatArray) -> FloatArray:
        return np.interp(distances, self.distances, self.probabilities)


@dataclass(frozen=True)
class _CheckedLink:
    """A user's function, which is only ever handed flat arrays."""

    function: Link

    def __call__(self, distances: FloatArray) -> FloatArray:
        with np.errstate(all="ignore"):
            values = self.function(np.array(distances, float).ravel())
        return np.clip(np.asarray(values, float), 0, 1).reshape(np.shape(distances))


def as_link(link: Link | str) -> Link:
    """Return a checked link from text such as "gaussian:0.2", or from a vectorised function.

    A function must be finite, start within (0, 1], fall somewhere and never rise. One that falls through zero,
    as `1 - t / diameter` does past the diameter, is zero from there on.
    """
    if isinstance(link, NamedLink | _CheckedLink):
        return link
    if isinstance(link, str):
        return _parse(link)
    if not callable(link):
        raise InputError(f"A link is a function of distance, or text such as 'gaussian:0.2', not {link!r}.")
    _check(link)
    return _CheckedLink(link)


def without_code(link: Link) -> NamedLink | LinkCurve:
    """Return a checked link as plain values, which can be saved or pickled: a function becomes a table."""
    if isinstance(link, NamedLink):
        return link
    falls = invert_link(link, link(np.zeros(1)) * _TABULATED_SHARES)
    falls = falls[np.isfinite(falls)]
    distances = np.unique(np.r_[0, falls * (1 - _ROUNDING), falls])  # on both sides of any step
    return LinkCurve(distances, link(distances))


def invert_link(link: Link, values: FloatArray | float) -> FloatArray:
    """Return the least distance at which `link` has fallen to each value; infinity where it never does."""
    values = np.asarray(values, float)
    place = np.searchsorted(-np.minimum.accumulate(link(_PROBES)), -values)
    low, high = _PROBES[np.maximum(place - 1, 0)], _PROBES[np.minimum(place, len(_PROBES) - 1)]
    # SciPy's root finders stop anywhere on a level stretch of the link, and its start is wanted.
    for _ in range(24):  # probes are 2 % apart, so this leaves an error of 1e-9
        middle = (low + high) / 2
        fallen = link(middle) <= values
        low, high = np.where(fallen, low, middle), np.where(fallen, middle, high)
    return np.where(place < len(_PROBES), high, np.inf)


def _parse(text: str) -> NamedLink:
    family, _, listed = text.partition(":")
    family = family.strip().lower()
    if family not in FAMILIES:
        raise InputError(f"No link family {family!r}. Write, say, 'gaussian:0.2', with one of: {', '.join(FAMILIES)}.")
    names = list(inspect.signature(FAMILIES[family]).parameters)[1:]
    try:
        parameters = tuple(float(number) for number in listed.split(","))
    except ValueError:
        parameters = ()
    if not 1 <= len(parameters) <= len(names) or not all(0 < number < math.inf for number in parameters):
        usage = f"{family}:{names[0].upper()}" + "".join(f"[,{name.upper()}]" for name in names[1:])
        raise InputError(f"Cannot read the link {text!r}. Write {usage} with positive numbers, as in '{family}:0.2'.")
    return NamedLink(family, parameters)


def _check(function: Link) -> None:
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(_PROBES.copy()), float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The link failed on an array of distances from 0 to {_PROBES[-1]:g} ({error}). "
            "Write it with NumPy's functions, or wrap it in numpy.vectorize."
        ) from error
    if values.shape != _PROBES.shape:
        raise InputError("The link must return one value for each distance in an array.")
    faults = {
        "must be finite": np.isnan(values) | np.isposinf(values),
        "is a probability, so at most 1": values > 1 + _ROUNDING,
        "must be above 0 at distance 0": (_PROBES == 0) & (values <= 0),
        "must not rise with distance": values > np.maximum(np.minimum.accumulate(values), 0) + _ROUNDING,
    }
    for rule, broken in faults.items():
        if broken.any():
            first = broken.argmax()
            raise InputError(
                f"The link {rule}, but link({_PROBES[first]:.3g}) = {values[first]:.6g}. "
                "If no nodes are that far apart, clip the distance with numpy.minimum."
                if first
                else f"The link {rule}, but link(0) = {values[0]:.6g}."
            )
    if values[-1] >= values[0] * (1 - _ROUNDING):
        raise InputError(f"The link is {values[0]:.3g} at every distance, so edges would say nothing about distance.")
