import numpy as np
import pandas as pd
import pytest

from rgg_graph import InputError

pytestmark = pytest.mark.filterwarnings("error")

WEIGHTS = np.random.default_rng(0).choice([0, 0, 0, 1, 2.5], (12, 12))
NAMES = [f"v{number}" for number in range(1, 13)]
NUMBERS = [str(number) for number in range(1, 13)]


def entries(frame, row="", column=""):
    return [(row + frame.index[i], column + frame.columns[j]) for i, j in np.argwhere(frame.to_numpy())]


@pytest.mark.parametrize("labels", [NAMES, NUMBERS, ["source", "target", *NAMES[2:]]], ids=lambda labels: labels[0])
@pytest.mark.parametrize(
    "save",
    [
        pd.DataFrame.to_csv,
        pd.DataFrame.to_parquet,
        lambda frame: frame.to_csv(sep=";", decimal=",", index_label="node"),
        lambda frame: frame.replace(0, np.nan).to_csv(sep="\t"),
        lambda frame: frame.astype(bool).to_csv(),
    ],
    ids=["CSV", "Parquet", "semicolons", "blanks", "booleans"],
)
def test_a_matrix_has_an_edge_for_each_entry_that_is_not_0(read, labels, save):
    frame = pd.DataFrame(WEIGHTS, labels, labels).iloc[::-1]
    edges, loaded = read(save(frame))
    assert edges == entries(frame)
    assert loaded.graph.side is None


def test_the_entries_are_the_weights(read):
    table = read(",a,b\na,0,1.5\nb,2,0\n")[1].table
    assert table.to_pydict() == {"source": ["a", "b"], "target": ["b", "a"], "weight": [1.5, 2]}


def test_other_labels_on_the_columns_make_two_sides(read):
    frame = pd.DataFrame(WEIGHTS, NUMBERS, NAMES)
    edges, loaded = read(frame.to_csv())
    assert edges == entries(frame)
    assert sorted(loaded.graph.ids[loaded.graph.side]) == sorted(NAMES)


def test_two_sides_that_are_numbered_alike_stay_apart(read):
    frame = pd.DataFrame(WEIGHTS[:, :8], NUMBERS[::-1], NUMBERS[:8])
    edges, loaded = read(frame.to_csv())
    assert edges == entries(frame, "row:", "column:")
    assert list(zip(*loaded.table.select([0, 1]).to_pydict().values(), strict=True)) == entries(frame)


def test_a_cross_table_of_one_kind_of_node_is_not_cut_in_two(read):
    frame = pd.DataFrame(WEIGHTS[1:, :-1], NAMES[1:], NAMES[:-1])
    edges, loaded = read(frame.to_csv())
    assert (edges, loaded.graph.side) == (entries(frame), None)


@pytest.mark.parametrize("header", [True, False])
def test_a_matrix_without_labels_on_its_rows_is_not_taken_for_edges(read, header):
    with pytest.raises(InputError, match="matrix, not a list of edges"):
        read(pd.DataFrame(WEIGHTS[:, :9], columns=NAMES[:9]).to_csv(index=False, header=header))


def test_edges_with_many_flags_are_no_matrix(read):
    frame = pd.DataFrame({"u": range(12), "v": range(1, 13)}).join(pd.DataFrame(WEIGHTS > 2).add_prefix("is_"))
    assert read(frame.to_csv())[0] == [(str(node), str(node + 1)) for node in range(12)]


def test_labels_that_only_look_alike_are_pointed_out(read):
    with pytest.warns(UserWarning, match="separate nodes"):
        read(pd.DataFrame(WEIGHTS, ["V1", *NAMES[1:]], NAMES).rename(columns={"v12": "w"}).to_csv())


def test_blank_rows_and_columns_make_no_difference(read):
    frame = pd.DataFrame(WEIGHTS, NAMES, NAMES)
    assert read(frame.to_csv().replace("\n", ",\n") + "," * 13 + "\n")[0] == entries(frame)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame.astype(str).assign(v2=["#REF!", *frame.v2[1:]]), "'#REF!' in row 'v1', column 'v2'"),
        (lambda frame: frame.assign(Total=frame.sum(axis=1)), "'Total' seems to hold the matrix's totals"),
        (lambda frame: frame.rename(columns=str.upper), "differ only in case"),
    ],
)
def test_a_damaged_matrix_is_refused_with_the_cause(read, change, cause):
    with pytest.raises(InputError, match=cause):
        read(change(pd.DataFrame(WEIGHTS, NAMES, NAMES)).to_csv())
