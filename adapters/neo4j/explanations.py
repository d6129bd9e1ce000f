"""Turn the driver's errors into ours, which name the cause and say what to do."""

import ssl
from collections.abc import Iterator

from neo4j import exceptions

from rgg_graph.adapters.neo4j.errors import DatabaseError, MemoryPoolError, PassingError, TransactionMemoryError

DRIVER_ERRORS = (exceptions.DriverError, exceptions.Neo4jError)
_CONNECTION_ERRORS = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.IncompleteCommit)

# By the last part of the server's code. {} stands for the first line of its message.
_REFUSALS = {
    "Unauthorized": "Neo4j refused the user name or password.",
    "CredentialsExpired": (
        "The Neo4j password has expired, as a new server's or a new user's first one has."
        "\nChange it in Neo4j Browser or cypher-shell, then set NEO4J_PASSWORD to the new one."
    ),
    "AuthenticationRateLimit": "Neo4j has locked this user out after too many wrong passwords. Wait, and try again.",
    "DatabaseNotFound": "Neo4j has no such database: {} Name another with --database (database=) or NEO4J_DATABASE.",
    "ConstraintValidationFailed": (
        "A constraint in the database forbids this change: {}"
        "\nChoose another property or type, or drop the constraint; SHOW CONSTRAINTS lists them."
    ),
}


def code_of(error: BaseException | None) -> str:
    """Return the server's status code, such as "Neo.ClientError.Statement.SyntaxError", or ""."""
    return (error.code or "") if isinstance(error, exceptions.Neo4jError) else ""


def first_line(error: Exception) -> str:
    text = error.message if isinstance(error, exceptions.Neo4jError) else str(error)
    return (text or type(error).__name__).splitlines()[0].rstrip(".:") + "."


def explained(error: exceptions.DriverError | exceptions.Neo4jError) -> DatabaseError:
    code, said = code_of(error), first_line(error)
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return DatabaseError(
                f"The Neo4j server's certificate is not trusted: {cause.verify_message.rstrip('.')}."
                "\nTo trust a self-signed certificate or your own authority, set SSL_CERT_FILE to its file."
                " neo4j+ssc:// encrypts without checking who the server is."
            )
    if "Memory" in code:
        # The limit on one transaction has the code of the shared pools, and differs only in its setting's name.
        shared = error.is_retryable() and "transaction.max" not in said
        return (MemoryPoolError if shared else TransactionMemoryError)(f"Neo4j ran out of transaction memory: {said}")
    if isinstance(error, _CONNECTION_ERRORS):
        return PassingError(f"The connection to Neo4j failed: {said}")
    message = _REFUSALS.get(code.rpartition(".")[2], "Neo4j refused: {}").format(said)
    # What another transaction deleted under ours will not be matched again.
    is_passing = error.is_retryable() or code.endswith("EntityNotFound")
    return PassingError(message) if is_passing else DatabaseError(message)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """With routing, the driver gathers each server's error in a group."""
    while error is not None:
        yield error
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _causes(member)
        error = error.__cause__
