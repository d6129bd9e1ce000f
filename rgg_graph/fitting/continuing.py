"""A method that goes on from an earlier fit where it can, and keeps that fit's frame and unit where it cannot."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.fitting.afresh import Parts
from rgg_graph.fitting.framing import in_frame_of
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.methods.geometry import Fit, Geometry, Options
from rgg_graph.methods.patchwork import Patchwork


@dataclass
class Continuation:
    """Its `one` and `many` make a `Method`. `obstacle` says why no component can go on from the old fit."""

    before: Parts
    recipe: Recipe
    obstacle: str | None
    _reasons: list[str | None] = field(default_factory=list)

    @property
    def outcome(self) -> tuple[bool, str]:
        """Whether the component that the report describes was fitted afresh, and why."""
        first, *others = self._reasons or ["no component is large enough to fit"]
        reason = f"Fitted afresh, since {first}." if first else "The old model still suits, and was refined."
        count = sum(map(bool, others))
        return bool(first), reason + f" Lesser components fitted afresh: {count:,}." * bool(count and not first)

    def one(self, adjacency: sparse.csr_array, options: Options) -> Fit:
        assert options.earlier is not None
        old = self.before.geometry.free
        part, rows = _main_source(old, options.earlier)
        reason = self.obstacle or "the graph has changed"
        fit = self.recipe.method.one(adjacency, options)
        self._reasons.append(reason)
        if part is None:
            return fit
        return in_frame_of(part, rows, fit, keep_unit=options.link is None)

    def many(self, adjacency: sparse.csr_array, component: IntArray, edge_length: float, options: Options) -> Geometry:
        fit_many = self.recipe.method.many
        assert fit_many
        return fit_many(adjacency, component, edge_length, options)


def _main_source(old: Patchwork, earlier: IntArray) -> tuple[Geometry | None, IntArray]:
    """Return the part that held the fitted component from which most nodes come, and their rows in it, or ABSENT."""
    known = (earlier != ABSENT) & old.fitted[earlier]
    if not known.any():
        return None, earlier
    known &= old.component[earlier] == np.bincount(old.component[earlier[known]]).argmax()
    return old.parts[old.part[earlier[known.argmax()]]], np.where(known, old.local[earlier], ABSENT)
