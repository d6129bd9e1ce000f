"""Every input gives its weights as they are, and keeps the order of each edge's ends."""

import io
from collections import namedtuple
from decimal import Decimal

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import io as matrix_io
from scipy import sparse

import rgg_graph
from rgg_graph import InputError
from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.sides import with_sides

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [(0, 3, 2.5), (1, 0, 1234.0), (2, 1, -1.0), (3, 2, 0.125), (4, 0, 7.0)]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "weight"])
MATRIX = sparse.coo_array((FRAME.weight, (FRAME.source, FRAME.target)), (5, 5)).toarray()
TRIPS = FRAME.rename(columns={"weight": "trips"}).assign(note="x", year=2020)
Trip = namedtuple("Trip", "start stop year")


def rows(graph, first=0):
    ends = (graph.ids[end].astype(int) - first for end in (graph.sources, graph.targets))
    return sorted(zip(*(end.tolist() for end in ends), graph.weights.tolist(), strict=True))


def network(name="weight", kind=nx.DiGraph):
    return kind([(source, target, {name: weight}) for source, target, weight in ROWS])


def written(write, value):
    file = io.BytesIO()
    write(value, file)
    return file.getvalue()


def lines(form):
    return "".join(form.format(*row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        [(source, target, {"Weight": weight}) for source, target, weight in ROWS],
        list(network(kind=nx.MultiDiGraph).edges(keys=True, data=True)),
        network(),
        network("WEIGHT", nx.MultiDiGraph),
        igraph.Graph([row[:2] for row in ROWS], directed=True, edge_attrs={"weight": FRAME.weight.tolist()}),
        FRAME,
        FRAME[["weight", "target", "source"]].astype({"weight": str}),
        FRAME.astype({"weight": "Float64"}),
        FRAME.astype({"weight": "category"}),
        FRAME.assign(weight=FRAME.weight.map(Decimal)),
        FRAME.assign(weight=pd.to_timedelta(FRAME.weight, unit="s")),
        FRAME.to_records(index=False),
        pa.table(FRAME),
        MATRIX,
        MATRIX.tolist(),
        pd.DataFrame(MATRIX).iloc[::-1],
        pd.DataFrame(MATRIX).replace(0, np.nan),
    ],
    ids=lambda source: type(source).__name__,
)
def test_weights_in_memory_are_found_and_can_be_turned_off(source):
    assert rows(as_graph(source)) == ROWS
    assert as_graph(source, weight=None).weights is None


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_a_sparse_matrix_gives_its_entries_in_the_order_of_nonzero(form):
    matrix = sparse.coo_array(MATRIX).asformat(form)
    graph = as_graph(matrix)
    np.testing.assert_array_equal([graph.sources, graph.targets], matrix.nonzero())
    np.testing.assert_array_equal(graph.weights, MATRIX[matrix.nonzero()])


FILES = {
    "csv": FRAME.to_csv(index=False),
    "gephi": "Source,Target,Type,Id,Weight\n" + lines("{},{},Directed,9,{}"),
    "to and from": "to,from,weight\n" + lines("{1},{0},{2}"),
    "neo4j": ":START_ID,weight:float,:END_ID\n" + lines("{0},{2},{1}"),
    "decimal commas": FRAME.to_csv(sep=";", decimal=",", index=False),
    "thousands": "source,target,weight\n" + lines('{},{},"{:,}"'),
    "both, the other way round": "source;target;weight\n" + lines("{};{};{:,}").translate({44: 46, 46: 44}),
    "spaces": "source\ttarget\tweight\n" + lines("{}\t{}\t {:+,} ").replace(",", "\N{NARROW NO-BREAK SPACE}"),
    "parquet": FRAME.to_parquet(),
    "ncol": lines("{} {} {}"),
    "konect": "% asym weighted\n" + lines("{} {} {} 1700000000"),
    "dicts": written(nx.write_edgelist, network()),
    "numpy in dicts": lines("{} {} {{'kind': 'a, b', 'weight': np.float64({})}}"),
    "graphml": written(nx.write_graphml, network()),
    "gml": written(nx.write_gml, network()),
    "pajek": written(nx.write_pajek, nx.relabel_nodes(network(), str)),
    "matrix": pd.DataFrame(MATRIX).to_csv(sep=";", decimal=","),
    "parquet matrix": pd.DataFrame(MATRIX, list("01234"), list("01234")).to_parquet(),
}


@pytest.mark.parametrize("kind", FILES)
def test_weights_in_files_are_found_and_can_be_turned_off(read, kind):
    loaded = read(FILES[kind], f"edges.{kind}")[1]
    assert rows(loaded.graph) == ROWS
    assert as_graph(loaded, weight=None).weights is None


@pytest.mark.parametrize("matrix", [MATRIX, sparse.coo_array(MATRIX)], ids=["array", "coordinate"])
def test_matrix_market_runs_from_row_to_column(read, matrix):
    contents = written(lambda value, file: matrix_io.mmwrite(file, value), matrix)
    assert rows(read(contents)[1].graph, first=1) == ROWS


def test_a_pajek_line_without_a_weight_has_the_formats_1(read):
    assert read("*Vertices 3\n*Arcs\n2 1 4\n3 2\n")[1].graph.weights.tolist() == [4, 1]
    assert read("*Vertices 3\n*Arcs\n2 1\n3 2\n")[1].graph.weights is None


def test_odd_weights_pass_through(read):
    cells = ["0", "-2", "inf", "", "NA", "null", "#N/A", "1e-3"]
    expected = [0, -2, np.inf, *[np.nan] * 4, 0.001]
    graph = read("source,target,weight\n" + "".join(f"a,b{row},{cell}\n" for row, cell in enumerate(cells)))[1].graph
    np.testing.assert_array_equal(graph.weights, expected)
    mixed = [(1, 2, 0), (2, 3), (3, 4, None), (4, 5, pd.NA), (5, 6, np.inf)]
    np.testing.assert_array_equal(as_graph(mixed).weights, [0, np.nan, np.nan, np.nan, np.inf])


def test_a_matrix_that_only_marks_edges_has_no_weights(read):
    marks = MATRIX != 0
    for matrix in (marks, sparse.csr_array(marks * 1.0), marks + 2 * np.eye(5), pd.DataFrame(marks)):
        assert as_graph(matrix).weights is None
    for matrix in (marks, marks * 1):
        assert read(pd.DataFrame(matrix).to_csv())[1].graph.weights is None


def test_nan_is_harmless_only_on_the_diagonal_and_infinity_only_as_a_weight():
    matrix = MATRIX + np.diag([np.nan, np.inf, 0, 0, 0])
    assert len(as_graph(matrix, weight=None).sources) == len(matrix.nonzero()[0])
    matrix[4, 1] = np.inf
    assert as_graph(matrix).weights[-1] == np.inf
    with pytest.raises(InputError, match="infinity from 4 to 1"):
        as_graph(matrix, weight=None)
    matrix[4, 1] = np.nan
    with pytest.raises(InputError, match="NaN from 4 to 1"):
        as_graph(matrix)


def test_other_numbers_are_pointed_out_and_used_only_when_named(read):
    table = TRIPS.assign(id=range(5), latent_distance=0.5, standard_error=0.1, flag=True)
    for source in (table, read(table.to_csv(index=False))[1]):
        graph = as_graph(source)
        assert (graph.weights, graph.other_numbers) == (None, ("trips", "year"))
        for name in ("trips", "Trips", 3):
            graph = as_graph(source, weight=name)
            assert (rows(graph), graph.weight_name, graph.other_numbers) == (ROWS, "trips", ("year",))


def test_columns_of_any_other_kind_are_passed_over():
    odd = [[{"a": 1}] * 5, [np.ones(2)] * 5, [b"\xff"] * 5, [2j] * 5, [2, "a", None, (), pd.NA], ["\ud800"] * 5]
    columns = [*(pd.Series(cells, dtype=object) for cells in odd), pd.period_range("2020", periods=5)]
    graph = as_graph(FRAME.assign(**{f"odd {number}": cells for number, cells in enumerate(columns)}))
    assert (rows(graph), graph.other_numbers) == (ROWS, ())


def test_a_third_column_without_a_name_is_not_guessed(read):
    for source in (read(lines("{} {} {}"))[1], pd.DataFrame(ROWS)):
        assert (as_graph(source).weights, len(as_graph(source).other_numbers)) == (None, 1)
        assert rows(as_graph(source, weight=3)) == ROWS
    assert rows(as_graph(np.array(ROWS), weight=3)) == ROWS
    assert read("% sym unweighted\n" + lines("{} {} 1 {}"))[1].graph.weights is None


def test_keys_labels_and_named_fields_in_tuples_are_no_weights():
    keyed = list(nx.MultiGraph([(0, 1), (1, 0), (1, 2)]).edges)
    for edges in (keyed, [(0, 1, "knows"), (1, 2, "likes")], [Trip(0, 1, 2020), Trip(1, 2, 2021)]):
        assert as_graph(edges).weights is None
    assert as_graph([(0, 1, 0), (1, 2, 1), (2, 3, 0)]).weights.tolist() == [0, 1, 0]


def test_a_columns_number_is_its_place_in_the_file(read):
    assert rows(read("trips,year,target,source\n" + lines("{2},2020,{1},{0}"), weight=1)[1].graph) == ROWS


def test_naming_the_weight_shows_which_columns_are_the_ends(read):
    table = pd.DataFrame({"stars": [5, 3], "user": ["ann", "bo"], "film": ["Up", "Jaws"]})
    for graph in (as_graph(table, weight="stars"), read(table.to_csv(index=False), weight="stars")[1].graph):
        assert (graph.end_names, graph.weights.tolist()) == (("user", "film"), [5, 3])


def test_weights_can_be_listed_and_are_copied():
    values = FRAME.weight.to_numpy(copy=True)
    graph = as_graph(TRIPS, weight=values)
    values[:] = 0
    assert rows(graph) == rows(as_graph(FRAME[["source", "target"]], weight=FRAME.weight.tolist())) == ROWS


@pytest.mark.parametrize(
    ("source", "weight", "message"),
    [
        (TRIPS, "trps", "no 'trps'.* These hold numbers: 'trips', 'year'"),
        (TRIPS, "weight", "no 'weight'"),
        (TRIPS, "note", "Row 1 of the edges, from 0 to 3, has 'x' in 'note'.* 'trips', 'year'"),
        (TRIPS, 2, "counting from 1, holds ends"),
        (TRIPS.assign(day=pd.Timestamp(2020, 1, 1)), "day", "not a number"),
        (TRIPS, [1, 2], "one value for each of the 5 edges"),
        (TRIPS, [1, 2, "far", 4, 5], "Row 3 .* 'far'"),
        (TRIPS, 2.5, "name or the number"),
        (network("trips"), "cost", "These hold numbers: 'trips'"),
        (MATRIX, "trips", "its entries are the weights"),
        (as_graph(FRAME), "trips", "holds no 'trips'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_weight_that_cannot_be_used_is_refused(source, weight, message):
    with pytest.raises(InputError, match=message):
        as_graph(source, weight=weight)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2", "2", "heavy"], "Row 3 .* 'heavy' in 'weight', which is not a number"),
        (["1,5", "2.5", "3,5"], "Row 2 .* another decimal mark"),
        (["987", "1.234", "12"], "Row 2 .* thousands separator"),
    ],
)
def test_a_default_weight_that_cannot_be_read_is_left_out_with_a_warning(read, cells, message):
    contents = "source;target;weight\n" + "".join(f"a;b{row};{cell}\n" for row, cell in enumerate(cells))
    with pytest.warns(UserWarning, match=f"weights are not used. {message}"):
        assert read(contents)[1].graph.weights is None
    with pytest.raises(InputError, match=message):
        read(contents, weight="weight")


@pytest.fixture(scope="module")
def ratings():
    """Users by films, as many of each, mostly 0."""
    world = rgg_graph.simulate(400, "box", mean_degree=16, bipartite=True)
    return 3.0 * world.adjacency[world.sides == 0][:, world.sides == 1].toarray()


def test_rows_of_weight_0_do_not_hide_two_kinds_of_node(ratings):
    users, films = np.indices(ratings.shape).reshape(2, -1)
    graph = as_graph(pd.DataFrame({"user": users, "film": films, "weight": ratings.ravel()}))
    with pytest.raises(InputError, match="two kinds of node"):
        with_sides(graph, None)
    split = with_sides(graph, True)
    assert (split.node_count, split.weight_name) == (400, "weight")
    assert split.weights.tolist() == ratings.ravel().tolist()
    assert split.ids[split.targets[201]] == "film:1"
    assert split.side[split.targets].all() and not split.side[split.sources].any()


def test_a_full_table_of_two_kinds_of_node_is_read(read):
    counts = np.arange(1, 37).reshape(6, 6)
    table = pd.DataFrame(counts, pd.Index(range(6), name="user"), pd.Index(list("abcdef"), name="film"))
    graphs = as_graph(counts, two_sided=True), as_graph(table, two_sided=True), read((table / 8).to_csv())[1].graph
    for graph in graphs:
        assert graph.node_count == 12
        assert (graph.weights / graph.weights[0]).tolist() == counts.ravel().tolist()


def test_the_name_of_the_weights_shows_the_header(read):
    edges, loaded = read("cat,dog,trips\nfox,cat,\ndog,fox,\nfox,hen,\ncat,hen,2\n", weight="Trips")
    assert (edges[0], loaded.graph.weight_name) == (("fox", "cat"), "trips")


def test_an_empty_name_or_column_is_not_taken_for_weights_in_silence(read):
    text = ",source,target,trips\n0,a,b,\n1,b,c,NA\n"
    with pytest.raises(InputError, match="no '' to use as the weight"):
        read(text, weight="")
    with pytest.warns(UserWarning, match="Every edge lacks a value in 'trips'"):
        read(text, weight="trips")
