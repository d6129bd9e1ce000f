"""The options that the `rgg-graph neo4j` commands share."""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., Any]


def _stacked(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _parse_parameters(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        parameters = json.loads(text or "{}")
    except json.JSONDecodeError:
        parameters = None
    if not isinstance(parameters, dict):
        raise click.BadParameter("""must be a JSON object, such as '{"year": 2020}'.""")
    return parameters


# There is no --password: other users of the machine can see a command's arguments.
_CONNECTION = {
    "uri": ("--uri", "URI", "The server.  [default: NEO4J_URI, or neo4j://localhost:7687]"),
    "username": (
        "--username",
        "NAME",
        "The password is NEO4J_PASSWORD, or asked for.  [default: NEO4J_USERNAME, or neo4j]",
    ),
    "database": ("--database", "NAME", "[default: NEO4J_DATABASE, or the user's home database]"),
    "key_property": ("--key-property", "NAME", "The id: a node property, unique in a label.  [default: element ids]"),
    "query": ("--query", "CYPHER", "Read with a query that returns `relationship`, or `source` and `target` nodes."),
}
_graph_options = _stacked(
    click.option("-l", "--label", "node_labels", metavar="LABEL", multiple=True, help="Repeatable.  [default: all]"),
    click.option(
        "-t",
        "--type",
        "relationship_types",
        metavar="TYPE",
        multiple=True,
        help="Relationship type; repeatable; '*' for all.  [default: the only one]",
    ),
    *(click.option(flag, metavar=metavar, help=text) for flag, metavar, text in _CONNECTION.values()),
    click.option("--parameters", metavar="JSON", callback=_parse_parameters, help="The query's parameters."),
    click.option(
        "--retry-seconds",
        type=click.FloatRange(min=0),
        metavar="S",
        help="How long to wait for a server that has gone away or is out of memory.  [default: 30]",
    ),
)

batch_size_option = click.option(
    "--batch-size", type=click.IntRange(min=1), metavar="N", help="Most rows in a transaction.  [default: 10000]"
)

name_options = _stacked(
    click.option(
        "--write-property",
        metavar="NAME",
        default="latent_distance",
        show_default=True,
        help="Relationship property of the distance.",
    ),
    click.option("--standard-error-property", metavar="NAME", help="Relationship property of its standard error."),
    click.option("--coordinates-property", metavar="NAME", help="Node property of the list of coordinates."),
    click.option(
        "--position-property",
        metavar="NAME",
        help="Node property of the point that anchors give; its radius goes to NAME_radius_95.",
    ),
    *(
        click.option(
            f"--{name}-property",
            metavar="NAME",
            help=f"Node property of the {name}; its error goes to NAME_standard_error.",
        )
        for name in ("curvature", "density")
    ),
    click.option("--write-relationship-type", metavar="TYPE", help="Type of the relationships to the nearest nodes."),
    click.option("--suggest-type", metavar="TYPE", help="Type of the relationships to the likeliest new links."),
)

extent_options = _stacked(
    click.option("--dimensions", type=click.IntRange(min=1), metavar="N", help="Coordinates a node.  [default: 2]"),
    click.option(
        "--top-k",
        type=click.IntRange(min=1),
        metavar="K",
        default=10,
        show_default=True,
        help="Nearest nodes, and suggestions, a node.",
    ),
    click.option("--suggest-from", metavar="LABEL", multiple=True, help="Suggest only for these nodes; repeatable."),
    click.option("--suggest-to", metavar="LABEL", multiple=True, help="Suggest only these nodes; repeatable."),
)

evidence_options = _stacked(
    click.option(
        "--weight-property",
        metavar="NAME",
        help="Relationship property, or query column, of the weights.  [default: weight]",
    ),
    click.option(
        "--anchor-property", metavar="NAME", help="Node property that holds a point where the position is known."
    ),
)

result_option = click.option(
    "--result",
    "saved",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use a result that --save wrote, and do not fit.",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")


def graph_options(command: Command) -> Command:
    """Add the options that choose a server and a graph; the command receives an open `stored: Neo4jGraph`."""

    @wraps(command)
    def with_graph(**values: Any) -> Any:
        from rgg_graph.adapters.neo4j import Neo4jGraph

        # The driver logs what it then raises, and Python prints a log that nobody handles.
        logging.getLogger("neo4j").addHandler(logging.NullHandler())
        names = [*_CONNECTION, "node_labels", "relationship_types", "parameters", "batch_size", "retry_seconds"]
        given = {name: value for name in names if (value := values.pop(name, None)) is not None}
        if "NEO4J_PASSWORD" not in os.environ and sys.stdin.isatty():
            given["password"] = click.prompt("Neo4j password", "", hide_input=True, show_default=False, err=True)
        with Neo4jGraph.connect(**given) as stored:
            return command(stored=stored, **values)

    return _graph_options(with_graph)
