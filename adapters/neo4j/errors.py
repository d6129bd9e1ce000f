"""What can go wrong with a database."""

from rgg_graph.core.errors import RggGraphError


class DatabaseError(RggGraphError):
    """Neo4j could not be reached, or refused.

    Attributes:
        written: How many values and relationships of a stopped write are known to be in the database.
    """

    written = 0


class TransactionMemoryError(DatabaseError):
    """A transaction went over the server's memory limit."""


class ConflictError(DatabaseError):
    """A property already holds a value other than the one to write."""


class GraphChangedError(DatabaseError):
    """A node or relationship is no longer as it was read."""
