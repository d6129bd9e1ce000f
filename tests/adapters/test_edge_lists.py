import bz2
import csv
import gzip
import io
import lzma
import pickle
import tarfile
import unicodedata
import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from rgg_graph import InputError, TooLargeError
from rgg_graph.adapters.files import hashing, reading, text_ids

pytestmark = pytest.mark.filterwarnings("error")
reusing_the_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

TOWNS = [("01001", "NA"), ("NA", "New York"), ("New York", "Zürich"), ("Zürich", "01001"), ("1001", "NA")]
NUMBERS = [("1", "2"), ("2", "3"), ("3", "10"), ("10", "1"), ("2", "10")]


def rows(template, edges=TOWNS):
    return "".join(template.format(*edge) for edge in edges)


CLEAN = "source,target,weight\n" + rows("{},{},1.5\n")

SAVED_AS = {
    "clean": CLEAN,
    "no header": rows("{},{},1.5\n"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": "Source;Target;Weight\n" + rows("{};{};1,5\n"),
    "semicolons, no header": rows("{};{};1,5\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quotes": '"source","target"\n' + rows('"{}","{}"\n'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "cypher-shell": "a.name, b.name, r.note\n" + rows('"{}", "{}", "x, y"\n'),
    "R's write.table": '"from" "to"\n' + rows('"{}" "{}"\n'),
    "padded cells": "source , target \n" + rows(" {} ,{}\t\n"),
    "columns reversed": "note,WEIGHT,TARGET,SOURCE\n" + rows("x,2,{1},{0}\n"),
    "from and to reversed": "count,to,from\n" + rows("2,{1},{0}\n"),
    "pandas' index": ",u,v\n" + rows("7,{},{}\n"),
    "edge ids first": "id,from_town,to_town,road\n" + rows("7,{},{},A1\n"),
    "empty rows": CLEAN.replace("\n", "\n\n   \n,,\n"),
    "comma at each end": CLEAN.replace("\n", ",\n"),
    "weights left out": CLEAN.replace(",1.5\n", "\n", 2),
    "comments": "# made today, by hand\n" + CLEAN.replace("1.5\n", "1.5\n# one, two, three\n%note\n", 1),
    "header in a comment": "# source,target\n" + rows("{},{}\n"),
    "header after a mark": "#source,target\n" + rows("{},{}\n"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "accents apart": CLEAN.replace("Zürich", unicodedata.normalize("NFD", "Zürich"), 1),
    "header repeated": CLEAN.replace("1001,NA,1.5\n", "1001,NA,1.5\nsource,target,weight\n"),
    "Neo4j import": ":TYPE,:END_ID(Town),:START_ID(Town),km:int\n" + rows("ROAD,{1},{0},3\n"),
    "APOC export": '"_id","_labels","name","_start","_end","_type"\n"1",":Town","x",,,\n'
    + rows(',,,"{}","{}","ROAD"\n'),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "fast bzip2": bz2.compress(CLEAN.encode(), 1),
    "names with spaces": "From Town\tTo Town\n" + rows("{}\t{}\n"),
    "times first": "start_time,end_time,rider,met\n" + rows("8,9,{},{}\n"),
    "xz": lzma.compress(CLEAN.encode()),
}
WHITESPACE = {
    "single spaces": rows("{} {}\n", NUMBERS),
    "SNAP": "# Nodes: 4 Edges: 5\r\n# FromNodeId\tToNodeId\r\n" + rows("{}\t{}\r\n", NUMBERS),
    "KONECT": "% asym posweighted\n% 5 4 4\n" + rows("{} {}  1.25\n", NUMBERS),
    "aligned": "  from    to\n" + rows("{:>6}{:>6} \n", NUMBERS),
    "a tab before the weight": rows("{} {}\t0.5\n", NUMBERS),
    "decimal commas": rows("{} {} 0,5\n", NUMBERS),
    "NetworkX": rows("{} {} {{'weight': 2, 'kind': 'a b'}}\n", NUMBERS).replace(
        "{'weight': 2, 'kind': 'a b'}", "{}", 1
    ),
    "some weights": rows("{} {} 0.5\n", NUMBERS).replace(" 0.5", "", 2),
    "comments everywhere": "#top\n" + rows("{} {} # why\n#1 3\n  % so\n\n", NUMBERS),
    "one remark": rows("{} {}\n", NUMBERS).replace("1 2\n", "1 2 # the first\n"),
    "unusual header": "citing cited\n" + rows("{} {}\n", NUMBERS),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert read(SAVED_AS[form])[0] == TOWNS


@pytest.mark.parametrize("form", WHITESPACE)
def test_a_whitespace_list_reads_the_same_however_it_was_saved(read, form):
    assert read(WHITESPACE[form])[0] == NUMBERS


@pytest.mark.parametrize("title", ["Roads of 2024\n\n", "Roads,,\n,,\n", "Exported by,me\nOn,Monday\n", "Ends,,Size\n"])
def test_a_title_is_skipped_and_mentioned(read, title):
    with pytest.warns(UserWarning, match="Skipped the text above line"):
        assert read(title + CLEAN)[0] == TOWNS


def test_a_title_of_several_words_is_no_edge(read):
    with pytest.warns(UserWarning, match="'Roads of Europe'"):
        assert read("Roads of Europe\n" + rows("{} {}\n", NUMBERS))[0] == NUMBERS


def test_other_columns_are_carried_through_as_they_are_spelled(read):
    table = read('zip,TO,note,FROM\n007,b,"x, ""y""\nz",a\n1.50,c,NA,b\n', source="from", target="2")[1].table
    assert table.to_pydict() == {
        "source": ["a", "b"],
        "target": ["b", "c"],
        "zip": ["007", "1.50"],
        "note": ['x, "y"\nz', "NA"],
    }


def test_the_ends_keep_their_names_if_another_column_is_called_source(read):
    assert read("a,b,source\n1,2,web\n2,3,book\n")[1].table.column_names == ["a", "b", "source"]


@pytest.mark.parametrize(
    "edges",
    [
        [("a", "b"), ("b", "c")],
        [("node1", "node2"), ("node3", "node4")],
        [("from", "here"), ("here", "there")],
        [("#tag", "#other"), ("#other", "%20"), ("x", "#tag")],
        [("John Smith", "Jane Doe"), ("Jane Doe", "Jo Bloggs")],
        [("[a]", "[b]"), ("[b]", "<c>")],
        [("Gate A 1", "Gate B 2"), ("Gate B 2", "Gate A 3")],
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_a_first_edge_is_not_lost_for_a_header(read, edges, separator):
    assert read(rows(f"{{}}{separator}{{}}\n", edges))[0] == edges


def test_a_header_unlike_the_ids_is_taken_and_mentioned(read):
    with pytest.warns(UserWarning, match="for a header"):
        assert read("person,friend\nAda,Bo\nBo,Cy\n")[0] == [("Ada", "Bo"), ("Bo", "Cy")]


def test_columns_with_unknown_names_are_found_by_the_ids_they_share(read):
    edges = [(str(node), str((node + 1) % 9)) for node in range(9)]
    assert read("citing,cited,journal\n" + rows("{},{},x\n", edges))[0] == edges


@pytest.mark.parametrize("separator", ", ")
def test_a_comment_mark_that_is_also_a_target_is_an_id(read, separator):
    edges = [("of", "%"), ("%", "the"), ("the", "of")]
    assert read(rows(f"{{}}{separator}{{}}\n", [("source", "target"), *edges]))[0] == edges


def test_hashtags_are_ids_in_csv_and_mentioned_as_comments_in_a_whitespace_list(read):
    assert read("source,target\n#tag,1\n1,2\n")[0] == [("#tag", "1"), ("1", "2")]
    with pytest.warns(UserWarning, match="'#tag' for comments.*--no-comments"):
        assert read("1 2\n#tag 1\n")[0] == [("1", "2")]


def test_quotes_in_tab_separated_text_are_kept(read):
    assert read('source\ttarget\n"Al" Y\tBo\nBo\t5" disk\n')[0] == [('"Al" Y', "Bo"), ("Bo", '5" disk')]


@pytest.mark.parametrize(
    ("contents", "sides"),
    [
        (":START_ID(User),:END_ID(Film)\n1,1\n1,2\n", ("User", "Film")),
        ("% bip unweighted\n1 1\n1 2\n", ("left", "right")),
    ],
)
def test_two_id_spaces_stay_apart(read, contents, sides):
    edges, loaded = read(contents)
    assert edges == [(f"{sides[0]}:1", f"{sides[1]}:1"), (f"{sides[0]}:1", f"{sides[1]}:2")]
    assert (loaded.graph.end_names, loaded.graph.prefixed) == (sides, True)
    assert sorted(loaded.graph.ids[loaded.graph.side]) == [f"{sides[1]}:1", f"{sides[1]}:2"]
    assert (loaded.graph.node_count, loaded.table[1].to_pylist()) == (3, ["1", "2"])


RING = [(str(node), str((node + 1) % 40)) for node in range(40)]


@pytest.mark.parametrize(
    ("contents", "cause", "options", "first_edge"),
    [
        ("cat,dog\nant,bee\nbee,fly\n", "--header or --no-header", {"header": True}, ("ant", "bee")),
        ("cat,dog\nant,bee\nbee,fly\n", "--header or --no-header", {"header": False}, ("cat", "dog")),
        ("when,who,whom\n1,a,b\n2,b,c\n", "--source and --target", {"source": "who", "target": "WHOM"}, ("a", "b")),
        (rows("t{0} {0} {1}\n", RING), "columns 2 and 3", {"source": "2", "target": "3"}, ("0", "1")),
        ("source,target\n#a,b\na,c\n", "--comments or --no-comments", {"comments": True}, ("a", "c")),
        ("source,target\n#a,b\na,c\n", "--comments or --no-comments", {"comments": False}, ("#a", "b")),
        ("40 40\n" + rows("{} {}\n", RING), "numbers of nodes and edges", {"header": False}, ("40", "40")),
        ("a:b\nb:c\n", "--separator", {"separator": ":"}, ("a", "b")),
        ("source,target\n1,2.0\n2,1.0\n", "as integers", {"verbatim": True}, ("1", "2.0")),
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}, TOWNS[0]),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}, TOWNS[0]),
        ("1,2\n2,3\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, ("1", "2")),
    ],
)
def test_an_ambiguous_file_asks_for_the_option_that_settles_it(read, contents, cause, options, first_edge):
    with pytest.raises(InputError, match=cause):
        read(contents)
    assert read(contents, **options)[0][0] == first_edge


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("# nothing\n", "no edges"),
        ("source\na\na\n", "two columns"),
        ("target,weight\na,1\n", "Cannot tell which two"),
        (CLEAN + "Total,,7.5\n", "Data row 6 has no target: 'Total,,7.5'"),
        (CLEAN + "Smith, J.,NA,1\n", "Line 7 has 4 columns where the first row has 3"),
        (CLEAN + "lonely\n", "Line 7 has 1 column "),
        ('source,target,note\na,b,"open\nb,c,x\nc,d,y\n', "Line 2 has a quote"),
        ("1 2 3 4\n2 1\n3 1 4\n4 1 3\n", "Line 3 has 3 columns"),
        ("3 3\n1 2 5\n2 3 5\n3 1 5\n", "Line 2 has 3 columns"),
        ("c note\np edge 2 1\ne 1 2\n", "DIMACS"),
        ("Bern Rome\nRome Oslo\nNew York Bern\n", "Line 3 has 3 columns"),
        ("\n".join(",".join(map(str, row)) for row in np.eye(8, dtype=int)), "square matrix"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (b"PK\x03\x04rest", "workbook"),
        pytest.param(gzip.compress(tarfile.TarInfo("out.town").tobuf()), "tar archive", id="tar"),
        (b"\x28\xb5\x2f\xfd\x00", "Zstandard"),
        pytest.param(gzip.compress(bz2.compress(CLEAN.encode())), "compressed twice", id="twice"),
        (pickle.dumps(TOWNS), "binary file"),
        ('{"nodes": [], "links": []}', "JSON"),
        ("digraph G {\na -> b\n}\n", "Graphviz"),
        ("<?xml version='1.0'?>\n<gexf/>", "not GraphML"),
        (b"PAR1\x15\x00 and no more", "Parquet"),
    ],
)
def test_a_file_that_cannot_be_read_names_itself_and_the_cause(read, contents, cause):
    with pytest.raises(InputError, match=f"edges: .*{cause}"):
        read(contents)


def test_a_missing_column_is_answered_with_those_there_are(read):
    with pytest.raises(InputError, match=r"No column 'sorce'. The file has: 'source', 'target', 'weight'"):
        read(CLEAN, source="sorce", target="target")


@pytest.mark.parametrize(
    ("contents", "doubt"),
    [
        (rows("{},{}\n", RING) + "3,n/a\n", "whole numbers but these.*'n/a'"),
        (rows("{},{}\n", RING) + "3,1.23457E+11\n", "spreadsheet rounded"),
        (CLEAN + "NEW YORK,NA,1\n", "separate nodes: 'New York', 'NEW YORK'|separate nodes: 'NEW YORK', 'New York'"),
    ],
)
def test_doubtful_ids_are_kept_and_pointed_out(read, contents, doubt):
    with pytest.warns(UserWarning, match=doubt):
        edges, _ = read(contents)
    assert edges[-1] == tuple(contents.splitlines()[-1].split(",")[:2])


def test_parquet_keeps_its_types_while_the_ids_are_text(read):
    stream = io.BytesIO()
    table = pa.table({"tags": [["x"], []], "dst": [2.0, 10.0**11], "src": pa.array([1, 2]).dictionary_encode()})
    parquet.write_table(table, stream)
    edges, loaded = read(stream.getvalue())
    assert edges == [("1", "2"), ("2", "100000000000")]
    assert loaded.table.to_pydict() == {"source": [1, 2], "target": [2.0, 10.0**11], "tags": [["x"], []]}


def test_parquet_with_nanoseconds_or_rounded_ids_is_read_or_refused_by_name(read):
    def stored(**columns):
        parquet.write_table(pa.table(columns), stream := io.BytesIO())
        return stream.getvalue()

    callers, callees = zip(*RING, strict=True)
    times = pa.array(range(10**18 + 1, 10**18 + 41), pa.timestamp("ns"))
    assert read(stored(caller=callers, callee=callees, at=times))[1].table["at"].chunk(0) == times
    with pytest.raises(InputError, match=r"row 1 has no target: .*\.000000001"):
        read(stored(source=callers, target=[None, *callees[1:]], at=times))
    with pytest.raises(InputError, match="exact whole numbers"):
        read(stored(source=[1.0], target=[2.0**60]))


def test_a_file_too_large_for_memory_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(reading, "_BYTES_A_BYTE", 10**9)
    with pytest.raises(TooLargeError, match="GiB"):
        read(gzip.compress(b"1 2\n" * 10**4))


def test_large_files_are_numbered_by_hash_with_the_same_result(read, monkeypatch):
    ends = np.random.default_rng(0).integers(90_000, size=(60_000, 2))
    edges = [(f"n{a}", f"{b:06}" if b % 2 else f"n{b}") for a, b in ends]
    monkeypatch.setattr(text_ids, "_MANY_CELLS", 0)
    assert read("source,target\n" + rows("{},{}\n", edges))[0] == edges
    distinct, positions = hashing.distinct_by_hash(pa.chunked_array([pa.array(["x", "", "a", "b"])[1:], [], ["a", ""]]))
    assert (distinct.to_pylist(), positions.tolist()) == (["", "a", "b"], [0, 1, 2, 1, 0])


@given(st.lists(st.text("abé", max_size=3), min_size=1), st.integers(0, 30))
def test_the_hash_kernels_number_cells_as_numpy_does(cells, cut):
    spellings, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    distinct, positions = hashing.distinct_by_hash(pa.chunked_array([cells[:cut], cells[cut:]], pa.string()))
    assert distinct.to_pylist() == spellings[order].tolist()
    assert positions.tolist() == np.argsort(order)[codes].tolist()


def test_ids_that_hash_alike_stay_apart(read, monkeypatch):
    monkeypatch.setattr(text_ids, "_MANY_CELLS", 0)
    monkeypatch.setattr(hashing, "_hash", lambda text, offsets, hashes: hashes.fill(7))
    assert read(CLEAN)[0] == TOWNS


awkward_text = st.text("ab1 ,;|\t\n\"'#%=é", min_size=1, max_size=5)


@reusing_the_file
@given(st.lists(st.tuples(awkward_text, awkward_text), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(read, edges, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("source", "target"), *edges])
    if all(cell.strip() for edge in edges for cell in edge):
        assert read(stream.getvalue(), verbatim=True, comments=False)[0] == edges


@settings(reusing_the_file, max_examples=200)
@given(st.text('a1 ,;\t\n\r"#%{\0\xa0\f', max_size=30))
def test_any_text_gives_a_graph_or_an_error_for_the_user(read, text):
    with suppress(InputError), warnings.catch_warnings(action="ignore", category=UserWarning):
        edges, _ = read(text)
        assert edges
        assert all(node.strip() for edge in edges for node in edge)
