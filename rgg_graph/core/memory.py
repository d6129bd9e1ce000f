"""Refuse work that would not fit in memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from rgg_graph.core.errors import TooLargeError

GIB = 2**30
# Linux's control groups, versions 2 and 1: the folder, the limit, the use, and the part of it that can be dropped.
_CONTROL_FILES = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available_bytes(root: Path = Path("/")) -> int:
    """Return what this process may still take: the machine's free memory, or less under a container's limit."""
    return max(0, min([psutil.virtual_memory().available, *_room_in_control_groups(root)]))


def _room_in_control_groups(root: Path) -> Iterator[int]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in _CONTROL_FILES:
            continue
        mount, limit, used, cache = _CONTROL_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / mount / level for level in (own, *own.parents)):
            with suppress(OSError, ValueError):  # a level that is not mounted here, or whose limit is "max"
                counts = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                yield int((folder / limit).read_text()) - int((folder / used).read_text()) + int(counts.get(cache, 0))


def require_memory(needed: float, work: str, advice: str) -> None:
    """Raise `TooLargeError` if `work` needs more bytes than are available."""
    available = available_bytes()
    if needed > available:
        raise TooLargeError(
            f"{work} would take about {needed / GIB:,.1f} GiB, and {available / GIB:,.1f} GiB are available. {advice}"
        )
