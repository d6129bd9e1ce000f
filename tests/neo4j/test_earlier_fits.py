"""What a write or a removal does about what is there already."""

import json

import numpy as np
import pytest

import rgg_graph
from rgg_graph.adapters.neo4j import ConflictError
from rgg_graph.core.arrays import MOST_COORDINATES
from rgg_graph.queries.cypher import recipe

from .sandbox import EXTRAS, town

NAMES = ["--standard-error-property", "error", "--coordinates-property", "place", "--write-relationship-type", "NEAR"]
ISLAND = [[1000, 1001], [1001, 1002]]
MARKED = "MATCH (a)-[r]->(b) WHERE r.latent_distance_fitted IS NOT NULL RETURN a.id, b.id, r.latent_distance_fitted"
BELOW = "MATCH (a)-[relationship:KNOWS]->(b) WHERE a.id < $limit AND b.id < $limit RETURN relationship"


def placed(db):
    return db.value("MATCH (n) RETURN count(n.place)")


def add_type(db, edges, kind="LIKES"):
    """Join the same people by other edges."""
    db.rows(
        "MATCH (n:Person) WITH n ORDER BY n.id WITH collect(n) AS people UNWIND $pairs AS pair "
        f"WITH people[pair[0]] AS a, people[pair[1]] AS b CREATE (a)-[:{kind}]->(b)",
        pairs=edges,
    )


def test_components_that_were_not_fitted_are_marked_and_get_no_nearest(empty, edges):
    empty.load([*edges, *ISLAND])
    empty.rows("MATCH ()-[r]->() SET r.fitted = false")
    before = empty.dump()
    stored, result = empty.fit(key_property="id")
    stored.write(result, **EXTRAS)
    assert sorted(empty.rows(MARKED)) == [[*edge, False] for edge in ISLAND]
    assert (max(row[0] for row in empty.nearest()), placed(empty)) == (249, 250)
    assert len(empty.rows(recipe("long_range"), limit=10_000)) == len(edges)
    assert stored.remove(**EXTRAS).marks == 2
    assert empty.dump() == before


def test_marks_coordinates_and_nearest_follow_a_component_in_and_out_of_the_fit(db, edges):
    def rewrite():
        stored, result = db.fit(key_property="id")
        stored.write(result, **EXTRAS, overwrite=True)
        return len(db.rows(MARKED)), placed(db), len({row[0] for row in db.nearest()})

    rewrite()
    db.rows("MATCH (a)-[r:KNOWS]-(b) WHERE a.id IN $pair AND NOT b.id IN $pair DELETE r", pair=edges[0])
    assert rewrite() == (1, 248, 248)
    add_type(db, [edge for edge in edges[1:] if {*edge} & {*edges[0]}], "KNOWS")
    assert rewrite() == (0, 250, 250)


def test_what_the_first_release_wrote_is_finished_and_removed(empty, edges):
    empty.load([*edges, *ISLAND])
    before = empty.dump()
    stored, result = empty.fit(key_property="id")
    # It set no marks, and gave nearest nodes to components that were not fitted.
    empty.rows(
        "UNWIND $rows AS row MATCH ()-[r]->() WHERE elementId(r) = row[0] SET r.latent_distance = row[1]",
        rows=stored.stream(result)[["relationship", "latent_distance"]].to_numpy().tolist()[100:],
    )
    empty.rows(
        "UNWIND $rows AS row MATCH (a {id: row.source}), (b {id: row.target}) "
        "CREATE (a)-[:NEAR {rgg_graph_generated: 1, latent_distance: row.latent_distance, rank: row.rank}]->(b)",
        rows=result.nearest(None, 1).to_dict("records"),
    )
    summary = stored.write(result, write_relationship_type="NEAR", top_k=1)
    assert (summary.distances_written, summary.nearest_deleted, len(empty.rows(MARKED))) == (100, 3, 2)
    stored.remove(write_relationship_type="NEAR")
    assert empty.dump() == before


def test_a_narrower_fit_stops_at_the_rest_of_the_old_one_unless_told(db, edges, result, tmp_path):
    db.graph(key_property="id").write(result, **EXTRAS, top_k=2)
    before, inside = db.dump(), sum(max(edge) < 200 for edge in edges)
    narrower = [
        "write",
        *NAMES,
        "--overwrite",
        "--key-property",
        "id",
        "--query",
        BELOW,
        "--parameters",
        '{"limit": 200}',
    ]
    message = db.command(*narrower, "--save", tmp_path / "fit").stderr
    assert f"{len(edges) - inside:,} values of 'latent_distance' on other 'KNOWS' relationships" in message
    assert "50 values of 'place' on other nodes; 100 NEAR relationships" in message
    assert db.dump() == before
    assert not (tmp_path / "fit").exists()

    assert db.command(*narrower, "--leftovers", "keep", "--save", tmp_path / "fit").exit_code == 0
    assert (db.count("error"), placed(db)) == (len(edges), 250)
    assert "An earlier fit would stay" in db.command(*narrower, "--result", tmp_path / "fit").stderr
    summary = json.loads(db.command(*narrower, "--leftovers", "remove", "--json").stdout)
    assert summary["leftovers_removed"] == 2 * (len(edges) - inside) + 50 + 100
    db.assert_holds(rgg_graph.load(tmp_path / "fit"), inside, key="id")
    assert (db.count("error"), placed(db), len(db.nearest())) == (inside, 200, 2000)


def test_relationships_that_a_result_lacks_do_not_keep_another_fits_values(db, edges, result):
    stored = db.graph(key_property="id")
    stored.write(result)
    part = rgg_graph.reconstruct(np.array([edge for edge in edges if max(edge) < 200]))
    with pytest.raises(ConflictError, match="An earlier fit would stay"):
        stored.write(part, overwrite=True)
    stored.write(part, overwrite=True, leftovers="remove")
    db.assert_holds(part, len(part.edge_distances), key="id")


def test_another_type_is_a_leftover_only_if_it_was_part_of_the_same_fit(db, edges):
    def write(kind, **options):
        stored, result = db.fit(None, kind, key_property="id")
        return stored.write(result, **options)

    add_type(db, edges[::2])
    write("KNOWS")
    write("LIKES")
    db.rows("MATCH ()-[r:KNOWS]->() WITH r LIMIT 50 DELETE r")
    assert write("KNOWS", overwrite=True).distances_written == len(edges) - 50
    write("*", overwrite=True)
    with pytest.raises(ConflictError, match="values of 'latent_distance' on other 'KNOWS', 'LIKES'"):
        write("KNOWS", overwrite=True)


def test_another_types_own_fit_in_a_links_unit_is_no_leftover(db, edges, result):
    add_type(db, town(seed=1))
    db.rows("MATCH ()-[r]->() SET r.latent_distance = 0.1 + rand() / 10")
    db.graph(None, "KNOWS", key_property="id").write(result, overwrite=True, leftovers="remove")
    assert db.count() == len(edges) + len(town(seed=1))


def test_a_separate_graph_may_use_the_same_names(db, edges, result):
    db.graph(key_property="id").write(result, **EXTRAS, top_k=1)
    db.load(town(seed=1), "Page", "LINKS")
    stored, other = db.fit(None, "LINKS")
    for overwrite in (False, True):
        stored.write(other, **EXTRAS, top_k=1, overwrite=overwrite)
    assert (placed(db), len(db.nearest())) == (500, 500)


def test_new_distances_do_not_leave_the_old_fits_nearest_behind(db, edges, result):
    stored = db.graph(key_property="id")
    stored.write(result, write_relationship_type="NEAR", top_k=2)
    other = rgg_graph.reconstruct(np.array(edges), dimension=3)
    with pytest.raises(ConflictError, match="500 NEAR relationships"):
        stored.write(other, overwrite=True)
    assert stored.write(other, overwrite=True, leftovers="remove").leftovers_removed == 500


def test_another_fits_nearest_are_replaced_only_with_overwrite(db, result):
    add_type(db, town(seed=1))
    db.graph(None, "KNOWS", key_property="id").write(result, write_relationship_type="NEAR", top_k=2)
    before = db.dump()
    stored, other = db.fit(None, "LIKES", key_property="id")
    for name in ("latent_distance", "liking"):
        with pytest.raises(ConflictError, match="NEAR relationships from these nodes belong to another fit"):
            stored.write(other, name, write_relationship_type="NEAR", top_k=2)
    assert db.dump() == before
    stored.write(other, write_relationship_type="NEAR", top_k=2, overwrite=True)
    assert [row[2] for row in db.nearest()] == other.nearest(None, 2)["target"].tolist()


def test_nearest_with_properties_of_the_users_are_not_deleted_by_default(db, result):
    stored, names = db.graph(key_property="id"), {"write_relationship_type": "NEAR"}
    stored.write(result, **names, top_k=2)
    db.rows("MATCH (a)-[r:NEAR {rank: 2}]->() WHERE a.id < 3 SET r.checked = 0.5")
    stored.write(result, **names, top_k=3)
    with pytest.raises(ConflictError, match="3 NEAR relationships that no longer hold have properties of yours"):
        stored.write(result, **names, top_k=1)
    assert stored.remove(**names).nearest_kept == db.count("checked") == len(db.nearest()) == 3
    assert stored.remove(**names, force=True).nearest == 3


def test_remove_keeps_what_no_fit_could_have_written(db, edges, result):
    db.graph(key_property="id").write(result, **EXTRAS, dimensions=3)
    for element, name, values in (
        ("()-[x:KNOWS]->()", "latent_distance", [7, "far", True, -1.0, float("inf"), [1.0]]),
        ("(x)", "place", [[1, 2], "here", 1.5, [0.5] * 128, []]),
    ):
        db.rows(
            f"MATCH {element} WITH collect(x) AS found UNWIND range(0, size($values) - 1) AS i "
            f"WITH found[i] AS x, i SET x.{name} = $values[i]",
            values=values,
        )
    outcome = db.command("remove", "--yes", *NAMES)
    assert (db.count(), placed(db), db.count("error")) == (6, 5, 0)
    assert "Kept 11 values that no fit could have written." in outcome.stderr
    assert db.command("remove", "--yes", "--write-property", "since").stdout == "Removed nothing.\n"
    db.command("remove", "--yes", "--force", *NAMES)
    assert (db.count(), placed(db), db.count("since")) == (0, 0, len(edges))


def test_the_longest_coordinates_that_a_result_gives_are_known_for_ours(db, result):
    stored = db.graph(key_property="id")
    stored.write(result, coordinates_property="place", dimensions=MOST_COORDINATES)
    assert stored.remove(coordinates_property="place").coordinates == 250


def shift(db, gaps):
    """Move the distances of the users' relationships by so many standard errors each, and take the rest away."""
    db.rows(
        "MATCH ()-[r:KNOWS]->() WITH collect(r) AS found UNWIND range(0, size(found) - 1) AS i "
        "WITH found[i] AS r, i SET r.latent_distance = abs(r.latent_distance + $gaps[i] * r.error)",
        gaps=list(gaps),
    )


@pytest.mark.parametrize(
    "gaps",
    [np.full(5, 1e-7), np.full(5, 0.2), np.random.default_rng(0).laplace(0, 0.1, 1000)],
    ids=["rounding", "a little", "another processor"],
)
def test_a_write_is_finished_though_its_values_came_out_a_little_differently(db, edges, result, gaps):
    stored = db.graph(key_property="id")
    stored.write(result, **EXTRAS, top_k=2)
    shift(db, gaps.tolist())
    db.rows("MATCH (n) SET n.place = [x IN n.place | x + 0.001]")
    db.rows("MATCH ()-[r:KNOWS]->() SET r.error = r.error * 1.001")
    db.rows("MATCH ()-[r:NEAR]->() SET r.latent_distance = r.latent_distance + 0.001")
    before = db.dump()
    assert stored.write(result, **EXTRAS, top_k=2).distances_written == len(edges) - len(gaps)
    after = db.dump()
    assert all(held.items() <= after[element][1].items() for element, (_, held) in before.items())
    stored.write(result, **EXTRAS, top_k=2, overwrite=True)
    assert db.written(key="id")[2] == [*result.pair_distances(*db.written(key="id")[:2])]


def test_coordinates_are_finished_in_the_frame_that_they_were_begun_in(db, result):
    stored = db.graph(key_property="id")
    stored.write(result, coordinates_property="place")
    db.rows("MATCH (n) SET n.place = CASE WHEN n.id < 150 THEN [n.place[1], n.place[0]] END")
    assert stored.write(result, coordinates_property="place").coordinates_written == 100
    places = [place for (place,) in db.rows("MATCH (n) RETURN n.place ORDER BY n.id")]
    np.testing.assert_allclose(places, result.coordinates()[:, ::-1], atol=1e-6)
    db.rows("MATCH (n) SET n.place = [x IN n.place | 2 * x]")
    with pytest.raises(ConflictError, match="'place' already holds"):
        stored.write(result, coordinates_property="place")


@pytest.mark.parametrize("gaps", [[1.0], [0.5] * 1000, [0.05] * 1000 + [3.0]], ids=["one", "all", "one among drift"])
def test_values_of_another_fit_point_to_a_saved_result(db, result, gaps):
    stored = db.graph(key_property="id")
    stored.write(result, standard_error_property="error")
    shift(db, gaps)
    with pytest.raises(ConflictError, match=r"--save.*--result"):
        stored.write(result)
