"""The demo's picture: the hidden sphere, the recovered one, and true against recovered distances."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.atomic import whole_file

FORMATS = (".png", ".svg", ".pdf")

_PAIRS_DRAWN = 3000
# Tilts the north pole towards the viewer.
_TILT = np.array([[1, 0, 0], [0, 0.5, 0.75**0.5], [0, -(0.75**0.5), 0.5]])


def rescaled(estimates: FloatArray, truth: FloatArray) -> FloatArray:
    """Return `estimates` in the unit of `truth`, by least squares: edges alone cannot give the unit."""
    estimates = estimates.astype(float)
    return estimates * np.vdot(estimates, truth) / np.vdot(estimates, estimates)


def save_picture(
    path: Path, true_points: FloatArray, points: FloatArray, true: FloatArray, recovered: FloatArray, hops: FloatArray
) -> None:
    """Draw both sets of points in three dimensions, and the estimates of some pairs' `true` distances."""
    centred = points - points.mean(0)
    # Turn the recovered points, in however many coordinates, to face as the true ones do.
    left, _, right = np.linalg.svd(centred.T @ true_points, full_matrices=False)
    aligned = rescaled(centred @ left @ right, true_points)
    sectors = np.arctan2(true_points[:, 1], true_points[:, 0]) // (np.pi / 4) % 8

    figure = Figure(figsize=(12, 4.2), layout="constrained")
    hidden, found, compared = figure.subplots(1, 3)
    _draw_globe(hidden, true_points, sectors, "Hidden positions")
    _draw_globe(found, aligned, sectors, "Recovered from the edges alone")
    shown = np.random.default_rng(0).choice(len(true), _PAIRS_DRAWN)
    for estimates, colour, label in ((hops, "#b6c0cc", "hop counts"), (recovered, "#2b6cb0", "rgg-graph")):
        compared.scatter(true[shown], rescaled(estimates, true)[shown], 4, colour, linewidths=0, label=label)
    compared.axline((0, 0), slope=1, color="black", linewidth=0.6)
    compared.set(title="Geodesic distances", xlabel="true", ylabel="estimated", aspect="equal")
    compared.spines[["top", "right"]].set_visible(False)
    compared.legend(frameon=False, markerscale=3, loc="upper left")
    with whole_file(path) as temporary:
        figure.savefig(temporary, dpi=130, bbox_inches="tight")


def _draw_globe(axes: Axes, points: FloatArray, sectors: FloatArray, title: str) -> None:
    across, up, depth = _TILT @ points.T
    near = depth > 0
    size = np.clip(60_000 / len(points), 1, 30)
    axes.scatter(across[near], up[near], size, sectors[near], cmap="Dark2", vmin=0, vmax=7, linewidths=0)
    axes.set(title=title, aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
    axes.set_axis_off()
