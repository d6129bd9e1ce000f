"""Time reading and writing a million relationships on a real Neo4j server, beside the usual ways to do each.

Run as `python -m benchmarks.neo4j_io` in the repository's root. It starts a server of its own, as the tests do.
With `--nights N` it counts what a nightly update writes instead.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import neo4j
import numpy as np
import psutil

import rgg_graph
from rgg_graph.adapters.neo4j.batches import BATCH_SIZE
from tests.neo4j.server import VERSION, Server

READ_TARGET, WRITE_TARGET = 5, 3

RECORD_AN_EDGE = "MATCH (a:Person)-[r:KNOWS]->(b:Person) RETURN elementId(a), elementId(b), elementId(r)"
ENDS = "UNWIND $rows AS row MATCH (a:Person {id: row.source}) MATCH (b:Person {id: row.target})"
UNWIND_MAPS = f"{ENDS} MATCH (a)-[r:KNOWS]->(b) SET r.latent_distance = row.distance"
CLEAR = "MATCH ()-[r]->() CALL (r) { REMOVE r.latent_distance } IN TRANSACTIONS OF 50000 ROWS"


def in_batches(session: neo4j.Session, query: str, graph: rgg_graph.Graph, distances: np.ndarray) -> None:
    """Send a map for each edge, as many in a transaction as the adapter sends."""
    for start in range(0, len(distances), BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        columns = graph.ids[graph.sources[batch]], graph.ids[graph.targets[batch]], distances[batch]
        edges = zip(*(column.tolist() for column in columns), strict=True)
        rows = [{"source": source, "target": target, "distance": distance} for source, target, distance in edges]
        session.run(query, rows=rows).consume()


def load(session: neo4j.Session, graph: rgg_graph.Graph) -> None:
    session.run("CREATE CONSTRAINT FOR (n:Person) REQUIRE n.id IS UNIQUE").consume()
    session.run("UNWIND range(0, $count - 1) AS id CREATE (:Person {id: id})", count=graph.node_count).consume()
    in_batches(session, f"{ENDS} CREATE (a)-[:KNOWS]->(b)", graph, np.zeros(len(graph.sources)))


def measure(server: Server, nodes: int, degree: float, repeats: int) -> Iterator[str]:
    """Yield the table's rows."""
    yield "| Work | Ours (s) | Usual way (s) | Faster by | Target | In processor time, client and server |"
    yield "|---|---|---|---|---|---|"
    java = psutil.Process(server.process.pid)

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time() + sum(java.cpu_times()[:2])])

    def compare(verb: str, target: int, works: list[Callable[[], Any]], tidy: Callable[[], None]) -> Iterator[str]:
        """Time the usual way, then ours without and with keys; the best of each counts."""
        times = np.empty((repeats, len(works), 2))
        for repeat, index in np.ndindex(repeats, len(works)):
            start = clocks()
            works[index]()
            times[repeat, index] = clocks() - start
            tidy()
        usual, *ours = times.min(0)
        for ids, own in zip(("element ids", "key property"), ours, strict=True):
            wall, processor = usual / own
            yield f"| {verb}, {ids} | {own[0]:.1f} | {usual[0]:.1f} | {wall:.1f}x | {target}x | {processor:.1f}x |"

    graph = rgg_graph.simulate(nodes, "box", mean_degree=degree).graph
    with server.driver() as driver, driver.session(database="neo4j", fetch_size=-1) as session:
        load(session, graph)
        views = [rgg_graph.Neo4jGraph(driver, "Person", "KNOWS", key_property=key) for key in (None, "id")]

        def record_an_edge() -> list[tuple[str, str, str]]:
            return [(source, target, edge) for source, target, edge in session.run(RECORD_AN_EDGE)]

        def check_and_clear() -> None:
            assert session.run(CLEAR).consume().counters.properties_set == len(graph.sources)

        yield from compare("Read", READ_TARGET, [record_an_edge, *(view.read_graph for view in views)], lambda: None)
        plain, keyed = (rgg_graph.reconstruct(view, dimension=2) for view in views)
        writes = [
            lambda: in_batches(session, UNWIND_MAPS, keyed.graph, keyed.edge_distances),
            lambda: views[0].write(plain),
            lambda: views[1].write(keyed),
        ]
        yield from compare("Write", WRITE_TARGET, writes, check_and_clear)
        codec = "with" if find_spec("neo4j._rust") else "without"
        yield (
            f"\n{nodes:,} nodes and {len(graph.sources):,} relationships; Neo4j {VERSION} on the same machine; driver "
            f"{neo4j.__version__} {codec} its Rust extension; best of {repeats}. The usual read is one record an edge, "
            "and the usual write is UNWIND over maps matched by indexed endpoints, one transaction at a time; "
            "ours runs two."
        )


def nights(server: Server, nodes: int, degree: float, count: int, path: Path) -> Iterator[str]:
    """Yield a row for the first write and for each update, before which 1 % of the nodes leave and 1 % come."""
    graph = rgg_graph.simulate(nodes, "box", mean_degree=degree).graph
    step, ends = nodes // 100, np.column_stack([graph.sources, graph.targets])
    names = {"coordinates_property": "place", "write_relationship_type": "NEAR", "suggest_type": "SUGGESTED"}
    yield "| Night | Fit (s) | Write (s) | Distances | Coordinates | Nearest | Suggestions | Same as in Python |"
    yield "|--:" * 8 + "|"
    with server.driver() as driver, driver.session(database="neo4j") as session:
        stored, last = rgg_graph.Neo4jGraph(driver, "Person", "KNOWS", key_property="id"), nodes - count * step
        load(session, rgg_graph.Graph.from_numbered(range(last), *ends[ends.max(axis=1) < last].T))
        for night in range(count + 1):
            if night:
                session.run("MATCH (n:Person) WHERE n.id < $first DETACH DELETE n", first=night * step).consume()
                session.run("UNWIND range($a, $b - 1) AS id CREATE (:Person {id: id})", a=last, b=last + step).consume()
                new = rgg_graph.Graph.from_numbered(graph.ids, *ends[ends.max(axis=1) >= last].T)
                in_batches(session, f"{ENDS} CREATE (a)-[:KNOWS]->(b)", new, np.zeros(len(new.sources)))
                last += step
            old, read, started = rgg_graph.load(path) if night else None, stored.read_graph(), time.perf_counter()
            result = old.update(read) if old else rgg_graph.reconstruct(read)
            seconds, done = time.perf_counter() - started, stored.update(old, result, path, **names)
            held = {*map(tuple, session.run("MATCH (a)-[:SUGGESTED]->(b) RETURN a.id, b.id"))}
            same = np.mean([pair in held for pair in result.recommend()[["source", "target"]].itertuples(False, None)])
            of_nodes = done.coordinates_written, done.nearest_written / 10, done.suggestions_written / 10
            shares = done.distances_written / done.relationship_count, *np.divide(of_nodes, done.node_count), same
            cells = " | ".join(f"{100 * share:.1f} %" for share in shares)
            yield f"| {night} | {seconds:.1f} | {done.seconds['write']:.1f} | {cells} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--degree", type=float, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--nights", type=int)
    options = parser.parse_args()
    settings, size = {"server.memory.pagecache.size": "1g"}, (options.nodes, options.degree)
    with TemporaryDirectory() as home, Server(home, "3g", short_lived=False, settings=settings) as server:
        if options.nights:
            rows = nights(server, *size, options.nights, Path(home) / "nightly.rgg")
        else:
            rows = measure(server, *size, options.repeats)
        for row in rows:
            print(row, flush=True)


if __name__ == "__main__":
    main()
