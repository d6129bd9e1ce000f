"""A test's own view of a throwaway server: fill it, look at it, and run the command on it."""

from contextlib import contextmanager

import numpy as np
from click.testing import CliRunner

import rgg_graph
from rgg_graph.cli import main
from rgg_graph.core.progress import listening

from .server import PASSWORD, USERNAME

EXTRAS = {"standard_error_property": "error", "coordinates_property": "place", "write_relationship_type": "NEAR"}
# Few enough for the server with a small memory limit.
_ROWS_A_TRANSACTION = 200


def town(nodes=250, seed=0):
    """Return the edges of a graph with a plain geometry, pointing either way."""
    graph = rgg_graph.simulate(nodes, "box", mean_degree=16, seed=seed).graph
    return np.random.default_rng(seed).permuted(np.column_stack([graph.sources, graph.targets]), axis=1).tolist()


class Sandbox:
    def __init__(self, server):
        self.server = server
        self.driver = server.driver(notifications_min_severity="OFF")
        self.environment = {"NEO4J_URI": server.uri, "NEO4J_USERNAME": USERNAME, "NEO4J_PASSWORD": PASSWORD}

    def rows(self, query, **parameters):
        with self.driver.session(database="neo4j") as session:
            return session.run(query, parameters).values()

    def value(self, query, **parameters):
        ((value,),) = self.rows(query, **parameters)
        return value

    def wipe(self):
        for kind in ("CONSTRAINT", "INDEX"):
            for name, form in self.rows(f"SHOW {kind} YIELD name, type"):
                if form != "LOOKUP":
                    self.rows(f"DROP {kind} `{name}`")
        self.rows("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 200 ROWS")
        self.rows("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 1000 ROWS")

    def load(self, edges, label="Person", kind="KNOWS", key="id"):
        """Store edges between integer keys. The three names are Cypher, quoted by the caller where need be."""
        keys = sorted({end for edge in edges for end in edge})
        ids = {}
        for start in range(0, len(keys), _ROWS_A_TRANSACTION):
            create = f"UNWIND $keys AS key CREATE (n:{label} {{{key}: key, name: 'n' + key}}) RETURN key, elementId(n)"
            ids.update(self.rows(create, keys=keys[start : start + _ROWS_A_TRANSACTION]))
        for start in range(0, len(edges), _ROWS_A_TRANSACTION):
            self.rows(
                "UNWIND $pairs AS pair MATCH (a) WHERE elementId(a) = pair[0] MATCH (b) WHERE elementId(b) = pair[1] "
                f"CREATE (a)-[:{kind} {{since: 2020}}]->(b)",
                pairs=[[ids[source], ids[target]] for source, target in edges[start : start + _ROWS_A_TRANSACTION]],
            )

    def dump(self, *without):
        """Return everything in the database, but for the properties named."""
        nodes = self.rows("MATCH (n) RETURN elementId(n), labels(n), properties(n)")
        links = self.rows(
            "MATCH (a)-[r]->(b) RETURN elementId(r), [elementId(a), type(r), elementId(b)], properties(r)"
        )
        return {
            element: (shape, {name: value for name, value in properties.items() if name not in without})
            for element, shape, properties in nodes + links
        }

    def count(self, name="latent_distance"):
        return self.value("MATCH ()-[r]->() RETURN count(r[$name])", name=name)

    def written(self, name="latent_distance", key=None):
        """Return the sources, targets and values of the user's relationships that have a property."""
        ends = "a[$key], b[$key]" if key else "elementId(a), elementId(b)"
        query = (
            f"MATCH (a)-[r]->(b) WHERE r[$name] IS NOT NULL AND r.rgg_graph_generated IS NULL RETURN {ends}, r[$name]"
        )
        return [list(column) for column in zip(*self.rows(query, name=name, key=key), strict=True)]

    def assert_holds(self, result, count, name="latent_distance", key=None):
        """Check that `count` relationships have a value, each the distance between its own ends."""
        sources, targets, values = self.written(name, key)
        assert len(values) == count
        np.testing.assert_allclose(values, result.pair_distances(sources, targets), rtol=1e-5)

    def nearest(self):
        """Return the ends' keys, the rank and the distance of each NEAR relationship that a write created."""
        return self.rows(
            "MATCH (a)-[r:NEAR]->(b) WHERE r.rgg_graph_generated = 1 "
            "RETURN a.id, r.rank, b.id, r.latent_distance ORDER BY a.id, r.rank"
        )

    def graph(self, *selection, **options):
        return rgg_graph.Neo4jGraph(self.driver, *selection, **options)

    def fit(self, *selection, **options):
        stored = self.graph(*selection, **options)
        return stored, rgg_graph.reconstruct(stored)

    def command(self, *arguments, input=None, **environment):
        arguments = ["neo4j", *map(str, arguments)]
        return CliRunner().invoke(main, arguments, input, self.environment | environment, catch_exceptions=False)


@contextmanager
def after_first_batch(title, action):
    """Run `action` once, when the stage called `title` has finished its first batch."""
    waiting = [action]

    @contextmanager
    def listener(name, total):
        yield lambda steps: waiting.pop()() if name == title and waiting else None

    with listening(listener):
        yield
    assert not waiting, f"no stage {title!r}"
