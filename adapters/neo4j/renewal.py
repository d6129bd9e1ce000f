"""A write that goes on from a saved fit: whether the database holds that fit, and a note of work not finished.

The file is replaced last, so it is always the fit of the last write that finished. Until then a note beside it names
what is being written. After a crash, that tells our own half-written values from those of a stranger's fit.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rgg_graph.adapters.neo4j.alignment import Alignment
from rgg_graph.adapters.neo4j.equality import Rule, mostly_within_errors
from rgg_graph.adapters.neo4j.errors import ConflictError
from rgg_graph.adapters.neo4j.generated import GeneratedWrite
from rgg_graph.adapters.neo4j.properties import NOT_FITTED, Property, Stored
from rgg_graph.anchors.geometry import Anchored
from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError


def note_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.unfinished")


@dataclass
class Renewal:
    """One update of a database and of the file at `path`.

    Attributes:
        earlier: The file's fit, or None if there is no file yet.
        afresh: Why every value must be written anew, or None.
        begun: The properties and relationship types that a run which was cut short had begun to write.
        is_held: Whether the database was found to hold values of this file's fits.
    """

    path: Path
    earlier: Alignment | None
    afresh: str | None
    begun: set[str] = field(default_factory=set)
    is_held: bool = False

    @classmethod
    def of(cls, path: Path, earlier: Alignment | None, aligned: Alignment) -> Renewal:
        afresh, note = _why_afresh(path, earlier, aligned), note_path(path)
        if not note.exists():
            return cls(path, earlier, afresh)
        try:
            noted = json.loads(note.read_text("utf-8"))
            afresh = afresh or ("The write of a new fit had been cut short." if noted["afresh"] else None)
            return cls(path, earlier, afresh, set(noted["names"]))
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{note} is not the note of an unfinished update. Move it away.") from None

    def rule(
        self,
        targets: dict[str, Property],
        stored: dict[str, Stored],
        generated: Sequence[GeneratedWrite],
        overwrite: bool,
    ) -> Rule:
        """Return how to treat the stored values. Raises `ConflictError` if they are not this file's to replace."""
        if self.earlier is None and not self.begun:
            return Rule.REPLACE if overwrite else Rule.FILL
        held: list[tuple[str, bool]] = []
        for kind, target in targets.items():
            if target.form == NOT_FITTED:  # a mark belongs to its distance
                continue
            if not overwrite:
                target.refuse(stored[kind].foreign.nonzero()[0])
            if stored[kind].ours.any():
                held.append((target.name, target.name in self.begun or self._gave(kind, target, stored[kind])))
        for step in generated:
            if len(step.stored[0].sources):
                name, earlier = step.ranking.relationship_type, self.earlier
                held.append((name, name in self.begun or (earlier is not None and step.came_from(earlier))))
        if strangers := [name for name, is_ours in held if not is_ours]:
            self.afresh = f"The stored values of {strangers[0]!r} are not those of the fit in {self.path}."
            if not overwrite:
                raise ConflictError(
                    f"{self.afresh} Check the file and the names, or replace them with --overwrite (overwrite=True)."
                )
        self.is_held = bool(held) and not strangers
        return Rule.REPLACE if self.afresh else Rule.FOLLOW

    def begin(self, names: Sequence[str]) -> None:
        with whole_file(note_path(self.path)) as temporary:
            noted = {"afresh": self.afresh is not None, "names": sorted(self.begun.union(names))}
            temporary.write_text(json.dumps(noted), "utf-8")

    def finish(self, aligned: Alignment) -> None:
        aligned.result.save(self.path)
        note_path(self.path).unlink(missing_ok=True)

    def _gave(self, kind: str, target: Property, stored: Stored) -> bool:
        earlier = self.earlier
        if earlier is None or (kind in ("radii", "positions") and not isinstance(earlier.result.geometry, Anchored)):
            return False
        values = earlier.values(kind, target.form.width).reshape(stored.values.shape)
        return mostly_within_errors(stored.values[stored.ours], values[stored.ours], earlier.errors(kind)[stored.ours])


def _why_afresh(path: Path, earlier: Alignment | None, aligned: Alignment) -> str | None:
    if earlier is None:
        return f"{path} did not exist, so this is a first fit."
    before, after = earlier.result.report, aligned.result.report
    if after.update is None:
        return "The result is a fit of its own, and no update."
    if after.update.afresh:
        return after.update.reason
    if before.unit != after.unit or (before.anchors and before.anchors.columns) != (
        after.anchors and after.anchors.columns
    ):
        return "The anchors have given the fit another unit or frame."
    return None
