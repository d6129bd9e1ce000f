"""`fit --update`: hold a command's options against a saved fit, update it, and find the rows that changed."""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rgg_graph.adapters.columns import listed, plain
from rgg_graph.anchors.geometry import Anchored, require_anchored
from rgg_graph.core.arrays import BoolArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, pair_keys
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.links import NamedLink, as_link
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.result.reconstruction import Reconstruction

if TYPE_CHECKING:
    from rgg_graph.adapters.places import Places

_START_AGAIN = "To start again with other options, remove the saved fit."
_SWITCHES = {
    ("two_sided", True): "--two-sided",
    ("two_sided", False): "--one-sided",
    ("directed", False): "--undirected",
    ("weight", None): "--no-weight",
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def require_same_options(old: Reconstruction, given: dict[str, Any], anchors: Places | None) -> None:
    """Raise `InputError` if one of the `given` options, named as in `reconstruct`, contradicts the saved fit."""
    report, choices = old.report, Recipe.of(old.report).choices
    saved = vars(choices) | {
        "method": report.method,
        "dimension": choices.dimension or report.dimension,
        "two_sided": old.graph.side is not None if choices.two_sided is None else choices.two_sided,
        "weight": choices.weighted,
    }
    for option, value in given.items():
        asked = as_link(value) if option == "link" else value is not None if option == "weight" else value
        # Earlier releases did not save the seed.
        if asked != saved[option] and option != "require_geometry" and (report.choices or option != "seed"):
            flag = _SWITCHES.get((option, value), f"--{option} {value}")
            own = saved[option]
            made = f"has {option} {own}" if type(own) in (str, int, float, NamedLink) else "was made without it"
            made = "was made with --no-weight" if option == "weight" and asked else made
            raise InputError(f"{flag} contradicts the saved fit, which {made}. {_START_AGAIN}")
    frame = old.geometry.placement.anchors.frame if isinstance(old.geometry, Anchored) else None
    if anchors and not (frame and frame.unit == anchors.frame.unit and frame.dimension == anchors.frame.dimension):
        raise InputError(f"These --anchors would change the saved fit's unit, which is {report.unit}. {_START_AGAIN}")


def renewed(old: Reconstruction, graph: Graph, given: dict[str, Any], anchors: Places | None) -> Reconstruction:
    """Return the update of `old` to a file's graph. `anchors` replace its own, and may name nodes that have left."""
    require_same_options(old, given, anchors)
    name = old.graph.weight_name
    is_renamed = "weight" in given and name not in graph.other_numbers
    if name and plain(name) != plain(graph.weight_name or "") and not is_renamed:
        raise InputError(f"The saved fit has its weights from {name!r}. Name that with --weight. {_START_AGAIN}")
    choices = old.report.choices
    if choices and "require_geometry" in given:
        old = replace(old, report=replace(old.report, choices=replace(choices, require_geometry=False)))
    result = old.update(_with_ids_like(old.graph, graph))
    if choices:  # --force holds for one run
        result = replace(result, report=replace(result.report, choices=choices))
    if anchors is None:
        return result
    present = anchors.within(result.graph)
    if absent := sorted({*anchors.ids} - {*present.ids}):
        warnings.warn(f"Some anchors are not in the graph, and are left out: {listed(absent, 5)}.", stacklevel=2)
    now, before = present.among(result.graph), require_anchored(result.geometry).placement.anchors
    same = np.array_equal(now.nodes, before.nodes) and np.array_equal(now.coordinates, before.coordinates)
    return result if same and now.frame == before.frame else result.anchored(present)


def _with_ids_like(old: Graph, graph: Graph) -> Graph:
    """A file's ids are text, and those of a fit that Python saved may be integers."""
    if old.ids.dtype == object or graph.side is not None or not all(map(_INTEGER.fullmatch, graph.ids)):
        return graph
    numbered = Graph.from_numbered(map(int, graph.ids), graph.sources, graph.targets)
    return replace(graph, ids=numbered.ids, sources=numbered.sources, targets=numbered.targets)


def changed_rows(old: Reconstruction, new: Reconstruction) -> tuple[BoolArray, BoolArray]:
    """Return which rows of `new` join a pair that no row of `old` did, and which others moved by over their error."""
    earlier = old.graph.find(new.graph.ids)
    sources, targets = earlier[new.graph.sources], earlier[new.graph.targets]
    keys, firsts = np.unique(pair_keys(old.graph.sources, old.graph.targets), return_index=True)
    wanted = pair_keys(sources, targets)
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    is_new = (np.minimum(sources, targets) == ABSENT) | (keys[found] != wanted)
    before, now = old.edge_distances[firsts[found]], new.edge_distances
    # A distance that became finite or infinite has moved, whatever its error.
    finite = np.isfinite(before) & np.isfinite(now)
    gaps = np.abs(np.subtract(now, before, where=finite, out=np.zeros(len(now))))
    return is_new, ~is_new & np.where(finite, gaps > new.edge_standard_errors, before != now)
