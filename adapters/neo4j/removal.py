"""Take written values and generated relationships out again."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import neo4j
import numpy as np

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.neo4j.errors import DatabaseError
from rgg_graph.adapters.neo4j.outputs import TOP_K, Outputs
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.summaries import Removal
from rgg_graph.core.arrays import IntArray


@dataclass(frozen=True, eq=False)
class _Step:
    found: int
    rows: IntArray
    work: Callable[[IntArray, neo4j.Transaction], int]
    links_a_row: int | None = None


def remove_outputs(
    batches: Batches, snapshot: Snapshot, outputs: Outputs, confirm: Callable[[Removal], bool] | None
) -> Removal:
    """Count what there is, ask, and remove it. An element that changes meanwhile is passed over."""
    steps = {}
    for kind, target in outputs.properties(batches, snapshot).items():
        elements = target.elements
        rows = np.flatnonzero(target.inspect(elements.rows()).present)
        query = elements.statement("remove_values", property=target.name)
        steps[kind] = _Step(len(rows), rows, partial(elements.count, query))
    if outputs.write_relationship_type is not None:
        steps["nearest"] = _generated(batches, Nodes(snapshot), outputs.write_relationship_type)
    found = {kind: step.found for kind, step in steps.items() if step.found}
    if not found or (confirm is not None and not confirm(Removal(**found))):
        return Removal()

    removed: Counter[str] = Counter()

    def count(kind: str, _: IntArray, number: int) -> None:
        removed[kind] += number

    try:
        for kind in found:
            step, title = steps[kind], f"Removing {kind.replace('_', ' ')}"
            batches.run(title, step.rows, step.work, partial(count, kind), writes=True, links_a_row=step.links_a_row)
    except DatabaseError as error:
        error.args = (
            f"{error}\nRemoved, at least: {removed.total():,} of {sum(found.values()):,}. Run again to finish.",
        )
        raise
    return Removal(**removed)


def _generated(batches: Batches, nodes: Nodes, relationship_type: str) -> _Step:
    counting, deleting = (nodes.statement(f"{verb}_generated", type=relationship_type) for verb in ("count", "delete"))

    def delete(batch: IntArray, transaction: neo4j.Transaction) -> int:
        return nodes.count(deleting, batch, transaction, kept=[""] * len(batch))

    found = batches.total(f"Checking {relationship_type}", nodes.rows(), partial(nodes.count, counting), writes=False)
    return _Step(found, nodes.rows(), delete, links_a_row=TOP_K)
