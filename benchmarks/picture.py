"""The README's picture: `python -m benchmarks.picture FOLDER`, with the commuting between US counties."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import rgg_graph
from benchmarks.anchors import network
from rgg_graph.adapters.place_sources import as_places

ANCHORS = 100
PICTURE = Path(__file__).parents[1] / "docs" / "counties.png"


def main(folder: Path) -> None:
    edges, places = network(folder)
    known = places.sample(ANCHORS, random_state=0)
    found = rgg_graph.reconstruct(edges, anchors=known).positions().loc[places.index, places.columns]
    frame = as_places(places).frame
    misses = frame.lengths(*(frame.points(each.drop(known.index).to_numpy()) for each in (found, places)))
    states = np.unique(places.index.str[:2], return_inverse=True)[1]
    figure = Figure((12, 3.9), layout="constrained")
    titles = f"From commuting and {ANCHORS} known places: median miss {np.median(misses):.0f} km", "The truth"
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, points, title in zip((left, right), (found, places), titles, strict=True):
        axes.scatter(points.lon, points.lat, s=7, c=states * 7 % 20, cmap="tab20", linewidths=0)
        axes.set(title=title, aspect=1 / np.cos(np.radians(places.lat.mean())))
        axes.set_axis_off()
    left.scatter(known.lon, known.lat, s=9, c="black", marker="D", linewidths=0)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
