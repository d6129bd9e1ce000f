from types import SimpleNamespace

import numpy as np
import pytest

import rgg_graph


@pytest.fixture(scope="session")
def square():
    """A square whose 30 `new` nodes, spread among the ids, are not in the `old` fit."""
    world = rgg_graph.simulate(1500, "box", mean_degree=24)
    edges, new = np.column_stack(world.graph.joined), np.arange(7, 1500, 50)
    late = np.isin(edges, new).any(axis=1)

    def error(result, nodes):
        """Return the relative error over these nodes' edges, and over their distances to some other nodes."""
        others = result.graph.ids[::15]
        probes = (
            edges[np.isin(edges, nodes).any(axis=1)].T,
            (np.repeat(nodes, len(others)), np.tile(others, len(nodes))),
        )
        pairs = [(result.pair_distances(*ends), world.distances(*ends)) for ends in probes]
        return np.array(
            [np.std(found * (found @ true) / (found @ found) - true) / true.mean() for found, true in pairs]
        )

    old, full = rgg_graph.reconstruct(edges[~late]), rgg_graph.reconstruct(edges)
    return SimpleNamespace(world=world, edges=edges, new=new, late=late, old=old, full=full, error=error)


@pytest.fixture
def reloaded(tmp_path):
    def reload(result):
        result.save(tmp_path / "result.rgg")
        return rgg_graph.load(tmp_path / "result.rgg")

    return reload
