"""The tests wipe their database, so they start their own server and never use the one in NEO4J_URI."""

import os
from contextlib import contextmanager

import numpy as np
import pytest

import rgg_graph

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
    """A second server, with the least memory with which Neo4j starts: two megabytes a transaction, ten for all."""
    # Regrouping a node's relationships once it has 50 would by itself take more than that.
    settings = {"db.memory.transaction.max": "2m", "db.relationship_grouping_threshold": "1000"}
    settings["db.memory.transaction.total.max"] = "10m"
    with _running(tmp_path_factory.mktemp("neo4j"), settings=settings, self_signed=True) as running:
        yield running


@pytest.fixture(scope="session")
def edges():
    return town()


@pytest.fixture(scope="session")
def result(edges):
    """The fit of `edges`, which is also that of `db` by its keys."""
    return rgg_graph.reconstruct(np.array(edges))


@pytest.fixture
def empty(sandbox):
    sandbox.wipe()
    return sandbox


@pytest.fixture
def db(empty, edges):
    """(:Person {id, name})-[:KNOWS {since}]->(:Person)"""
    empty.load(edges)
    return empty
