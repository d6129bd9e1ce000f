"""What a worker does for one group. Files travel as bytes, since it may share no disk with the caller."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.facade import reconstruct
from rgg_graph.many.jobs import fit_warnings
from rgg_graph.result.reconstruction import Reconstruction, load
from rgg_graph.result.renewal import renewed

if TYPE_CHECKING:
    from rgg_graph.adapters.places import Places

SAVED, REPORT = ".rgg", ".html"
EDGE_VALUES = np.dtype([("distance", "<f8"), ("standard_error", "<f8"), ("fitted", "?")])
# Matplotlib is not safe on several threads, which a cluster's workers may have.
_DRAWING = Lock()


@dataclass(frozen=True)
class GroupFit:
    """A row of the summary, the `EDGE_VALUES` of each edge, the contents of each file by its suffix, and warnings."""

    summary: dict[str, Any]
    edges: bytes
    files: dict[str, bytes]
    warnings: list[str]


@dataclass(frozen=True)
class GroupJob:
    """A graph to fit with `options`, or to update an `earlier` saved fit to, if the `given` options agree."""

    graph: Graph
    anchors: Places | None
    options: dict[str, Any]
    suffixes: tuple[str, ...]
    given: dict[str, Any]
    earlier: bytes | None
    static: bool = False

    def __call__(self) -> GroupFit:
        with TemporaryDirectory() as folder:
            paths = {suffix: Path(folder, f"group{suffix}") for suffix in self.suffixes}
            result = self._result(paths)
            if SAVED in paths:
                result.save(paths[SAVED])
            if REPORT in paths:
                with _DRAWING:
                    result.write_report(paths[REPORT], static=self.static)
            files = {suffix: path.read_bytes() for suffix, path in paths.items()}
        edges = np.rec.fromarrays([result.edge_distances, result.edge_standard_errors, result.edge_fitted], EDGE_VALUES)
        return GroupFit(_summary(result), edges.tobytes(), files, fit_warnings(result.report))

    def _result(self, paths: dict[str, Path]) -> Reconstruction:
        if self.earlier is None:
            return reconstruct(self.graph, anchors=self.anchors, **self.options)
        paths[SAVED].write_bytes(self.earlier)
        try:
            old = load(paths[SAVED], threads=self.options["threads"])
        except InputError as error:
            raise InputError(str(error).replace(str(paths[SAVED]), "Its saved fit")) from None
        return renewed(old, self.graph, self.given, self.anchors)


def _summary(result: Reconstruction) -> dict[str, Any]:
    report, update = result.report, result.report.update
    return {
        "status": "updated" if update and not update.afresh else "fitted",
        "nodes": result.graph.node_count,
        "edges": int(report.components.edges.sum()),
        "verdict": report.verdict,
        "dimension": int(report.dimension),
        "shape": report.shape,
        "unit": report.unit,
        "weights": report.evidence.weights,
        "directions": bool(report.evidence.directions),
        "anchors": report.anchors and report.anchors.count,
        "rows_not_fitted": int(np.count_nonzero(~result.edge_fitted)),
        "message": f"{update.reason} {report.reason}" if update else report.reason,
    }
