"""Turn the records of version 1 into those of version 2. It works on plain values, and knows nothing of the engine."""

from typing import Any

import numpy as np

from rgg_graph.result.saved.fields import UnknownKindError
from rgg_graph.result.saved.ids import decode_ids

Record = dict[str, Any]

# Version 1 tabulated a link where the squared distance, plus 2**-8, is a float32 with four bits of mantissa.
_OFFSET = np.float32(2.0**-8)
_LINK_GRID = np.sqrt(
    (((np.arange(513, dtype=np.int32) << 19) + _OFFSET.view(np.int32)).view(np.float32) - _OFFSET).astype(float)
)


def from_version_1(manifest: Record) -> Record:
    graph, geometry, report = (_plain(manifest[name]) for name in ("graph", "geometry", "report"))
    side = np.full(len(geometry["part"]), -1, np.int8)
    for index, part in enumerate(geometry["parts"]):
        surface = part.get("surface") or part.get("members", [part])[0]
        members = geometry["part"] == index
        if "keys" in part and len(part["keys"]) not in report["components"]["edges"][geometry["component"][members]]:
            raise ValueError("its even edges do not fit its graph")
        if surface.get("side") is not None:
            side[members] = surface["side"][geometry["local"][members]]
    parts, side_if_any = list(map(_part, geometry["parts"])), side if (side >= 0).any() else None
    return {
        "graph": graph | {"nodes": graph["ids"], "prefixed": False},
        "geometry": geometry | {"parts": parts, "side": side_if_any, "chance_within_a_side": 0.0},
        "report": report | {"component_edges": report["components"]["edges"]},
    }


def _plain(value: Any) -> Any:
    """Version 1 wrapped each record's fields, and kept NumPy's scalars as they were."""
    match value:
        case {"class": name, "fields": fields}:
            return {key: _plain(item) for key, item in fields.items()} | {"class": name}
        case {"scalar": scalar}:
            return np.asarray(decode_ids([scalar])[0]).item()
        case list():
            return list(map(_plain, value))
    return value


def _part(old: Record) -> Record:
    match old["class"]:
        case "Surface":
            return _surface(old)
        case "Ensemble":
            return {"kind": "ensemble", "members": list(map(_surface, old["members"]))}
        case "EvenEdges":
            ends = {"sources": old["keys"] >> 32, "targets": old["keys"] & 0xFFFFFFFF}
            return old | ends | {"kind": "even-edges", "surface": _surface(old["surface"])}
        case "HopCounts":
            return old | {"kind": "hop-counts"}
        case "NetGeometry":
            return old | {"kind": "net"}
    raise UnknownKindError(repr(old["class"]))


def _surface(old: Record) -> Record:
    manifold = {
        "kind": "sphere" if old["radius"] else "curved" if old["detours"] else "flat",
        "dimension": old["dimension"],
        "link_follows_geodesics": old["link_follows_detours"],
        "radii": np.array([old["radius"]], float),
        "detours": old["detours"],
    }
    link = {"distances": _LINK_GRID, "logits": old["link"]["logits"]}
    return old | {"kind": "surface", "manifold": manifold, "link": link, "effects": old["pulls"]}
