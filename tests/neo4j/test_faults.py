import logging
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import combinations
from types import SimpleNamespace

import neo4j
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


def test_an_expired_password_is_named(empty):
    empty.rows("CREATE OR REPLACE USER newcomer SET PASSWORD 'first-secret' CHANGE REQUIRED")
    for scheme in ("bolt", "neo4j"):
        uri = empty.server.uri.replace("bolt", scheme)
        outcome = empty.command("stats", NEO4J_URI=uri, NEO4J_USERNAME="newcomer", NEO4J_PASSWORD="first-secret")
        assert outcome.stderr.startswith("Error: The Neo4j password has expired")
        assert "first-secret" not in outcome.output


def test_connecting_asks_only_for_the_named_database(empty, caplog):
    """Community Edition cannot close the home database to a user, so this reads what the driver sent."""
    with caplog.at_level(logging.DEBUG, "neo4j"):
        outcome = empty.command("estimate", "--database", "neo4j", "--uri", empty.server.uri.replace("bolt", "neo4j"))
    routes = [message for message in caplog.messages if "C: ROUTE" in message]
    assert outcome.exit_code == 0
    assert routes
    assert all("'db': 'neo4j'" in route for route in routes)
    assert empty.environment["NEO4J_PASSWORD"] not in caplog.text


def test_a_constraint_failure_is_named_and_not_left_to_a_second_run(db):
    db.rows("MATCH (a:Person)-[r]->(b) WITH a, b LIMIT 1 CREATE (a)-[:KNOWS]->(b)")
    db.rows("CREATE CONSTRAINT FOR ()-[r:KNOWS]-() REQUIRE r.latent_distance IS UNIQUE")
    message = db.command("write").stderr
    assert "A constraint in the database forbids" in message
    assert "Run again" not in message


def running(db, text):
    return db.value("SHOW TRANSACTIONS YIELD currentQuery AS q WHERE q CONTAINS $text RETURN count(*)", text=text)


def test_ctrl_c_stops_a_slow_read_on_the_client_and_on_the_server(empty):
    empty.load([[0, 1]])
    query = """UNWIND range(1, 1000000) AS endless UNWIND range(1, 1000000) AS step WITH max(endless + step) AS most
               MATCH ()-[relationship]->() WHERE most > 0 RETURN relationship"""
    command = [sys.executable, "-m", "rgg_graph.cli", "neo4j", "stats", "--query", query]
    with subprocess.Popen(command, env=os.environ | empty.environment, stderr=subprocess.PIPE, text=True) as client:
        try:
            wait_until(lambda: running(empty, "collect(DISTINCT type)"))
            client.send_signal(signal.SIGINT)
            assert client.communicate(timeout=30)[1].strip() == "Interrupted."
        finally:
            client.kill()
    wait_until(lambda: not running(empty, "endless"))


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
    # A deletion locks the relationships beside it as it commits, so the write must wait with no other lock held.
    stored, result = db.fit(batch_size=len(edges) - 1)
    with (
        ThreadPoolExecutor() as pool,
        open_transaction(db, BY_ID + "DELETE r", id=last_written(stored, result)) as other,
    ):
        write = pool.submit(stored.write, result)
        wait_until(lambda: someone_waits_for_a_lock(db) and db.count() == len(edges) - 1)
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
        message = client.communicate(timeout=30)[1]  # though a batch is waiting for the lock
        assert db.count() < len(edges)
    if stop == signal.SIGINT:
        assert f"Written: 'latent_distance' on {db.count():,} of {len(edges):,} relationships" in message
    assert db.command("write").exit_code == 0
    db.assert_holds(db.fit()[1], len(edges))
    assert db.dump("latent_distance") == before


def test_batches_shrink_to_a_small_transaction_memory_limit(cramped):
    many_edges = town(1000)
    cramped.wipe()
    cramped.load(many_edges)
    before, sizes = cramped.dump(), []
    stored, result = cramped.fit()

    @contextmanager
    def listener(title, total):
        yield sizes.append if title == WRITING else lambda steps: None

    with listening(listener):
        summary = stored.write(result, write_relationship_type="NEAR")
    assert len(sizes) > 1
    cramped.assert_holds(result, len(many_edges))
    assert cramped.value("MATCH ()-[r:NEAR]->() RETURN count(r)") == summary.nearest_written == 10_000
    cramped.graph().remove(write_relationship_type="NEAR")
    assert cramped.dump() == before


def fill_memory_pool(db, held):
    """Fill the memory that all transactions share, until the stack `held` is closed."""
    with suppress(neo4j.exceptions.TransientError):
        for _ in range(20):
            held.enter_context(open_transaction(db, "UNWIND range(1, 500) AS i CREATE (:Ballast)"))
        pytest.fail("the pool did not fill")


def test_a_full_memory_pool_is_waited_for_and_the_batches_grow_back(cramped, edges, result, caplog):
    cramped.wipe()
    cramped.load(edges)
    stored, sizes = cramped.graph(key_property="id", batch_size=64, retry_seconds=120), []
    caplog.set_level(logging.DEBUG, "neo4j.io")

    with ThreadPoolExecutor() as pool, ExitStack() as held:

        def fill_for(refusals):
            def release():
                wait_until(lambda: sum("MemoryPoolOutOfMemoryError" in line for line in caplog.messages) >= refusals)
                held.close()

            fill_memory_pool(cramped, held)
            caplog.clear()
            pool.submit(release)

        @contextmanager
        def listener(title, total):
            if title == WRITING:
                fill_for(refusals=20)  # more than it takes to halve both batches down to one row
            yield sizes.append if title == WRITING else lambda steps: None

        fill_for(refusals=4)
        assert len(stored.read_graph().sources) == len(edges)
        with listening(listener):
            stored.write(result)
        fill_memory_pool(cramped, held)
        with pytest.raises(DatabaseError, match="out of transaction memory"):
            cramped.graph(retry_seconds=0).read_graph()
    assert (sizes[0], max(sizes)) == (1, 64)
    cramped.assert_holds(result, len(edges), key="id")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_self_signed_certificate_is_named_and_the_advice_works(cramped, scheme):
    def estimate(security, **environment):
        uri = cramped.server.uri.replace("bolt", f"{scheme}+{security}")
        return cramped.command("estimate", "--type", "*", "--uri", uri, **environment)

    assert re.match(r"Error: The Neo4j server's certificate is not trusted: self.signed", estimate("s").stderr)
    assert estimate("s", SSL_CERT_FILE=str(cramped.server.certificate)).exit_code == 0
    assert estimate("ssc").exit_code == 0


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


@pytest.fixture(scope="module")
def crash(cramped, edges):
    """A restart is slow, so one serves three tests: it hits two writes, and frees a deleted relationship's id."""
    cramped.wipe()
    cramped.load(edges)
    stale, result = cramped.fit(key_property="id", batch_size=200)
    seen = SimpleNamespace(db=cramped, stale=stale, result=result, victim=last_written(stale, result))
    cramped.rows(BY_ID + "DELETE r", id=seen.victim)
    seen.before, seen.count = cramped.dump(), len(edges) - 1
    patient, impatient = (cramped.graph(key_property="id", batch_size=200, retry_seconds=wait) for wait in (240, 0))
    restart = threading.Thread(target=cramped.server.start)

    def die_in_another_write():
        try:
            with after_first_batch(WRITING, cramped.server.kill), pytest.raises(DatabaseError) as caught:
                impatient.write(result)
        finally:
            restart.start()
        seen.error = caught.value

    with after_first_batch("Writing patient", die_in_another_write):
        seen.summary = patient.write(result, "patient")
    restart.join()
    return seen


def test_a_server_that_dies_in_mid_write_keeps_what_the_message_says(crash):
    db, written = crash.db, crash.error.written
    assert f"Written, at least: 'latent_distance' on {written:,} of {crash.count:,}" in str(crash.error)
    assert 0 < written <= db.count() < crash.count
    db.graph(key_property="id").write(crash.result)
    db.assert_holds(crash.result, crash.count, key="id")
    assert db.dump("latent_distance", "patient") == crash.before


def test_a_write_outlasts_a_restart(crash):
    assert crash.summary.distances_written == crash.count
    crash.db.assert_holds(crash.result, crash.count, "patient", key="id")


def test_no_value_lands_on_a_relationship_that_inherits_an_element_id(crash):
    db, stored = crash.db, crash.stale
    create = "MATCH (a:Person) CREATE (a)-[x:KNOWS {new: true}]->(a) RETURN elementId(x)"
    assert any([crash.victim] in db.rows(create) for _ in range(300)), "the id was not reused"
    with pytest.raises(GraphChangedError):
        stored.write(crash.result, "again", overwrite=True)
    assert db.value(BY_ID + "RETURN keys(r)", id=crash.victim) == ["new"]

    # With keys the same result can be written again, to what is left of its edges.
    assert stored.write(crash.result, "again").relationships_skipped >= 100
    db.assert_holds(crash.result, crash.count, "again", key="id")
