import dataclasses
import json

import numpy as np
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.neo4j import ConflictError, GraphChangedError, Removal
from rgg_graph.adapters.neo4j.elements import Listed, Nodes, Relationships
from rgg_graph.adapters.neo4j.generated import Generated, merge_statement
from rgg_graph.adapters.neo4j.properties import LENGTH, Property
from rgg_graph.adapters.neo4j.selection import Selection

from .sandbox import EXTRAS, town


def nearest_rows(result, k):
    table = result.nearest(None, k).sort_values(["source", "rank"])
    return [list(row) for row in table[["source", "rank", "target", "latent_distance"]].itertuples(index=False)]


def test_every_relationship_gets_its_distance_and_nothing_else_changes(db, edges):
    db.rows("MATCH (a:Person {id: 0}) CREATE (a)-[:LIVES_IN {latent_distance: 'far'}]->(:City)<-[:KNOWS]-(a)")
    before = db.dump()
    stored, result = db.fit(["Person"], ["KNOWS"], batch_size=300)
    summary = stored.write(result, write_property="distance")
    db.assert_holds(result, len(edges), "distance")
    assert min(db.written("distance")[2]) > 0
    assert db.dump("distance") == before
    assert summary.distances_written == summary.relationship_count == len(edges)
    assert json.loads(json.dumps(dataclasses.asdict(summary)))["fit"] == result.summary()


def test_loops_repeats_and_small_components(empty, edges):
    source, target = edges[0]
    empty.load([*edges, [source, target], [target, source], [source, source], [1000, 1001]])
    empty.rows("CREATE (:Person {id: 2000})")
    stored, result = empty.fit(key_property="id")
    summary = stored.write(result, **EXTRAS)
    empty.assert_holds(result, len(edges) + 4, key="id")
    assert empty.value("MATCH (a)-[r]->(a) RETURN r.latent_distance") == 0
    assert 0 < empty.value("MATCH ({id: 1000})-[r:KNOWS]->() RETURN r.latent_distance") < np.inf
    assert summary.relationships_not_fitted == 1
    assert empty.value("MATCH (n) WHERE n.place IS NULL RETURN collect(n.id)") == [1000, 1001, 2000]


def test_writing_twice_changes_nothing(db, edges):
    stored, result = db.fit()
    stored.write(result, **EXTRAS)
    before = db.dump()
    stored, result = db.fit()
    summary = stored.write(result, **EXTRAS)
    assert db.dump() == before
    assert (summary.distances_written, summary.values_unchanged) == (0, 2 * len(edges) + 250)


@pytest.mark.parametrize(
    ("element", "assignment"),
    [("()-[x]->()", "latent_distance = 9.5"), ("()-[x]->()", "error = 3"), ("(x)", "place = [1.0, 2.0]")],
)
def test_one_other_value_stops_the_write_before_it_starts(db, edges, element, assignment):
    db.rows(f"MATCH {element} WITH x SKIP 200 LIMIT 1 SET x.{assignment}")
    before = db.dump()
    stored, result = db.fit(batch_size=50)
    with pytest.raises(ConflictError, match=r"(?s)another value on 1 of the .*Nothing was written"):
        stored.write(result, **EXTRAS)
    assert db.dump() == before
    stored.write(result, **EXTRAS, overwrite=True)
    db.assert_holds(result, len(edges))
    assert stored.write(result, **EXTRAS).values_unchanged == 2 * len(edges) + 250


@pytest.mark.parametrize("value", [7, "far", True, -1.0, float("nan"), [1.0]])
def test_values_that_no_fit_could_give_are_found_before_the_fit(db, value):
    db.rows("MATCH ()-[r]->() WITH r LIMIT 2 SET r.latent_distance = $value", value=value)
    with pytest.raises(ConflictError, match="another value on 2 of the relationships"):
        db.graph().check_write()
    assert db.graph().check_write(overwrite=True) == 0


def test_standard_errors_coordinates_and_nearest_are_the_results_own(db):
    stored, result = db.fit(key_property="id", batch_size=100)
    summary = stored.write(result, **EXTRAS, top_k=4, dimensions=3)
    sources, targets, errors = db.written("error", "id")
    np.testing.assert_allclose(errors, result.standard_errors(sources, targets), rtol=1e-5)
    places = [place for (place,) in db.rows("MATCH (n) RETURN n.place ORDER BY n.id")]
    np.testing.assert_array_equal(places, result.coordinates(3))
    assert db.nearest() == nearest_rows(result, 4)
    assert (summary.coordinates_written, summary.nearest_written) == (250, 1000)


def test_nearest_are_rewritten_and_removed_around_the_users_own(db):
    stored, result = db.fit("Person", "KNOWS", key_property="id")
    first, _, second, _ = nearest_rows(result, 1)[0]
    db.rows(
        "MATCH (a {id: $a}), (b {id: $b}) CREATE (a)-[:NEAR {latent_distance: 9.0, rank: 9}]->(b), (a)-[:NEAR]->(a)",
        a=first,
        b=second,
    )
    before = db.dump()
    stored.write(result, write_relationship_type="NEAR", top_k=5)
    summary = stored.write(result, write_relationship_type="NEAR", top_k=2)
    assert db.nearest() == nearest_rows(result, 2)
    assert summary.nearest_deleted == 3 * 250
    assert stored.remove(write_relationship_type="NEAR").nearest == 2 * 250
    assert db.dump() == before


def test_our_relationships_are_never_evidence(db, edges):
    stored, result = db.fit()
    stored.write(result, write_relationship_type="NEAR")
    readers = [
        db.graph(),
        db.graph(None, "*"),
        db.graph(None, ["KNOWS", "NEAR"]),
        db.graph(query="MATCH ()-[relationship]->() RETURN relationship"),
        db.graph(query="MATCH (source)-[:KNOWS]->(target) RETURN source, target // not -- nor :NEAR"),
        db.graph(query="MATCH (source)-[r]->(target) WHERE r.rgg_graph_generated IS NULL RETURN source, target"),
    ]
    for reader in readers:
        assert len(reader.read_graph().sources) == reader.estimate().relationship_count == len(edges)
    with pytest.raises(InputError, match="leaving aside those that rgg-graph created"):
        db.graph(None, "NEAR").read_graph()
    for pattern in ("-->", "-[r]->", "-[*1..2]->", "-[:KNOWS|NEAR]->", "-[:`NEAR`]->", "-[:!KNOWS]->"):
        with pytest.raises(InputError, match="could follow the NEAR relationships"):
            db.graph(query=f"MATCH (source){pattern}(target) RETURN source, target").read_graph()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"standard_error_property": "latent_distance"}, "cannot both go"),
        ({"write_property": "rgg_graph_generated"}, "marks the relationships"),
        ({"write_property": ""}, "cannot be the name"),
        ({"coordinates_property": "id"}, "is the key property"),
        ({"write_relationship_type": "KNOWS"}, "is the graph being read"),
        ({"write_relationship_type": "NEAR", "write_property": "rank"}, "hold their rank"),
        ({"write_relationship_type": "NEAR", "top_k": 0}, "at least 1"),
    ],
)
def test_names_that_would_do_harm_are_refused_even_with_overwrite(empty, names, message):
    empty.load([[0, 1]])
    with pytest.raises(InputError, match=message):
        empty.graph(key_property="id").check_write(**names, overwrite=True)


def test_a_query_limits_the_write_and_the_removal(db, edges):
    db.rows("MATCH (a {id: 0}), (b {id: 1}) CREATE (a)-[:KNOWS {since: 1990, latent_distance: 5.0}]->(b)")
    before = db.dump()
    stored, result = db.fit(query="MATCH ()-[relationship {since: 2020}]->() RETURN relationship")
    assert stored.write(result, leftovers="keep").distances_written == len(edges)
    assert db.count() == len(edges) + 1
    stored.remove()
    assert db.dump() == before


def test_derived_edges_take_only_what_goes_on_nodes(db):
    stored, result = db.fit(query="MATCH (source)-[:KNOWS]->(target) RETURN source, target", key_property="id")
    with pytest.raises(InputError, match="no `relationship` to write on"):
        stored.write(result)
    assert stored.write(result, write_relationship_type="NEAR", top_k=2).distances_written == 0
    assert db.nearest() == nearest_rows(result, 2)
    assert "relationship" not in stored.stream(result)


def test_stream_and_stats_only_read(db, edges):
    before = db.dump()
    stored, result = db.fit(key_property="id")
    table, stats = stored.stream(result), stored.stats(result)
    assert db.dump() == before
    assert (stats.node_count, stats.relationship_count, stats.fit) == (250, len(edges), result.summary())
    listed = db.rows("MATCH (a)-[r]->(b) RETURN elementId(r), a.id, b.id")
    assert sorted(table[["relationship", "source", "target"]].to_numpy().tolist()) == sorted(listed)
    np.testing.assert_array_equal(table["latent_distance"], result.pair_distances(table["source"], table["target"]))


def test_a_saved_result_is_written_later_unless_element_ids_may_have_moved(db, edges, tmp_path):
    db.fit()[1].save(tmp_path / "fit")
    result = rgg_graph.load(tmp_path / "fit")
    db.graph().write(result)
    db.assert_holds(result, len(edges))
    db.rows("MATCH ()-[r]->() WITH r LIMIT 1 DELETE r")
    with pytest.raises(GraphChangedError, match="1 of the result's edges"):
        db.graph().write(result, "again")
    assert db.count("again") == 0


def test_a_result_from_elsewhere_is_matched_by_key(db, edges):
    result = rgg_graph.reconstruct(np.array(edges)[::-1, ::-1])
    with pytest.raises(InputError, match="none of the database's edges"):
        db.graph().write(result)
    db.rows("MATCH (gone {id: 7}), (a {id: 0}) DETACH DELETE gone CREATE (a)-[:KNOWS]->(:Person {id: 999})")
    summary = db.graph(key_property="id").write(result, **EXTRAS)
    db.assert_holds(result, sum(7 not in edge for edge in edges), key="id")
    assert summary.relationships_skipped == 1
    assert db.nearest() == [row for row in nearest_rows(result, 10) if 7 not in (row[0], row[2])]
    assert db.rows("MATCH (n) WHERE n.place IS NULL RETURN n.id") == [[999]]


def test_remove_shows_what_it_found_and_restores_the_database(db, edges):
    before = db.dump()
    stored, result = db.fit(batch_size=400)
    stored.write(result, **EXTRAS, top_k=3)
    written, shown = db.dump(), []
    assert stored.remove(**EXTRAS, confirm=lambda found: shown.append(found)) == Removal()
    assert db.dump() == written
    assert shown == [stored.remove(**EXTRAS)] == [Removal(len(edges), len(edges), 250, 750)]
    assert db.dump() == before


def operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", []) for name in operators(child))]


@pytest.mark.parametrize("key", [None, "id"])
def test_every_batch_seeks_by_element_id_whatever_indexes_exist(empty, key):
    empty.load(town(600))
    empty.rows("CREATE CONSTRAINT FOR (n:Person) REQUIRE n.id IS UNIQUE")
    empty.rows("CREATE INDEX FOR ()-[r:KNOWS]-() ON (r.latent_distance)")
    empty.rows("CREATE INDEX FOR (n:Person) ON (n.latent_distance)")
    empty.rows("CALL db.awaitIndexes()")
    stored = empty.graph("Person", "KNOWS", key_property=key)
    nodes, relationships = Nodes(stored._last_read()), Relationships(stored._last_read())
    statements = [
        *(
            Property(None, elements, "latent_distance", LENGTH).statement(verb)
            for elements in (nodes, relationships)
            for verb in ("inspect", "fill", "overwrite", "take_back", "remove")
        ),
        *(Generated(nodes, "NEAR").statement(verb, property="d") for verb in ("count", "inspect", "delete")),
        *(
            Property(None, nodes, "latent_distance", LENGTH).statement("remove", Listed(pattern, None))
            for pattern in ("(element)", "()-[element]->()")
        ),
        merge_statement(nodes, "NEAR", "latent_distance"),
    ]
    rows = np.arange(500)
    parameters = nodes.parameters(rows) | relationships.parameters(rows) | {"values": [1.0] * 500}
    for statement in statements:
        plan = operators(empty.driver.execute_query(f"EXPLAIN {statement}", parameters).summary.plan)
        starts = [name for name in plan if "Seek" in name or "Scan" in name]
        assert starts, statement
        assert all("ByElementIdSeek" in name for name in starts), (starts, statement)


@pytest.mark.parametrize("name", ["count_totals", "read_selection"])
def test_a_read_counts_relationships_without_a_scan(empty, name):
    statement = Selection(("Person",), ("KNOWS", "LIKES"), None, None).statement(name)
    plan = operators(empty.driver.execute_query(f"EXPLAIN {statement}").summary.plan)
    assert any("RelationshipCountFromCountStore" in operator for operator in plan), plan
