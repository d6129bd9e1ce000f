"""The options of every command that fits a graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rgg_graph.core.atomic import require_writable
from rgg_graph.core.errors import InputError

if TYPE_CHECKING:
    from rgg_graph.result.reconstruction import Reconstruction

OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", default=0, show_default=True, help="Seed of the random choices."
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
    seed_option,
    click.option("--force", is_flag=True, help="Go on even if the graph shows no geometry."),
    click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Most threads to use.  [default: all]"),
    click.option("--report", type=OUTPUT_FILE, help="Write a self-contained HTML report here."),
    click.option("--save", type=OUTPUT_FILE, help="Save the result here, for 'rgg-graph query'."),
]


@dataclass(frozen=True)
class FitOptions:
    """The values of the options that `fit_options` adds."""

    link: str | None
    sparsity: float | None
    dimension: int | None
    method: str
    seed: int
    force: bool
    threads: int | None
    report: Path | None
    save: Path | None

    @property
    def outputs(self) -> dict[str, Path | None]:
        """The files that `run` writes, by option."""
        return {"--report": self.report, "--save": self.save}

    def run(self, graph: Any) -> Reconstruction:
        """Fit `graph`, which is anything that `reconstruct` takes, and write the report and result if asked for."""
        from rgg_graph.facade import reconstruct

        result = reconstruct(
            graph,
            link=self.link,
            sparsity=self.sparsity,
            dimension=self.dimension,
            method=self.method,
            seed=self.seed,
            require_geometry=not self.force,
            threads=self.threads,
        )
        if self.save:
            result.save(self.save)
        if self.report:
            result.write_report(self.report)
        return result


def fit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of a fit to a click command, which receives them as one argument, `fit: FitOptions`."""

    @wraps(command)
    def with_fit(*args: Any, **values: Any) -> Any:
        fit = FitOptions(**{field.name: values.pop(field.name) for field in fields(FitOptions)})
        check_outputs(fit.outputs)
        return command(*args, fit=fit, **values)

    for option in reversed(_OPTIONS):
        option(with_fit)
    return with_fit


def check_outputs(outputs: dict[str, Path | None], source: Path | None = None) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace each other or the `source` file."""
    given = {option: path for option, path in outputs.items() if path}
    for option, path in given.items():
        if path == Path("-"):
            raise InputError(f"{option} needs the name of a file, not -.")
        require_writable(path)
        if source and source.exists() and path.is_file() and path.samefile(source):
            raise InputError(f"{option} {path} would replace the input. Choose another name.")
    for (option, path), (other_option, other) in combinations(given.items(), 2):
        if path.resolve() == other.resolve() and not path.is_char_device():
            raise InputError(f"{option} and {other_option} both name {path}. Give each its own file.")


def describe(result: Reconstruction) -> str:
    """Return what a fit found, in a few lines for the terminal."""
    report = result.report
    lines = [
        f"{result.graph.size_in_words}. Dimension {report.dimension}, {report.shape}. Unit: {report.unit}.",
        f"Verdict: {report.verdict}. {report.reason}",
    ]
    if not_fitted := report.components.edges_not_fitted:
        lines.append(f"Edges in components that could not be fitted, given the mean edge length: {not_fitted:,}.")
    return "\n".join(lines)
