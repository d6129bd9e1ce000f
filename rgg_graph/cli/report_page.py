"""The options of every command that writes a report: its names, its colours and what it holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rgg_graph.adapters.files.edge_file import EdgeFile
    from rgg_graph.adapters.node_tables import NodeTable
    from rgg_graph.result.reconstruction import Reconstruction

_PAGE_OPTIONS = [
    click.option(
        "--node-table",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A table with a row for each node, or a graph file, for the report's names and colours.",
    ),
    click.option("--node-name", metavar="NAME", help="The nodes' attribute that names them in the report."),
    click.option("--colour-by", metavar="NAME", multiple=True, help="An attribute to colour the map by. Repeatable."),
    click.option("--focus", metavar="NODE", multiple=True, help="A node that the map must hold. Repeatable."),
    click.option("--static", is_flag=True, help="Make the report's map a picture, which lists no ids or edges."),
]


@dataclass(frozen=True)
class PageOptions:
    """The values of the options that `page_options` adds."""

    node_table: Path | None
    node_name: str | None
    colour_by: tuple[str, ...]
    focus: tuple[str, ...]
    static: bool

    def __post_init__(self) -> None:
        if self.static and (self.colour_by or self.focus):
            raise click.UsageError("--colour-by and --focus are for the interactive map, which --static leaves out.")

    @property
    def given(self) -> list[str]:
        """The options that were given."""
        return [f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value]

    @property
    def columns(self) -> list[str]:
        """The nodes' attributes that were asked for."""
        return list(dict.fromkeys(filter(None, (self.node_name, *self.colour_by))))

    def read(self, listed: EdgeFile | None = None, **reading: Any) -> NodeTable | None:
        """Return --node-table or else the nodes `listed` with the edges, if any are asked for and have the columns."""
        from rgg_graph.adapters.files.node_file import listed_nodes, read_node_table

        if self.node_table:
            table = read_node_table(self.node_table, self.columns, **reading)
        elif listed and self.columns:
            table = listed_nodes(listed)
        else:
            return None
        table.chosen(self._name, self.colour_by)
        return table

    def write(self, result: Reconstruction, path: Path, node_table: Any = None) -> None:
        """Write the report. `node_table`, if given, takes the place of the file that --node-table names."""
        from rgg_graph.adapters.places import ids_that_print_as

        result.write_report(
            path,
            self.node_table if node_table is None else node_table,
            node_name=self._name,
            colour_by=self.colour_by,
            focus=ids_that_print_as(result.graph, self.focus) if self.focus else None,
            static=self.static,
        )
        if not self.static:
            click.echo(
                f"The map in {path} holds node ids and edges. For a report without them, give --static.", err=True
            )

    @property
    def _name(self) -> str | bool:
        """To give a table of nodes is to ask for its names. To colour by a graph's own attribute is not."""
        return self.node_name or self.node_table is not None


def page_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of the report to a click command, which receives them as one argument, `page: PageOptions`."""

    @wraps(command)
    def with_page(*args: Any, **values: Any) -> Any:
        page = PageOptions(**{field.name: values.pop(field.name) for field in fields(PageOptions)})
        return command(*args, page=page, **values)

    for option in reversed(_PAGE_OPTIONS):
        option(with_page)
    return with_page
