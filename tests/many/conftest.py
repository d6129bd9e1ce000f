import os
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import rgg_graph
from rgg_graph.many import workers


@pytest.fixture(scope="session")
def worlds():
    return [rgg_graph.simulate(90, "box", mean_degree=14, seed=seed, edge_weights="counts") for seed in range(3)]


@pytest.fixture(scope="session")
def frames(worlds):
    """Three small graphs on the same ids, as text."""
    tables = ({"from": each.graph.sources, "to": each.graph.targets, "trips": each.edge_weights} for each in worlds)
    return [pd.DataFrame(table).astype(int).astype(str) for table in tables]


@pytest.fixture(scope="session")
def alone(frames):
    """What each of them gives in a fit of its own."""
    return [rgg_graph.reconstruct(frame, dimension=2) for frame in frames]


@pytest.fixture(scope="session")
def trips(frames):
    """All three in one table, with their rows mixed. The index is each row's place in its own graph."""
    days = pd.concat(frame.assign(day=day) for day, frame in zip(["mon", "007", "7"], frames, strict=True))
    return days[["day", "from", "to", "trips"]].sort_index(kind="stable")


@pytest.fixture
def on_threads(monkeypatch):
    """Spare the start of worker processes."""
    monkeypatch.setattr(workers, "LocalProcesses", ThreadPoolExecutor)


@pytest.fixture(scope="session")
def deadly(worlds):
    """A graph that ends the process which receives it."""

    class Deadly(rgg_graph.Graph):
        def __reduce__(self):
            return os._exit, (1,)

    graph = worlds[0].graph
    return Deadly(graph.ids, graph.sources, graph.targets)
