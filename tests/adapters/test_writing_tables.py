import pandas as pd
import pyarrow as pa
import pytest

from rgg_graph import InputError, read_edges
from rgg_graph.adapters.files import write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", '=HYPERLINK("a","b")']
HARMLESS = ["-1", "+1.5e-3", "-1.234,5", "-", "a=b", "01001", "(x)"]


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".csv.gz", ".tsv.xz", ".parquet"])
def test_a_table_comes_back_as_it_was_written(tmp_path, suffix):
    table = pa.table({"source": ["01", "a,b"], "target": ['say "x"', "tab\there"], "a, note": ["two\nlines", ""]})
    write_table(table, path := tmp_path / f"out{suffix}")
    assert read_edges(path).table.equals(table)


def test_many_rows_keep_their_order_and_every_digit(tmp_path):
    frame = pd.DataFrame({"row": range(700_000)}).assign(value=lambda frame: frame.row / 7)
    write_table(frame, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv", engine="pyarrow").equals(frame)


def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_the_same_node(tmp_path):
    path, cells = tmp_path / "out.csv", FORMULAS + HARMLESS
    table = pa.table({"source": cells, "target": ["x"] * len(cells), "=name": pa.array(cells).dictionary_encode()})
    with pytest.warns(UserWarning, match="apostrophe: 13"):
        write_table(table, path)
    written = pd.read_csv(path, dtype=str)
    assert written["source"].tolist() == written["'=name"].tolist() == [f"'{cell}" for cell in FORMULAS] + HARMLESS
    graph = read_edges(path).graph
    assert graph.ids[graph.sources].tolist() == cells
    write_table(table, path, verbatim=True)
    assert pd.read_csv(path, dtype=str)["=name"].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cause"), [("out.xlsx", "Cannot write .xlsx"), ("out.csv", "CSV cannot hold the column 'tags'")]
)
def test_what_cannot_be_written_leaves_no_file(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(pa.table({"tags": [["a"]]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
