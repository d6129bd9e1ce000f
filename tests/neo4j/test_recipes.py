"""Each recipe gives what the same question gives in Python."""

from types import SimpleNamespace

import igraph
import numpy as np
import pandas as pd
import pytest

from rgg_graph.queries.cypher import recipe_names


@pytest.fixture(scope="module")
def filled(sandbox, edges):
    sandbox.wipe()
    sandbox.load(edges)
    sandbox.rows("MATCH (n) WHERE n.id > 5 SET n:Member")
    stored, result = sandbox.fit(key_property="id")
    stored.write(
        result,
        standard_error_property="standard_error",
        coordinates_property="latent_position",
        write_relationship_type="NEAR",
        suggest_type="SUGGESTED",
        suggest_from="Member",
    )
    table = stored.stream(result)

    def run(name, **parameters):
        def plain(value):
            return (
                [plain(part) for part in value]
                if isinstance(value, list)
                else getattr(value, "get", {"id": value}.get)("id")
            )

        return plain(sandbox.rows(sandbox.command("recipe", name).stdout, **parameters))

    return SimpleNamespace(
        run=run,
        result=result,
        table=table,
        both_ways=pd.concat([table, table.rename(columns={"source": "target", "target": "source"})]),
        element=dict(sandbox.rows("MATCH (n) RETURN n.id, elementId(n)")),
    )


def rows(table, *columns):
    return [list(row) for row in table[list(columns)].itertuples(index=False)]


def test_every_recipe_is_listed_and_has_a_test(sandbox):
    listed = [line.split()[0] for line in sandbox.command("recipe").stdout.splitlines()]
    assert listed == recipe_names()
    assert listed
    assert all(f"test_{name}" in globals() for name in listed)
    assert "closest_contacts" in sandbox.command("recipe", "closest").stderr


def test_closest_contacts(filled):
    own = filled.both_ways.query("source == 5").nsmallest(4, "latent_distance")
    assert filled.run("closest_contacts", node=filled.element[5], limit=4) == rows(own, "target", "latent_distance")


def test_long_range(filled):
    longest = filled.table.eval("at_least = latent_distance - 1.96 * standard_error").nlargest(5, "at_least")
    expected = rows(longest, "source", "target", "latent_distance", "at_least")
    np.testing.assert_allclose(filled.run("long_range", limit=5), expected)


def test_bridging_nodes(filled):
    reach = filled.both_ways.groupby("source")["latent_distance"].agg(["size", "mean"]).reset_index()
    expected = rows(reach.query("size >= 12").nlargest(5, "mean"), "source", "size", "mean")
    np.testing.assert_allclose(filled.run("bridging_nodes", least_degree=12, limit=5), expected)


def test_suggestions(filled):
    expected = rows(filled.result.recommend(6).assign(distance=None), "target", "distance", "probability", "rank")
    assert len(expected) == 10
    assert filled.run("suggestions", node=filled.element[6]) == expected


def test_a_node_without_suggestions_gets_its_nearest_as_in_the_first_release(filled):
    known = filled.both_ways.query("source == 5")["target"]
    nearest = filled.result.nearest().query("source == 5")
    expected = rows(nearest[~nearest["target"].isin(known)], "target", "latent_distance")
    assert 0 < len(expected) < 10
    assert [row[:2] for row in filled.run("suggestions", node=filled.element[5])] == expected


def test_mutual_nearest(filled):
    nearest = dict(rows(filled.result.nearest().query("rank == 1"), "source", "target"))
    expected = {frozenset(pair) for pair in nearest.items() if nearest[pair[1]] == pair[0]}
    found = filled.run("mutual_nearest", limit=1000)
    assert len(found) == len(expected) > 0
    assert {frozenset(row[:2]) for row in found} == expected


def test_shortest_route(filled, edges):
    graph = igraph.Graph(edges)
    target = graph.distances(5)[0].index(3)
    lengths = {
        tuple(stops): filled.result.pair_distances(stops[:-1], stops[1:]).sum()
        for stops in graph.get_all_shortest_paths(5, target)
    }
    ((stops, length),) = filled.run("shortest_route", source=filled.element[5], target=filled.element[target])
    assert length == pytest.approx(lengths[tuple(stops)]) == pytest.approx(min(lengths.values()))


def test_map_window(filled):
    points = filled.result.coordinates()
    inside = np.flatnonzero(np.linalg.norm(points - points[5], axis=1) <= 1.5)
    assert 1 < len(inside) < len(points)
    found = filled.run("map_window", node=filled.element[5], radius=1.5)
    assert sorted(found) == [[node, *points[node]] for node in inside]
