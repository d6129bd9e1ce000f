"""`rgg-graph query`: questions to a saved result."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable
from dataclasses import asdict, replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rgg_graph.cli.options import OUTPUT_FILE, PageOptions, check_outputs, check_report_name, page_options
from rgg_graph.cli.query_session import INPUT_FILE, NODES, TABLE, Query, on_result
from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError

if TYPE_CHECKING:
    from rgg_graph.core.arrays import FloatArray
    from rgg_graph.result.route import Route

# A matrix is turned into text this many entries at a time.
_ENTRIES_A_BATCH = 2_000_000
# Enough for the closing tag and a line end.
_TAIL_BYTES = 16

_count_option = click.option(
    "-n", "--count", type=click.IntRange(min=1), metavar="N", default=100, show_default=True, help="How many to list."
)
_each_option = click.option(
    "-k", type=click.IntRange(min=1), metavar="K", default=10, show_default=True, help="How many each."
)


@click.group()
def query() -> None:
    """Ask a saved result for distances, neighbours, paths and the shape of its space.

    Each command takes a RESULT file made by 'rgg-graph fit --save', then any node ids. Put -- before ids that start
    with a dash.
    """


@query.command()
@on_result()
def summary(asked: Query) -> None:
    """Print the verdict, counts and spreads as JSON."""
    click.echo(json.dumps(asked.result.summary(), indent=2))


@query.command()
@on_result(*TABLE)
def edges(asked: Query) -> None:
    """List every edge with its distance and error."""
    asked.write(asked.result.to_frame())


@query.command()
@on_result(
    click.argument("ends", nargs=-1, metavar="[SOURCE TARGET]..."),
    click.option(
        "--pairs",
        type=INPUT_FILE,
        help="A file of pairs, in any format that 'rgg-graph fit' reads; - reads standard input.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row of --pairs names the columns."),
    *TABLE,
)
def distance(asked: Query, ends: tuple[str, ...], pairs: str | None, header: bool | None) -> None:
    """List the distance, error and probability of given pairs."""
    if bool(ends) == bool(pairs) or len(ends) % 2:
        raise click.UsageError("Give either node ids in twos, SOURCE TARGET, or --pairs FILE.")
    if pairs is None:
        ids = asked.ids(ends)
        asked.write(asked.result.pair_frame(ids[::2], ids[1::2]))
        return
    from rgg_graph.adapters.files import read_edges
    from rgg_graph.adapters.sides import prefix_sides
    from rgg_graph.core.ids import ABSENT, id_array

    asked.protect(pairs)
    listed = read_edges(pairs, weight=None, header=header, verbatim=asked.verbatim).graph
    fitted = asked.result.graph
    if fitted.prefixed and not listed.prefixed and (fitted.find(listed.ids) == ABSENT).all():
        # The file has each side's own ids, as the one that was fitted had.
        is_reversed = listed.end_names is not None and listed.end_names[::-1] == fitted.end_names
        listed = prefix_sides(listed if is_reversed else replace(listed, end_names=fitted.end_names))
    known = id_array(asked.ids(list(map(str, listed.ids))))
    asked.write(asked.result.pair_frame(known[listed.sources], known[listed.targets]))


@query.command()
@on_result(*NODES, _each_option, *TABLE)
def nearest(asked: Query, nodes: tuple[str, ...], nodes_from: str | None, k: int) -> None:
    """List the K nearest of each of NODES, or of every node."""
    asked.write(asked.result.nearest(asked.chosen(nodes, nodes_from), k))


@query.command()
@on_result(
    *NODES,
    click.option("-r", "--radius", type=click.FloatRange(min=0), metavar="R", required=True, help="In the fit's unit."),
    *TABLE,
)
def within(asked: Query, nodes: tuple[str, ...], nodes_from: str | None, radius: float) -> None:
    """List all within a radius of NODES, or of every node."""
    asked.write(asked.result.within(asked.chosen(nodes, nodes_from), radius))


@query.command()
@on_result(click.argument("source"), click.argument("target"), *TABLE)
def path(asked: Query, source: str, target: str) -> None:
    """List the steps of the shortest route along the edges."""
    _write_route(asked, asked.result.shortest_path, source, target)


@query.command()
@on_result(click.argument("source"), click.argument("target"), *TABLE)
def geodesic(asked: Query, source: str, target: str) -> None:
    """List the steps of the shortest way through the space."""
    _write_route(asked, asked.result.geodesic, source, target)


def _write_route(asked: Query, find: Callable[..., Route], source: str, target: str) -> None:
    route = find(*asked.ids([source, target]))
    if not route.nodes:
        raise InputError(f"No path joins {source!r} and {target!r}: they are in different components.")
    asked.write(route.to_frame())
    click.echo(f"Length {route.length:.4g}; the distance between the ends is {route.distance:.4g}.", err=True)


@query.command()
@on_result(*NODES, *TABLE)
def curvature(asked: Query, nodes: tuple[str, ...], nodes_from: str | None) -> None:
    """List the curvature at NODES, or at every node."""
    chosen, result = asked.chosen(nodes, nodes_from), asked.result
    _write_by_node(asked, chosen, "curvature", result.curvature(), result.curvature_errors())


@query.command()
@on_result(*NODES, *TABLE)
def density(asked: Query, nodes: tuple[str, ...], nodes_from: str | None) -> None:
    """List the density at NODES, or at every node."""
    chosen, result = asked.chosen(nodes, nodes_from), asked.result
    _write_by_node(asked, chosen, "density", result.density(), result.density_errors())


def _write_by_node(
    asked: Query, chosen: list[Hashable] | None, name: str, values: FloatArray, errors: FloatArray
) -> None:
    import pandas as pd

    graph = asked.result.graph
    rows = slice(None) if chosen is None else graph.numbers(chosen)
    nodes = pd.Series(graph.ids[rows], dtype=graph.ids.dtype)
    asked.write(pd.DataFrame({"node": nodes, name: values[rows], f"{name}_error": errors[rows]}))
    click.echo(asked.result.in_words(name), err=True)


@query.command()
@on_result()
def volume(asked: Query) -> None:
    """Print the length, area or volume of the space as JSON."""
    result = asked.result
    figures = {"volume": result.volume(), "volume_error": result.volume_error()}
    known = {name: None if isnan(value) else value for name, value in figures.items()}
    click.echo(json.dumps(known | {"unit": result.report.unit, "in_words": result.in_words("volume")}, indent=2))


@query.command()
@on_result()
def topology(asked: Query) -> None:
    """Print the Betti numbers and name of the space as JSON."""
    click.echo(json.dumps(asdict(asked.result.topology()), indent=2))


@query.command()
@on_result(*NODES, *TABLE)
def matrix(asked: Query, nodes: tuple[str, ...], nodes_from: str | None) -> None:
    """Write the matrix of distances among NODES, or all nodes."""
    import pyarrow as pa

    result, chosen = asked.result, asked.chosen(nodes, nodes_from)
    distances = result.distance_matrix(chosen)
    numbers = slice(None) if chosen is None else result.graph.numbers(chosen)
    names = list(map(str, result.graph.ids[numbers].tolist()))
    # The matrix is symmetric, so its rows serve as columns without a copy.
    table = pa.table([pa.array(names, pa.string()), *distances], ["node", *names])
    batches = table.to_batches(_ENTRIES_A_BATCH // table.num_columns + 1)
    asked.write_table(pa.Table.from_batches(batches, table.schema))
    if not_fitted := int((~result.geometry.fitted[numbers]).sum()):
        click.echo(f"Nodes in components that could not be fitted: {not_fitted:,}.", err=True)


@query.command("missing-links")
@on_result(*NODES, _count_option, *TABLE)
def missing_links(asked: Query, nodes: tuple[str, ...], nodes_from: str | None, count: int) -> None:
    """List the likeliest absent edges, at NODES or anywhere."""
    asked.write(asked.result.missing_links(count, asked.chosen(nodes, nodes_from)))


@query.command()
@on_result(
    *NODES,
    _each_option,
    click.option("--among", type=INPUT_FILE, help="A file of the only node ids to recommend, one a line."),
    *TABLE,
)
def recommend(asked: Query, nodes: tuple[str, ...], nodes_from: str | None, k: int, among: str | None) -> None:
    """List the K likeliest new links of NODES, or of every node."""
    if among == nodes_from == "-":
        raise click.UsageError("Only one of --nodes-from and --among can read standard input.")
    asked.write(asked.result.recommend(asked.chosen(nodes, nodes_from), k, asked.chosen((), among)))


@query.command("surprising-edges")
@on_result(_count_option, *TABLE)
def surprising_edges(asked: Query, count: int) -> None:
    """List the edges that the fit finds least likely."""
    asked.write(asked.result.surprising_edges(count))


@query.command()
@on_result(
    click.option("--dimensions", type=click.IntRange(min=1), metavar="D", help="How many each.  [default: 2]"),
    *TABLE,
)
def coordinates(asked: Query, dimensions: int | None) -> None:
    """List every node with coordinates for plotting."""
    asked.write(asked.result.node_frame(dimensions))


@query.command()
@on_result(
    click.option(
        "-o",
        "--output",
        type=OUTPUT_FILE,
        help="A .csv, .tsv, .csv.gz, .parquet or .geojson file.  [default: print CSV]",
    ),
    TABLE[1],
)
def positions(asked: Query) -> None:
    """List every node's position and radius, given anchors."""
    from rgg_graph.adapters.files import geojson
    from rgg_graph.anchors.geometry import require_anchored

    result = asked.result
    placement = require_anchored(result.geometry).placement
    if asked.output and asked.output.suffix.lower() in geojson.SUFFIXES:
        frame, ids = placement.anchors.frame, result.graph.ids.tolist()
        geojson.write_geojson(asked.output, frame, ids, placement.coordinates, placement.radii)
    else:
        asked.write(result.positions().reset_index())
    click.echo(result.report.anchors and result.report.anchors.in_words, err=True)


@query.command()
@on_result(click.option("--by-node", is_flag=True, help="List each node, with the mean over its edges."), *TABLE)
def barriers(asked: Query, by_node: bool) -> None:
    """Compare latent with physical distance between anchors."""
    asked.write(asked.result.node_barriers() if by_node else asked.result.barriers())


@query.command()
@on_result(click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="A .graphml file."))
def graph(asked: Query) -> None:
    """Write the graph as GraphML, with latent distances on its edges."""
    import igraph

    if asked.output is None or asked.output.suffix.lower() != ".graphml":
        raise InputError("Name the output .graphml. For a table of the edges, run 'rgg-graph query edges'.")
    annotated = asked.result.to_igraph()
    annotated.vs["name"] = list(map(str, annotated.vs["name"]))
    try:
        with whole_file(asked.output) as temporary:
            annotated.write_graphml(str(temporary))
            _require_last_tag(temporary)
    except igraph.InternalError as error:  # XML has no way to write most control characters
        raise InputError(f"Cannot write {asked.output}: {str(error).split(': ', 1)[-1]}") from None


def _require_last_tag(path: Path) -> None:
    """igraph does not notice if its last write fails, as on a full disk."""
    if path.is_file():
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            if b"</graphml>" not in file.read():
                raise OSError("The file was cut short. The disk may be full")


@query.command()
@on_result(click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="An .html file."))
@page_options
def report(asked: Query, page: PageOptions) -> None:
    """Write the self-contained HTML report."""
    if asked.output is None:
        raise InputError("The report needs a file, such as -o report.html.")
    check_report_name(asked.output)
    check_outputs({"--output": asked.output}, page.node_table)
    page.write(asked.result, asked.output)
