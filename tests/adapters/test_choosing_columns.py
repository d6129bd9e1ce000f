"""Tables in which more than one pair of columns could be the ends, or none is."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import cKDTree

from rgg_graph import InputError

pytestmark = pytest.mark.filterwarnings("error")

POINTS = np.random.default_rng(0).random((120, 2))
NEAREST = cKDTree(POINTS).query(POINTS, 7)[1]
U, V = cKDTree(POINTS).query_pairs(0.2, output_type="ndarray").T
EDGES = [(str(u), str(v)) for u, v in zip(U, V, strict=True)]
ROWS = np.arange(len(U))
OTHER_U, OTHER_V = np.random.default_rng(1).integers(1000, 1100, (2, len(U)))


def as_csv(header=True, **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


@pytest.mark.parametrize(
    "columns",
    [
        {"id": U, "friend": V, "since": 1990 + ROWS % 30},
        {"id": ROWS, "caller": U, "callee": V},
        {"start_date": OTHER_U, "end_date": OTHER_V, "caller": U, "callee": V},
        {"year": 1990 + ROWS % 30, "citing": U, "cited": V, "journal": "x"},
        {"from_id": U, "to_id": V, "from_zone": U // 10 + 500, "to_zone": V // 10 + 500},
    ],
    ids=",".join,
)
def test_the_ends_are_found_by_names_and_values_together(read, columns):
    assert read(as_csv(**columns))[0] == EDGES


@pytest.mark.parametrize(
    "columns",
    [
        {"from_zone": U // 10 + 500, "to_zone": V // 10 + 500, "from_stop": U, "to_stop": V},
        {"start": OTHER_U, "end": OTHER_V, "caller": U, "callee": V},
        {"id": NEAREST[:, 0], "parent": NEAREST[:, 1], "name": [f"n{node}" for node in NEAREST[:, 0]]},
    ],
    ids=",".join,
)
def test_two_plausible_pairs_are_left_to_the_user(read, columns):
    with pytest.raises(InputError, match="Cannot tell which two"):
        read(as_csv(**columns))


def test_a_third_column_like_the_ids_is_mentioned(read):
    with pytest.warns(UserWarning, match="Took the first two columns"):
        assert read(as_csv(False, u=U, v=V, w=ROWS % 120))[0] == EDGES


@pytest.mark.parametrize(
    "contents",
    [
        pd.DataFrame(NEAREST).to_csv(index=False, header=False),
        pd.DataFrame(NEAREST[:, :3]).to_csv(index=False, header=False, sep=" "),
        pd.DataFrame(NEAREST[:, 1:]).to_csv(index=False, header=False),
        pd.DataFrame(NEAREST[:, 1:]).to_csv(),
        pd.DataFrame(NEAREST, columns=["id", *(f"nn{k}" for k in range(1, 7))]).to_csv(index=False),
        pd.DataFrame(NEAREST).map("t{}".format).to_csv(index=False, header=False),
        "".join(",".join(map(str, row[: 7 - number % 4])) + "\n" for number, row in enumerate(NEAREST)),
    ],
    ids=["plain", "two each", "without the node", "pandas", "numbered names", "text", "ragged"],
)
def test_a_table_of_neighbours_is_not_cut_to_two_columns(read, contents):
    with pytest.raises(InputError, match="several neighbours of one node") as refusal:
        read(contents)
    assert "--source" not in str(refusal.value)


def test_ids_with_spaces_in_a_whitespace_list_get_no_advice_to_split_them(read):
    with pytest.raises(InputError, match="seem to hold spaces") as refusal:
        read("".join(f"first{u} last{u} first{v} last{v}\n" for u, v in EDGES))
    assert "--source" not in str(refusal.value)


def test_the_graph_knows_what_the_file_calls_its_ends(read):
    assert read("user_id,item_id\n1,2\n")[1].graph.end_names == ("user_id", "item_id")
    assert read("1,2\n2,3\n")[1].graph.end_names == ("source", "target")
