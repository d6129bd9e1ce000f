"""Features and neighbours for other learners."""

import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from rgg_graph import InputError

POINTS = np.random.default_rng(0).random((900, 5))


def test_the_embedding_keeps_every_axis_and_is_the_callers_own(known):
    result = known(POINTS.copy())
    result.embedding()[:] = 0
    np.testing.assert_allclose(pdist(result.embedding()), pdist(POINTS))


def test_components_do_not_overlap_in_the_embedding(result):
    points, component = result.embedding(), result.geometry.component
    assert cdist(points, points)[component[:, None] != component].min() >= 0.99
    ends = result.graph.sources[:500], result.graph.targets[:500]
    chords = np.linalg.norm(points[ends[0]] - points[ends[1]], axis=1)
    assert np.corrcoef(chords, result.edge_distances[:500])[0, 1] > 0.99


def test_dropped_axes_are_pointed_out_unless_the_number_was_chosen(known, result, tmp_path):
    wide = known(POINTS[:100])
    for draw in (wide.coordinates, wide.node_frame):
        with pytest.warns(UserWarning, match=r"at least 5 axes.*embedding") as caught:
            draw()
        assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert wide.coordinates(2).shape == (100, 2)
        wide.write_report(tmp_path / "report.html")
        result.coordinates()


def test_the_command_points_out_dropped_axes(rgg, request):
    sphere = request.path.with_name("frozen") / "version-2" / "sphere.rgg"
    plain, chosen = rgg("query", "coordinates", sphere), rgg("query", "coordinates", sphere, "--dimensions", 2)
    assert "needs at least 3 axes" in plain.stderr
    assert (chosen.stdout, chosen.stderr) == (plain.stdout, "")


@pytest.mark.parametrize(
    ("nodes", "among"),
    [(None, None), (np.arange(899, 0, -2), None), (np.arange(1, 900, 2), np.arange(898, -1, -2))],
    ids=["all", "training", "test"],
)
def test_a_row_of_the_neighbour_graph_has_its_nearest_columns_in_order(known, nodes, among):
    rows = POINTS[:, :2] if nodes is None else POINTS[nodes, :2]
    exact = cdist(rows, rows if among is None else POINTS[among, :2])
    matrix = known(POINTS[:, :2]).neighbour_graph(nodes, 5, among)
    assert matrix.shape == exact.shape
    np.testing.assert_array_equal(matrix.indices.reshape(-1, 6), np.argsort(exact)[:, :6])
    np.testing.assert_allclose(matrix.data.reshape(-1, 6), np.sort(exact)[:, :6])


def test_rows_of_small_components_are_filled_with_far_nodes(result):
    matrix = result.neighbour_graph(k=4)
    columns, distances = matrix.indices.reshape(-1, 5), matrix.data.reshape(-1, 5)
    assert (np.diff(np.sort(columns)) > 0).all()
    assert (np.diff(distances) >= 0).all()
    apart = result.geometry.component[columns] != result.geometry.component[:, None]
    assert apart.sum() == 3 * 2 + 2 * 3 + 4
    np.testing.assert_allclose(distances[apart], 10 * distances[~apart].max())
    assert result.neighbour_graph(["n001", "alone"], 10**9).nnz == 4
    assert result.neighbour_graph([]).shape == (0, 0)
    with pytest.raises(InputError, match="named twice"):
        result.neighbour_graph(["n001", "n001"])
