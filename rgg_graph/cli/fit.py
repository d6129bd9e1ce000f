"""`rgg-graph fit`: a graph file in, the same edges with their distances out."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rgg_graph.cli.options import (
    OUTPUT_FILE,
    OUTPUT_PATH,
    FitOptions,
    carried_through,
    check_outputs,
    check_result_name,
    describe,
    fit_options,
)

if TYPE_CHECKING:
    from rgg_graph.adapters.files.new_columns import NewColumns

_NEEDS = {"--changes": "--update", "--summary": "--group-by", "--workers": "--group-by", "--scheduler": "--group-by"}
_EXCLUDES = {
    ("--update", "--save"): "an update is saved in the place of the old fit",
    ("--changes", "--group-by"): "changed rows are found for one graph only",
    ("--workers", "--scheduler"): "a cluster has its own workers",
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@click.command()
@click.argument("edges", type=click.Path(exists=True, allow_dash=True))
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    metavar="FILE",
    help="A .csv, .tsv, .csv.gz or .parquet file.  [default: print CSV]",
)
@click.option("--column", metavar="NAME", default="latent_distance", show_default=True, help="Name of the new column.")
@click.option("--standard-errors", is_flag=True, help="Add each distance's standard error.")
@click.option("--overwrite", is_flag=True, help="Replace input columns that have the names of the new ones.")
@click.option("--source", metavar="COLUMN", help="Column of the edges' starts, by name or by number from 1.")
@click.option("--target", metavar="COLUMN", help="Column of the edges' ends.")
@click.option("--weight", metavar="COLUMN", help="Column or attribute of the edges' weights.  [default: weight]")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--separator", metavar="CHAR", help="The character between columns, 'tab' or 'space'.")
@click.option("--comments/--no-comments", default=None, help="Whether lines that start with # or % are comments.")
@click.option("--node-id", metavar="ATTRIBUTE", help="Node attribute to use as the id, where a file lists its nodes.")
@click.option("--encoding", metavar="NAME", help="Encoding of the text.  [default: UTF-8]")
@click.option("--verbatim", is_flag=True, help="Neither trim ids nor guard text against spreadsheets.")
@click.option(
    "--update",
    type=OUTPUT_PATH,
    metavar="FILE",
    help="Go on from the fit saved here, if any, and save the new one in its place.",
)
@click.option("--changes", type=OUTPUT_FILE, help="With --update, also write the rows that are new or have moved.")
@click.option(
    "--group-by",
    metavar="COLUMN",
    help="Fit a graph for each value of this column. --save, --report and --update then name folders.",
)
@click.option("--summary", type=OUTPUT_FILE, help="The table with a row for each group.  [default: beside the output]")
@click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Groups to fit at once.  [default: one a core]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Fit the groups on a Dask cluster, such as tcp://host:8786.")
@fit_options
def fit(
    edges: str,
    output: Path | None,
    column: str,
    standard_errors: bool,
    overwrite: bool,
    weight: str | None,
    separator: str | None,
    update: Path | None,
    changes: Path | None,
    group_by: str | None,
    summary: Path | None,
    workers: int | None,
    scheduler: str | None,
    fit: FitOptions,
    **reading: Any,
) -> None:
    """Add latent distances to the edges of a graph file.

    EDGES is an edge list (CSV, TSV, whitespace or Parquet) or a GraphML, GML, Pajek or Matrix Market file,
    compressed or not; - reads standard input. The output has one row for each edge, in the same order, with the
    input's other columns. Weights and directions are used where they say something about distance.

    With --group-by, EDGES is a table or a folder of Parquet files, and need not fit in memory.
    """
    _check_combination(edges, click.get_current_context().params)
    if group_by is not None and (refused := [option for option in fit.page.given if option != "--static"]):
        raise click.UsageError(f"{refused[0]} is for one graph. Give --save, and use 'rgg-graph query report'.")
    import pyarrow as pa

    from rgg_graph.adapters.files.edge_file import ReadOptions
    from rgg_graph.adapters.files.new_columns import NewColumns

    if fit.threads:
        pa.set_cpu_count(fit.threads)
    output = None if output in (Path("-"), Path("/dev/stdout")) else output
    reading |= {"weight": fit.weight(weight, "--weight"), "separator": _SEPARATOR_NAMES.get(separator or "", separator)}
    columns, given = NewColumns(column, standard_errors, overwrite), fit.typed(weight)
    if group_by is None:
        _fit_one(edges, output, update, changes, reading, columns, fit, given)
    else:
        from rgg_graph.cli.fit_groups import Grouping, fit_in_groups

        grouping = Grouping(group_by, summary, workers, scheduler, update)
        fit_in_groups(edges, output, grouping, ReadOptions(**reading), columns, fit, given)


def _check_combination(edges: str, values: dict[str, Any]) -> None:
    given = {f"--{name.replace('_', '-')}" for name, value in values.items() if value is not None}
    for option, needed in _NEEDS.items():
        if option in given and needed not in given:
            raise click.UsageError(f"{option} needs {needed}.")
    for (option, other), reason in _EXCLUDES.items():
        if {option, other} <= given:
            raise click.UsageError(f"Give {option} or {other}, not both: {reason}.")
    if "--group-by" not in given and edges != "-" and Path(edges).is_dir():
        raise click.UsageError(f"{edges} is a folder. Name a file or, for a folder of Parquet files, give --group-by.")


def _fit_one(
    edges: str,
    output: Path | None,
    update: Path | None,
    changes: Path | None,
    reading: dict[str, Any],
    columns: NewColumns,
    fit: FitOptions,
    given: dict[str, Any],
) -> None:
    from rgg_graph.adapters.files import read_edges, write_table
    from rgg_graph.adapters.files.place_file import read_places
    from rgg_graph.adapters.files.writing import check_format

    outputs = {"--output": output, "--update": update, "--changes": changes, **fit.outputs}
    check_outputs(outputs, Path("/dev/stdin" if edges == "-" else edges), fit.anchors, fit.page.node_table)
    check_result_name("--update", update)
    check_format(output)
    check_format(changes)
    verbatim, old = reading["verbatim"], None
    places = read_places(fit.anchors, encoding=reading["encoding"], verbatim=verbatim) if fit.anchors else None
    if update and update.exists():
        from rgg_graph.result.reconstruction import load
        from rgg_graph.result.renewal import renewed, require_same_options

        old = load(update, threads=fit.threads)
        require_same_options(old, given, places)  # before a long read
        if "weight" not in given:
            reading = reading | {"weight": old.graph.weight_name or True}
    loaded = read_edges(edges, **reading)
    for path in [output, changes] if changes else [output]:
        check_format(path, loaded.table)
    table = columns.with_room(loaded.table)
    nodes = fit.page.read(loaded, encoding=reading["encoding"], verbatim=verbatim) if fit.page.given else None

    result = fit.written(renewed(old, loaded.graph, given, places), nodes) if old else fit.run(loaded, places, nodes)
    errors = result.edge_standard_errors if columns.standard_errors else None
    table = columns.added(
        table, result.edge_distances, errors, None if result.edge_fitted.all() else result.edge_fitted
    )
    write_table(table, output, verbatim=verbatim)
    carried_through(loaded.graph.end_names, loaded.unused_columns)
    click.echo(describe(result), err=True)
    if update:
        from rgg_graph.cli.fit_update import finish_update

        finish_update(update, old, result, table, changes, verbatim)
