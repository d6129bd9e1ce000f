"""Node ids as JSON values and back, each with its own type."""

from collections.abc import Callable, Hashable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from rgg_graph.core.errors import InputError

_AS_THEY_ARE = {str, int, bool, type(None)}


class _Form(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Hashable]


def encode_ids(ids: Any) -> list[Any]:
    """Return each id as it is if JSON has its type, and otherwise as `[tag, value]`."""
    return [node if type(node) in _AS_THEY_ARE else _tagged(node) for node in ids]


def decode_ids(values: list[Any]) -> list[Hashable]:
    """Undo `encode_ids`."""
    return [_FORMS[value[0]].read(value[1]) if type(value) is list else value for value in values]


def _tagged(node: Any) -> list[Any]:
    kind = type(node)
    if isinstance(node, tuple):  # a named tuple comes back as the plain one that it equals
        tag = "tuple"
    elif isinstance(node, np.generic) and node.dtype.kind != "V":
        tag = "numpy"
    elif kind.__name__ == "Timestamp" and kind.__module__.startswith("pandas"):
        tag = "timestamp"
    elif kind in _TAGS:
        tag = _TAGS[kind]
    else:
        raise InputError(
            f"Cannot save the node id {node!r}: a saved result holds no code, so no {kind.__name__}. "
            "Give the nodes ids such as text, numbers or tuples of them."
        )
    return [tag, _FORMS[tag].write(node)]


def _write_moment(moment: datetime) -> list[Any]:
    # The text alone would keep the offset but lose the zone.
    return [moment.isoformat(), moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else None]


def _read_datetime(value: list[Any]) -> datetime:
    moment = datetime.fromisoformat(value[0])
    return moment.astimezone(ZoneInfo(value[1])) if value[1] else moment


def _read_timestamp(value: list[Any]) -> Hashable:
    import pandas as pd

    moment = pd.Timestamp(value[0])
    return moment.tz_convert(value[1]) if value[1] else moment


def _read_numpy(value: list[Any]) -> Hashable:
    return np.frombuffer(bytes.fromhex(value[1]), value[0])[0]


_FORMS = {
    "float": _Form(repr, float),
    "complex": _Form(repr, complex),
    "decimal": _Form(str, Decimal),
    "fraction": _Form(str, Fraction),
    "bytes": _Form(bytes.hex, bytes.fromhex),
    "tuple": _Form(encode_ids, lambda items: tuple(decode_ids(items))),
    "frozenset": _Form(encode_ids, lambda items: frozenset(decode_ids(items))),
    "uuid": _Form(str, UUID),
    "date": _Form(date.isoformat, date.fromisoformat),
    "time": _Form(time.isoformat, time.fromisoformat),
    "datetime": _Form(_write_moment, _read_datetime),
    "timestamp": _Form(_write_moment, _read_timestamp),
    "timedelta": _Form(lambda span: [span.days, span.seconds, span.microseconds], lambda parts: timedelta(*parts)),
    "ipv4": _Form(str, IPv4Address),
    "ipv6": _Form(str, IPv6Address),
    "path": _Form(str, Path),
    "posix-path": _Form(str, PurePosixPath),
    "windows-path": _Form(str, PureWindowsPath),
    "numpy": _Form(lambda node: [np.asarray(node).dtype.str, np.asarray(node).tobytes().hex()], _read_numpy),
}
_TAGS: dict[type, str] = {
    float: "float",
    complex: "complex",
    Decimal: "decimal",
    Fraction: "fraction",
    bytes: "bytes",
    frozenset: "frozenset",
    UUID: "uuid",
    date: "date",
    time: "time",
    datetime: "datetime",
    timedelta: "timedelta",
    IPv4Address: "ipv4",
    IPv6Address: "ipv6",
    type(Path()): "path",
    PurePosixPath: "posix-path",
    PureWindowsPath: "windows-path",
}
