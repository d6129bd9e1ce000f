"""What the page and the plot show of a result."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rgg_graph.anchors.geometry import Placement
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.report import Report


class Surprise(NamedTuple):
    """An edge that the fit finds unlikely. A name is empty where a node has none."""

    source: Hashable
    target: Hashable
    distance: float
    standard_error: float
    probability: float
    names: tuple[str, str] = ("", "")


@dataclass(frozen=True, eq=False)
class Overview:
    """Plain values, so that drawing needs to know nothing of how they were found.

    Attributes:
        report: What the fit found.
        summary: `Reconstruction.summary()`.
        points: Three coordinates for each node.
        component: Each node's component; 0 is the largest.
        edges: The node numbers at the ends of each distinct edge.
        distances: The distances of the fitted edges, without loops.
        standard_errors: Their standard errors.
        surprises: The least likely edges, the least likely first.
        surprise_ends: Their node numbers.
        anchors: Where the main map is drawn in the anchors' frame, the node numbers of its anchors.
        contradicted: Whether the graph contradicts each of those.
    """

    report: Report
    summary: dict[str, Any]
    points: FloatArray
    component: IntArray
    edges: tuple[IntArray, IntArray]
    distances: FloatArray
    standard_errors: FloatArray
    surprises: list[Surprise]
    surprise_ends: tuple[IntArray, IntArray]
    anchors: IntArray | None = None
    contradicted: BoolArray | None = None

    def in_frame_of(self, placement: Placement) -> "Overview":
        """Put the main map where the anchors do, if they fix it."""
        if not placement.fixed[self.shown]:
            return self
        points, shown, anchors = self.points.copy(), self.on_map, placement.anchors
        points[shown] = anchors.frame.drawn(placement.points[shown])
        here = shown[anchors.nodes]
        return replace(self, points=points, anchors=anchors.nodes[here], contradicted=placement.contradicted[here])

    @property
    def has_fit(self) -> bool:
        """Whether any component was fitted. Without one there is no link, spread or surprise to show."""
        return bool(self.report.components.fitted.any())

    @property
    def shown(self) -> int:
        """The component on the main map, which the verdict describes: the largest that was fitted."""
        return int(self.report.components.fitted.argmax())

    @property
    def on_map(self) -> BoolArray:
        """Whether each node is on the main map. If nothing was fitted, none is."""
        return (self.component == self.shown) & self.has_fit

    @property
    def headline(self) -> str:
        """The verdict in plain words."""
        if not self.has_fit:
            return "No component could be fitted"
        return {
            "geometric": f"The edges follow a hidden space of dimension {self.report.dimension}",
            "weak": "The evidence for a hidden space is weak",
            "none": "The edges show no sign of a hidden space",
        }[self.report.verdict]
