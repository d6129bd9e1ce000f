"""`rgg-graph fit --update`: what is said and written about the difference from the saved fit."""

from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from rgg_graph.adapters.files import write_table
from rgg_graph.adapters.files.new_columns import with_column
from rgg_graph.result.reconstruction import Reconstruction
from rgg_graph.result.renewal import changed_rows


def finish_update(
    path: Path, old: Reconstruction | None, new: Reconstruction, table: pa.Table, changes: Path | None, verbatim: bool
) -> None:
    """Write the rows that changed, and only then save the fit, so that a run which fails can be repeated."""
    is_new, moved = changed_rows(old, new) if old else (np.ones(len(table), bool), np.zeros(len(table), bool))
    if changes:
        kept = is_new | moved
        marked = with_column(table.filter(kept), "change", np.where(is_new[kept], "new", "moved"))
        write_table(marked, changes, verbatim=verbatim)
    new.save(path)
    if (update := new.report.update) is None:
        click.echo(f"{path} did not exist. It now holds this first fit.", err=True)
        return
    click.echo(
        f"{'A new fit replaces' if update.afresh else 'Updated'} {path}. {update.reason}\n"
        f"Nodes: {update.nodes_added:,} added, {update.nodes_removed:,} removed. Edges: {update.edges_added:,} added, "
        f"{update.edges_removed:,} removed, {update.weights_changed:,} with another weight.\n"
        f"Rows: {is_new.sum():,} new, {moved.sum():,} moved by more than their standard error.",
        err=True,
    )
