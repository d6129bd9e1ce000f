"""Errors whose message is written for the user."""

from typing import Any


class RggGraphError(Exception):
    """Base of every error that says what is wrong and what to do."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the finished message, since a subclass may build it from other arguments."""
        return _restored, (type(self), self.args), vars(self)


def _restored(kind: type[RggGraphError], args: tuple[Any, ...]) -> RggGraphError:
    error = Exception.__new__(kind)
    error.args = args
    return error


class InputError(RggGraphError, ValueError):
    """The graph, a file or an option cannot be used."""


class NotANumberError(InputError):
    """A cell of a column cannot be read as a number. Its `reason` follows the word "which"."""

    def __init__(self, row: int, cell: str, reason: str = "is not a number") -> None:
        super().__init__(f"Row {row + 1:,} has {cell!r:.40}, which {reason}.")
        self.row, self.cell, self.reason = row, cell, reason


class NoGeometryError(RggGraphError):
    """The edges show no sign of a hidden geometry."""


class TooLargeError(RggGraphError, MemoryError):
    """The work would not fit in memory, and was not started."""


class WorkerError(RggGraphError):
    """The processes or the cluster that fit many graphs failed."""


class WorkerDiedError(WorkerError):
    """The process that was fitting a graph ended."""

    def __init__(self) -> None:
        super().__init__("The worker died, and again with this graph alone. It may have run out of memory.")
