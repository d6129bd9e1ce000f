import json

import numpy as np
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.neo4j import ConflictError
from rgg_graph.queries.cypher import quoted

from .sandbox import town

STORED = (
    "MATCH (a)-[r]->(b) WHERE r.rgg_graph_generated = 1 AND type(r) = $type "
    "RETURN a.id, b.id, r.probability, r.rank ORDER BY a.id, r.rank"
)


def rows(table):
    return [list(row) for row in table[["source", "target", "probability", "rank"]].itertuples(index=False)]


def test_users_get_the_films_that_python_gives_them_and_remove_takes_them_out(empty, tmp_path):
    graph = rgg_graph.simulate(120, "box", mean_degree=10, bipartite=True).graph
    edges = np.column_stack([graph.sources, graph.targets])
    result = rgg_graph.reconstruct(edges)
    result.save(tmp_path / "fit")
    users, films = (result.graph.ids[result.geometry.side == side].tolist() for side in (0, 1))
    label, kind = "New `Film`) //", "SUGGESTED `]->() $x"
    empty.load(edges.tolist())
    empty.rows("MATCH (n) WHERE n.id IN $ids SET n:User", ids=users)
    empty.rows(f"MATCH (n) WHERE n.id IN $ids SET n:{quoted(label)}", ids=films[::2])
    before = empty.dump()
    write = ["write", "--key-property", "id", "--result", tmp_path / "fit", "--suggest-type", kind, "--top-k", 2]
    assert empty.command(*write).exit_code == 0
    assert empty.rows(STORED, type=kind) == rows(result.recommend(k=2))
    summary = json.loads(empty.command(*write, "--suggest-from", "User", "--suggest-to", label, "--json").stdout)
    assert empty.rows(STORED, type=kind) == rows(result.recommend(users, 2, films[::2]))
    assert summary["suggestions_written"] == 2 * len(users)
    assert summary["suggestions_deleted"] >= 2 * len(films)
    assert summary["relationship_count"] == len(edges)  # the first write's were not read as evidence
    assert "No node of this graph has the label 'Usr'" in empty.command(*write, "--suggest-from", "Usr").stderr
    assert f"{2 * len(users)} {kind} suggestions" in empty.command("remove", "-y", "--suggest-type", kind).stdout
    assert empty.dump() == before


def test_suggestions_keep_to_the_rules_of_generated_relationships(empty):
    edges = town(80)
    empty.load(edges)
    result, other = (rgg_graph.reconstruct(np.array(part)) for part in (edges, edges[::4] + edges[1::4] + edges[2::4]))
    source, target = rows(result.recommend(0, 1))[0][:2]
    empty.rows("MATCH (a {id: $a}), (b {id: $b}) CREATE (b)-[:KNOWS]->(a)-[:NEXT {mine: 1}]->(b)", a=source, b=target)
    stored, names = empty.graph(None, "KNOWS", key_property="id"), {"suggest_type": "NEXT", "top_k": 2}
    stored.write(result, **names)
    # The saved fit knows nothing of the newest edge.
    expected = [row for row in rows(result.recommend(k=2)) if {*row[:2]} != {source, target}]
    assert empty.rows(STORED, type="NEXT") == expected
    with pytest.raises(ConflictError, match="NEXT relationships from these nodes belong to another fit"):
        stored.write(other, "other_distance", **names)
    empty.rows("MATCH ({id: 5})-[r:NEXT {rank: 2}]->() SET r.shown = true")
    with pytest.raises(ConflictError, match="1 NEXT relationships that no longer hold have properties of yours"):
        stored.write(result, suggest_type="NEXT", top_k=1)
    assert empty.rows(STORED, type="NEXT") == expected
    removed = stored.remove(None, suggest_type="NEXT")
    assert (removed.suggestions, removed.suggestions_kept, empty.count("mine")) == (len(expected) - 1, 1, 1)
    for options, message in (
        ({"suggest_type": "KNOWS"}, "is the graph being read"),
        ({"suggest_type": "NEXT", "write_relationship_type": "NEXT"}, "cannot both have the type"),
        ({"suggest_to": "Person"}, "Give their suggest_type"),
    ):
        with pytest.raises(InputError, match=message):
            stored.write(result, **options)
