"""The report: one HTML page with its pictures and its map inside, and no request to anywhere."""

from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from os import PathLike

from matplotlib import style
from matplotlib.figure import Figure

from rgg_graph.core.atomic import whole_file
from rgg_graph.reporting.charts import CHARTS, has_depth
from rgg_graph.reporting.node_map import NodeMap, map_values
from rgg_graph.reporting.overview import Overview
from rgg_graph.reporting.templates import render

# Width and height in inches, drawn at about twice the size at which the page shows them.
_SIZES = {"map": (9, 6), "others": (9, 4.5), "link": (6.5, 3.6), "distances": (4.4, 2.9), "errors": (4.4, 2.9)}
_DOTS_AN_INCH = 170
_COMPONENTS_LISTED = 8


def write_page(
    path: str | PathLike[str], overview: Overview, space_in_words: Mapping[str, str], node_map: NodeMap | None
) -> None:
    """Write the page, whole or not at all. Without a `node_map` it has no script."""
    components = overview.report.components
    listed = (
        column[:_COMPONENTS_LISTED].tolist() for column in (components.sizes, components.edges, components.fitted)
    )
    with whole_file(path) as temporary:
        page = render(
            "page.html",
            overview=overview,
            summary=overview.summary,
            space=space_in_words,
            picture=lambda name: _picture(name, overview),
            has_depth=overview.has_fit and has_depth(overview),
            components=list(zip(*listed, strict=True)),
            **map_values(node_map),
        )
        temporary.write_bytes(page)


def _picture(name: str, overview: Overview) -> str:
    image = BytesIO()
    with style.context("default"):  # the user's own style may be dark, or need LaTeX
        figure = Figure(_SIZES[name], _DOTS_AN_INCH, layout="constrained")
        CHARTS[name][1](figure.add_subplot(), overview)
        figure.savefig(image, format="png", metadata={"Software": None})
    return f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"
