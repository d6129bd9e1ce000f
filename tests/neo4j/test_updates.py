"""A nightly job: the database follows the graph, and stays within the errors of the fit in the file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.neo4j import ConflictError

from .sandbox import EXTRAS, after_first_batch

WORLD = rgg_graph.simulate(120, "box", mean_degree=14)
EDGES = np.column_stack([WORLD.graph.sources, WORLD.graph.targets]).tolist()
NEWCOMER = 119
AT_FIRST = [edge for edge in EDGES if NEWCOMER not in edge]
NAMES = {**EXTRAS, "suggest_type": "NEXT", "top_k": 2}
FILE, NOTE = Path("people.rgg"), Path("people.rgg.unfinished")
COMMAND = ["write", "--key-property", "id", "--update", FILE]


@pytest.fixture(scope="module")
def first():
    return rgg_graph.reconstruct(np.array(AT_FIRST))


@pytest.fixture
def db(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    empty.load(AT_FIRST)
    return empty


def grow(db):
    others = [sum(edge) - NEWCOMER for edge in EDGES if NEWCOMER in edge]
    db.rows(
        "CREATE (a:Person {id: $id}) WITH a MATCH (b) WHERE b.id IN $others CREATE (a)-[:KNOWS]->(b)",
        id=NEWCOMER,
        others=others,
    )
    return len(others)


def update(db, change=lambda old, stored: old.update(stored), **options):
    stored, old = db.graph(key_property="id", batch_size=200), rgg_graph.load(FILE)
    return stored.update(old, change(old, stored), FILE, **options)


def begin(db, first, **options):
    return db.graph(key_property="id").update(None, first, FILE, **options)


def in_errors(db):
    """Return how far each stored distance is from the file's."""
    result, (sources, targets, values) = rgg_graph.load(FILE), db.written(key="id")
    assert len(values) == len(result.graph.sources)
    gaps = np.abs(values - result.pair_distances(sources, targets))
    return gaps / np.maximum(result.standard_errors(sources, targets), 1e-6)  # anchors have none


def scaled(result, factor):
    """The same fit, with every distance a little longer."""
    parts = tuple(replace(part, scale=factor * part.scale) for part in result.geometry.parts)
    return replace(result, geometry=replace(result.geometry, parts=parts))


def interrupt():
    raise KeyboardInterrupt


def test_only_what_is_new_or_has_moved_is_written(db, first):
    assert begin(db, first, **NAMES).afresh
    before, added = db.dump(), grow(db)
    db.rows("MATCH ({id: 3})-[r:KNOWS]-() DELETE r")
    ((source, target),) = db.rows("MATCH (a {id: 7})-[:NEXT {rank: 1}]->(b) CREATE (a)-[:KNOWS]->(b) RETURN a.id, b.id")
    summary, result = update(db, **NAMES), rgg_graph.load(FILE)
    assert not summary.afresh
    assert added < summary.distances_written == summary.standard_errors_written < 0.1 * len(EDGES)
    assert max(summary.coordinates_written, summary.nearest_written / 2, summary.suggestions_written / 2) < 50
    assert 0 < in_errors(db).max() <= 1
    after = db.dump()
    assert sum(after.get(element) == held for element, held in before.items()) > 0.75 * len(before)

    ids, places = zip(*db.rows("MATCH (n) WHERE n.place IS NOT NULL RETURN n.id, n.place ORDER BY n.id"), strict=True)
    assert set(range(120)) - set(ids) == {3}
    assert np.abs(places - result.coordinates()[list(ids)]).mean(axis=1).max() < result.edge_standard_errors.max()
    for kind, table in (("NEAR", result.nearest(k=2).query("fitted")), ("NEXT", result.recommend(k=2))):
        links = {*map(tuple, db.rows(f"MATCH (a)-[:{kind}]->(b) RETURN a.id, b.id"))}
        wanted = {*zip(table.source, table.target, strict=True)}
        assert len(links) == len(wanted)
        assert {pair for pair in wanted if NEWCOMER in pair} <= links
        assert not any(3 in pair for pair in links)
    assert (source, target) not in links

    again = update(db, **NAMES)
    assert (again.distances_written, again.nearest_written, again.suggestions_written) == (0, 0, 0)
    assert db.dump() == after
    assert not NOTE.exists()


def test_small_moves_do_not_pile_up(db, first):
    begin(db, first)
    step = 1 + 0.8 * np.min(first.edge_standard_errors / first.edge_distances)
    written = [update(db, lambda old, stored: scaled(old.update(stored), step)).distances_written for _ in range(4)]
    assert written[0] == 0 < sum(written)
    assert in_errors(db).max() <= 1


def test_a_fresh_fit_is_written_whole_even_if_that_is_cut_short(db, first):
    begin(db, first)
    saved = FILE.read_bytes()
    with after_first_batch("Writing latent_distance", interrupt), pytest.raises(KeyboardInterrupt):
        update(db, lambda old, stored: scaled(old, 1.01))
    assert FILE.read_bytes() == saved
    assert 0 < in_errors(db).max() < 1
    summary = update(db)
    assert summary.afresh
    assert 0 < summary.distances_written < len(AT_FIRST)
    assert in_errors(db).max() < 1e-5
    assert not NOTE.exists()


def test_what_changes_during_the_write_is_left_to_the_next_update(db):
    def change():
        db.rows("MATCH (n) WHERE n.id IN [110, 111] DETACH DELETE n")
        grow(db)

    stored, result = db.fit(key_property="id", batch_size=50)
    with after_first_batch("Writing latent_distance", change):
        assert stored.update(None, result, FILE, **NAMES).writes_missed > 0
    db.assert_holds(result, len(db.written()[0]), key="id")
    assert update(db, **NAMES).writes_missed == 0
    assert in_errors(db).max() <= 1
    assert db.value("MATCH (n) WHERE COUNT { (n)-[:NEAR]->() } <> 2 RETURN count(n)") == 0


def test_values_that_are_not_the_files_are_replaced_only_with_overwrite(db, first):
    db.graph(key_property="id").write(scaled(first, 3))
    before = db.dump()
    with pytest.raises(ConflictError, match="already holds another value"):
        begin(db, first)
    assert not list(Path().iterdir())
    first.save(FILE)
    with pytest.raises(InputError, match=r"exists\. Pass the result"):
        begin(db, first)
    with pytest.raises(ConflictError, match=r"not those of the fit in people\.rgg"):
        update(db)
    with pytest.raises(ConflictError, match="such as 2020"):
        update(db, write_property="since")
    assert db.dump() == before
    assert update(db, overwrite=True).distances_written == len(AT_FIRST)


def test_the_command_makes_its_file_finishes_after_an_interruption_and_follows_anchors(db):
    known = [[node, *(100 * WORLD.points[node, :2]).tolist()] for node in range(20)]
    db.rows("UNWIND $rows AS row MATCH (n {id: row[0]}) SET n.at = point({x: row[1], y: row[2]})", rows=known)
    command = [*COMMAND, "--anchor-property", "at", "--position-property", "position", "--batch-size", 200]
    with after_first_batch("Writing latent_distance", interrupt):
        assert "Run again to finish" in db.command(*command).stderr
    assert (FILE.exists(), NOTE.exists()) == (False, True)
    db.rows("MATCH ()-[r]->() WITH r LIMIT 5 DELETE r")
    assert "Saved a new fit to people.rgg" in db.command(*command).stdout
    assert in_errors(db).max() < 1e-5
    grow(db)
    db.rows("MATCH (n {id: 0}) DETACH DELETE n")
    summary = json.loads(db.command(*command, "--json").stdout)
    assert not summary["afresh"]
    assert 1 <= summary["positions_written"] < 20
    stored = np.array(db.rows("MATCH (n) RETURN n.position.x, n.position.y ORDER BY n.id"))
    positions = rgg_graph.load(FILE).positions()
    assert (np.linalg.norm(stored - positions[["x", "y"]], axis=1) <= positions.radius_95).all()
    for option, message in ((["--save", "other.rgg"], "Leave out --save"), (["--dimension", 3], "contradicts")):
        assert message in db.command(*command, *option).stderr


def test_a_file_of_the_first_release_takes_over_what_it_wrote(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FILE.write_bytes((Path(__file__).parents[1] / "result/frozen/version-1/sphere.rgg").read_bytes())
    old = rgg_graph.load(FILE)
    edges = old.graph.ids[np.column_stack(old.graph.joined)]
    empty.load(edges[(edges < 200).all(axis=1)].tolist())
    with pytest.warns(UserWarning, match="needs at least 3 axes"):
        empty.graph(key_property="id").write(old, coordinates_property="place")
    outcome = empty.command(*COMMAND, "--coordinates-property", "place", "--dimensions", 2)
    assert "Saved a new fit" in outcome.stdout, outcome.stderr
    assert in_errors(empty).max() < 1e-5
