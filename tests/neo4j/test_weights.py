import json

import numpy as np
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.neo4j import reading
from rgg_graph.adapters.neo4j.errors import TransactionMemoryError
from rgg_graph.adapters.neo4j.shared_fits import Held, types_sharing_a_fit

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

EDGES = [[3, 1], [1, 2], [2, 0], [0, 3], [1, 3]]
PATTERN = "MATCH (source)-[r:KNOWS]->(target)"


@pytest.fixture
def small(empty):
    empty.load(EDGES)
    empty.rows(
        f"{PATTERN} SET r.Weight = source.id + target.id / 8.0, r.score = 10 * source.id, r.latent_distance = 0.5"
    )
    return empty


def rows(graph):
    return sorted(zip(graph.ids[graph.sources], graph.ids[graph.targets], graph.weights, strict=True))


def test_weights_and_directions_are_read_by_selection_and_by_query(small):
    stored = sorted((source, target, source + target / 8) for source, target in EDGES)
    scores = sorted((source, target, 10 * source) for source, target in EDGES)
    for options, expected in [
        ({}, stored),
        ({"weight_property": "score"}, scores),
        ({"query": "MATCH ()-[relationship]-() RETURN relationship"}, stored),
        ({"query": f"{PATTERN} RETURN r AS relationship, r.score AS weight"}, scores),
        ({"query": f"{PATTERN} RETURN source, target, r.score AS weight"}, scores),
        ({"query": f"{PATTERN} RETURN source, target, r.score", "weight_property": "r.score"}, scores),
        ({"query": f"{PATTERN} RETURN r AS relationship, source.name"}, stored),
    ]:
        assert rows(small.graph(key_property="id", **options).read_graph()) == expected, options
    assert small.graph(weight_property=None).read_graph().weights is None


def test_a_server_short_of_memory_gives_the_same_weights(small, monkeypatch):
    graphs = small.graph(key_property="id"), small.graph(key_property="id", query=f"{PATTERN} RETURN r AS relationship")
    expected, fetch = rows(graphs[0].read_graph()), reading._fetch

    def only_singly(selection, name, transaction):
        if not name.endswith("singly"):
            raise TransactionMemoryError("full")
        return fetch(selection, name, transaction)

    monkeypatch.setattr(reading, "_fetch", only_singly)
    assert [rows(stored.read_graph()) for stored in graphs] == [expected] * 2


def test_other_numbers_are_pointed_out_but_never_our_own(small):
    assert small.graph().read_graph().weight_name == "Weight"
    small.rows(f"{PATTERN} REMOVE r.Weight")
    graph = small.graph().read_graph()
    assert (graph.weights, graph.other_numbers) == (None, ("score", "since"))
    derived = small.graph(query=f"{PATTERN} RETURN source, target, count(*) AS shared, 'x' AS note").read_graph()
    assert (derived.weights, derived.other_numbers) == (None, ("shared",))
    with pytest.raises(InputError, match=r"no 'scor'.* 'score', 'since'"):
        rgg_graph.reconstruct(small.graph(), weight="scor")
    with pytest.raises(InputError, match="what rgg-graph writes"):
        small.graph(weight_property="latent_distance").read_graph()
    for name in ("weight", "score"):
        with pytest.raises(InputError, match="Write them to another property"):
            small.graph(weight_property="score").check_write(name, overwrite=True)


def test_values_of_any_type_are_read_or_named(small):
    def store(*values):
        query = "UNWIND range(0, 4) AS i MATCH ({id: $edges[i][0]})-[r]->({id: $edges[i][1]}) SET r.Weight = $values[i]"
        small.rows(query, edges=sorted(EDGES), values=values)
        return small.graph(key_property="id")

    weights = [row[2] for row in rows(store(None, " 1 200", -np.inf, 0.1 + 0.2, 1e-30).read_graph())]
    np.testing.assert_array_equal(weights, [np.nan, 1200, -np.inf, 0.1 + 0.2, 1e-30])
    with pytest.warns(UserWarning, match="from 1 to 2, has 'a list' in 'Weight'"):
        assert store(1, [2], 3, 4, 5).read_graph().weights is None


def test_relationships_of_weight_0_get_their_distance_unless_it_is_infinite(empty, edges, result, tmp_path):
    far = int(result.within(0, np.inf).target.iloc[-1])
    empty.load([*edges, [0, far], [0, 999]])
    lengths = result.pair_distances(*np.transpose(edges))
    counts = [[*edge, int(1 + 30 * np.exp(-length))] for edge, length in zip(edges, lengths, strict=True)]
    empty.rows(
        f"{PATTERN} SET r.trips = $trips[source.id + ' ' + target.id]", trips={f"{a} {b}": n for a, b, n in counts}
    )
    empty.rows(f"{PATTERN} WHERE r.trips IS NULL SET r.trips = 0")
    write = ["write", "--key-property", "id", "--standard-error-property", "error", "--coordinates-property", "place"]
    fitting = ["--weight-property", "trips", "--undirected", "--dimension", 2, "--save", tmp_path / "fit"]
    outcome = empty.command(*write, *fitting)
    assert "The weights in 'trips'" in outcome.stdout
    assert "1 relationships that are no edge lie between components" in outcome.stdout
    empty.assert_holds(rgg_graph.load(tmp_path / "fit"), len(edges) + 1, key="id")
    assert (empty.count("latent_distance_fitted"), empty.value("MATCH (n) RETURN count(n.place)")) == (0, 250)

    empty.rows(f"{PATTERN} WHERE source.id < 9 REMOVE r.latent_distance")
    summary = json.loads(empty.command(*write, "--result", tmp_path / "fit", "--json").stdout)
    assert (summary["relationships_skipped"], summary["relationships_not_fitted"]) == (0, 0)
    assert empty.count() == len(edges) + 1


def held(types, pairs, mean):
    return Held(set(types), pairs, pairs * mean)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([held("A", 100, 0.2), held("B", 50, 0.3)], ""),
        ([held("A", 100, 1), held("B", 50, 1)], ""),
        ([held("AB", 100, 0.2)], ""),
        ([held("A", 100, 0.9), held("B", 50, 1.2), held("C", 70, 0.3)], "B"),
        ([held("A", 100, 0.2), held("AB", 5, 0.1), held("B", 50, 0.3), held("C", 70, 0.3)], "B"),
    ],
    ids=["each with a link", "each whole", "the same pairs", "whole together", "together with a link"],
)
def test_another_type_shares_a_fit_only_on_evidence(groups, expected):
    assert types_sharing_a_fit({"A"}, groups) == set(expected)
