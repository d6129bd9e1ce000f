from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import rgg_graph


class Town(NamedTuple):
    """A fit, and the true positions of its nodes in metres."""

    fit: rgg_graph.Reconstruction
    truth: pd.DataFrame

    def misses(self, result, truth=None):
        truth = self.truth if truth is None else truth
        return np.linalg.norm(result.positions()[truth.columns] - truth, axis=1)


@pytest.fixture(scope="session")
def town():
    world = rgg_graph.simulate(700, "box", mean_degree=40)
    points = 1000 * world.points / np.ptp(world.points)
    return Town(rgg_graph.reconstruct(world, dimension=2), pd.DataFrame(points, columns=["x", "y"]))
