import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from threadpoolctl import threadpool_limits

import rgg_graph
from rgg_graph.cli import main

os.environ["MPLBACKEND"] = "agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file's tests on one worker, and all those that share the database server."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("neo4j" if item.path.parent.name == "neo4j" else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def _serial_blas():
    """Its idle threads would spin on the other worker's core."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def installed_command():
    return str(Path(sys.executable).with_name("rgg-graph"))


@pytest.fixture(scope="session")
def plane_edges():
    """The edges of a connected geometric graph on the nodes 0 to 299, as pairs."""
    graph = rgg_graph.simulate(300, "box", mean_degree=24).to_igraph()
    assert graph.is_connected()
    return graph.get_edgelist()


@pytest.fixture
def rgg(tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args, **options: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)
