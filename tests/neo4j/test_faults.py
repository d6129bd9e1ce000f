import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import combinations

import pytest

import rgg_graph
from rgg_graph.adapters.neo4j import ConflictError, DatabaseError, GraphChangedError
from rgg_graph.core.progress import listening

from .sandbox import after_first_batch, town

WRITING = "Writing latent_distance"
BY_ID = "MATCH (a)-[r]->(b) WHERE elementId(r) = $id "


def last_written(stored, result):
    return stored.stream(result)["relationship"].iloc[-1]


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def open_transaction(db, query, **parameters):
    """Hold the locks of `query` until the block ends, when it is rolled back unless committed."""
    with db.driver.session() as session:
        transaction = session.begin_transaction()
        transaction.run(query, parameters).consume()
        yield transaction
        transaction.close()


def someone_waits_for_a_lock(db):
    return any(status.startswith("Blocked") for (status,) in db.rows("SHOW TRANSACTIONS YIELD status"))


def test_a_wrong_password_is_named_and_not_shown(empty):
    outcome = empty.command("write", NEO4J_PASSWORD="not-the-secret")
    assert outcome.exit_code == 1
    assert outcome.stderr.startswith("Error: Neo4j refused the password of user 'neo4j'")
    assert "not-the-secret" not in outcome.output
    assert "needs a password" in empty.command("write", NEO4J_PASSWORD=None).stderr
    with empty.server.driver("not-the-secret") as driver, pytest.raises(DatabaseError, match="user name or password"):
        rgg_graph.reconstruct(rgg_graph.Neo4jGraph(driver))


@pytest.mark.parametrize("form", ["bolt://neo4j:secret@127.0.0.1:{}", "http://127.0.0.1:{}", "127.0.0.1:{}/secret"])
def test_a_malformed_uri_is_not_repeated(empty, form):
    outcome = empty.command("write", "--uri", form.format(empty.server.port))
    assert outcome.exit_code == 1
    assert "The Neo4j URI" in outcome.stderr
    assert "secret" not in outcome.output


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_no_server_is_a_short_error(sandbox, scheme):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
        command = [sys.executable, "-m", "rgg_graph.cli", "neo4j", "write", "--uri", uri]
        outcome = subprocess.run(command, env=os.environ | sandbox.environment, capture_output=True, text=True)
    assert outcome.returncode == 1
    assert outcome.stderr.startswith(f"Error: No Neo4j server answers at {uri}")
    assert len(outcome.stderr.splitlines()) == 2


def test_a_relationship_deleted_after_the_read_stops_the_write_before_it_starts(db, edges):
    stored, result = db.fit(batch_size=100)
    gone = last_written(stored, result)
    db.rows(BY_ID + "DELETE r", id=gone)
    with pytest.raises(GraphChangedError, match=f"{gone} was deleted or changed.*\nNothing was written"):
        stored.write(result)
    assert db.count() == 0
    result = rgg_graph.reconstruct(stored)
    stored.write(result)
    db.assert_holds(result, len(edges) - 1)


def test_a_relationship_created_after_the_read_is_left_alone(db, edges):
    stored, result = db.fit()
    db.rows("MATCH (a {id: 0}), (b {id: 1}) CREATE (a)-[:KNOWS {new: true}]->(b)")
    stored.write(result)
    db.assert_holds(result, len(edges))
    assert db.value("MATCH ()-[r {new: true}]->() RETURN keys(r)") == ["new"]


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("DELETE r CREATE (a)-[:KNOWS]->(b)", None),
        ("REMOVE b:Person SET b:Robot", None),
        ("SET b.id = -1", "id"),
        ("SET r.rgg_graph_generated = 1", "id"),
    ],
)
def test_a_change_in_mid_write_stops_it_and_running_again_finishes(db, edges, change, key):
    stored, result = db.fit("Person", "KNOWS", key_property=key, batch_size=100)
    victim, before = last_written(stored, result), {}

    def meddle():
        db.rows(BY_ID + change, id=victim)
        before.update(db.dump("latent_distance"))

    with after_first_batch(WRITING, meddle), pytest.raises(GraphChangedError) as caught:
        stored.write(result)
    assert re.search(rf"Written: 'latent_distance' on [1-9][\d,]+ of {len(edges):,} rel", str(caught.value))
    assert db.dump() == before
    result = rgg_graph.reconstruct(stored)
    assert stored.write(result).distances_written == len(result.edge_distances)


def test_a_value_set_by_someone_else_in_mid_write_is_kept(db):
    stored, result = db.fit(batch_size=100)
    victim = last_written(stored, result)
    with ThreadPoolExecutor() as pool, open_transaction(db, BY_ID + "SET r.latent_distance = 42.0", id=victim) as other:
        write = pool.submit(stored.write, result)
        wait_until(lambda: someone_waits_for_a_lock(db))
        other.commit()
        with pytest.raises(ConflictError, match=r"such as 42\.0") as caught:
            write.result()
    assert db.value(BY_ID + "RETURN r.latent_distance", id=victim) == 42
    assert caught.value.written == db.count() - 1


def test_a_relationship_deleted_while_the_write_waits_for_it(db, edges):
    stored, result = db.fit(batch_size=100)
    with (
        ThreadPoolExecutor() as pool,
        open_transaction(db, BY_ID + "DELETE r", id=last_written(stored, result)) as other,
    ):
        write = pool.submit(stored.write, result)
        wait_until(lambda: someone_waits_for_a_lock(db))
        other.commit()
        with pytest.raises(GraphChangedError, match="taken back"):
            write.result()
    assert db.count() == 0


def test_a_node_deleted_before_the_nearest_are_written(db):
    stored, result = db.fit(key_property="id", batch_size=100)
    delete = "MATCH (n {id: 249}) DETACH DELETE n"
    with after_first_batch("Writing NEAR", lambda: db.rows(delete)), pytest.raises(GraphChangedError, match="NEAR"):
        stored.write(result, write_relationship_type="NEAR", top_k=2)
    summary = stored.write(rgg_graph.reconstruct(stored), write_relationship_type="NEAR", top_k=2)
    assert db.value("MATCH ()-[r:NEAR]->() RETURN count(r)") == summary.nearest_written == 2 * 249


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_client_stopped_in_mid_write_loses_nothing_and_is_run_again(db, edges, stop):
    before = db.dump()
    command = [sys.executable, "-m", "rgg_graph.cli", "neo4j", "write", "--batch-size", "100"]
    with open_transaction(db, "MATCH ()-[r]->() WITH r SKIP 900 LIMIT 1 SET r.held = true"):
        client = subprocess.Popen(command, env=os.environ | db.environment, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: client.poll() is not None or (someone_waits_for_a_lock(db) and db.count() > 0))
        client.send_signal(stop)
        if stop == signal.SIGKILL:
            client.wait()
            assert db.count() < len(edges)
    message = client.communicate()[1]
    if stop == signal.SIGINT:
        assert f"Written: 'latent_distance' on {db.count():,} of {len(edges):,} relationships" in message
    assert db.command("write").exit_code == 0
    db.assert_holds(db.fit()[1], len(edges))
    assert db.dump("latent_distance") == before


@pytest.fixture(scope="module")
def many_edges():
    return town(1000)


@pytest.fixture
def small(cramped, many_edges):
    cramped.wipe()
    cramped.load(many_edges)
    return cramped


def test_batches_shrink_to_a_small_transaction_memory_limit(small, many_edges):
    before, sizes = small.dump(), []
    stored, result = small.fit()

    @contextmanager
    def listener(title, total):
        yield sizes.append if title == WRITING else lambda steps: None

    with listening(listener):
        summary = stored.write(result, write_relationship_type="NEAR")
    assert len(sizes) > 1
    small.assert_holds(result, len(many_edges))
    assert small.value("MATCH ()-[r:NEAR]->() RETURN count(r)") == summary.nearest_written == 10_000
    small.graph().remove(write_relationship_type="NEAR")
    assert small.dump() == before


def test_a_read_that_is_too_large_for_the_limit_is_streamed(cramped):
    cramped.wipe()
    clique = [list(pair) for pair in combinations(range(170), 2)]
    cramped.load(clique)
    cramped.rows("UNWIND range(1, 150000) AS i CALL () { CREATE (:Spare) } IN TRANSACTIONS OF 1000 ROWS")
    attempts = []
    for query in (None, "MATCH ()-[relationship]->() RETURN relationship"):
        with listening(lambda title, total: attempts.append(title) or nullcontext(lambda steps: None)):
            graph = cramped.graph(query=query).read_graph()
        assert graph.adjacency.nnz == 2 * len(graph.sources) == 2 * len(clique)
        assert len(attempts) == 2, query
        attempts.clear()


def test_a_server_that_dies_in_mid_write_keeps_what_the_message_says(small, many_edges):
    before = small.dump()
    stored, result = small.fit(batch_size=200, retry_seconds=0)
    try:
        with after_first_batch(WRITING, small.server.kill), pytest.raises(DatabaseError) as caught:
            stored.write(result)
    finally:
        small.server.start()
    written = caught.value.written
    assert f"Written, at least: 'latent_distance' on {written:,} of {len(many_edges):,}" in str(caught.value)
    assert 0 < written <= small.count() < len(many_edges)
    assert small.command("write").exit_code == 0
    small.assert_holds(result, len(many_edges))
    assert small.dump("latent_distance") == before


def test_a_write_outlasts_a_restart(small, many_edges):
    stored, result = small.fit(batch_size=200, retry_seconds=240)
    restart = threading.Thread(target=small.server.start)
    with after_first_batch(WRITING, lambda: (small.server.kill(), restart.start())):
        summary = stored.write(result)
    restart.join()
    assert summary.distances_written == len(many_edges)
    small.assert_holds(result, len(many_edges))


def reuse_id(db, old_id, create):
    """Create elements until the server hands out a deleted one's id again, which a restart lets it do."""
    db.server.kill()
    db.server.start()
    for _ in range(300):
        if old_id in (made for (made,) in db.rows(f"UNWIND range(1, 100) AS i {create} RETURN elementId(x)")):
            return
    pytest.fail("the id was not reused")


def test_no_value_lands_on_a_relationship_that_inherits_an_element_id(small, many_edges):
    stored, result = small.fit(key_property="id", batch_size=200)
    victim = last_written(stored, result)
    small.rows(BY_ID + "DELETE r", id=victim)
    reuse_id(small, victim, "MATCH (a:Person {id: 0}) CREATE (a)-[x:KNOWS {new: true}]->(a)")
    with pytest.raises(GraphChangedError):
        stored.write(result, overwrite=True)
    assert small.value(BY_ID + "RETURN keys(r)", id=victim) == ["new"]

    # With keys the same result can be written again, to what is left of its edges.
    assert stored.write(result).relationships_skipped >= 100
    small.assert_holds(result, len(many_edges) - 1, key="id")
