import json
from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import Graph, InputError
from rgg_graph.adapters.place_sources import as_places

GRAPH = Graph.from_ends(["007", "01001", "a b"], ["01001", "a b", "x"])
EXPECTED = {"007": [-0.125, 51.5], "01001": [2.35, 48.875], "a b": [151.25, -33.0]}


def read(anchors, graph=GRAPH):
    found = as_places(anchors).among(graph)
    positions = found.frame.in_xy_order(found.coordinates).tolist()
    return found.frame.is_earth, dict(zip(graph.ids[found.nodes].tolist(), positions, strict=True))


@pytest.mark.filterwarnings("ignore:Skipped the text")
@pytest.mark.parametrize(
    "text",
    [
        "node,latitude,longitude\n007,51.5,-0.125\n01001,48.875,2.35\na b,-33,151.25\n",
        "\ufeffLNG\tLat\tFIPS\r\n-0.125\t51.5\t007\r\n\r\n2.35\t48.875\t01001\r\n151.25\t-33\ta b\r\n\t\tx\r\n",
        "Our depots, 2020;;\n;;\nOrt;Lat;Long\n007;51,5;-0,125\n01001;48,875;2,35\na b;-33;151,25\n;;\n",
        ',stop,stop_lat,stop_lon,size\n0,007,"51,5","-0,125",3\n1,01001,"48,875","2,35",4\n2,a b,-33,"151,25",5\n',
        "# known\nname, ID, Latitude (deg), Longitude (deg)\nP, 007, 51.5, -0.125\nQ, 01001, 48.875, 2.35\n"
        "R, a b, -33, 151.25\n",
        "node,lat,lon\n007,51.5,-0.125\nnode,lat,lon\n01001,48.875,2.35\na b,-33,151.25\n",
        "stop,long_name,stop_lat,stop_lon\n007,P,51.5,-0.125\n01001,Q,48.875,2.35\na b,R,-33,151.25\n",
        "node;lat;lon\n007;51.500;-0.125\n01001;48.875;2.350\na b;-33;151.250\n",
        "node\tlat\tlon\n007\t51,500\t-0,125\n01001\t48,875\t2,350\na b\t-33,000\t151,250\n",
    ],
)
def test_a_file_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "places.csv").write_text(text, "utf-8", newline="")
    assert read(tmp_path / "places.csv") == (True, EXPECTED)


def test_frames_mappings_and_parquet_agree(tmp_path):
    frame = pd.DataFrame.from_dict(EXPECTED, "index", columns=["lon", "lat"])
    frame.to_parquet(tmp_path / "places.parquet")
    place = namedtuple("Place", "longitude latitude")
    named = {node: place(*position) for node, position in EXPECTED.items()}
    for anchors in (frame, frame.reset_index(names="node"), frame.to_dict("index"), named, tmp_path / "places.parquet"):
        assert read(anchors) == (True, EXPECTED)
    assert read(dict(frame.iterrows())) == (True, EXPECTED)
    assert read(EXPECTED) == read(frame.set_axis(["east", "north"], axis=1).assign(name="n")) == (False, EXPECTED)
    assert read(pd.Series({"x": 1, "007": 2})) == read({"x": 1, "007": 2}) == (False, {"007": [2], "x": [1]})


def test_numbers_beside_x_and_y_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="If 'depth' holds one too"):
        assert read(pd.DataFrame.from_dict(EXPECTED, "index", columns=["x", "y"]).assign(depth=3)) == (False, EXPECTED)


@pytest.mark.filterwarnings("ignore:The anchors' coordinates are")
@pytest.mark.parametrize(
    "text",
    [
        "node,y,x,long_name\n007,1.5,2.125,P\nx,3,4.25,Q\n",
        "node,people,x_km,y_km\n007,900,2.125,1.5\nx,70,4.25,3\n",
        "node\tx\ty\n007\t2,125\t1,5\nx\t4,250\t3\n",
    ],
)
def test_x_comes_before_y_and_both_have_one_unit(text, tmp_path):
    (tmp_path / "places.csv").write_text(text)
    assert read(tmp_path / "places.csv") == (False, {"007": [2.125, 1.5], "x": [4.25, 3]})


def test_a_flag_is_no_coordinate_and_a_third_number_is_pointed_out():
    frame = pd.DataFrame.from_dict(EXPECTED, "index", columns=["east", "north"])
    assert read(frame.assign(is_hub=[True, False, True])) == (False, EXPECTED)
    with pytest.warns(UserWarning, match="Took 'east', 'north', 'people' for the anchors' coordinates"):
        read(frame.assign(people=[900, 70, 5]))


def test_parquet_keeps_an_index_that_is_a_range(tmp_path):
    pd.DataFrame({"x": [0.5, 2.5]}, pd.RangeIndex(1, 4, 2, name="bead")).to_parquet(tmp_path / "places.parquet")
    assert read(tmp_path / "places.parquet", Graph.from_ends([1, 2], [2, 3])) == (False, {1: [0.5], 3: [2.5]})


def test_the_ids_of_a_file_name_integers_too(tmp_path):
    (tmp_path / "places.csv").write_text("bead;basepair\n1;0,5\n3;2,5\n")
    assert read(tmp_path / "places.csv", Graph.from_ends([1, 2], [2, 3])) == (False, {1: [0.5], 3: [2.5]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,lat,lon\n007,1,2\nzz,3,4\n", "1 of the 2 anchors in the column 'node' of .* unknown. No node 'zz'"),
        ("id,name,lat,lon\n50,007,1,2\n51,x,3,4\n", "in another column, name that one node"),
        ('node,x,y\n007,1.5,"2,5"\nx,3,"4,5.5"\n', "'x' has '4,5.5' for 'y'"),
        ("node,lat,lon\n7,1,2\n1001,3,4\n", "It has '007' for '7'.*leading zeros"),
        ("node,lat,lon\n007,1,2\nx,3,4\n007,5,6\n", r"'007' is given more than once: at \(1.0, 2.0\) and \(5.0, 6.0\)"),
        ("node,lat,lon\n007,1,2\nx,151,-33\n", "'x' is at lat 151, lon -33, but a latitude .* swapped"),
        ("node,lat,lon\n007,1,2\nx,3,400\n", "a longitude is from"),
        ("node,lat,lon\n007,1,2\nx,3,\n", "'x' .* needs every coordinate"),
        ("node,x,y\n007,1,2\nx,3,inf\n", "that large"),
        ("node,lat,lon\n007,1,2\nx,51°30'N,4\n", "'x' has .* for 'lat', which is not a number. Give decimal degrees"),
        ("node,east,north\n007,1,2\n01001,2,2\nx,3,4o\n", "'x' has '4o' for 'north'"),
        ("node,lat,lon\n007,1,2\nx,3,5,4,5\n", "Line 3 has 5 columns.*decimal comma"),
        ("node,lat,lon\n007,1,2\n,3,4\n", "no id in the column 'node'"),
        ("node,lat,height\n007,1,2\nx,3,4\n", "one column of latitudes and one of longitudes"),
        ("node,a,b,c,d\n007,1,2,3,4\nx,3,4,5,6\n", "Cannot tell which"),
        ("lat,lon\n1,2\n3,4\n", "holds the nodes' ids"),
        ("007,51.5,1\nx,3,4\n", "is no header"),
        ("007,51.5,0\nx,3,4\n01001,4,4\n", "is no header"),
        ("node,lat,lon\n007,1,2\n", "at least two anchors .* is 1"),
        ("node,lat,lon\n007,1,2\nx,1,2\n", "all at one place"),
        ("node,lat,lon\n", "there are 0"),
        ("", "no table"),
        ('{"type": "FeatureCollection"}', "not a table"),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_the_cause(text, message, tmp_path):
    (tmp_path / "places.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "places.csv")


@pytest.mark.parametrize(
    ("anchors", "message"),
    [({}, "there are 0"), (np.zeros((3, 2)), "not ndarray"), ({"x": (1, 2), "007": (1,)}, "they have '1', '2'")],
)
def test_faulty_anchors_in_memory_are_refused(anchors, message):
    with pytest.raises(InputError, match=message):
        read(anchors)


@pytest.fixture
def files(rgg, town):
    """Edges and anchors whose ids a spreadsheet or a page would run, and a pair that no anchor reaches."""
    names = np.array([f'=<b>"{node}' for node in range(700)])
    graph = town.fit.graph
    edges = pd.DataFrame({"source": [*names[graph.sources], "p"], "target": [*names[graph.targets], "q"]})
    edges.to_csv("edges.csv", index=False)
    truth = pd.DataFrame({"lon": 179.5 + town.truth.x.values / 1000, "lat": town.truth.y.values / 1000}, names)
    truth[:100].to_csv("places.csv", index_label="node")
    return truth


def test_from_files_to_positions_in_every_format(rgg, files):
    Path("places.csv").write_text(Path("places.csv").read_text() + '"=<b>""500",10,10\n')
    fitted = rgg(
        "fit", "edges.csv", "--anchors", "places.csv", "-o", "out.csv", "--save", "fit.rgg", "--report", "r.html"
    )
    assert fitted.exit_code == 0
    assert "Unit: km" in fitted.stderr
    assert 5 < pd.read_csv("out.csv").latent_distance.mean() < 20
    page = Path("r.html").read_text("utf-8")
    assert "Left out in turn" in page
    assert "&lt;b&gt;&#34;500&#39; by" in page
    assert "<b>" not in page

    for name in ("p.csv", "p.parquet", "p.geojson"):
        assert rgg("query", "positions", "fit.rgg", "-o", name).exit_code == 0
    table = pd.read_parquet("p.parquet").set_index("node")
    pd.testing.assert_frame_equal(table, rgg_graph.load("fit.rgg").positions(), check_index_type=False)
    assert pd.read_csv("p.csv").node[0].startswith("'=")
    features = {each["properties"]["node"]: each for each in json.loads(Path("p.geojson").read_text())["features"]}
    assert features["p"]["geometry"] is features["p"]["properties"]["radius_95"] is None
    east, north = np.array([features[node]["geometry"]["coordinates"] for node in files.index]).T
    assert np.abs(east).max() <= 180
    assert np.median(np.hypot(east % 360 - files.lon, north - files.lat)) < 0.02

    again = rgg("query", "positions", "fit.rgg", "--anchors", "p.csv")
    assert again.stdout.startswith("node,lon,lat,radius_95\n")
    assert rgg("query", "barriers", "fit.rgg").stdout.startswith("source,target,physical_distance,latent_distance,")
    assert len(rgg("query", "barriers", "fit.rgg", "--by-node").stdout.splitlines()) == 1 + 702


def test_mistakes_on_the_command_line_lose_nothing(rgg, files, town):
    town.fit.save("free.rgg")
    town.fit.anchored(town.truth[:20]).save("flat.rgg")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command, message in {
        "fit edges.csv --anchors places.csv -o places.csv": "would replace the input",
        "fit edges.csv --anchors places.csv --dimension 3 -o out.csv": "settle the dimension",
        "query positions free.rgg": "no anchors",
        "query positions free.rgg --anchors places.csv -o places.csv": "would replace the input",
        "query positions free.rgg --anchors places.csv -o out.csv": "100 of the 100 anchors",
        "query positions flat.rgg -o out.geojson": "Euclidean",
    }.items():
        outcome = rgg(*command.split())
        assert (outcome.exit_code, message in outcome.stderr) == (1, True), outcome.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
