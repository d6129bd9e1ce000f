"""Errors whose message is written for the user."""


class RggGraphError(Exception):
    """Base of every error that says what is wrong and what to do."""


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
