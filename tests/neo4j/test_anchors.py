import numpy as np
import pytest

import rgg_graph
from rgg_graph.adapters.neo4j import ConflictError

from .sandbox import after_first_batch

WRITTEN = "latent_distance", "position", "position_radius_95"
WRITE = "write", "--key-property", "id", "--anchor-property", "location", "--position-property", "position"
# Those of the nodes of `edges`, as a degree or so of longitude and latitude.
TRUTH = rgg_graph.simulate(250, "box", mean_degree=16).points


def locate(db, point="longitude: row[1], latitude: row[2]"):
    rows = [[node, *TRUTH[node].tolist()] for node in range(30)]
    db.rows(f"UNWIND $rows AS row MATCH (n {{id: row[0]}}) SET n.location = point({{{point}}})", rows=rows)


def positions(db):
    query = "MATCH (n) WHERE n.position IS NOT NULL RETURN n.id, n.position.x, n.position.y, n.position_radius_95"
    return np.array(db.rows(f"{query} ORDER BY n.id"))


def test_one_command_gives_every_node_a_point_and_remove_takes_them_out(db):
    locate(db)
    before = db.dump()
    outcome = db.command(*WRITE)
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert "250 nodes' positions to 'position'" in outcome.stdout
    found = positions(db)
    assert np.median(np.linalg.norm(found[30:, 1:3] - TRUTH[30:], axis=1)) < 0.05 * np.ptp(TRUTH)
    assert found[:30, 1:].tolist() == np.column_stack([TRUTH[:30], np.zeros(30)]).tolist()
    ratio = "point.distance(a.position, b.position) / r.latent_distance"
    assert db.rows(f"MATCH (a)-[r]->(b) RETURN min({ratio}), max({ratio})")[0] == pytest.approx([1000, 1000], rel=2e-3)
    assert db.dump(*WRITTEN) == before
    assert "Wrote nothing" in db.command(*WRITE).stdout
    assert "estimates, and no evidence" in db.command("stats", "--anchor-property", "position").stderr
    assert db.command("remove", "--yes", "--position-property", "position").exit_code == 0
    assert db.dump() == before


def test_nothing_replaces_or_removes_the_anchors(db, result):
    locate(db, "x: row[1], y: row[2], z: 0.0")
    before, stored = db.dump(), db.graph(key_property="id")
    anchored = result.anchored(stored.anchors("location"))
    assert db.command(*WRITE[:-1], "location", "--overwrite").exit_code == 2
    with pytest.raises(ConflictError, match="points of your own on 30"):
        stored.write(anchored, position_property="location", overwrite=True)
    with pytest.raises(ConflictError, match="points of your own on 30"):
        stored.write(anchored, coordinates_property="location", overwrite=True)
    with pytest.raises(rgg_graph.InputError, match="no anchors"):
        stored.write(result, position_property="position")
    assert stored.remove(position_property="location", force=True).values_kept == 30
    assert db.dump() == before

    for change, name, message in (
        ("n.location = point({latitude: 1, longitude: 2})", "location", "mixes kinds of point"),
        ("n.location = [1.0, 2.0]", "location", r"not a point on 1 of the nodes, such as \[1.0, 2.0\] on the node 7"),
        ("n.name = 'n7'", "place` RETURN 1 //", "No node .* Points are in: 'location'"),
    ):
        db.rows(f"MATCH (n {{id: 7}}) SET {change}")
        with pytest.raises(rgg_graph.InputError, match=message):
            stored.anchors(name)


def test_an_interrupted_write_is_finished_and_other_anchors_are_another_fit(db, result):
    def interrupt():
        raise KeyboardInterrupt

    anchored, stored = result.anchored(dict(enumerate(TRUTH[:30]))), db.graph(key_property="id", batch_size=50)
    with after_first_batch("Writing position", interrupt), pytest.raises(KeyboardInterrupt):
        stored.write(anchored, position_property="position")
    done = len(positions(db))
    assert stored.write(anchored, position_property="position").positions_written == 250 - done > 0
    np.testing.assert_array_equal(positions(db)[:, 1:], anchored.positions())

    # But for rounding the distances are the same, and only the positions tell that this is another frame.
    moved, stored = result.anchored(dict(enumerate(TRUTH[:30] + 5))), db.graph(key_property="id")
    with pytest.raises(ConflictError, match="'position' already holds another value"):
        stored.write(moved, position_property="position")
    db.rows("CREATE (:Person {id: -1, position: point({x: 0, y: 0}), position_radius_95: 1.0})")
    with pytest.raises(ConflictError, match="1 values of 'position' on other nodes"):
        stored.write(moved, position_property="position", overwrite=True)
    stored.write(moved, position_property="position", overwrite=True, leftovers="remove")
    np.testing.assert_allclose(positions(db)[:, 1:], moved.positions())


def test_types_shared_an_anchored_fit_if_they_follow_its_positions_and_not_if_they_share_anchors(db, result):
    locate(db)
    copy = "MATCH (a)-[r:KNOWS]->(b) WHERE {} CREATE (a)-[:LIKES]->(b) {}"
    db.rows(copy.format("(a.id + b.id) % 4 = 0", "DELETE r"))
    assert db.command(*WRITE, "--type", "*").exit_code == 0
    outcome = db.command("write", "--type", "KNOWS", "--overwrite")
    assert "An earlier fit would stay" in outcome.stderr
    assert "'LIKES'" in outcome.stderr

    assert (
        db.command("remove", "--yes", "--keep-distances", "--position-property", "position", "-t", "*").exit_code == 0
    )
    db.rows(copy.format("a.id < 30 AND b.id < 30", "WITH a, b, r MATCH (a)-[l:LIKES]->(b) SET l += r"))
    assert db.value(
        "MATCH (a)-[k:KNOWS]->(b)<-[l:LIKES]-(a) WHERE k.latent_distance = l.latent_distance RETURN count(*)"
    )
    assert db.command("write", "--type", "KNOWS", "--overwrite").exit_code == 0
