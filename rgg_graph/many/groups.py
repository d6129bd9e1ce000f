"""Fit the groups of a table that the ledger does not hold yet, and record each as it finishes."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from rgg_graph.adapters.files.grouped_edges import GroupedEdges
from rgg_graph.adapters.places import Places
from rgg_graph.adapters.sides import with_sides
from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError, NoGeometryError, RggGraphError
from rgg_graph.core.graph import Graph
from rgg_graph.many.file_names import file_name
from rgg_graph.many.group_job import SAVED, GroupFit, GroupJob
from rgg_graph.many.jobs import collecting_warnings
from rgg_graph.many.ledger import Ledger
from rgg_graph.many.outcomes import Job, outcomes, release
from rgg_graph.many.workers import Workers

# Their values are one entry of the ledger, which holds a billion bytes.
_MOST_ROWS = 50_000_000


@dataclass(frozen=True)
class Plan:
    """What to do with each group.

    Attributes:
        options: Those of `reconstruct`, but for the anchors and threads.
        anchors: Given a group's name and graph, returns its anchors.
        folders: Where each group gets a file, by suffix.
        given: To update the saved fits, the options that were typed; otherwise None.
        static: Whether the reports' maps are pictures.
    """

    options: dict[str, Any]
    anchors: Callable[[str, Graph], Places] | None
    folders: dict[str, Path]
    given: dict[str, Any] | None
    static: bool = False

    def paths(self, name: str) -> dict[str, Path]:
        return {suffix: folder / f"{file_name(name)}{suffix}" for suffix, folder in self.folders.items()}


class _Group(NamedTuple):
    name: str
    digest: str | None
    warnings: list[str]


def fit_groups(
    edges: GroupedEdges, plan: Plan, ledger: Ledger, workers: Workers, tell: Callable[[str, bool], None]
) -> None:
    """Leave every group in the ledger. `tell` hears each group's name, and whether it was there already."""

    def jobs() -> Iterator[tuple[_Group, Job]]:
        for name in edges.groups:
            messages: list[str] = []
            try:
                if edges.groups.row_count(name) > _MOST_ROWS:
                    raise InputError(f"A group may have at most {_MOST_ROWS:,} rows. Fit this one without --group-by.")
                with collecting_warnings(messages):
                    graph = edges.graph(name)
                    # Anchors name the nodes of two kinds by their prefixed ids.
                    sided = with_sides(graph, True) if plan.anchors and plan.options["two_sided"] else graph
                    anchors = plan.anchors(name, sided) if plan.anchors else None
            except RggGraphError as error:
                yield _Group(name, None, messages), error
                continue
            group, paths = _Group(name, _digest(graph, anchors, plan), messages), plan.paths(name)
            if ledger.fingerprint(name) == _fingerprint(group, paths):
                tell(name, True)
                continue
            earlier = paths[SAVED].read_bytes() if plan.given is not None and paths[SAVED].exists() else None
            options = plan.options | {"threads": workers.threads}
            yield group, GroupJob(graph, anchors, options, tuple(paths), plan.given or {}, earlier, plan.static)

    for group, outcome in outcomes(jobs(), workers, in_order=False):
        _record(group, outcome, plan.paths(group.name), ledger)
        tell(group.name, False)
    ledger.keep_only(edges.groups)


def _record(group: _Group, outcome: GroupFit | RggGraphError, paths: dict[str, Path], ledger: Ledger) -> None:
    if isinstance(outcome, RggGraphError):
        # The same rows would be refused again. Any other failure may be the machine's.
        refused = isinstance(outcome, InputError | NoGeometryError)
        summary = {"status": "refused" if refused else "failed", "message": str(outcome), "warnings": group.warnings}
        ledger.record(group.name, _fingerprint(group, paths) if refused else None, summary, None)
        return
    for suffix, path in paths.items():
        with whole_file(path) as temporary:
            temporary.write_bytes(outcome.files[suffix])
    more = {"file": file_name(group.name) if paths else None, "warnings": group.warnings + outcome.warnings}
    ledger.record(group.name, _fingerprint(group, paths), outcome.summary | more, outcome.edges)


def _digest(graph: Graph, anchors: Places | None, plan: Plan) -> str:
    """Return a digest of all that decides a group's values. Columns that are only carried through do not."""
    known = anchors and [anchors.frame.columns, anchors.ids.tolist(), anchors.coordinates.tolist()]
    facts = [release(), plan.options, plan.given, graph.ids.tolist(), graph.end_names, graph.weight_name, known]
    digest = sha256(json.dumps([*facts, plan.static]).encode())
    for values in (graph.sources, graph.targets, graph.weights):
        digest.update(b"" if values is None else values.tobytes())
    return digest.hexdigest()


def _fingerprint(group: _Group, paths: dict[str, Path]) -> str:
    """A group is finished only while its files are as they were left."""
    return json.dumps([group.digest, {suffix: _contents_digest(path) for suffix, path in paths.items()}])


def _contents_digest(path: Path) -> str | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
