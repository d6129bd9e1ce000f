"""Errors whose message is written for the user."""


class RggGraphError(Exception):
    """Base of every error that says what is wrong and what to do."""


class InputError(RggGraphError, ValueError):
    """The graph, a file or an option cannot be used."""


class NoGeometryError(RggGraphError):
    """The edges show no sign of a hidden geometry."""


class TooLargeError(RggGraphError, MemoryError):
    """The work would not fit in memory, and was not started."""
