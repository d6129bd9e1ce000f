"""The tests wipe their database, so they start their own server and never use the one in NEO4J_URI."""

import os
from contextlib import contextmanager

import pytest

from .sandbox import Sandbox, town
from .server import Server, ServerUnavailableError


@contextmanager
def _running(home, **options):
    try:
        server = Server(home, **options)
    except ServerUnavailableError as error:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(str(error))
    with server:
        sandbox = Sandbox(server)
        with sandbox.driver:
            yield sandbox


@pytest.fixture(autouse=True)
def _no_user_login(monkeypatch):
    for name in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    with _running(tmp_path_factory.mktemp("neo4j")) as running:
        yield running


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    """A second server, whose transactions may hold two megabytes, the least with which Neo4j starts."""
    # Regrouping a node's relationships once it has 50 would by itself take more than that.
    settings = {"db.memory.transaction.max": "2m", "db.relationship_grouping_threshold": "1000"}
    with _running(tmp_path_factory.mktemp("neo4j"), settings=settings) as running:
        yield running


@pytest.fixture(scope="session")
def edges():
    return town()


@pytest.fixture
def empty(sandbox):
    sandbox.wipe()
    return sandbox


@pytest.fixture
def db(empty, edges):
    """(:Person {id, name})-[:KNOWS {since}]->(:Person)"""
    empty.load(edges)
    return empty
