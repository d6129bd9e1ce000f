"""Whatever the graph, a fit gives sound numbers or a clear error."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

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
@settings(max_examples=35)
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


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=20)
@given(
    st.integers(15, 90),
    st.integers(3, 90),
    st.sampled_from([np.positive, np.negative, np.round, lambda length: 1e300 * np.exp(-length)]),
    st.sampled_from([np.nan, 0, -1, np.inf, -np.inf]),
    st.integers(0, 99),
)
def test_any_weights_on_any_neighbours_give_sound_distances(size, chosen, weigh, spoiler, seed):
    rng = np.random.default_rng(seed)
    gaps = cdist(*[rng.normal(size=(size, 2)).round(1)] * 2)
    ends = np.nonzero(gaps.argsort().argsort() <= chosen)
    weights = np.where(rng.random(len(ends[0])) < 0.05, spoiler, weigh(gaps[ends]))
    try:
        result = reconstruct(np.column_stack(ends), weight=weights, dimension=2, require_geometry=False)
    except InputError as error:
        assert any(cause in str(error) for cause in ("at least 6", "complete"))
        return
    rows = result.graph.edge_rows
    for values in result.edge_distances, result.edge_standard_errors:
        assert (np.isfinite(values) & ((values > 0) | (ends[0] == ends[1])))[rows].all()
    assert len(result.surprising_edges(3)) == 3
