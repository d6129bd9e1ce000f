"""Refuse work that would not fit in memory."""

import psutil

from rgg_graph.core.errors import TooLargeError

GIB = 2**30


def require_memory(needed: float, work: str, advice: str) -> None:
    """Raise `TooLargeError` if `work` needs more bytes than are available."""
    available = psutil.virtual_memory().available
    if needed > available:
        raise TooLargeError(
            f"{work} would take about {needed / GIB:,.1f} GiB, and {available / GIB:,.1f} GiB are available. {advice}"
        )
