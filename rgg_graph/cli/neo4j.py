"""`rgg-graph neo4j`: estimate, stats, stream, write and remove."""

from __future__ import annotations

import json
import time
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from rgg_graph.cli.neo4j_options import (
    batch_size_option,
    evidence_options,
    extent_options,
    graph_options,
    json_option,
    name_options,
    result_option,
)
from rgg_graph.cli.options import OUTPUT_FILE, FitOptions, check_outputs, check_result_name, describe, fit_options
from rgg_graph.queries import cypher

if TYPE_CHECKING:
    from collections.abc import Callable

    from rgg_graph.adapters.neo4j import Neo4jGraph, Removal, Stats, WriteSummary
    from rgg_graph.core.graph import Graph
    from rgg_graph.result.reconstruction import Reconstruction

# Options of `write` that mean nothing without one of some others.
_NEEDS = {
    "dimensions": ["coordinates_property"],
    "top_k": ["write_relationship_type", "suggest_type"],
    "suggest_from": ["suggest_type"],
    "suggest_to": ["suggest_type"],
}


@click.group()
def neo4j() -> None:
    """Read a graph from Neo4j and write distances back.

    The login comes from NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE. Only write and remove
    change the database.
    """


@neo4j.command()
@graph_options
@json_option
def estimate(stored: Neo4jGraph, as_json: bool) -> None:
    """Count the graph, and estimate the memory of a fit."""
    size = stored.estimate()
    text = (
        f"{size.node_count:,} nodes, {size.relationship_count:,} relationships.\n"
        f"A fit takes about {size.required_bytes / 2**20:,.0f} MiB on this machine, "
        f"and {size.available_bytes / 2**20:,.0f} MiB are available."
    )
    click.echo(json.dumps(asdict(size), indent=2) if as_json else text)


@neo4j.command()
@graph_options
@json_option
@result_option
@evidence_options
@fit_options
def stats(
    stored: Neo4jGraph,
    as_json: bool,
    saved: Path | None,
    weight_property: str | None,
    anchor_property: str | None,
    fit: FitOptions,
) -> None:
    """Fit the graph and print a summary."""
    result, seconds = _result(stored, fit, saved, weight_property, anchor_property)
    _print_summary(stored.stats(result), result, seconds, as_json)


@neo4j.command()
@graph_options
@click.option("-o", "--output", type=OUTPUT_FILE, help="A .csv, .tsv, .csv.gz or .parquet file.  [default: print CSV]")
@click.option("--verbatim", is_flag=True, help="Do not guard keys against spreadsheets.")
@result_option
@evidence_options
@fit_options
def stream(
    stored: Neo4jGraph,
    output: Path | None,
    verbatim: bool,
    saved: Path | None,
    weight_property: str | None,
    anchor_property: str | None,
    fit: FitOptions,
) -> None:
    """Fit the graph and print each relationship's distance."""
    from rgg_graph.adapters.files import write_table
    from rgg_graph.adapters.files.writing import check_format

    output = None if output == Path("-") else output
    check_outputs({"--output": output, **fit.outputs}, saved, fit.anchors, fit.page.node_table)
    check_format(output)
    result, _ = _result(stored, fit, saved, weight_property, anchor_property)
    table = stored.stream(result)
    if result.graph.ids.dtype == object:  # a file's column has one type, and keys may mix integers and text
        table = table.astype({"source": str, "target": str})
    write_table(table, output, verbatim=verbatim)
    click.echo(describe(result), err=True)


@neo4j.command()
@graph_options
@name_options
@extent_options
@click.option(
    "--update",
    type=OUTPUT_FILE,
    help="Go on from the fit in this file, write only what is new or has moved, and save it there. Made if missing.",
)
@click.option("--overwrite", is_flag=True, help="Replace values, nearest nodes and suggestions of another fit.")
@click.option(
    "--leftovers",
    type=click.Choice(["stop", "keep", "remove"]),
    default="stop",
    show_default=True,
    help="What to do if an earlier fit would stay beside this one.",
)
@batch_size_option
@json_option
@result_option
@evidence_options
@fit_options
def write(
    stored: Neo4jGraph,
    as_json: bool,
    saved: Path | None,
    weight_property: str | None,
    anchor_property: str | None,
    update: Path | None,
    fit: FitOptions,
    **outputs: Any,
) -> None:
    """Fit the graph and store each relationship's distance.

    Standard errors, values on nodes, nearest nodes and suggestions are written if you name them.
    A write that was cut short is finished by running it again.
    """
    for option, needed in _NEEDS.items():
        if _given(option) and all(outputs[name] is None for name in needed):
            raise click.UsageError(f"{_flag(option)} needs {' or '.join(map(_flag, needed))}.")
    if update and (saved or fit.save):
        raise click.UsageError(f"--update loads and saves its own file. Leave out {'--result' if saved else '--save'}.")
    check_result_name("--update", update)
    check_outputs({"--update": update, **fit.outputs}, fit.anchors, fit.page.node_table)
    saved = update if update and update.exists() else saved
    if outputs["position_property"] is not None and not (anchor_property or fit.anchors or saved):
        raise click.UsageError("--position-property needs known positions: give --anchor-property or --anchors.")
    on_nodes = (outputs[f"{name}_property"] for name in ("position", "coordinates", "curvature", "density"))
    if anchor_property is not None and anchor_property in on_nodes:
        raise click.UsageError(
            f"{anchor_property!r} holds the anchors, which are never written over. Choose another property to write."
        )

    def checked(graph: Graph) -> Graph:
        from rgg_graph.adapters.neo4j.renewal import note_path

        # What an earlier update wrote is in nobody's way, and only its fit can tell that from what is.
        goes_on = update and (saved or note_path(update).exists())
        if not goes_on and (values := stored.check_write(**outputs)):
            note = f"{values:,} values are stored already. Unless the fit gives the same ones, nothing will be written."
            click.echo(note, err=True)
        ours = outputs["write_property"], outputs["standard_error_property"]
        return replace(graph, other_numbers=tuple(name for name in graph.other_numbers if name not in ours))

    old, lines = None, []
    if update and saved:
        old, result, seconds = _updated(stored, fit, update, weight_property, anchor_property, checked)
    else:
        result, seconds = _result(stored, fit, saved, weight_property, anchor_property, checked)
    done: WriteSummary
    if update:
        done = stored.update(old, result, update, **outputs)
        lines.append(f"{'Saved a new fit to' if done.afresh else 'Updated'} {update}. {done.reason}")
        if done.writes_missed:
            lines.append(f"{done.writes_missed:,} writes are left to the next update, as the graph changed meanwhile.")
    else:
        done = stored.write(result, **outputs)
    counts = {
        f"distances to {outputs['write_property']!r}": done.distances_written,
        f"standard errors to {outputs['standard_error_property']!r}": done.standard_errors_written,
        f"nodes' coordinates to {outputs['coordinates_property']!r}": done.coordinates_written,
        f"nodes' positions to {outputs['position_property']!r}": done.positions_written,
        f"nodes' curvatures to {outputs['curvature_property']!r}": done.curvatures_written,
        f"nodes' densities to {outputs['density_property']!r}": done.densities_written,
        f"{outputs['write_relationship_type']} relationships": done.nearest_written,
        f"{outputs['suggest_type']} relationships": done.suggestions_written,
    }
    lines.append(f"Wrote {_counted(counts)}.")
    lines += [result.in_words(name) for name in ("curvature", "density") if outputs[f"{name}_property"]]
    if done.values_unchanged:
        lines.append(f"{done.values_unchanged:,} values were {'within their errors' if old else 'in place'} already.")
    if deleted := done.nearest_deleted + done.suggestions_deleted:
        lines.append(f"Deleted {deleted:,} relationships of an earlier write that no longer hold.")
    if done.leftovers_removed:
        lines.append(f"Removed {done.leftovers_removed:,} values and relationships that an earlier fit left.")
    if done.relationships_not_fitted and done.distances_written:
        lines.append(f"Those that were not fitted have '{outputs['write_property']}_fitted' set to false.")
    _print_summary(done, result, seconds, as_json, *lines)


@neo4j.command()
@graph_options
@name_options
@click.option("--keep-distances", is_flag=True, help="Remove only the other things named.")
@click.option("--force", is_flag=True, help="Also remove what no fit could have written.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@batch_size_option
@json_option
def remove(stored: Neo4jGraph, keep_distances: bool, force: bool, yes: bool, as_json: bool, **names: Any) -> None:
    """Remove what write stored, after asking.

    Values that no fit could have written stay. Of the named relationship types, only those that write created go,
    and of those only the ones without properties of yours.
    """

    def counted(removal: Removal) -> str:
        return _counted(
            {
                f"values of {names['write_property']!r} from relationships": removal.distances,
                "marks on distances that were not fitted": removal.marks,
                f"values of {names['standard_error_property']!r} from relationships": removal.standard_errors,
                f"values of {names['coordinates_property']!r} from nodes": removal.coordinates,
                f"values of {names['position_property']!r} from nodes": removal.positions,
                "radii of positions": removal.radii,
                f"values of {names['curvature_property']!r} from nodes": removal.curvatures,
                f"values of {names['density_property']!r} from nodes": removal.densities,
                "standard errors from nodes": removal.curvature_errors + removal.density_errors,
                f"{names['write_relationship_type']} relationships that rgg-graph created": removal.nearest,
                f"{names['suggest_type']} suggestions that rgg-graph created": removal.suggestions,
            }
        )

    def confirm(found: Removal) -> bool:
        try:
            return yes or click.confirm(f"Remove {counted(found)}?", abort=True, err=True)
        except click.Abort:
            raise click.ClickException("Nothing was removed. Answer y, or pass --yes.") from None

    if keep_distances:
        names["write_property"] = None
    removed = stored.remove(**names, confirm=confirm, force=force)
    click.echo(json.dumps(asdict(removed), indent=2) if as_json else f"Removed {counted(removed)}.")
    if removed.values_kept or removed.nearest_kept or removed.suggestions_kept:
        kept = {
            "values that no fit could have written": removed.values_kept,
            f"{names['write_relationship_type']} relationships that have properties of yours": removed.nearest_kept,
            f"{names['suggest_type']} suggestions that have properties of yours": removed.suggestions_kept,
        }
        click.echo(f"Kept {_counted(kept)}. --force removes them too, except your own points.", err=True)


@neo4j.command()
@click.argument("name", required=False)
def recipe(name: str | None) -> None:
    """Print Cypher that uses the written values.

    Without NAME, list the recipes.
    """
    if name is not None:
        click.echo(cypher.recipe(name), nl=False)
        return
    for known in cypher.recipe_names():
        click.echo(f"{known:20}{cypher.recipe(known).splitlines()[0].removeprefix('// ')}")


def _given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing"


def _anchors(stored: Neo4jGraph, fit: FitOptions, anchor_property: str | None) -> Callable[[], Any]:
    """Return what gives any anchors once the graph has been read."""
    if anchor_property is not None and fit.anchors:
        raise click.UsageError("Give --anchor-property or --anchors, not both.")
    return lambda: fit.anchors if anchor_property is None else stored.anchors(anchor_property)


def _node_table(stored: Neo4jGraph, fit: FitOptions) -> Any:
    """Return what names and colours the report's nodes: --node-table, or else any properties that were asked for."""
    page = fit.page
    return stored.node_table(page.columns) if page.columns and not page.node_table else page.read()


def _result(
    stored: Neo4jGraph,
    fit: FitOptions,
    saved: Path | None,
    weight_property: str | None,
    anchor_property: str | None,
    checked: Callable[[Graph], Graph] = lambda graph: graph,
) -> tuple[Reconstruction, float]:
    """Return the saved result, or read the graph and fit it once it is `checked`; and the seconds of the fit."""
    anchors = _anchors(stored, fit, anchor_property)
    if saved is None:
        graph = checked(stored.read_graph(fit.weight(weight_property, "--weight-property")))
        known, described, started = anchors(), _node_table(stored, fit), time.perf_counter()
        return fit.run(graph, known, described), time.perf_counter() - started
    from rgg_graph.result.reconstruction import load

    for option in ("weight_property", *(field.name for field in fields(fit))):
        if option not in ("threads", "anchors") and _given(option):
            raise click.UsageError(f"{_flag(option)} belongs to a fit, and with --result there is none.")
    result, known = load(saved, threads=fit.threads), anchors()
    return result if known is None else result.anchored(known), 0.0


def _updated(
    stored: Neo4jGraph,
    fit: FitOptions,
    path: Path,
    weight_property: str | None,
    anchor_property: str | None,
    checked: Callable[[Graph], Graph],
) -> tuple[Reconstruction, Reconstruction, float]:
    """Return the saved result, its update to the graph as it is now, and the seconds of that."""
    from rgg_graph.adapters.place_sources import as_places
    from rgg_graph.result.reconstruction import load
    from rgg_graph.result.renewal import require_same_options

    anchors, weight = _anchors(stored, fit, anchor_property), fit.weight(weight_property, "--weight-property")
    old = load(path, threads=fit.threads)
    require_same_options(old, fit.typed(weight_property), None)
    graph = checked(stored.read_graph((old.graph.weight_name or True) if weight is True else weight))
    known, described, started, start = anchors(), _node_table(stored, fit), time.perf_counter(), old
    if fit.force and (choices := old.report.choices):
        start = replace(old, report=replace(old.report, choices=replace(choices, require_geometry=False)))
    result = start.update(graph, weight=None if weight is None else True)
    if known is not None:
        result = result.anchored(as_places(known).within(result.graph))
    return old, fit.written(result, described), time.perf_counter() - started


def _print_summary(summary: Stats, result: Reconstruction, fit_seconds: float, as_json: bool, *more: str) -> None:
    figures = asdict(summary)
    figures["seconds"] = {"read": summary.seconds["read"], "fit": fit_seconds} | summary.seconds
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    spread = summary.fit["latent_distance"]
    lines = [describe(result)]
    if spread["mean"] is not None:
        shown = ("min", "median", "mean", "max")
        lines.append("Distances: " + ", ".join(f"{name} {spread[name]:.3g}" for name in shown) + ".")
    lines.extend(more)
    if apart := summary.relationships_between_components:
        lines.append(f"{apart:,} relationships that are no edge lie between components, and have no distance.")
    if summary.relationships_skipped:
        lines.append(f"{summary.relationships_skipped:,} relationships are not in the result, and have no distance.")
    lines.append("Seconds: " + ", ".join(f"{phase} {took:.1f}" for phase, took in figures["seconds"].items()) + ".")
    click.echo("\n".join(lines))
