"""`rgg-graph fit --group-by`: a table of many graphs in, the same rows with their distances and a summary out."""

import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import pyarrow as pa

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.grouped_edges import grouped_edges
from rgg_graph.adapters.files.new_columns import NewColumns
from rgg_graph.adapters.files.place_file import read_grouped_places
from rgg_graph.adapters.files.writing import PARQUET_SUFFIXES, beside, check_format, write_parts
from rgg_graph.cli.options import FitOptions, carried_through, check_outputs
from rgg_graph.core.atomic import is_stream
from rgg_graph.core.errors import InputError, WorkerError
from rgg_graph.core.progress import Advance, stage
from rgg_graph.many.group_job import REPORT, SAVED
from rgg_graph.many.group_tables import distance_parts, summary_parts
from rgg_graph.many.groups import Plan, fit_groups
from rgg_graph.many.jobs import check_options
from rgg_graph.many.ledger import Ledger, opened_ledger
from rgg_graph.many.scheduler import connected
from rgg_graph.many.workers import hired

# Beyond this many lines about single groups, the summary is easier to read.
_MOST_LINES = 20


@dataclass(frozen=True)
class Grouping:
    """The values of --group-by and the options that go with it."""

    column: str
    summary: Path | None
    workers: int | None
    scheduler: str | None
    update: Path | None


@dataclass
class _Tally:
    """Counts the groups by outcome, and prints their failures and warnings."""

    ledger: Ledger
    advance: Advance
    has_summary: bool
    counts: Counter[str] = field(default_factory=Counter)
    lines: int = 0

    def add(self, name: str, finished_earlier: bool) -> None:
        summary = self.ledger.summary(name)
        failed = summary["status"] in ("refused", "failed")
        self.counts["finished earlier" if finished_earlier and not failed else summary["status"]] += 1
        lines = [f"Warning: Group {name!r:.60}: {warning}" for warning in summary["warnings"]]
        for line in lines + [f"Group {name!r:.60} was not fitted: {summary['message']}"] * failed:
            self.lines += 1
            if self.lines <= _MOST_LINES or not self.has_summary:
                click.echo(line, file=sys.stderr)  # which a progress bar makes room for
            elif self.lines == _MOST_LINES + 1:
                click.echo("More such lines are in the summary.", file=sys.stderr)
        self.advance(1)


def fit_in_groups(
    source: str,
    output: Path | None,
    grouping: Grouping,
    reading: ReadOptions,
    columns: NewColumns,
    fit: FitOptions,
    given: dict[str, Any],
) -> None:
    """Fit each group of a table, and write the outputs. Fail at the end if some group has no fit."""
    output, summary, ledger_path, folders = _outputs(source, output, grouping, fit)
    check_options(fit.keywords)

    def check(top: pa.Table) -> None:
        check_format(output, columns.with_room(top))

    with (
        nullcontext() if grouping.scheduler is None else connected(grouping.scheduler) as client,
        grouped_edges(source, grouping.column, reading, check) as edges,
    ):
        anchors = read_grouped_places(fit.anchors, edges.column, reading) if fit.anchors else None
        plan = Plan(fit.keywords, anchors, folders, given if grouping.update else None, fit.page.static)
        for folder in filter(None, (*folders.values(), output and output.parent)):
            folder.mkdir(parents=True, exist_ok=True)
        count = len(edges.groups)
        with opened_ledger(ledger_path) as ledger:
            try:
                with hired(client, grouping.workers, fit.threads, count) as workers, stage("Fitting", count) as advance:
                    tally = _Tally(ledger, advance, summary is not None)
                    fit_groups(edges, plan, ledger, workers, tally.add)
            except (KeyboardInterrupt, WorkerError) as error:
                if ledger_path:
                    error.add_note("The same command goes on from the groups that are finished.")
                raise
            failures = tally.counts["refused"] + tally.counts["failed"]
            if summary:
                write_parts(summary_parts(edges, ledger), count, summary, verbatim=reading.verbatim)
            if failures < count:
                write_parts(distance_parts(edges, ledger, columns), edges.row_count, output, verbatim=reading.verbatim)
    carried_through(edges.end_names, edges.unused_columns)
    if edges.other_numbers and not edges.is_weighted and not fit.no_weight:
        click.echo(f"To use the numbers in {listed(edges.other_numbers)} as weights, give --weight.", err=True)
    outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(tally.counts.items()))
    click.echo(f"Groups by {edges.column!r}: {outcomes}." + (f" Summary: {summary}" if summary else ""), err=True)
    if failures == count:
        raise click.ClickException("No group could be fitted, so no distances were written.")
    if failures:
        raise click.ClickException(f"{failures:,} of the {count:,} groups have no fit, and their rows no distances.")


def _outputs(
    source: str, output: Path | None, grouping: Grouping, fit: FitOptions
) -> tuple[Path | None, Path | None, Path | None, dict[str, Path]]:
    """Return where the distances, the summary, the ledger and the groups' own files go, once all are found usable."""
    named = {"--update": (SAVED, grouping.update), "--save": (SAVED, fit.save), "--report": (REPORT, fit.report)}
    folders = {option: path for option, (_, path) in named.items() if path}
    summary, ledger = grouping.summary, None
    if output and not is_stream(output):
        if output.is_dir() or not output.suffix:
            folders["--output"] = output
            summary = summary or output / "summary.csv"
            output /= "distances.parquet" if _is_named_parquet(source) else "distances.csv"
        summary, ledger = summary or beside(output, ".summary.csv"), beside(output, ".groups.db")
    files = {"--output": output, "--summary": summary, "The record of finished groups": ledger}
    for option, path in (folders | files).items():
        if path and Path(source).is_dir() and path.resolve().is_relative_to(Path(source).resolve()):
            raise InputError(f"{option} {path} is inside the input, and the next run would read it. Put it elsewhere.")
    # A folder that is still to be made holds nothing that could be replaced.
    coming = {folder for folder in folders.values() if not folder.exists()}
    for option, folder in folders.items():
        if folder.parent not in coming:
            _require_folder(option, folder)
    present = {option: path for option, path in files.items() if path and path.parent not in coming}
    check_outputs(present, Path("/dev/stdin" if source == "-" else source), fit.anchors)
    check_format(output)
    check_format(summary)
    return output, summary, ledger, {suffix: path for suffix, path in named.values() if path}


def _is_named_parquet(source: str) -> bool:
    return Path(source).is_dir() or Path(source).suffix.lower() in PARQUET_SUFFIXES


def _require_folder(option: str, folder: Path) -> None:
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in (SAVED, REPORT)):
        raise InputError(f"With --group-by, {option} names a folder, and {folder} is the name of a file.")
    check_outputs({option: folder / "group" if folder.is_dir() else folder})
