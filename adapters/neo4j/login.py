"""Open a driver and log in."""

import os

import neo4j
from neo4j import exceptions

from rgg_graph.adapters.neo4j.errors import DatabaseError, PassingError
from rgg_graph.adapters.neo4j.explanations import DRIVER_ERRORS, code_of, explained, first_line
from rgg_graph.core.errors import InputError

DEFAULT_URI = "neo4j://localhost:7687"


def open_driver(uri: str | None, username: str | None, password: str | None, database: str | None) -> neo4j.Driver:
    """Return a driver that has logged in. A missing URI or login comes from the standard environment variables."""
    uri = uri or os.environ.get("NEO4J_URI") or DEFAULT_URI
    username = username or os.environ.get("NEO4J_USERNAME") or "neo4j"
    password = os.environ.get("NEO4J_PASSWORD") if password is None else password
    driver = _new_driver(uri, (username, password) if password else None)
    try:
        # The driver's `verify_connectivity` goes to the home database, which may be stopped or closed to this user.
        with driver.session(database=database, default_access_mode=neo4j.READ_ACCESS) as session:
            session.run("RETURN 1").consume()
    except (*DRIVER_ERRORS, ValueError) as error:
        if isinstance(error, exceptions.Neo4jError) and ".Security." not in code_of(error):
            return driver  # logged in; the first transaction waits for the database, or says what is wrong with it
        driver.close()
        if isinstance(error, exceptions.AuthError):
            fault = f"refused the password of user {username!r}" if password else "needs a password"
            raise DatabaseError(f"Neo4j {fault}. Set NEO4J_USERNAME and NEO4J_PASSWORD.") from None
        if isinstance(error, DRIVER_ERRORS) and not isinstance(named := explained(error), PassingError):
            raise named from None
        raise DatabaseError(
            f"No Neo4j server answers at {uri.partition('?')[0]}: {first_line(error)}\n"
            "Check that it is running, and NEO4J_URI (an encrypted server needs neo4j+s://)."
        ) from None
    return driver


def _new_driver(uri: str, login: tuple[str, str] | None) -> neo4j.Driver:
    # A malformed URI may hold a password, so neither it nor the driver's words about it are repeated.
    if "@" in uri:
        raise InputError("The Neo4j URI cannot hold a login. Set NEO4J_USERNAME and NEO4J_PASSWORD instead.")
    malformed = InputError("The Neo4j URI must look like neo4j://host:7687, neo4j+s://host or bolt://host.")
    if not uri.lower().startswith(("neo4j", "bolt")):
        raise malformed
    try:
        return neo4j.GraphDatabase.driver(uri, auth=login)
    except (exceptions.ConfigurationError, ValueError):
        raise malformed from None
