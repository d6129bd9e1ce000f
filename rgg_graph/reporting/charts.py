"""The charts of a result. Each draws on axes that it is given, for the page and for `plot` alike."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.reporting.overview import Overview

_BLUE, _RED, _GREY, _INK = "#2b6cb0", "#c2410c", "#94a3b8", "#1e293b"
# More marks than these only fill the map with ink.
_MOST_NODES = 30_000
_MOST_EDGES = 6_000
_MOST_ANCHORS = 300
# A third axis that spreads less than this share of the first is left out of the map.
_DEPTH_SHARE = 0.3
_BINS = 40


def draw_all(overview: Overview) -> Figure:
    """Draw every chart on a new pyplot figure."""
    from matplotlib import pyplot

    many = overview.summary["components"] > 1
    panels: Any = [["map", "link"], ["map", "distances"], ["others" if many else "map", "errors"]]
    figure, axes = pyplot.subplot_mosaic(
        panels if overview.has_fit else [["all", "all"]],
        figsize=(12, 8),
        width_ratios=(5, 3),
        layout="constrained",
    )
    figure.suptitle(f"{overview.headline} (verdict: {overview.report.verdict})", fontweight="bold")
    for name, panel in axes.items():
        title, draw = CHARTS[name]
        draw(panel, overview)
        panel.set_title(title, fontsize=11)
    return figure


def has_depth(overview: Overview) -> bool:
    """Return whether the largest fitted component needs its third coordinate, which the map shows as colour."""
    spread = overview.points[overview.on_map].std(0)
    return bool(spread[2] > _DEPTH_SHARE * spread[0])


def draw_map(axes: Axes, overview: Overview) -> None:
    """Draw the largest fitted component with its most surprising edges."""
    shown = overview.on_map
    nodes = _sample(shown, _MOST_NODES)
    x, y, depth = overview.points[nodes[np.argsort(overview.points[nodes, 2])]].T
    _draw_edges(axes, overview, shown)
    if has_depth(overview):
        axes.scatter(x, y, _dot_size(len(x)), depth, cmap="viridis", linewidths=0, zorder=2)
    else:
        axes.scatter(x, y, _dot_size(len(x)), _BLUE, linewidths=0, zorder=2)
    sources, targets = overview.surprise_ends
    if (here := shown[sources]).any():
        lines = _lines(overview.points, sources[here], targets[here])
        axes.plot(*lines, color=_RED, linewidth=1.1, zorder=3, label="most surprising edges")
    if overview.anchors is not None and overview.contradicted is not None:
        for chosen, mark, label in (
            (~overview.contradicted, "+", "anchors"),
            (overview.contradicted, "x", "contradicted"),
        ):
            if len(marked := overview.anchors[_sample(chosen, _MOST_ANCHORS)]):
                axes.plot(*overview.points[marked, :2].T, mark, color=_INK, zorder=4, label=label)
    if axes.get_legend_handles_labels()[0]:
        _legend_below(axes)
    _style(axes, f"{'latent distance' if overview.anchors is None else 'position'} ({overview.report.unit})", "")
    axes.set_aspect("equal", adjustable="datalim")


def draw_others(axes: Axes, overview: Overview) -> None:
    """Draw every component that is not on the main map."""
    others, fitted = ~overview.on_map, overview.report.components.fitted[overview.component]
    _draw_edges(axes, overview, others)
    size = _dot_size(4 * min(int(others.sum()), _MOST_NODES))
    for chosen, colour, label in ((fitted, _BLUE, "fitted"), (~fitted, _GREY, "not fitted")):
        if len(nodes := _sample(others & chosen, _MOST_NODES)):
            x, y = overview.points[nodes, :2].T
            axes.scatter(x, y, size, colour, linewidths=0, zorder=2, label=label)
    _legend_below(axes, markerscale=np.sqrt(30 / size))
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()


def draw_link(axes: Axes, overview: Overview) -> None:
    """Draw the chance of an edge by distance, beside the share of held-out pairs that are edges."""
    link, held_out = overview.report.link, overview.report.held_out
    axes.plot(link.distances, link.probabilities, color=_BLUE, linewidth=2, label="link, for typical nodes")
    if held_out is not None:
        axes.plot(held_out.distances, held_out.predicted, "_", color=_INK, markersize=10, label="held out: expected")
        axes.plot(held_out.distances, held_out.observed, "o", color=_RED, markersize=4, label="held out: observed")
    # A short link is near zero over most of the space, so show the range where it matters and a little more.
    matters = link.distances[link.probabilities >= 0.01 * link.probabilities.max()].max()
    most, nearly_all = np.quantile(overview.distances, [0.85, 0.995])
    reach = min(1.3 * max(matters, most), 2 * nearly_all, 1.02 * link.distances.max())
    axes.set(xlim=(0, reach or None), ylim=(0, None))
    axes.legend(frameon=False, fontsize=9)
    _style(axes, "latent distance", "chance of an edge")


def draw_distances(axes: Axes, overview: Overview) -> None:
    """Draw the spread of the edges' distances."""
    _draw_histogram(axes, overview.distances, "latent distance")


def draw_errors(axes: Axes, overview: Overview) -> None:
    """Draw the spread of the edges' standard errors."""
    _draw_histogram(axes, overview.standard_errors, "standard error")


CHARTS = {
    "map": ("The recovered map", draw_map),
    "others": ("The other components", draw_others),
    "all": ("The components", draw_others),
    "link": ("The link", draw_link),
    "distances": ("Distances of the edges", draw_distances),
    "errors": ("Standard errors of the edges", draw_errors),
}


def _draw_histogram(axes: Axes, values: FloatArray, label: str) -> None:
    # A few far outliers would squeeze everything else into one bar.
    finite = values[np.isfinite(values)]
    top = min(finite.max(), 1.5 * np.quantile(finite, 0.98)) * 1.02 if finite.any() else 1.0
    counts, edges = np.histogram(finite, _BINS, (0, top))
    axes.stairs(counts, edges, fill=True, color=_BLUE)
    axes.set_xlim(0, top)
    axes.yaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))
    beyond = len(values) - counts.sum()
    _style(axes, f"{label} ({beyond:,} more, up to {values.max():.3g})" if beyond else label, "edges")


def _draw_edges(axes: Axes, overview: Overview, shown: BoolArray) -> None:
    sources, targets = overview.edges
    chosen = _sample(shown[sources], _MOST_EDGES)
    lines = _lines(overview.points, sources[chosen], targets[chosen])
    few = len(chosen) < _MOST_EDGES // 6
    axes.plot(*lines, color=_GREY, alpha=0.6 if few else 0.3, linewidth=0.7 if few else 0.3, zorder=1, snap=False)


def _lines(points: FloatArray, sources: IntArray, targets: IntArray) -> FloatArray:
    """Return x and y of one broken line through all the edges, which draws far sooner than a line for each."""
    gaps = np.full((len(sources), 2), np.nan)
    return np.stack([points[sources, :2], points[targets, :2], gaps], axis=1).reshape(-1, 2).T


def _sample(chosen: BoolArray, most: int) -> IntArray:
    positions = np.flatnonzero(chosen)
    return positions if len(positions) <= most else np.random.default_rng(0).choice(positions, most, replace=False)


def _dot_size(count: int) -> float:
    return float(np.clip(20_000 / count, 1.2, 36))


def _legend_below(axes: Axes, markerscale: float = 1.0) -> None:
    axes.legend(
        loc="upper right", bbox_to_anchor=(1, -0.07), ncols=3, frameon=False, fontsize=9, markerscale=markerscale
    )


def _style(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    axes.tick_params(color=_GREY, labelsize=9)
