"""`rgg-graph fit`: a graph file in, the same edges with their distances out."""

from pathlib import Path
from typing import Any

import click

from rgg_graph.adapters.columns import listed
from rgg_graph.cli.options import OUTPUT_FILE, FitOptions, check_outputs, describe, fit_options

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@click.command()
@click.argument("edges", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("-o", "--output", type=OUTPUT_FILE, help="A .csv, .tsv, .csv.gz or .parquet file.  [default: print CSV]")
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
@fit_options
def fit(
    edges: str,
    output: Path | None,
    column: str,
    standard_errors: bool,
    overwrite: bool,
    weight: str | None,
    separator: str | None,
    verbatim: bool,
    fit: FitOptions,
    **reading: Any,
) -> None:
    """Add latent distances to the edges of a graph file.

    EDGES is an edge list (CSV, TSV, whitespace or Parquet) or a GraphML, GML, Pajek or Matrix Market file,
    compressed or not; - reads standard input. The output has one row for each edge, in the same order, with the
    input's other columns. Weights and directions are used where they say something about distance.
    """
    import pyarrow as pa

    from rgg_graph.adapters.files import read_edges, write_table
    from rgg_graph.adapters.files.new_columns import with_column, without_columns
    from rgg_graph.adapters.files.place_file import read_places
    from rgg_graph.adapters.files.writing import check_format

    output = None if output in (Path("-"), Path("/dev/stdout")) else output
    check_outputs({"--output": output, **fit.outputs}, Path("/dev/stdin" if edges == "-" else edges), fit.anchors)
    check_format(output)
    if fit.threads:
        pa.set_cpu_count(fit.threads)
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    places = fit.anchors and read_places(fit.anchors, encoding=reading["encoding"], verbatim=verbatim)
    loaded = read_edges(edges, weight=fit.weight(weight, "--weight"), separator=separator, verbatim=verbatim, **reading)
    check_format(output, loaded.table)
    # The other new columns follow a chosen name, so that one file can hold several fits.
    prefix = "" if column == "latent_distance" else f"{column}_"
    error_column, fitted_column = f"{prefix}standard_error", f"{prefix}fitted"
    table = without_columns(loaded.table, [column, error_column] if standard_errors else [column], overwrite)

    result = fit.run(loaded, places)
    table = with_column(table, column, result.edge_distances)
    if standard_errors:
        table = with_column(table, error_column, result.edge_standard_errors)
    if not result.edge_fitted.all():
        table = without_columns(table, [fitted_column], overwrite=True) if overwrite else table
        table = with_column(table, fitted_column, result.edge_fitted)
    write_table(table, output, verbatim=verbatim)
    if unused := loaded.unused_columns:
        ends = "Edges run from {!r} to {!r}. ".format(*loaded.graph.end_names) if loaded.graph.end_names else ""
        click.echo(f"{ends}Columns carried through, and not used in the fit: {listed(unused)}.", err=True)
    click.echo(describe(result), err=True)
