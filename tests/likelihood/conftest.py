import numpy as np
import pytest


@pytest.fixture(scope="session")
def error():
    """RMS error after the best scale factor, as a share of the mean true distance."""

    def measure(found, true):
        return np.sqrt(np.mean((found * (found @ true) / (found @ found) - true) ** 2)) / true.mean()

    return measure


@pytest.fixture(scope="session")
def connected_pairs():
    """Random pairs of different nodes in one component."""

    def draw(result, count=10_000):
        sources, targets = np.random.default_rng(0).integers(result.graph.node_count, size=(2, count))
        kept = (sources != targets) & np.isfinite(result.pair_distances(sources, targets))
        return sources[kept], targets[kept]

    return draw
