"""Curvature and density on nodes, and nodes' properties in the report."""

from dataclasses import replace

import numpy as np
import pytest

import rgg_graph
from rgg_graph.adapters.neo4j import ConflictError

from .sandbox import after_first_batch

BOTH = {"curvature_property": "bend", "density_property": "crowd`ing"}
FLAGS = "--curvature-property", "bend", "--density-property", "crowd`ing"


def held(db, result, name="crowd`ing"):
    """Return the values and errors in the order of the result's nodes."""
    query = "UNWIND $ids AS id MATCH (n:Person {id: id}) RETURN n[$name], n[$name + '_standard_error']"
    return np.array(db.rows(query, ids=result.graph.ids.tolist(), name=name), float).T


def scaled(result, factor):
    parts = tuple(replace(part, scale=factor * part.scale) for part in result.geometry.parts)
    return replace(result, geometry=replace(result.geometry, parts=parts))


def interrupt():
    raise KeyboardInterrupt


def test_a_write_that_was_cut_short_is_finished_and_remove_takes_it_out(db, result, tmp_path):
    before, saved = db.dump(), tmp_path / "town.rgg"
    with after_first_batch("Writing crowd`ing", interrupt), pytest.raises(KeyboardInterrupt):
        db.graph(key_property="id", batch_size=50).write(result, density_property="crowd`ing")
    result.save(saved)
    outcome = db.command("write", "--key-property", "id", "--result", saved, *FLAGS)
    assert "250 nodes' curvatures to 'bend'" in outcome.stdout
    assert result.in_words("density") in outcome.stdout
    np.testing.assert_array_equal(held(db, result), [result.density(), result.density_errors()])
    np.testing.assert_array_equal(held(db, result, "bend"), [result.curvature(), result.curvature_errors()])
    assert "250 values of 'bend' from nodes" in db.command("remove", "--yes", *FLAGS).stdout
    assert db.dump() == before


def test_floats_of_the_users_own_stay_and_two_fits_do_not_mix(db, result):
    stored = db.graph(key_property="id")
    db.rows("MATCH (n {id: 3}) SET n.density = 12.5")
    before = db.dump()
    with pytest.raises(ConflictError, match=r"12\.5 on the node 3"):
        stored.check_write(density_property="density")
    with pytest.raises(ConflictError, match=r"12\.5 on the node 3"):
        stored.write(result, density_property="density")
    assert stored.remove(density_property="density").values_kept == 1
    with pytest.raises(rgg_graph.InputError, match="cannot both go"):
        stored.write(result, curvature_property="x", density_property="x_standard_error")
    assert db.dump() == before

    stored.write(result, **BOTH)
    with pytest.raises(ConflictError, match="already holds another value"):
        stored.write(scaled(result, 2), "other_distance", **BOTH)
    db.rows("CREATE (:Person {id: -1, bend: -1.0, bend_standard_error: 0.1})")
    with pytest.raises(ConflictError, match="1 values of 'bend' on other nodes"):
        stored.write(result, **BOTH)

    # A fit that cannot tell the curvature leaves none of the old one's.
    weak = replace(result, report=replace(result.report, verdict="weak"))
    stored.write(weak, **BOTH, overwrite=True, leftovers="remove")
    assert db.value("MATCH (n) RETURN count(n.bend) + count(n.bend_standard_error)") == 0


def test_an_update_rewrites_what_has_moved_by_more_than_its_error(db, result, edges, tmp_path):
    path, stored = tmp_path / "town.rgg", db.graph(key_property="id")
    assert stored.update(None, result, path, **BOTH).densities_written == 250
    same = replace(result, report=result.update(np.array(edges)).report)
    assert stored.update(result, scaled(same, 1.01), path, **BOTH).densities_written == 0
    moved = scaled(same, 1.3)
    summary = stored.update(rgg_graph.load(path), moved, path, **BOTH)
    assert (summary.afresh, summary.curvatures_written, summary.densities_written) == (False, 0, 250)
    np.testing.assert_array_equal(held(db, result), [moved.density(), moved.density_errors()])


def test_the_report_takes_names_and_colours_from_properties(db, tmp_path):
    db.rows("MATCH (n) SET n.`home` = 'district' + n.id % 3, n.secret = 'hush', n.name = 'Citizen' + n.id")
    page = tmp_path / "report.html"
    outcome = db.command("stats", "--report", page, "--node-name", "name", "--colour-by", "home")
    assert outcome.exit_code == 0, outcome.stderr
    text = page.read_text("utf-8")
    assert ("Citizen" in text, "district2" in text, "hush" in text) == (True, True, False)
    outcome = db.command("stats", "--report", page, "--colour-by", "hme` RETURN 1 //")
    assert "No node of this graph has the property" in outcome.stderr
    assert "'home'" in outcome.stderr
    table = db.graph(key_property="id").node_table(["home", "id"])
    assert table.loc[7].tolist() == ["district1", 7]
