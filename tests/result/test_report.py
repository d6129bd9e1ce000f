"""The report, in a real browser, and the plot."""

import io
import os
import shutil
from dataclasses import replace

import igraph
import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import image, pyplot
from playwright.sync_api import expect, sync_playwright

import rgg_graph
from rgg_graph.core.places import Frame
from rgg_graph.core.report import HeldOut

HELD_OUT = HeldOut(1234, 2.5, 0.04, np.array([0.5, 1, 2]), np.array([0.6, 0.3, 0.0]), np.array([0.62, 0.28, 0.01]))
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_SOFTWARE_WEBGL = "--enable-unsafe-swiftshader"
# What Chromium says about the speed of plotly's 3-D drawing.
_HINTS = ("GPU stall", "willReadFrequently")
HOSTILE = '</script><!--<img src="x.png"><a href="x.html"><b>{{7*7}}&amp; %{x} $東京$'


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    expect.set_options(timeout=30_000)  # a busy machine draws 3-D slowly
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=[*_QUIET, _SOFTWARE_WEBGL])


@pytest.fixture
def show(browser, tmp_path, monkeypatch):
    """Open a result's report, and check that it asks for nothing else and raises no complaint."""
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))

    def open_report(result, *, sharp=False, static=True, **options):
        with monkeypatch.context() as patch:
            if not static:  # the charts are those of the static page
                patch.setattr("rgg_graph.reporting.page._picture", lambda *_: "data:,")
            if not sharp:  # every chart is still drawn, at a fraction of the cost
                patch.setattr("rgg_graph.reporting.page._DOTS_AN_INCH", 30)
            result.write_report(tmp_path / "report.html", static=static, **options)
        page.goto((tmp_path / "report.html").as_uri())
        if not static:
            page.wait_for_selector("body.explored")
        return page

    open_report.page = page
    yield open_report
    page.close()
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {(tmp_path / "report.html").as_uri()}
    assert [text for text in complaints if not any(hint in text for hint in _HINTS)] == []


def with_report(result, **changes):
    return replace(result, report=replace(result.report, **changes))


def test_the_page_shows_the_results_own_figures(show, result):
    page = show(with_report(result, held_out=HELD_OUT))
    assert page.inner_text("#reason") == result.report.reason
    facts = dict(zip(*(page.locator(f"#facts {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))
    given = len(result.edge_distances)
    assert (facts["Edges"], facts["With loops, repeats"]) == (f"{given - 2:,}", f"{given:,}")
    assert facts["Edges not fitted"] == "4"
    assert "On 1,234 edges hidden from the fit, distances add 2.500 ± 0.040" in page.inner_text("#link")
    rows = [row.split("\t") for row in page.locator("#surprises tbody tr").all_inner_texts()]
    expected = result.surprising_edges(15)
    assert [row[:2] for row in rows] == expected[["source", "target"]].to_numpy().tolist()
    np.testing.assert_allclose([float(row[2]) for row in rows], expected.latent_distance, 0.01)
    assert "3 of the 5 components, with 6 of the nodes and 4 of the edges" in page.inner_text("#components")
    measures = ("topology", "curvature", "volume", "density")
    assert page.locator("#space dd").all_inner_texts() == list(map(result.in_words, measures))


def test_every_picture_is_drawn_and_a_phone_need_not_scroll_sideways(show, result):
    page = show(result, sharp=True)
    assert page.locator("img").count() == 5
    for picture in page.locator("img").all():
        red, _, blue = image.imread(io.BytesIO(picture.screenshot()))[..., :3].T
        assert np.mean(blue - red > 0.3) > 0.001, picture.get_attribute("alt")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("verdict", "headline", "advice"),
    [
        ("geometric", "follow a hidden space of dimension", "as lengths in that space"),
        ("weak", "evidence for a hidden space is weak", "rough ranking"),
        ("none", "no sign of a hidden space", "Do not use these distances"),
    ],
)
def test_the_verdict_comes_first_in_plain_words(show, result, verdict, headline, advice, monkeypatch):
    # The charts do not depend on the verdict, and the odd graphs below draw them without held-out pairs.
    monkeypatch.setattr("rgg_graph.reporting.page._picture", lambda *_: "data:,")
    page = show(with_report(result, verdict=verdict, held_out=None))
    assert headline in page.inner_text("h1")
    assert advice in page.inner_text("#advice")
    assert "No pairs were held out" in page.inner_text("#link")


@pytest.mark.parametrize(
    "graph",
    [igraph.Graph.Ring(6), igraph.Graph.Star(40), igraph.Graph.Famous("Zachary"), igraph.Graph.Ring(300)],
    ids=["six nodes", "star", "karate", "ring"],
)
def test_odd_graphs_get_a_whole_page(show, graph):
    page = show(rgg_graph.reconstruct(graph, require_geometry=False))
    assert page.locator("#surprises tbody tr").count() == min(15, graph.ecount())
    assert not page.locator("#components").count()
    assert not {"nan", "None", "inf", "unknown"} & set(page.inner_text("body").split())


def test_a_graph_with_nothing_to_fit_gets_a_page_and_a_plot_of_its_components(show, triangles):
    page = show(triangles)
    assert page.inner_text("h1") == "No component could be fitted"
    assert "Do not use these distances" in page.inner_text("#advice")
    assert [section.get_attribute("id") for section in page.locator("section").all()] == ["components"]
    figure = triangles.plot()
    assert [len(axes.collections[0].get_offsets()) for axes in figure.axes] == [60]
    pyplot.close(figure)


def test_the_map_shows_the_component_that_the_verdict_describes(show):
    result = rgg_graph.reconstruct(igraph.disjoint_union([igraph.Graph.Full(30), igraph.Graph.Ring(16)]))
    assert "largest fitted one of 2 components" in show(result).inner_text("#advice")
    figure = result.plot()
    dots = {axes.get_title(): len(axes.collections[0].get_offsets()) for axes in figure.axes if axes.collections}
    assert dots == {"The recovered map": 16, "The other components": 30}
    pyplot.close(figure)


def test_ids_stay_text(show, result):
    ids = np.array(
        [f'</td><img src="{node}.png"><b>{{{{7*7}}}}&amp; $東京' + "w" * 80 for node in result.graph.ids], object
    )
    marked = replace(result, graph=replace(result.graph, ids=ids))
    page = show(marked)
    assert page.locator("#surprises tbody td").first.inner_text() == marked.surprising_edges(1).source[0]
    assert not page.locator("#surprises img, #surprises b").count()


def test_the_report_ignores_and_keeps_the_users_plotting_state(result, tmp_path):
    result.write_report(tmp_path / "plain.html")
    figures = pyplot.get_fignums()
    with matplotlib.rc_context({"text.color": "white", "savefig.dpi": 20}):
        result.write_report(tmp_path / "styled.html")
        assert matplotlib.rcParams["text.color"] == "white"
    assert (tmp_path / "plain.html").read_bytes() == (tmp_path / "styled.html").read_bytes()
    assert pyplot.get_fignums() == figures


def test_the_plot_draws_the_map_and_the_held_out_edges(result):
    figure = with_report(result, held_out=HELD_OUT).plot()
    panels = {axes.get_title(): axes for axes in figure.axes}
    drawn = np.asarray(panels["The recovered map"].collections[0].get_offsets())
    expected = result.coordinates()[result.geometry.component == 0]
    np.testing.assert_allclose(np.sort(drawn, axis=0), np.sort(expected, axis=0), atol=1e-9)
    lines = {line.get_label(): line.get_ydata() for line in panels["The link"].lines}
    np.testing.assert_array_equal(lines["held out: observed"], HELD_OUT.observed)
    assert figure.number in pyplot.get_fignums()
    pyplot.close(figure)


def pixel_of(page, point):
    """Return where on the screen a point of the flat view is drawn."""
    page.locator("#map-frame").scroll_into_view_if_needed()
    box = page.locator("#map-plot .nsewdrag").bounding_box()
    (left, right), (bottom, top) = sight(page)
    across, down = (point[0] - left) / (right - left), (top - point[1]) / (top - bottom)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def sight(page):
    return np.array(page.eval_on_selector("#map-plot", "({ layout }) => [layout.xaxis.range, layout.yaxis.range]"))


def find(page, text):
    page.fill("#map-search", text)
    page.press("#map-search", "Enter")


def listed(page, name):
    return page.locator(f"#map-{name} bdi").all_inner_texts()


def test_a_node_is_found_by_name_pointer_or_keyboard_and_its_text_stays_text(show, result, towns):
    names = {node: f"Town {node[1:]}" for node in result.graph.ids} | {"n007": HOSTILE, "n008": "Zürich", "p1": "Pair"}
    names[surprising := result.surprising_edges(1).source[0]] += " </td>"
    table = pd.DataFrame({"name": names, HOSTILE: {node: f"<i>{node[0]}" for node in names}})
    page = show(result, static=False, node_table=table, colour_by=HOSTILE)
    assert not page.is_visible("#map-picture")
    assert listed(page, "legend") == [HOSTILE, "<i>n", "<i>t", "<i>p", "<i>a"]

    find(page, "zurich")
    assert page.inner_text("#map-node h3") == "Zürich"
    assert listed(page, "nearest") == [names[node] for node in result.nearest("n008").target]
    assert set(listed(page, "joined")) == {names[node] for node in towns.vs[towns.neighbors("n008")]["name"]}

    find(page, "n007")
    assert page.inner_text("#map-node h3") == HOSTILE
    assert f"{HOSTILE[:28]}…" in page.locator("#map-plot .annotation-text").all_text_contents()
    assert not page.locator("#explorer img, #explorer a, #explorer b").count()

    neighbour = result.nearest("n007").target.iloc[-1]
    page.mouse.move(*pixel_of(page, result.coordinates(3)[result.graph.numbers([neighbour])[0]]))
    expect(page.locator("#map-tip bdi")).to_have_text(names[neighbour])
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#map-node h3")).to_have_text(names[neighbour])

    before = sight(page)
    for key in ("+", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    np.testing.assert_allclose(np.ptp(sight(page), axis=1), np.ptp(before, axis=1) / 1.4, 0.01)
    assert sight(page)[0].mean() > before[0].mean()
    assert not page.locator("#map-node h3").count()

    link = page.locator("#surprises td button").first
    assert link.inner_text() == f"{names[surprising]} ({surprising})"
    link.press("Enter")
    assert page.inner_text("#map-node h3") == names[surprising]

    page.uncheck("#map-others")
    find(page, "pair")
    assert (page.is_checked("#map-others"), listed(page, "joined")) == (True, ["Town 2"])
    find(page, "Atlantis")
    assert "No node of the graph" in page.inner_text("#map-found")
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")


@pytest.fixture(scope="module")
def world():
    return rgg_graph.simulate(600, "sphere", mean_degree=30)


@pytest.fixture(scope="module")
def ball(world):
    return rgg_graph.reconstruct(world, dimension=2)


def test_in_a_notebook_a_globe_is_round_turns_and_has_radii_in_kilometres(show, world, ball, tmp_path):
    frame = Frame(("latitude", "longitude"), 0)
    anchored = ball.anchored(pd.DataFrame(frame.coordinates(world.points[:60]), columns=frame.columns))
    (tmp_path / "report.html").write_text(anchored.explore()._repr_html_(), "ascii", "xmlcharrefreplace")
    page = show.page
    page.set_viewport_size({"width": 380, "height": 600})  # without a graphics card, pixels are slow
    page.goto((tmp_path / "report.html").as_uri())
    cell = page.frames[1]
    cell.wait_for_selector("body.explored")
    cell.select_option("#map-view", label="Globe")
    box = cell.locator("#map-plot").bounding_box()

    def picture():
        return image.imread(io.BytesIO(page.screenshot(clip=box)))[5:-5, 5:-5, :3]

    before = picture()
    rows, columns = np.nonzero(before.min(axis=2) < 0.95)
    assert len(rows) / np.ptp(rows) / np.ptp(columns) == pytest.approx(np.pi / 4, abs=0.06)
    find(cell, "170")  # which turns it to the middle
    assert np.mean(np.abs(picture() - before).max(axis=2) > 0.3) > 0.005

    latitude, longitude, radius = anchored.positions().loc[170]
    facts = cell.inner_text("#map-node")
    assert f"latitude {latitude:.7g}, longitude {longitude:.7g}" in facts
    assert f"Radius: {radius:,.0f} km" in facts
    traces = cell.eval_on_selector("#map-plot", "({ data }) => data.filter(({ type }) => type !== 'surface')")
    circle = np.array([traces[-1][axis][:-1] for axis in "xyz"]).T
    np.testing.assert_allclose(frame.lengths(circle, frame.points(np.array([[latitude, longitude]]))), radius, 0.001)
    assert [len(each["x"]) for each in traces if each.get("marker", {}).get("symbol") == "diamond-open"] == [60]

    cell.press("#map-frame", "Escape")
    for attempt in range(100):  # a scene that is being redrawn misses a move, and a hand never makes just one
        page.mouse.move(box["x"] + box["width"] / 2 + attempt % 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(200)
        if cell.is_visible("#map-tip bdi"):
            break
    expect(cell.locator("#map-tip bdi")).to_have_text("170")
    page.mouse.down()
    page.mouse.up()
    expect(cell.locator("#map-node h3")).to_have_text("170")


def test_without_webgl_a_sample_is_drawn_flat_and_the_search_says_what_it_may_lack(show, ball, monkeypatch):
    monkeypatch.setattr("rgg_graph.result.map_sample.MOST_NODES", 100)
    show.page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page = show(ball, static=False)
    assert page.locator("#map-plot .point").count() == 100
    assert "no WebGL" in page.inner_text("#map-note")
    assert "a sample of 100 of the 600 nodes" in page.inner_text("#map-holds")
    held = ball.explore().ids
    find(page, next(str(node) for node in range(1, 10) if str(node) not in held))  # others start with that digit
    expect(page.locator("#map-found")).to_contain_text("may be in the graph")
    assert not page.locator("#map-node h3").count()
    find(page, held[0])
    assert "to nodes outside the sample" in page.inner_text("#map-unlisted")
