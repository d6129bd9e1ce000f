"""What can go wrong with a database."""

from rgg_graph.core.errors import RggGraphError


class DatabaseError(RggGraphError):
    """Neo4j could not be reached, or refused.

    Attributes:
        written: How many values and relationships of a stopped write are known to be in the database.
    """

    written = 0


class PassingError(DatabaseError):
    """The server was away or busy for too long. The same work may succeed later."""


class TransactionMemoryError(DatabaseError):
    """A transaction went over one of the server's memory limits."""


class MemoryPoolError(TransactionMemoryError, PassingError):
    """The memory that all transactions share is full, perhaps only until another one ends."""


class ConflictError(DatabaseError):
    """What the database holds already stands in the way of a write."""


class GraphChangedError(DatabaseError):
    """A node or relationship is no longer as it was read."""
