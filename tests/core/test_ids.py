import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgg_graph import Graph, InputError
from rgg_graph.core import ids as id_module

any_id = st.recursive(
    st.integers() | st.text(max_size=3) | st.floats(allow_nan=False) | st.binary(max_size=2),
    lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
NO_EDGES = np.zeros(0, int), np.zeros(0, int)


@pytest.fixture(params=["few", "many"])
def either_size(request, monkeypatch):
    if request.param == "many":
        monkeypatch.setattr(id_module, "_MANY", 0)


@given(st.lists(any_id, unique=True, min_size=1, max_size=12), st.randoms())
def test_node_numbers_follow_from_the_set_of_ids(ids, random):
    shuffled = random.sample(ids, len(ids))
    one, other = Graph.from_numbered(ids, *NO_EDGES), Graph.from_numbered(shuffled, *NO_EDGES)
    assert one.ids.tolist() == other.ids.tolist()
    assert one.ids[one.numbers(shuffled)].tolist() == shuffled


def test_node_numbers_do_not_depend_on_the_hash_seed():
    script = """
import itertools, rgg_graph
ids = {frozenset(pair) for pair in itertools.combinations("abcde", 2)} | {"x", 1, ("y", frozenset("pq"))}
print([sorted(node) if type(node) is frozenset else type(node) for node in rgg_graph.Graph.from_ends(ids, ids).ids])
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_the_container_does_not_change_the_numbers():
    ids = [10, 9, 100, -3]
    for held in (ids, np.array(ids, np.int16), np.array(ids, object), pd.Series(ids), list(np.array(ids))):
        graph = Graph.from_numbered(held, *NO_EDGES)
        assert graph.ids.dtype == np.int64
        assert graph.ids.tolist() == [-3, 9, 10, 100]


def test_ids_stay_as_they_are():
    ids = [1, "1", "01", (1,), "NA", 2**70, 2.5]
    graph = Graph.from_ends(ids, ids[::-1])
    assert graph.node_count == len(ids)
    assert [(type(node), node) for node in graph.ids[graph.sources]] == [(type(node), node) for node in ids]


@pytest.mark.parametrize(
    "ids", [range(50), range(7, 57), range(-60, 90, 3), range(0, 10**15, 10**13), [-(2**63), 0, 2**63 - 1]]
)
def test_integers_are_found_however_they_are_spread(ids, either_size):
    wanted = np.random.default_rng(0).permutation(np.array(list(ids)).repeat(2))
    graph = Graph.from_ends(wanted, wanted[::-1])
    assert graph.ids.tolist() == list(ids)
    assert (graph.ids[graph.sources] == wanted).all()
    assert (graph.ids[graph.numbers(wanted)] == wanted).all()
    for stranger in {-61, -59, 1, 57, 10**16} - set(ids):
        with pytest.raises(InputError, match=f"No node {stranger} "):
            graph.numbers([ids[0], stranger])


@pytest.mark.parametrize("extra", [[], ["\ud800", "tab\t"]])
def test_text_has_one_order_at_any_size(extra, either_size):
    ids = ["b", "é", "B", "😀", "ｚ", "10", "9", "", *extra]  # noqa: RUF001
    graph = Graph.from_numbered(ids, *NO_EDGES)
    assert graph.ids.tolist() == sorted(ids)
    assert graph.ids[graph.numbers(ids)].tolist() == ids
    for stranger in ("c", b"b", 9, None):
        with pytest.raises(InputError, match=f"No node {stranger!r}"):
            graph.numbers(["b", stranger])


def test_an_id_is_never_taken_for_a_row_number_or_its_spelling():
    with pytest.raises(InputError, match="No node 0 in"):
        Graph.from_ends([4, 2], [2, 6]).numbers([0])
    with pytest.raises(InputError, match=r"No node 4 in the graph. Its ids look like '2', '4', '6'"):
        Graph.from_ends(["4", "2"], ["2", "6"]).numbers([4])
    with pytest.raises(InputError, match=r"No node 2.5"):
        Graph.from_ends([4, 2], [2, 6]).numbers(np.array([2.0, 2.5]))


def test_text_is_not_taken_for_a_list_of_letters():
    with pytest.raises(InputError, match=r"Pass \['ab'\]"):
        Graph.from_ends(["a"], ["b"]).numbers("ab")


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT])
def test_a_missing_end_is_refused(missing):
    with pytest.raises(InputError, match=r"Edge 1 .* missing end"):
        Graph.from_ends(["a", "b"], ["b", missing])


def test_repeats_directions_and_loops_make_one_edge_for_the_fit():
    graph = Graph.from_ends("a a b a".split(), "b b a a".split())  # noqa: SIM905
    assert len(graph.sources) == 4
    assert graph.adjacency.toarray().tolist() == [[0, 1], [1, 0]]
