"""Take written values and generated relationships out again."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import neo4j
import numpy as np

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Elements, Nodes
from rgg_graph.adapters.neo4j.errors import DatabaseError, PassingError
from rgg_graph.adapters.neo4j.generated import TOP_K, Generated
from rgg_graph.adapters.neo4j.outputs import Outputs
from rgg_graph.adapters.neo4j.properties import Property
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.summaries import Removal
from rgg_graph.core.arrays import IntArray


@dataclass
class Deletion:
    """Values or relationships that were `found`, and the work that takes them out. One that changes meanwhile stays."""

    batches: Batches
    name: str
    found: int
    rows: IntArray
    work: Callable[[IntArray, neo4j.Transaction], int]
    links_a_row: int | None = None
    removed: int = 0

    @classmethod
    def of_values(cls, target: Property, elements: Elements, rows: IntArray, force: bool = False) -> "Deletion":
        work = partial(elements.count, target.statement("remove", elements), force=force)
        return cls(target.batches, target.name, len(rows), rows, work)

    @classmethod
    def of_generated(cls, batches: Batches, generated: Generated, found: int, annotated_too: bool) -> "Deletion":
        work = partial(generated.delete, annotated_too=annotated_too)
        return cls(batches, generated.relationship_type, found, generated.nodes.rows(), work, TOP_K)

    def run(self) -> None:
        def count(_: IntArray, number: int) -> None:
            self.removed += number

        if self.found:
            title = f"Removing {self.name}"
            self.batches.run(title, self.rows, self.work, count, writes=True, links_a_row=self.links_a_row)


def remove_outputs(
    batches: Batches, snapshot: Snapshot, outputs: Outputs, confirm: Callable[[Removal], bool] | None, force: bool
) -> Removal:
    """Count what there is, ask, and remove it."""
    steps, kept = {}, Counter[str]()
    # A mark goes after its distance, so that a removal that is cut short leaves none of those unmarked.
    for kind, target in reversed(outputs.properties(batches, snapshot).items()):
        stored = target.inspect(target.elements.rows())
        going = stored.present & ~stored.known_points if force else stored.ours  # those points may be the anchors
        steps[kind] = Deletion.of_values(target, target.elements, np.flatnonzero(going), force)
        kept["values_kept"] += int(np.count_nonzero(stored.present & ~going))
    for kind, name in outputs.generated_types.items():
        generated = Generated(Nodes(snapshot), name)
        found, annotated = _count(batches, generated)
        kept[f"{kind}_kept"] = 0 if force else annotated
        steps[kind] = Deletion.of_generated(batches, generated, found - kept[f"{kind}_kept"], force)
    counts = {kind: step.found for kind, step in steps.items()}
    if not any(counts.values()) or (confirm is not None and not confirm(Removal(**counts, **kept))):
        return Removal(**kept)

    def progress() -> str:
        return f"Removed, at least: {sum(step.removed for step in steps.values()):,} of {sum(counts.values()):,}."

    try:
        for step in steps.values():
            step.run()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"{progress()} Run again to finish.")
        raise
    except DatabaseError as error:
        error.args = (f"{error}\n{progress()}" + (" Run again to finish." if isinstance(error, PassingError) else ""),)
        raise
    return Removal(**{kind: step.removed for kind, step in steps.items()}, **kept)


def _count(batches: Batches, generated: Generated) -> tuple[int, int]:
    """Return the number of the relationships, and of those that have properties of the user's."""
    records: list[neo4j.Record] = []
    title, nodes = f"Checking {generated.relationship_type}", generated.nodes
    work = partial(nodes.ask, generated.statement("count"))
    batches.run(title, nodes.rows(), work, lambda _, record: records.append(record), writes=False)
    return sum(record[0] for record in records), sum(record[1] for record in records)
