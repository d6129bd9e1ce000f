"""A whole write: every check first, then the batches, and an account of them if it stops."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rgg_graph.adapters.neo4j.alignment import ERRORS_OF, Alignment
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.neo4j.equality import Rule
from rgg_graph.adapters.neo4j.errors import ConflictError, DatabaseError, GraphChangedError, PassingError
from rgg_graph.adapters.neo4j.generated import GeneratedWrite
from rgg_graph.adapters.neo4j.leftovers import Leftover, Policy, Surroundings, refuse
from rgg_graph.adapters.neo4j.outputs import WRITE_PROPERTY, Outputs
from rgg_graph.adapters.neo4j.properties import Property, PropertyWrite, Stored
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.removal import Deletion
from rgg_graph.adapters.neo4j.renewal import Renewal
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError

_CHANGED_ADVICE = "Run again to fit the graph as it is now."
# In an update, each of these kinds is also written wherever its leader is.
_COMPANIONS = {"distances": "marks", "standard_errors": "distances", "radii": "positions"} | {
    errors: kind for kind, errors in ERRORS_OF.items()
}


@contextmanager
def _before_writing() -> Iterator[None]:
    """Let a failure say that the database is as it was."""
    try:
        yield
    except DatabaseError as error:
        advice = f" {_CHANGED_ADVICE}" if isinstance(error, GraphChangedError) else ""
        error.args = (f"{error}\nNothing was written.{advice}",)
        raise


def check_outputs(batches: Batches, snapshot: Snapshot, outputs: Outputs, overwrite: bool, policy: Policy) -> int:
    """Raise the errors of a write that need no fit, and return the number of values that only a fit can judge."""
    _require_options(snapshot, outputs, policy)
    graph, targets = snapshot.graph, outputs.properties(batches, snapshot)
    outputs.rankings(batches, snapshot)  # checks the labels
    if overwrite and policy != "stop" and not outputs.on_nodes:
        return 0
    edges, nodes = np.arange(len(graph.sources)), np.flatnonzero(np.bincount(np.append(graph.sources, graph.targets)))
    around = Surroundings(batches, snapshot, edges, nodes, outputs.write_property or WRITE_PROPERTY, overwrite)
    with _before_writing():
        stored = {kind: target.inspect(_rows(target, around)) for kind, target in targets.items()}
        _spare_known_points(targets, stored)
        judged = [] if overwrite else [kind for kind in targets if kind != "marks"]
        for kind in judged:
            targets[kind].refuse(np.flatnonzero(stored[kind].present & np.isnan(stored[kind].values).any(axis=1)))
        if policy == "stop":
            refuse(_leftovers(around, outputs, targets, stored))
    return sum(int(stored[kind].present.sum()) for kind in judged)


def write_outputs(
    batches: Batches,
    aligned: Alignment,
    outputs: Outputs,
    overwrite: bool,
    policy: Policy,
    renewal: Renewal | None = None,
) -> dict[str, Any]:
    """Write, and return the counts of a `WriteSummary` or, with a `renewal`, of an `UpdateSummary`."""
    snapshot, name = aligned.snapshot, outputs.write_property or WRITE_PROPERTY
    _require_options(snapshot, outputs, policy)
    outputs.require_apart_from_weights([aligned.result.graph.weight_name])
    targets, is_live = outputs.properties(batches, snapshot), renewal is not None
    around = Surroundings(batches, snapshot, aligned.covered_edges, aligned.covered_nodes, name, overwrite)
    with _before_writing():
        stored = _inspect(targets, around)
        generated = {
            kind: GeneratedWrite(
                batches, Nodes(snapshot), ranking, ranking.links(aligned), around.nodes, overwrite, is_live
            )
            for kind, ranking in outputs.rankings(batches, snapshot).items()
        }
        rule = Rule.REPLACE if overwrite else Rule.FILL
        if renewal:
            rule = renewal.rule(targets, stored, list(generated.values()), overwrite)
        properties = _plan(targets, stored, aligned, rule, overwrite, is_live)
        for step in generated.values():
            step.plan(aligned, rule, renewal.earlier if renewal else None)
        leftovers: list[Leftover] = []
        if policy != "keep":
            # Beside a fit that the database holds, leftovers are what has left the graph since the last update.
            is_held = policy == "stop" and renewal is not None and renewal.is_held
            own = replace(around, overwrite=False, annotated_too=overwrite) if is_held else around
            leftovers = _leftovers(own, outputs, targets, stored)
            replaces = "distances" in stored and stored["distances"].ours[properties["distances"].pending].any()
            is_replaced = replaces and rule is not Rule.FOLLOW
            unnamed = list(around.of_unnamed_nearest(outputs.write_relationship_type)) if is_replaced else []
            leftovers += unnamed
            if policy == "stop":
                refuse(unnamed if is_held else leftovers)
    if renewal:
        renewal.begin([*(target.name for target in targets.values()), *outputs.generated_types.values()])
    # Marks come before their distances and go after them, so that a write that is cut short leaves none unmarked.
    before = [leftover.deletion for leftover in reversed(leftovers)]
    after = [
        Deletion.of_values(step.target, step.target.elements, step.stale) for step in reversed(properties.values())
    ]
    steps: list[PropertyWrite | GeneratedWrite] = [*properties.values(), *generated.values()]
    _run(before, steps, after, overwrite)
    for companion in ("marks", "radii", *ERRORS_OF.values()):
        properties.pop(companion, None)
    return {
        **{f"{kind}_written": step.written for kind, step in properties.items()},
        **{f"{kind}_written": step.written for kind, step in generated.items()},
        **{f"{kind}_deleted": step.deleted for kind, step in generated.items()},
        **({"writes_missed": sum(step.missed for step in steps)} if is_live else {}),
        "values_unchanged": sum(step.unchanged for step in properties.values()),
        "leftovers_removed": sum(step.removed for step in before + after),
    }


def _require_options(snapshot: Snapshot, outputs: Outputs, policy: Policy) -> None:
    outputs.require_writable(snapshot)
    if policy not in ("stop", "keep", "remove"):
        raise InputError(f"leftovers must be 'stop', 'keep' or 'remove', not {policy!r}.")


def _rows(target: Property, around: Surroundings) -> IntArray:
    return around.nodes if isinstance(target.elements, Nodes) else around.edges


def _spare_known_points(targets: dict[str, Property], stored: dict[str, Stored]) -> None:
    """Not even `overwrite` replaces them: they are, or could be, the anchors, and no fit can bring them back."""
    for kind, target in targets.items():
        if (known := stored[kind].known_points).any():
            raise ConflictError(
                f"{target.name!r} holds points of your own on {known.sum():,} of the {target.elements.noun}, such as "
                f"the {target.elements.describe(int(known.argmax()))}. Those are never written over. "
                "Choose another property."
            )


def _inspect(targets: dict[str, Property], around: Surroundings) -> dict[str, Stored]:
    # Even with nothing stored, a look at each element finds a change to the graph before anything is written.
    shrunk = around.snapshot.has_lost_relationships(around.batches.database)
    stored = {
        kind: target.inspect(_rows(target, around), even_if_absent=shrunk or isinstance(target.elements, Nodes))
        for kind, target in targets.items()
    }
    _spare_known_points(targets, stored)
    return stored


def _plan(
    targets: dict[str, Property],
    stored: dict[str, Stored],
    aligned: Alignment,
    rule: Rule,
    overwrite: bool,
    is_live: bool,
) -> dict[str, PropertyWrite]:
    plan = partial(PropertyWrite.plan, rule=rule, overwrite=overwrite, is_live=is_live)
    plans = {
        kind: plan(target, stored[kind], aligned.values(kind, target.form.width), partial(aligned.errors, kind))
        for kind, target in targets.items()
    }
    for kind, leader in _COMPANIONS.items():
        if rule is Rule.FOLLOW and kind in plans and leader in plans:
            plans[kind].go_with(plans[leader])
    return plans


def _leftovers(
    around: Surroundings, outputs: Outputs, targets: dict[str, Property], stored: dict[str, Stored]
) -> list[Leftover]:
    found = [each for kind in targets for each in around.of_values(targets[kind], int(stored[kind].ours.sum()))]
    return found + [each for name in outputs.generated_types.values() for each in around.of_generated(name)]


def _run(
    before: Sequence[Deletion],
    steps: Sequence[PropertyWrite | GeneratedWrite],
    after: Sequence[Deletion],
    overwrite: bool,
) -> None:
    def progress() -> str:
        return "; ".join(filter(None, (step.progress() for step in steps)))

    try:
        for step in (*before, *steps, *after):
            step.run()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"Written: {progress()}. Run again to finish.")
        raise
    except DatabaseError as error:
        if isinstance(error, GraphChangedError):
            account = f"Written: {progress()}. " + (_CHANGED_ADVICE if overwrite else _take_back(steps))
        elif isinstance(error, PassingError):  # a commit that was cut off may have gone through
            account = f"Written, at least: {progress()}. Run again to finish."
        else:
            account = f"Written: {progress()}."
        error.written = sum(step.written for step in steps)
        error.args = (f"{error}\n{account}",)
        raise


def _take_back(steps: Sequence[PropertyWrite | GeneratedWrite]) -> str:
    """A changed graph has another fit, and the values written so far would stand in its way as conflicts."""
    try:
        for step in reversed(steps):
            step.take_back()
    except DatabaseError:
        return "Run again with --overwrite (overwrite=True) to fit the graph as it is now."
    return f"The values that this run added were taken back. {_CHANGED_ADVICE}"
