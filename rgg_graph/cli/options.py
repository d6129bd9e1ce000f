"""The options of every command that fits a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, partial, wraps
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from rgg_graph.cli.report_page import PageOptions, page_options
from rgg_graph.core.atomic import require_writable
from rgg_graph.core.errors import InputError

if TYPE_CHECKING:
    from rgg_graph.result.reconstruction import Reconstruction

OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
# A file or, with --group-by, a folder.
OUTPUT_PATH = click.Path(readable=False, path_type=Path)
# What someone who mistakes --save for --output, or for a Python dump, would name it.
_NOT_A_RESULT = (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".graphml", ".gml", ".html", ".json", ".pkl", ".npz")

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", default=0, show_default=True, help="Seed of the random choices."
)

anchors_option = click.option(
    "--anchors",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of known positions: node, and latitude and longitude or x, y, z. Distances come in its unit.",
)

_OPTIONS = [
    click.option(
        "--link",
        metavar="FAMILY:SCALE",
        help="The chance of an edge by distance, such as gaussian:0.2; distances come in its unit.  [default: learned]",
    ),
    click.option(
        "--sparsity",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="S",
        help="The factor on the link.  [default: estimated]",
    ),
    click.option(
        "--dimension", type=click.IntRange(min=1), metavar="D", help="Dimension of the manifold.  [default: chosen]"
    ),
    click.option(
        "--method",
        type=click.Choice(["likelihood", "cluster-net"]),
        default="likelihood",
        show_default=True,
        help="cluster-net is the paper's algorithm, and needs --link.",
    ),
    click.option(
        "--two-sided/--one-sided",
        default=None,
        help="Whether edges join two kinds of node, each with its own ids.  [default: told from the edges]",
    ),
    click.option("--no-weight", is_flag=True, help="Use neither weights nor repeats: every row is a plain edge."),
    click.option("--undirected", is_flag=True, help="Do not use the directions of the edges."),
    anchors_option,
    seed_option,
    click.option("--force", is_flag=True, help="Go on even if the graph shows no geometry."),
    click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Most threads to use.  [default: all]"),
    click.option("--report", type=OUTPUT_PATH, metavar="FILE", help="Write a self-contained HTML report here."),
    click.option("--save", type=OUTPUT_PATH, metavar="FILE", help="Save the result here, for 'rgg-graph query'."),
]


@dataclass(frozen=True)
class FitOptions:
    """The values of the options that `fit_options` adds."""

    link: str | None
    sparsity: float | None
    dimension: int | None
    method: str
    two_sided: bool | None
    no_weight: bool
    undirected: bool
    anchors: Path | None
    seed: int
    force: bool
    threads: int | None
    report: Path | None
    save: Path | None
    page: PageOptions

    @property
    def outputs(self) -> dict[str, Path | None]:
        """The files that `run` writes, by option."""
        return {"--report": self.report, "--save": self.save}

    @cached_property
    def not_written(self) -> list[Path]:
        """The files that `run` failed to write. The command does the rest of its work, and then fails."""
        return []

    def weight(self, name: str | None, option: str) -> str | bool | None:
        """Return which weights to read, given the value of the `option` that names them."""
        if name is not None and self.no_weight:
            raise click.UsageError(f"Give {option} or --no-weight, not both.")
        return name if name is not None else None if self.no_weight else True

    @property
    def keywords(self) -> dict[str, Any]:
        """The options as `reconstruct` takes them, but for the anchors and threads."""
        return {
            "link": self.link,
            "sparsity": self.sparsity,
            "dimension": self.dimension,
            "method": self.method,
            "seed": self.seed,
            "weight": None if self.no_weight else True,
            "directed": not self.undirected,
            "two_sided": self.two_sided,
            "require_geometry": not self.force,
        }

    def typed(self, weight: str | None) -> dict[str, Any]:
        """Return those of `keywords` that were on the command line, with the name of the `weight` if that was."""
        options = {"weight": "no_weight", "directed": "undirected", "require_geometry": "force"}
        origin = click.get_current_context().get_parameter_source
        typed = {
            keyword: value
            for keyword, value in self.keywords.items()
            if origin(options.get(keyword, keyword)) is ParameterSource.COMMANDLINE
        }
        return typed if weight is None else typed | {"weight": weight}

    def run(self, graph: Any, anchors: Any = None, node_table: Any = None) -> Reconstruction:
        """Fit `graph`, which is anything that `reconstruct` takes, and write the report and result if asked for.

        `anchors` and `node_table`, if given, take the place of the files that --anchors and --node-table name.
        """
        from rgg_graph.facade import reconstruct

        check_result_name("--save", self.save)
        anchors = self.anchors if anchors is None else anchors
        if node_table is None and self.page.node_table:
            node_table = self.page.read()  # before the long fit
        return self.written(reconstruct(graph, anchors=anchors, threads=self.threads, **self.keywords), node_table)

    def written(self, result: Reconstruction, node_table: Any = None) -> Reconstruction:
        """Write the report and the result if asked for, and return the result."""
        write_report = partial(self.page.write, result, node_table=node_table)
        for path, write in ((self.save, result.save), (self.report, write_report)):
            if path:
                try:
                    write(path)
                except (OSError, InputError) as error:  # the fit took long, and its other outputs may still work
                    reason = file_failure(error) if isinstance(error, OSError) else error
                    click.echo(f"Error: {reason} Going on with the other outputs.", err=True)
                    self.not_written.append(path)
        return result


def file_failure(error: OSError) -> str:
    """Return what the system refused, as a sentence that names the file."""
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def fit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of a fit to a click command, which receives them as one argument, `fit: FitOptions`."""

    @wraps(command)
    def with_fit(*args: Any, **values: Any) -> None:
        fit = FitOptions(**{field.name: values.pop(field.name) for field in fields(FitOptions)})
        if fit.page.given and not fit.report:
            raise click.UsageError(f"{fit.page.given[0]} needs --report.")
        if values.get("group_by") is None:  # with groups, they name folders
            check_outputs(fit.outputs, fit.anchors, fit.page.node_table)
            check_report_name(fit.report)
        command(*args, fit=fit, **values)
        if fit.not_written:
            raise click.ClickException(f"Everything was written except {' and '.join(map(str, fit.not_written))}.")

    with_both = page_options(with_fit)
    for option in reversed(_OPTIONS):
        option(with_both)
    return with_both


def check_outputs(outputs: Mapping[str, Path | None], *sources: Path | None) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace each other or one of the `sources`."""
    given = {option: path for option, path in outputs.items() if path}
    for option, path in given.items():
        if path == Path("-"):
            raise InputError(f"{option} needs the name of a file, not -.")
        require_writable(path)
        if path.is_file() and any(source and source.exists() and path.samefile(source) for source in sources):
            raise InputError(f"{option} {path} would replace the input. Choose another name.")
    for (option, path), (other_option, other) in combinations(given.items(), 2):
        if path.resolve() == other.resolve() and not path.is_char_device():
            raise InputError(f"{option} and {other_option} both name {path}. Give each its own file.")


def check_report_name(path: Path | None) -> None:
    """Refuse a name that promises another format than the report's."""
    if path and path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"The report is HTML, not {path.suffix}. Name it .html.")


def check_result_name(option: str, path: Path | None) -> None:
    """Refuse a name that promises another format than a saved result's."""
    if path and path.suffix.lower() in _NOT_A_RESULT:
        raise InputError(f"{option} writes a result for 'rgg-graph query', not {path.suffix}. Name it .rgg.")


def carried_through(end_names: tuple[str, str] | None, unused: list[str]) -> None:
    """Say which of a table's columns were not used, if any."""
    from rgg_graph.adapters.columns import listed

    if unused:
        ends = "Edges run from {!r} to {!r}. ".format(*end_names) if end_names else ""
        click.echo(f"{ends}Columns carried through, and not used in the fit: {listed(unused)}.", err=True)


def describe(result: Reconstruction) -> str:
    """Return what a fit found, in a few lines for the terminal."""
    from rgg_graph.result.evidence import evidence_in_words

    report = result.report
    lines = [
        f"{result.graph.size_in_words}. Dimension {report.dimension}, {report.shape}. Unit: {report.unit}.",
        evidence_in_words(result.graph, report),
        f"Verdict: {report.verdict}. {report.reason}",
    ]
    if report.sides:
        lines.insert(1, "Two-sided: {:,} and {:,} nodes.".format(*report.sides))
    if report.anchors:
        lines.append(report.anchors.in_words)
    if not_fitted := report.components.edges_not_fitted:
        lines.append(f"Edges in components that could not be fitted, given the mean edge length: {not_fitted:,}.")
    return "\n".join(lines)
