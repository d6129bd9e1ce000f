"""The report: one HTML page with its pictures inside, no script and no request to anywhere."""

from base64 import b64encode
from importlib.resources import files
from io import BytesIO
from os import PathLike

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib import style
from matplotlib.figure import Figure

from rgg_graph.core.atomic import whole_file
from rgg_graph.reporting.charts import CHARTS, has_depth
from rgg_graph.reporting.overview import Overview

# Width and height in inches, drawn at about twice the size at which the page shows them.
_SIZES = {"map": (9, 6), "others": (9, 4.5), "link": (6.5, 3.6), "distances": (4.4, 2.9), "errors": (4.4, 2.9)}
_DOTS_AN_INCH = 170
_COMPONENTS_LISTED = 8


def write_page(path: str | PathLike[str], overview: Overview) -> None:
    """Write the page, whole or not at all."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(grouped="{:,}".format, rounded=_rounded)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    components = overview.report.components
    listed = (
        column[:_COMPONENTS_LISTED].tolist() for column in (components.sizes, components.edges, components.fitted)
    )
    with whole_file(path) as temporary:
        page = template.render(
            overview=overview,
            summary=overview.summary,
            picture=lambda name: _picture(name, overview),
            has_depth=overview.has_fit and has_depth(overview),
            components=list(zip(*listed, strict=True)),
        )
        temporary.write_text(page, "utf-8", errors="backslashreplace")


def _picture(name: str, overview: Overview) -> str:
    image = BytesIO()
    with style.context("default"):  # the user's own style may be dark, or need LaTeX
        figure = Figure(_SIZES[name], _DOTS_AN_INCH, layout="constrained")
        CHARTS[name][1](figure.add_subplot(), overview)
        figure.savefig(image, format="png", metadata={"Software": None})
    return f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"


def _rounded(value: float | None, decimals: int | None = None) -> str:
    """Round to three significant figures, or to `decimals`."""
    if value is None or not np.isfinite(value):
        return "unknown"
    if decimals is not None:
        return f"{value:z.{decimals}f}"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
