"""A method that goes on from an earlier fit where it can, and keeps that fit's frame and unit where it cannot."""

from dataclasses import dataclass, field, fields
from functools import partial

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.report import Finding
from rgg_graph.fitting.afresh import Parts
from rgg_graph.fitting.changes import Changes
from rgg_graph.fitting.framing import in_frame_of
from rgg_graph.fitting.recipe import Recipe
from rgg_graph.methods.geometry import Fit, Geometry, Options, scaled
from rgg_graph.methods.likelihood.method import fit_likelihood
from rgg_graph.methods.likelihood.resuming import resumed
from rgg_graph.methods.likelihood.suitability import Change, UnsuitedError
from rgg_graph.methods.patchwork import NO_SIDE

_REFINED = "The old model still suits, and was refined. The verdict and the held-out figures are the last full fit's."


@dataclass
class Continuation:
    """Its `one` and `many` make a `Method`. `obstacle` says why no component can go on from the old fit."""

    before: Parts
    recipe: Recipe
    changes: Changes
    obstacle: str | None
    _reasons: list[str | None] = field(default_factory=list)

    @property
    def outcome(self) -> tuple[bool, str]:
        """Whether the component that the report describes was fitted afresh, and why."""
        first, *others = self._reasons or ["no component is large enough to fit"]
        reason = f"Fitted afresh, since {first}." if first else _REFINED
        count = sum(map(bool, others))
        return bool(first), reason + f" Lesser components fitted afresh: {count:,}." * bool(count and not first)

    def one(self, adjacency: sparse.csr_array, options: Options) -> Fit:
        old, reason = self.before.geometry.free, self.obstacle
        source = self._source(options)
        try:
            if reason or source is None:
                raise UnsuitedError(reason or "these nodes had not been fitted")
            fit = fit_likelihood(adjacency, options, partial(self._resumed, source))
        except UnsuitedError as error:
            fit, reason = self.recipe.method.one(adjacency, options), str(error)
        self._reasons.append(reason)
        if source is None:
            return fit
        keep_unit = not (reason and options.link)  # or the link has just given it again
        return in_frame_of(old.parts[old.part[old.component == source][0]], self._rows(source, options), fit, keep_unit)

    def _source(self, options: Options) -> int | None:
        """Return the fitted component of the old graph from which most of these nodes come."""
        old, earlier = self.before.geometry, self.changes.earlier[options.nodes]
        earlier = earlier[(earlier != ABSENT) & old.fitted[earlier]]
        return int(np.bincount(old.component[earlier]).argmax()) if len(earlier) else None

    def _rows(self, source: int, options: Options) -> IntArray:
        """Return each node's number in the geometry of that component, or ABSENT."""
        old, earlier = self.before.geometry, self.changes.earlier[options.nodes]
        return np.where((earlier != ABSENT) & (old.component[earlier] == source), old.local[earlier], ABSENT)

    def _resumed(self, source: int, adjacency: sparse.csr_array, options: Options) -> Fit:
        (_, old, report), changes, nodes = self.before, self.changes, options.nodes
        assert nodes is not None
        members, rows = old.component == source, self._rows(source, options)
        part = int(old.part[members][0])
        if not self._reasons:  # the report will describe this component
            if part != 0 or source != old.component[old.fitted].min():
                raise UnsuitedError("another component is now the largest")
            if report.held_out is None and report.shape != "paths":
                raise UnsuitedError("the graph was too small to choose a model on")
        if (options.side is None) != (old.side is None or old.side[members][0] == NO_SIDE):
            raise UnsuitedError(f"the graph {'no longer' if options.side is None else 'now'} has two sides")
        kept = changes.seen if len(nodes) == len(changes.earlier) else changes.seen[nodes][:, nodes]
        if ((rows == ABSENT) & (np.diff(kept.indptr) > 0)).any():  # what another component's fit saw is new to this one
            kept = sparse.csr_array(sparse.diags_array((rows != ABSENT).astype(np.float32)) @ kept)
        lost = changes.lost[nodes].sum()
        share = max(
            1 - kept.nnz / adjacency.nnz,
            lost / max(lost + kept.nnz, 1),
            1 - np.count_nonzero(rows != ABSENT) / members.sum(),
        )
        reweighted = changes.counts["weights_changed"] / max(changes.seen.nnz / 2, 1) * bool(options.marks)
        finding = Finding(*(getattr(report, each.name) for each in fields(Finding)))
        change = Change(rows, kept, float(share), reweighted)
        return resumed(old.parts[part], scaled(finding, 1 / old.scale), change, adjacency, options)

    def many(self, adjacency: sparse.csr_array, component: IntArray, edge_length: float, options: Options) -> Geometry:
        fit_many = self.recipe.method.many
        assert fit_many
        self._reasons += ["small components share one model"] * (int(component.max()) + 1)
        return fit_many(adjacency, component, edge_length, options)
