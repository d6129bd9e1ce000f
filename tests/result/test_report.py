"""The report, in a real browser, and the plot."""

import io
import os
import shutil
from dataclasses import replace

import igraph
import matplotlib
import numpy as np
import pytest
from matplotlib import image, pyplot
from playwright.sync_api import sync_playwright

import rgg_graph
from rgg_graph.core.report import HeldOut

HELD_OUT = HeldOut(1234, 2.5, 0.04, np.array([0.5, 1, 2]), np.array([0.6, 0.3, 0.0]), np.array([0.62, 0.28, 0.01]))
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=_QUIET)


@pytest.fixture
def show(browser, tmp_path, monkeypatch):
    """Open a result's report, and check that it asks for nothing else and raises no complaint."""
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def open_report(result, *, sharp=False):
        with monkeypatch.context() as patch:
            if not sharp:  # every chart is still drawn, at a fraction of the cost
                patch.setattr("rgg_graph.reporting.page._DOTS_AN_INCH", 30)
            result.write_report(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert {url for url in requests if not url.startswith("data:")} == {(tmp_path / "report.html").as_uri()}
    assert not complaints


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
