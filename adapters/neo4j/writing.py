"""A whole write: every check first, then the batches, and an account of them if it stops."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from rgg_graph.adapters.neo4j.alignment import Alignment
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.neo4j.errors import ConflictError, DatabaseError, GraphChangedError, PassingError
from rgg_graph.adapters.neo4j.leftovers import Leftover, Policy, Surroundings, refuse
from rgg_graph.adapters.neo4j.nearest import NearestWrite
from rgg_graph.adapters.neo4j.outputs import WRITE_PROPERTY, Outputs
from rgg_graph.adapters.neo4j.properties import Property, PropertyWrite, Stored
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.removal import Deletion
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError

_CHANGED_ADVICE = "Run again to fit the graph as it is now."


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
    batches: Batches, aligned: Alignment, outputs: Outputs, overwrite: bool, policy: Policy
) -> dict[str, Any]:
    """Write, and return the counts of a `WriteSummary`."""
    snapshot, name = aligned.snapshot, outputs.write_property or WRITE_PROPERTY
    _require_options(snapshot, outputs, policy)
    outputs.require_apart_from_weights([aligned.result.graph.weight_name])
    targets = outputs.properties(batches, snapshot)
    around = Surroundings(batches, snapshot, aligned.covered_edges, aligned.covered_nodes, name, overwrite)
    with _before_writing():
        stored, properties = _plan(targets, aligned, around)
        nearest = []
        if (near := outputs.write_relationship_type) is not None:
            links = aligned.nearest(outputs.top_k)
            nearest.append(NearestWrite(batches, Nodes(snapshot), near, name, links, around.nodes, overwrite))
            if not overwrite:
                nearest[0].check(aligned)
        leftovers = [] if policy == "keep" else _leftovers(around, outputs, targets, stored)
        if (
            policy != "keep"
            and "distances" in stored
            and stored["distances"].ours[properties["distances"].pending].any()
        ):
            leftovers += around.of_unnamed_nearest(near)
        if policy == "stop":
            refuse(leftovers)
    # Marks come before their distances and go after them, so that a write that is cut short leaves none unmarked.
    before = [leftover.deletion for leftover in reversed(leftovers)]
    after = [
        Deletion.of_values(step.target, step.target.elements, step.stale) for step in reversed(properties.values())
    ]
    _run(before, [*properties.values(), *nearest], after, overwrite)
    for companion in ("marks", "radii"):
        properties.pop(companion, None)
    return {
        **{f"{kind}_written": step.written for kind, step in properties.items()},
        "values_unchanged": sum(step.unchanged for step in properties.values()),
        "nearest_written": sum(step.written for step in nearest),
        "nearest_deleted": sum(step.deleted for step in nearest),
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


def _plan(
    targets: dict[str, Property], aligned: Alignment, around: Surroundings
) -> tuple[dict[str, Stored], dict[str, PropertyWrite]]:
    result = aligned.result
    values = {
        "marks": lambda _: aligned.by_edge(
            np.where(result.edge_fitted | np.isinf(result.edge_distances), np.nan, False)
        ),
        "distances": lambda _: aligned.by_edge(result.edge_distances),
        "standard_errors": lambda _: aligned.edge_errors(),
        "coordinates": aligned.coordinates,
        "radii": lambda _: aligned.radii(),
        "positions": lambda _: aligned.positions(),
    }
    errors = {"coordinates": aligned.node_errors, "radii": aligned.radii, "positions": aligned.position_errors}
    # Even with nothing stored, a look at each element finds a change to the graph before anything is written.
    shrunk = aligned.snapshot.has_lost_relationships(around.batches.database)
    stored = {
        kind: target.inspect(_rows(target, around), even_if_absent=shrunk or isinstance(target.elements, Nodes))
        for kind, target in targets.items()
    }
    _spare_known_points(targets, stored)
    plans = {
        kind: PropertyWrite.plan(
            target,
            stored[kind],
            values[kind](target.form.width),
            errors.get(kind, aligned.edge_errors),
            around.overwrite,
        )
        for kind, target in targets.items()
    }
    return stored, plans


def _leftovers(
    around: Surroundings, outputs: Outputs, targets: dict[str, Property], stored: dict[str, Stored]
) -> list[Leftover]:
    found = [each for kind in targets for each in around.of_values(targets[kind], int(stored[kind].ours.sum()))]
    if outputs.write_relationship_type is not None:
        found += around.of_nearest(outputs.write_relationship_type)
    return found


def _run(
    before: Sequence[Deletion],
    steps: Sequence[PropertyWrite | NearestWrite],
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


def _take_back(steps: Sequence[PropertyWrite | NearestWrite]) -> str:
    """A changed graph has another fit, and the values written so far would stand in its way as conflicts."""
    try:
        for step in reversed(steps):
            step.take_back()
    except DatabaseError:
        return "Run again with --overwrite (overwrite=True) to fit the graph as it is now."
    return f"The values that this run added were taken back. {_CHANGED_ADVICE}"
