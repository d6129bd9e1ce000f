"""A table that is read in parts gives what it gives when it is read whole."""

import gzip

import pyarrow as pa
import pytest

from rgg_graph import InputError, read_edges
from rgg_graph.adapters.files import streaming
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.grouped_edges import grouped_edges

ROWS = [(f"n{row % 17}", f"n{row % 23}", f"g{row % 3}") for row in range(120)]


def lines(pattern, end="\n"):
    return "".join(pattern.format(*row) + end for row in ROWS)


@pytest.fixture
def in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "PART_BYTES", 300)

    def read(contents, column="day", **options):
        (path := tmp_path / "edges").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        with grouped_edges(path, column, ReadOptions(**options), lambda top: None) as edges:
            parts = [part for _, part in edges.parts()]
            assert len(parts) > 2
            for number, name in enumerate(edges.groups):
                graph = edges.graph(name)
                found = zip(graph.ids[graph.sources], graph.ids[graph.targets], [name] * 40, strict=True)
                assert list(found) == ROWS[number::3]
                assert edges.rows(name).tolist() == list(range(number, 120, 3))
        assert pa.concat_tables(parts).equals(read_edges(path, **options).table)

    return read


@pytest.mark.filterwarnings("ignore:Skipped the text", "error:The weights are not used")
@pytest.mark.parametrize(
    "text",
    [
        "from,to,day\n" + lines("{},{},{}").rstrip(),
        "\ufeffAll our trips;;\r\n;;\r\nDAY;Source;Target\r\n" + lines("{2} ; {0};{1} \r\n;;", "\r\n"),
        "from\tto\tday\t\r" + lines("{}\t{}\t{}\t", "\r"),
        "from,to,day,note\n" + lines('{},{},{},"one,\n""two""\nthree"'),
        "from,to,day,size,note\n" + lines('{},{},{},5" disk,"a\nb"'),
        lines("from,to,day\n{},{},{}"),
        "# source target day\n" + lines("{}  {} {}\n# a remark"),
        "from,to,day,\n" + lines("{},{},{},").rstrip() + "late",
        ":START_ID,:END_ID,day,weight,b\n" + lines('{},{},{},"",'),
    ],
    ids=["plain", "excel", "mac", "line breaks", "inches", "cat", "comments", "late cell", "neo4j"],
)
def test_text_as_people_save_it(in_parts, text):
    in_parts(text)


def test_other_encodings_compression_and_no_header(in_parts):
    in_parts(gzip.compress(("from,to,día\n" + lines("{},{},{}")).encode("utf-16")), "día", encoding="utf-16")
    in_parts(lines("{},{},{}"), "3", header=False)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (b"a,b,c,d\n", "edges: Line 122 has 4 columns"),
        (b'a,"b,c\n' + b"a,b,c\n" * 200, "Line 122 has a quote that is not closed"),
        (b"a,b,\xe9\n", "--encoding"),
    ],
)
def test_a_late_fault_is_named_by_its_line(in_parts, ending, message):
    with pytest.raises(InputError, match=message):
        in_parts(("from,to,day\n" + lines("{},{},{}")).encode() + ending)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "holds no edges"),
        ("from,to,day\n", "holds no edges"),
        ("from,day\n1,2\n", "two columns of node ids beside"),
        ("<graphml></graphml>", "Only a table"),
        (gzip.compress(lines("from,to,day\n{},{},{}").encode())[:-20], "cut short"),
    ],
)
def test_what_is_no_table_of_groups_is_refused(in_parts, contents, message):
    with pytest.raises(InputError, match=message):
        in_parts(contents)


def test_groups_that_differ_only_in_case_are_pointed_out(tmp_path):
    (path := tmp_path / "edges").write_text("city,source,target\nRome,1,2\nROME,2,3\n Rome ,3,4\n")
    with (
        pytest.warns(UserWarning, match="separate groups: 'Rome', 'ROME'"),
        grouped_edges(path, "city", ReadOptions(), len) as edges,
    ):
        assert [edges.rows(name).tolist() for name in edges.groups] == [[0, 2], [1]]
