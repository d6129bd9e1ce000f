import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rgg_graph.queries.cypher import quoted

from .sandbox import town

PIECES = [
    "`",
    "\\",
    "u0060",
    "u005C",
    "\\u0060",
    "\\U00000060",
    "u",
    " ",
    "\n",
    "'",
    '"',
    "//",
    "$a",
    "@mark",
    "名",
    "🌍",
]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
@example("\\u005Cu0060")
@example("a\\")
def test_the_server_reads_a_quoted_name_as_that_name(sandbox, name):
    assert sandbox.value(f"RETURN {{{quoted(name)}: 1}}") == {name: 1}


@pytest.mark.parametrize("name", ["a`b`` x\\u0060 y", "Люди 人 أ @match $values"])
def test_every_mode_works_with_an_odd_name_in_every_place(empty, name):
    edges = town(60)
    label, kind, key, distance, error, place, near = (f"{role} {name}" for role in "LTKDEPN")
    empty.load(edges, quoted(label), quoted(kind), quoted(key))
    before = empty.dump()
    stored, result = empty.fit(label, kind, key_property=key)
    names = {"standard_error_property": error, "coordinates_property": place, "write_relationship_type": near}
    stored.write(result, distance, **names, top_k=1)

    empty.assert_holds(result, len(edges), distance, key)
    shapes = {(shape[0] if len(shape) == 1 else shape[1], *sorted(held)) for shape, held in empty.dump().values()}
    assert shapes == {
        (label, key, place, "name"),
        (kind, distance, error, "since"),
        (near, distance, "rank", "rgg_graph_generated"),
    }
    assert stored.estimate().relationship_count == len(edges)
    stored.remove(distance, **names)
    assert empty.dump() == before
