"""A whole write: every check first, then the batches, and an account of them if it stops."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rgg_graph.adapters.neo4j.alignment import Alignment
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.neo4j.errors import ConflictError, DatabaseError, GraphChangedError
from rgg_graph.adapters.neo4j.nearest import NearestWrite
from rgg_graph.adapters.neo4j.outputs import WRITE_PROPERTY, Outputs
from rgg_graph.adapters.neo4j.properties import PropertyWrite

_CHANGED_ADVICE = "Run again to fit the graph as it is now."


@contextmanager
def before_writing() -> Iterator[None]:
    """Let a failure say that the database is as it was."""
    try:
        yield
    except DatabaseError as error:
        advice = f" {_CHANGED_ADVICE}" if isinstance(error, GraphChangedError) else ""
        error.args = (f"{error}\nNothing was written.{advice}",)
        raise


def write_outputs(batches: Batches, aligned: Alignment, outputs: Outputs, overwrite: bool) -> dict[str, Any]:
    """Write, and return the counts of a `WriteSummary`."""
    outputs.require_writable(aligned.snapshot)
    values = {
        "distances": lambda: aligned.by_edge(aligned.result.edge_distances),
        "standard_errors": lambda: aligned.by_edge(aligned.result.edge_standard_errors),
        "coordinates": lambda: aligned.coordinates(outputs.dimensions),
    }
    with before_writing():
        properties = {
            kind: PropertyWrite.plan(target, values[kind](), overwrite)
            for kind, target in outputs.properties(batches, aligned.snapshot).items()
        }
    nearest = []
    if outputs.write_relationship_type is not None:
        names = outputs.write_relationship_type, outputs.write_property or WRITE_PROPERTY
        nearest.append(NearestWrite(batches, Nodes(aligned.snapshot), *names, aligned.nearest(outputs.top_k)))
    _run([*properties.values(), *nearest], overwrite)
    return {
        **{f"{kind}_written": step.written for kind, step in properties.items()},
        "values_unchanged": sum(step.unchanged for step in properties.values()),
        "nearest_written": sum(step.written for step in nearest),
        "nearest_deleted": sum(step.deleted for step in nearest),
    }


def _run(steps: Sequence[PropertyWrite | NearestWrite], overwrite: bool) -> None:
    def progress() -> str:
        return "; ".join(step.progress() for step in steps)

    try:
        for step in steps:
            step.run()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"Written: {progress()}. Run again to finish.")
        raise
    except DatabaseError as error:
        if isinstance(error, GraphChangedError):
            account = f"Written: {progress()}. " + (_CHANGED_ADVICE if overwrite else _take_back(steps))
        elif isinstance(error, ConflictError):
            account = f"Written: {progress()}."
        else:  # a commit that was cut off may have gone through
            account = f"Written, at least: {progress()}. Run again to finish."
        error.written = sum(step.written for step in steps)
        error.args = (f"{error}\n{account}",)
        raise


def _take_back(steps: Sequence[PropertyWrite | NearestWrite]) -> str:
    """A changed graph has another fit, and the values written so far would stand in its way as conflicts."""
    try:
        for step in steps:
            if isinstance(step, PropertyWrite):
                step.take_back()
    except DatabaseError:
        return "Run again with --overwrite (overwrite=True) to fit the graph as it is now."
    return f"The values that this run added were taken back. {_CHANGED_ADVICE}"
