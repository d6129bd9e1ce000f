"""A result from elsewhere goes on the nodes that it was fitted on, or nowhere."""

import igraph
import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.neo4j import GraphChangedError

from .sandbox import EXTRAS, town


def from_csv(folder, header, edges, **options):
    pd.DataFrame(edges, columns=header.split(",")).to_csv(folder / "edges.csv", index=False)
    rgg_graph.reconstruct(folder / "edges.csv", dimension=2, **options).save(folder / "fit")
    return rgg_graph.load(folder / "fit")


def assert_each_edge_has_its_own(db, result, edges, name="latent_distance"):
    sources, targets, values = db.written(name, "id")
    expected = {tuple(edge): value for edge, value in zip(edges, result.edge_distances, strict=True)}
    assert dict(zip(zip(sources, targets, strict=True), values, strict=True)) == expected


def test_a_result_of_another_graph_is_refused(db, edges):
    before, stored = db.dump(), db.graph(key_property="id")
    half_renumbered = np.where(np.array(edges) < 125, 124 - np.array(edges), edges)
    one_in_common = np.array([*(np.array(town(seed=1)) + 1000), edges[0]])
    for other in (np.array(town(seed=1)), half_renumbered, one_in_common):
        result = rgg_graph.reconstruct(other, dimension=2)
        for mode in (stored.stream, stored.stats, lambda result: stored.write(result, **EXTRAS, overwrite=True)):
            with pytest.raises(InputError, match=r"fitted on another graph.* only \d+ are the same"):
                mode(result)
    assert db.dump() == before


def test_dense_graphs_are_not_the_same_for_sharing_most_edges(empty):
    def dense(seed):
        points = np.random.default_rng(seed).random((40, 2))
        return np.argwhere(np.triu(np.linalg.norm(points[:, None] - points, axis=2) < 0.8, 1))

    empty.load(dense(0).tolist())
    with pytest.raises(InputError, match="fitted on another graph"):
        empty.graph(key_property="id").write(rgg_graph.reconstruct(dense(1), require_geometry=False))


def test_a_changed_graph_keeps_its_result_but_a_reused_key_gets_nothing(db, edges, result):
    db.rows("MATCH (n) WHERE n.id >= 230 DETACH DELETE n")
    far = np.argsort(result.pair_distances([230] * 230, range(230)))[-12:].tolist()
    neighbour = next(min(edge) for edge in edges if max(edge) == 230)
    db.rows(
        "CREATE (a:Person {id: 230}) WITH a MATCH (b) WHERE b.id IN $ids CREATE (a)-[:KNOWS]->(b)",
        ids=[*far, neighbour],
    )
    assert db.graph(key_property="id").write(result, **EXTRAS).relationships_skipped == 13
    db.assert_holds(result, sum(max(edge) < 230 for edge in edges), key="id")
    assert db.rows("MATCH (n {id: 230}) RETURN n.place, COUNT { (n)-[:NEAR]-() }") == [[None, 0]]


def test_a_result_is_written_to_a_part_of_its_graph(db, edges, result):
    query = "MATCH (a)-[relationship]->() WHERE a.id < 20 RETURN relationship"
    db.graph(query=query, key_property="id").write(result)
    db.assert_holds(result, sum(source < 20 for source, _ in edges), key="id")


def test_the_text_ids_of_a_file_match_integer_keys(db, edges, tmp_path):
    result = from_csv(tmp_path, "source,target", edges)
    db.graph(key_property="id").write(result, **EXTRAS, top_k=1)
    assert_each_edge_has_its_own(db, result, edges)
    nearest = result.nearest(None, 1)
    assert {(str(row[0]), str(row[2])) for row in db.nearest()} == {*zip(nearest.source, nearest.target, strict=True)}

    db.rows("UNWIND range(0, 300) AS id CREATE (:City {id: id})")
    db.graph(key_property="id").write(result, "again", coordinates_property="at")
    assert_each_edge_has_its_own(db, result, edges, "again")
    assert db.rows("MATCH (n) WHERE n.at IS NOT NULL RETURN labels(n), count(*)") == [[["Person"], 250]]

    db.rows("MATCH (a:Person {id: 0}) CREATE (a)-[:KNOWS]->(:Person {id: '7'})")
    with pytest.raises(InputError, match="both 7 and '7'"):
        db.graph("Person", key_property="id").stream(result)


def test_the_integer_names_of_igraph_match_text_keys_too(db, edges):
    result = rgg_graph.reconstruct(igraph.Graph.TupleList(edges), dimension=2)
    for _ in range(2):
        db.graph(key_property="id").write(result, **EXTRAS)
    assert_each_edge_has_its_own(db, result, edges)
    db.rows("MATCH (n) SET n.code = toString(n.id)")
    assert db.graph(key_property="code").write(result, **EXTRAS).values_unchanged == 2 * len(edges) + 250


@pytest.fixture(scope="module")
def ratings():
    """Pairs of a user and a film, each numbered from 0."""
    users, films = np.random.default_rng(0).random((2, 120, 2))
    return np.argwhere(np.linalg.norm(users[:, None] - films, axis=2) < 0.22).tolist()


@pytest.fixture
def cinema(empty, ratings):
    empty.load([[user, 1000 + film] for user, film in ratings], "User", "RATED")
    empty.rows("MATCH (n) WHERE n.id >= 1000 REMOVE n:User SET n:Film, n.id = n.id - 1000")
    return empty


def test_keys_that_repeat_across_labels_are_fitted_and_written_apart(cinema, ratings):
    stored, result = cinema.fit(key_property="id")
    stored.write(result, **EXTRAS)
    users, films, values = cinema.written(key="id")
    assert len(values) == len(ratings)
    assert values == [*result.pair_distances([f"User:{key}" for key in users], [f"Film:{key}" for key in films])]
    cinema.rows("MATCH (n:Film {id: 3}) REMOVE n:Film SET n:User")
    with pytest.raises(GraphChangedError):
        stored.write(result, "again")


def test_two_sided_files_match_the_labels_by_their_edges(cinema, ratings, tmp_path):
    stored = cinema.graph(key_property="id")
    for number, (header, order) in enumerate(
        [("user_id,item_id", 1), ("item,user", -1), (":START_ID(People),:END_ID(Films)", 1), (":START_ID,:END_ID", 1)]
    ):
        result = from_csv(tmp_path, header, [pair[::order] for pair in ratings], two_sided=True)
        stored.write(result, f"distance{number}")
        assert_each_edge_has_its_own(cinema, result, ratings, f"distance{number}")
    merged = from_csv(tmp_path, "user_id,item_id", ratings, two_sided=False, require_geometry=False)
    with pytest.raises(InputError, match="--two-sided"):
        stored.write(merged)


def test_id_spaces_match_keys_that_are_unique_anyway(empty, ratings, tmp_path):
    edges = [[user, 1000 + film] for user, film in ratings]
    empty.load(edges)
    result = from_csv(tmp_path, ":START_ID(User),:END_ID(Film)", edges)
    empty.graph(key_property="id").write(result)
    assert_each_edge_has_its_own(empty, result, edges)
