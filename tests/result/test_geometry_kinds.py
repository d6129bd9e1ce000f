"""Queries, saving and charts on the geometries that wrap others."""

import igraph
import numpy as np
import pytest
from matplotlib import pyplot

import rgg_graph

# Large enough that neighbours are searched for, not taken from whole components.
GRAPHS = {
    "Ensemble": lambda: rgg_graph.simulate(800, "box", hubs=1),
    "EvenEdges": lambda: igraph.Graph.Lattice([40, 40], circular=False),
}


@pytest.fixture(scope="module", params=GRAPHS)
def fitted(request):
    result = rgg_graph.reconstruct(GRAPHS[request.param]())
    assert type(result.geometry.parts[0]).__name__ == request.param
    return result


def test_neighbours_agree_with_the_full_matrix(fitted):
    matrix = fitted.distance_matrix()
    np.fill_diagonal(matrix, np.inf)
    nearest = fitted.nearest(k=10)
    assert np.mean(nearest.latent_distance <= np.sort(matrix)[nearest.source, 9] + 1e-6) > 0.99
    assert len(fitted.within(None, 1.2)) == pytest.approx(np.count_nonzero(matrix <= 1.2), rel=0.01)


def test_a_saved_result_gives_the_same_answers_and_charts(fitted, tmp_path):
    fitted.save(tmp_path / "fit.rgg")
    loaded = rgg_graph.load(tmp_path / "fit.rgg")
    assert loaded.to_frame().equals(fitted.to_frame())
    assert loaded.missing_links(10).equals(fitted.missing_links(10))
    figure = loaded.plot()
    assert len(figure.axes[0].collections[0].get_offsets()) == fitted.report.components.sizes[0]
    pyplot.close(figure)
