import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from rgg_graph.anchors import neighbour_embedding


def test_the_forces_are_as_numpy_states_them():
    rng = np.random.default_rng(0)
    points, shifts = rng.normal(size=(30, 3)), np.array([3, 11, 29])
    links = sparse.csr_array(rng.random((30, 30)) * (rng.random((30, 30)) < 0.2))
    gaps = points - points[:, None]
    squares = np.square(gaps).sum(axis=2)
    repelled = sum(np.roll(np.eye(30), shift, axis=1) for shift in shifts) / len(shifts)
    pulls = links.toarray() - repelled * neighbour_embedding._REPULSION / (neighbour_embedding._CORE + squares)
    np.testing.assert_allclose(
        neighbour_embedding._forces(points, links.indptr, links.indices, links.data, shifts),
        np.einsum("uv,uva->ua", pulls / (1 + squares / neighbour_embedding._RANGE), gaps),
    )


def test_points_that_were_shaken_return_to_those_they_are_linked_to():
    rng = np.random.default_rng(0)
    truth = rng.random((400, 2))
    near = cKDTree(truth).query(truth, 11)[1][:, 1:]
    links = sparse.csr_array((np.ones(near.size), near.ravel(), np.arange(401) * 10))
    shaken = truth + rng.normal(0, 0.08, truth.shape)

    def misfit(points):
        design = np.column_stack([points, np.ones(400)])
        return np.std(design @ np.linalg.lstsq(design, truth)[0] - truth)

    assert misfit(neighbour_embedding.relaxed(shaken, links + links.T)) < 0.6 * misfit(shaken)
