"""What every `query` command does around its question: load the result, find the typed ids, write the answer."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rgg_graph.cli.options import OUTPUT_FILE, anchors_option, check_outputs
from rgg_graph.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from rgg_graph.result.reconstruction import Reconstruction

Command = Callable[..., Any]
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


@dataclass(frozen=True)
class Query:
    """A saved result, and where the answer goes; None is standard output."""

    path: Path
    output: Path | None
    threads: int | None
    verbatim: bool
    anchors: Path | None

    @cached_property
    def result(self) -> Reconstruction:
        from rgg_graph.result.reconstruction import load

        result = load(self.path, threads=self.threads)
        if result.report.verdict == "none":
            warnings.warn("This graph showed no geometry, so its distances mean little.", stacklevel=2)
        if self.anchors is None:
            return result
        from rgg_graph.adapters.files.place_file import read_places

        return result.anchored(read_places(self.anchors, verbatim=self.verbatim))

    def ids(self, typed: Sequence[str]) -> list[Hashable]:
        """Return the ids that print as the `typed` ones. Other text is passed on, for the result to refuse."""
        from rgg_graph.adapters.places import ids_that_print_as

        return ids_that_print_as(self.result.graph, typed)

    def chosen(self, typed: Sequence[str], listed: str | None) -> list[Hashable] | None:
        """Return the ids typed and those listed in a file, or None if neither was given."""
        if listed is None:
            return self.ids(typed) if typed else None
        self.protect(listed)
        try:
            with click.open_file(listed, encoding="utf-8-sig") as file:
                lines = [line.rstrip("\n") if self.verbatim else line.strip() for line in file]
        except UnicodeError:
            raise InputError(f"{listed} is not UTF-8 text.") from None
        return self.ids([*typed, *filter(None, lines)])

    def protect(self, source: str) -> None:
        """Refuse to write the answer over a file that is read."""
        check_outputs({"--output": self.output}, None if source == "-" else Path(source))

    def write(self, frame: pd.DataFrame) -> None:
        """Write a data frame, with ids other than integers as they print."""
        self.write_table(frame.assign(**{name: frame[name].map(str) for name in frame if frame[name].dtype == object}))

    def write_table(self, table: pd.DataFrame | pa.Table) -> None:
        from rgg_graph.adapters.files import write_table

        write_table(table, self.output, verbatim=self.verbatim)


def on_result(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Give a command the RESULT argument, the shared options and `options`. It gets the shared as `asked: Query`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_query(
            result: Path,
            threads: int | None,
            anchors: Path | None,
            output: Path | None = None,
            verbatim: bool = False,
            **values: Any,
        ) -> Any:
            output = None if output == Path("-") else output
            check_outputs({"--output": output}, result, anchors)
            if TABLE[0] in options:
                from rgg_graph.adapters.files.writing import check_format

                check_format(output)
            return command(Query(result, output, threads, verbatim, anchors), **values)

        shared = [
            click.argument("result", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
            *options,
            anchors_option,
            click.option(
                "--threads", type=click.IntRange(min=1), metavar="N", help="Most threads to use.  [default: all]"
            ),
        ]
        for option in reversed(shared):
            option(with_query)
        return with_query

    return decorate


TABLE = (
    click.option(
        "-o",
        "--output",
        type=OUTPUT_FILE,
        help="A .csv, .tsv, .csv.gz or .parquet file.  [default: print CSV]",
    ),
    click.option("--verbatim", is_flag=True, help="Neither trim ids in files nor guard text against spreadsheets."),
)
NODES = (
    click.argument("nodes", nargs=-1),
    click.option(
        "--nodes-from",
        type=INPUT_FILE,
        help="A file of node ids, one a line; - reads standard input.",
    ),
)
