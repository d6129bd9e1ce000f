from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rgg_graph
from rgg_graph import InputError, Neo4jGraph, TooLargeError
from rgg_graph.adapters.neo4j import DatabaseError
from rgg_graph.adapters.neo4j.selection import Selection
from rgg_graph.core.progress import listening

CITY = """
CREATE (a:Person {id: 1}), (b:Person {id: 2}), (c:Person:Admin {id: '1'}), (:Person {id: 4}), (d:Robot {id: 5}),
       (e:City {id: 1}), (a)-[:KNOWS]->(b), (a)-[:KNOWS]->(b), (b)-[:KNOWS]->(a), (a)-[:KNOWS]->(a),
       (c)-[:KNOWS]->(d), (b)-[:LIKES]->(c), (a)-[:LIVES_IN]->(e)
"""


def pairs(graph):
    return sorted(zip(graph.ids[graph.sources].tolist(), graph.ids[graph.targets].tolist(), strict=True), key=repr)


@pytest.fixture
def city(empty):
    empty.rows(CITY)
    return empty


def test_parallel_edges_loops_and_isolated_nodes_are_all_read(city):
    graph = city.graph(["Person"], ["KNOWS"], key_property="id").read_graph()
    assert set(graph.ids) == {1, 2, "1", 4}
    assert pairs(graph) == [(1, 1), (1, 2), (1, 2), (2, 1)]


def test_a_list_means_any_of(city):
    graph = city.graph(["Person", "Robot"], ["KNOWS", "LIKES"], key_property="id").read_graph()
    assert pairs(graph) == [("1", 5), (1, 1), (1, 2), (1, 2), (2, "1"), (2, 1)]


def test_several_types_are_listed_and_not_mixed(city):
    with pytest.raises(InputError, match=r"3 relationship types: 'KNOWS' \(5\), 'LIKES' \(1\), 'LIVES_IN' \(1\)"):
        city.graph().read_graph()
    assert len(city.graph(relationship_types="*").read_graph().sources) == 7


def test_the_only_type_between_the_chosen_labels_needs_no_naming(city):
    assert pairs(city.graph(["Admin", "Robot"], key_property="id").read_graph()) == [("1", 5)]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (("Persn", "KNOWS"), "No label 'Persn'. The database has: 'Person', "),
        (("Person", "likes"), "No relationship type 'likes'. The database has: 'LIKES', "),
        (("Robot", "LIKES"), "no 'LIKES' relationships between nodes labelled 'Robot'"),
        (("", "LIKES"), "'' cannot be the name"),
    ],
)
def test_a_wrong_selection_says_what_there_is(city, selection, message):
    with pytest.raises(InputError, match=message):
        city.graph(*selection).read_graph()


def test_an_empty_database_is_named_as_the_cause(empty):
    with pytest.raises(InputError, match="The database has no relationships"):
        rgg_graph.reconstruct(empty.graph())


def test_keys_must_be_present_and_unique(city):
    with pytest.raises(InputError, match="must be unique, but 2 nodes have 1"):
        city.graph(None, "KNOWS", key_property="id").read_graph()
    with pytest.raises(InputError, match=r"(?s)4 of 4 nodes .* 'ID'.*properties \['id'\]"):
        city.graph("Person", "KNOWS", key_property="ID").read_graph()


def test_keys_may_repeat_across_labels_but_not_within_one(city):
    city.rows("MATCH (n:Admin) SET n.id = 3")
    graph = city.graph(None, ["LIKES", "LIVES_IN"], key_property="id").read_graph()
    assert pairs(graph) == [("Person:1", "City:1"), ("Person:2", "Person:3")]
    city.rows("MATCH (n {id: 1}) SET n:Old")
    with pytest.raises(InputError, match=r"2 nodes have 1, all labelled 'Old'\. Choose the nodes with --label"):
        city.graph(None, "LIVES_IN", key_property="id").read_graph()
    assert pairs(city.graph(["Person", "City"], key_property="id", relationship_types="LIVES_IN").read_graph()) == [
        ("Person:1", "City:1")
    ]


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(0, 11), min_size=2, max_size=2), min_size=1, max_size=40))
def test_any_multigraph_is_read_back_as_it_was_stored(sandbox, edges):
    sandbox.wipe()
    sandbox.load(edges)
    for query in (None, "MATCH ()-[relationship]-() RETURN *", "MATCH (source)-->(target) RETURN *"):
        assert pairs(sandbox.graph(query=query, key_property="id").read_graph()) == sorted(map(tuple, edges), key=repr)


def test_a_hub_keeps_every_edge(empty):
    star = [[0, leaf] for leaf in range(1, 98)]
    empty.load(star)
    assert pairs(empty.graph(key_property="id").read_graph()) == sorted(map(tuple, star), key=repr)


def test_more_nodes_than_one_block_of_records(empty):
    ring = [[node, (node + 1) % 4200] for node in range(4200)]
    empty.load(ring)
    assert pairs(empty.graph(key_property="id").read_graph()) == sorted(map(tuple, ring), key=repr)


def test_with_keys_the_distances_are_those_of_the_same_edges_in_memory(db, edges):
    _, result = db.fit(key_property="id")
    sources, targets = np.transpose(edges)
    expected = rgg_graph.reconstruct(np.array(edges)).pair_distances(sources, targets)
    np.testing.assert_array_equal(result.pair_distances(sources, targets), expected)


def test_a_query_for_relationships_counts_each_once(city):
    query = "MATCH (:Person)-[relationship]-(:Person {id: $id}) RETURN relationship; "
    stored = city.graph(query=query, parameters={"id": 2}, key_property="id")
    assert pairs(stored.read_graph()) == [(1, 2), (1, 2), (2, "1"), (2, 1)]


@pytest.mark.parametrize(
    "query",
    [
        "CYPHER 5 MATCH ()-[relationship:LIKES]->() RETURN relationship",
        "/* fast */ cypher runtime = slotted PROFILE MATCH ()-[relationship:LIKES]->() RETURN relationship",
        "MATCH (a)-[relationship:LIKES]->() WHERE a.id <> '//; ' RETURN relationship; // the last line;\n",
        "MATCH (a {id: $id})-[relationship:LIKES]->() RETURN a.id, relationship, count(*) ORDER BY a.id",
        "CYPHER 5 MATCH (source)-[r:LIKES]->(target) RETURN source, target, type(r); /* done */",
    ],
)
def test_any_valid_query_is_read(city, query):
    stored = city.graph(query=query, parameters={"id": 2}, key_property="id")
    assert pairs(stored.read_graph()) == [(2, "1")]
    assert stored.estimate().relationship_count == 1


def test_a_query_is_wrapped_in_nothing_deprecated(city):
    for derived, query in enumerate(["MATCH ()-[relationship]->() RETURN *", "MATCH (source)-->(target) RETURN *"]):
        statement = Selection((), (), None, query, derived=bool(derived)).statement("read_query")
        with city.server.driver() as driver:
            statuses = driver.execute_query(f"EXPLAIN {statement}").summary.gql_status_objects
        assert [status for status in statuses if status.raw_classification == "DEPRECATION"] == []


@pytest.mark.parametrize("more", ["", ", source.id"])
def test_a_query_can_derive_edges_and_keep_isolated_nodes(city, more):
    query = f"""MATCH (source:Person) OPTIONAL MATCH (source)-[:LIKES]->()-[:KNOWS]->(target)
               RETURN source, target{more} // two steps"""
    stored = city.graph(query=query, key_property="id")
    graph = stored.read_graph()
    assert (pairs(graph), set(graph.ids)) == ([(2, 5)], {1, 2, "1", 4, 5})
    assert (stored.estimate().node_count, stored.estimate().relationship_count) == (5, 1)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("MATCH (a)-[r]->(b) RETURN a, b", "It returns: 'a', 'b'"),
        ("MATCH (a)-->(b) RETURN a.id AS source, b.id AS target", "nodes or relationships themselves"),
        ("MATCH (a)-[relationship]->() SET a.seen = true RETURN relationship", "must only read"),
        ("MATCH (a)-[relationship:NONE]->() RETURN relationship", "returns no edges"),
        (" // nothing", "The query is empty"),
        ("MATCH (a RETURN a", "Invalid input 'RETURN'"),
        ("MATCH ({id: $id})-[relationship]->() RETURN relationship", "parameter.*id"),
    ],
)
def test_a_query_that_cannot_serve_is_refused_and_changes_nothing(city, query, message):
    before = city.dump()
    with pytest.raises(rgg_graph.RggGraphError, match=message):
        city.graph(query=query).read_graph()
    assert city.dump() == before


def test_a_query_excludes_labels_and_types(city):
    with pytest.raises(InputError, match="not both"):
        city.graph("Person", query="MATCH ()-[relationship]->() RETURN relationship")


def test_estimate_counts_the_selection(city):
    size = city.graph("Person", "KNOWS").estimate()
    assert (size.node_count, size.relationship_count) == (4, 4)
    assert size.required_bytes < city.graph(None, "*").estimate().required_bytes < size.available_bytes


def test_a_graph_too_large_for_memory_is_refused_unread_but_a_small_part_is_not(city, monkeypatch):
    budget = city.graph("Person", "KNOWS").estimate().available_bytes
    monkeypatch.setattr("rgg_graph.adapters.neo4j.graph._BYTES_A_NODE", budget // 4)
    with pytest.raises(TooLargeError, match="6 nodes and 5 relationships"):
        city.graph(None, "KNOWS").read_graph()
    assert city.graph(["Admin", "Robot"], "KNOWS").read_graph().node_count == 2


def test_a_database_is_chosen_by_name(city):
    assert city.graph("Person", "KNOWS", database="neo4j").read_graph().node_count == 4
    with pytest.raises(DatabaseError, match="elsewhere"):
        city.graph("Person", "KNOWS", database="elsewhere").read_graph()


def test_connect_takes_the_standard_variables_and_routes(city, monkeypatch):
    for name, value in city.environment.items():
        monkeypatch.setenv(name, value.replace("bolt://", "neo4j://"))
    with Neo4jGraph.connect(relationship_types="LIKES") as stored:
        assert len(stored.read_graph().sources) == 1
    monkeypatch.setenv("NEO4J_DATABASE", "elsewhere")
    with Neo4jGraph.connect() as stored, pytest.raises(DatabaseError, match="elsewhere"):
        stored.read_graph()


def test_the_callers_driver_stays_open(city):
    with city.graph(None, "KNOWS") as stored:
        stored.read_graph()
    assert city.value("RETURN 1") == 1


def test_a_node_that_is_deleted_during_the_read_is_left_out(db, edges):
    """Its heir has the same key, and the read meets both."""
    (gone,) = db.rows("CREATE (n:Person {id: 5})-[:KNOWS]->(:Person {id: 1000}) RETURN elementId(n)")[0]

    @contextmanager
    def listener(name, total):
        yield lambda steps: None
        if name == "Reading from Neo4j":
            db.rows("MATCH (n) WHERE elementId(n) = $gone DETACH DELETE n", gone=gone)

    with listening(listener):
        graph = db.graph(key_property="id").read_graph()
    assert (graph.ids.tolist(), len(graph.sources)) == ([*range(250), 1000], len(edges))
