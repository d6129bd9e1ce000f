"""The interactive map: its data, and the scripts that draw it with plotly.js."""

from __future__ import annotations

import gzip
from base64 import b64encode
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from hashlib import sha256
from html import escape
from importlib.resources import files
from os import PathLike
from typing import Any

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.atomic import whole_file
from rgg_graph.reporting.colourings import Categories, Scale
from rgg_graph.reporting.templates import render
from rgg_graph.reporting.views import View

# They share one scope, in this order.
_SCRIPTS = ("map_data.js", "map_colours.js", "map_camera.js", "map_plot.js", "map_panel.js", "map_start.js")
_NOTEBOOK_PIXELS = 780
# Higher levels take twice the time to save a hundredth.
_GZIP_LEVEL = 5


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of positions among a map's points, with their latent distances."""

    sources: IntArray
    targets: IntArray
    distances: FloatArray


@dataclass(frozen=True, eq=False)
class Anchoring:
    """Each node's `coordinates` and `radii`, and whether the anchors fix its place on the map.

    `trusted` and `contradicted` are the positions of the anchors.
    """

    columns: tuple[str, ...]
    coordinates: list[FloatArray]
    radii: FloatArray
    is_fixed: BoolArray
    trusted: IntArray
    contradicted: IntArray


@dataclass(frozen=True, eq=False, repr=False)
class NodeMap:
    """An interactive map. A notebook shows it, and `save` writes it as a page. Its attributes are internal.

    The fields are all that a page holds of the graph. Nodes are known by their position in `ids`. After theirs, the
    views have points for the far ends of edges that leave the sample. `suffix` follows a length.
    """

    node_count: int
    edge_count: int
    suffix: str
    warning: str
    ids: list[str]
    names: list[str] | None
    degrees: IntArray
    component: IntArray
    main_component: int
    views: list[View]
    colourings: list[Scale | Categories]
    edges: Pairs
    edges_leaving: tuple[IntArray, IntArray]
    nearest: Pairs
    surprises: tuple[IntArray, IntArray]
    anchoring: Anchoring | None
    focus: IntArray

    def __repr__(self) -> str:
        return f"<Map of {len(self.ids):,} of {self.node_count:,} nodes: show it in a notebook, or call save(path)>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the map as one HTML page that loads nothing. The file appears whole or not at all."""
        with whole_file(path) as temporary:
            temporary.write_bytes(self._page())

    def _repr_html_(self) -> str:
        """In a frame of its own, the map needs no extension and cannot reach the notebook."""
        return (
            f'<iframe title="Map of the graph" sandbox="allow-scripts" srcdoc="{escape(self._page().decode())}" '
            f'style="width: 100%; height: {_NOTEBOOK_PIXELS}px; border: 0"></iframe>'
        )

    def _page(self) -> bytes:
        return render("map_page.html", **map_values(self))


def map_values(node_map: NodeMap | None) -> dict[str, Any]:
    """Return what the templates need to show a map, or to show none."""
    if node_map is None:
        return {"node_map": None}
    script = "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    # plotly.js compiles its WebGL code with eval. No other script may run, and nothing may be fetched.
    policy = f"script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}' 'unsafe-eval'"
    return {
        "node_map": node_map,
        "map_data": _plain(node_map),
        "map_script": script,
        "script_policy": policy,
        "plotly": _packed_plotly(),
    }


@cache
def _packed_plotly() -> str:
    """Packed, the library takes 2 MB of a page in place of 5."""
    from plotly.offline import get_plotlyjs

    return b64encode(gzip.compress(get_plotlyjs().encode(), _GZIP_LEVEL, mtime=0)).decode()


def _plain(value: Any) -> Any:
    """Return values for JSON. An array becomes its bytes, under the name of JavaScript's type for them."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim > 1:  # the last axis comes first, as plotly takes x, y and z apart
        return list(map(_plain, value.T))
    if value.dtype.kind == "f":
        kind, stored = ("Float32Array", "<f4") if value.dtype == np.float32 else ("Float64Array", "<f8")
    else:
        is_short = value.min(initial=0) >= -(2**15) and value.max(initial=0) < 2**15
        kind, stored = ("Int16Array", "<i2") if is_short else ("Int32Array", "<i4")
    return {"array": kind, "bytes": b64encode(value.astype(stored).tobytes()).decode()}
