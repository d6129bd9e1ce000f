"""Whatever the graph, a fit gives sound numbers or a clear error."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgg_graph import InputError, reconstruct

FAMILIES = [
    lambda size, knob, seed: nx.gnp_random_graph(size, knob, seed),
    lambda size, knob, seed: nx.random_geometric_graph(size, knob, seed=seed),
    lambda size, knob, seed: nx.watts_strogatz_graph(size + 8, 8, knob / 4, seed),
    lambda size, knob, seed: nx.bipartite.random_graph(size, 1 + size // 8, knob, seed),
    lambda size, knob, seed: nx.powerlaw_cluster_graph(size + 3, 3, knob, seed),
    lambda size, knob, seed: nx.lollipop_graph(2 + int(size * knob), size // 2),
    lambda size, knob, seed: nx.wheel_graph(size),
    lambda size, knob, seed: nx.windmill_graph(2 + size // 5, 2 + int(8 * knob)),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=50)
@given(st.sampled_from(FAMILIES), st.integers(4, 150), st.floats(0.02, 1), st.integers(0, 99))
def test_distances_are_finite_and_positive(family, size, knob, seed):
    try:
        result = reconstruct(family(size, knob, seed), require_geometry=False, seed=seed)
    except InputError as error:
        assert any(cause in str(error) for cause in ("no edges", "at least 6", "complete"))
        return
    ends = result.graph.ids[result.graph.sources], result.graph.ids[result.graph.targets]
    for values in result.edge_distances, result.edge_standard_errors:
        assert (np.isfinite(values) & (values > 0)).all()
    chances = result.probabilities(*ends)
    assert ((chances >= 0) & (chances <= 1)).all()
    assert np.isfinite(result.geometry.embedding()).all()
