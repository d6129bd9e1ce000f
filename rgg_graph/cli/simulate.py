"""`rgg-graph simulate`: a random geometric graph, with the truth behind it."""

from pathlib import Path
from typing import Any

import click

from rgg_graph.cli.options import OUTPUT_FILE, check_outputs, seed_option


@click.command()
@click.option("-n", "--nodes", type=int, metavar="N", default=2000, show_default=True, help="Number of nodes.")
@click.option("--space", metavar="NAME", default="sphere", show_default=True, help="Or torus, box, hyperbolic, cigar.")
@click.option("--dimension", type=int, metavar="D", help="Dimension of a sphere, torus or box.  [default: 2]")
@click.option(
    "--link",
    metavar="FAMILY[:SCALE]",
    default="gaussian",
    show_default=True,
    help="Or exponential, linear, logistic, power, step. Without a scale, --mean-degree sets it.",
)
@click.option("--sparsity", type=float, metavar="S", help="The factor on the link.  [default: 1]")
@click.option(
    "--mean-degree", type=float, metavar="K", help="Sets the link's scale, or else the sparsity.  [default: 20]"
)
@click.option("--density-ratio", type=float, metavar="R", default=1.0, help="Highest density of nodes over the lowest.")
@click.option("--clumps", type=int, metavar="N", default=1, help="Number of peaks of an uneven density.")
@click.option("--hubs", type=float, metavar="SIGMA", default=0.0, help="Spread of the log of the nodes' weights.")
@click.option("--false-edges", type=float, metavar="SHARE", default=0.0, help="Share of edges that ignore distance.")
@click.option("--bipartite", is_flag=True, help="Join nodes only across two sides.")
@click.option("--neighbours", type=int, metavar="K", help="In place of a link, point from each node to its K nearest.")
@click.option("--edge-weights", type=click.Choice(["counts", "lengths"]), help="Add a column 'weight' of this kind.")
@seed_option
@click.option("-o", "--output", type=OUTPUT_FILE, help="A .csv, .tsv, .csv.gz or .parquet file.  [default: print CSV]")
@click.option("--points", type=OUTPUT_FILE, help="Also write each node's true coordinates here.")
def simulate(output: Path | None, points: Path | None, **model: Any) -> None:
    """Draw a random geometric graph with known distances.

    Nodes at geodesic distance t are joined with probability sparsity * link(t). The output has the columns source,
    target, any weight, and true_distance; 'rgg-graph fit' reads it as it is.
    """
    import pyarrow as pa

    from rgg_graph.adapters.files.writing import check_format, write_table
    from rgg_graph.simulation.model import simulate

    output = None if output == Path("-") else output
    check_outputs({"--output": output, "--points": points})
    check_format(output)
    check_format(points)
    world = simulate(**model)
    graph = world.graph
    if points:
        columns = {"node": graph.ids} | {f"x{axis}": values for axis, values in enumerate(world.points.T, 1)}
        extras = {
            name: values for name, values in (("weight", world.weights), ("side", world.sides)) if values is not None
        }
        write_table(pa.table(columns | extras), points)
    weights = {} if world.edge_weights is None else {"weight": world.edge_weights}
    edges = {"source": graph.sources, "target": graph.targets, **weights, "true_distance": world.edge_distances}
    write_table(pa.table(edges), output)
    advice = f" For true units, fit with: --link {world.link} --sparsity {world.sparsity:g}" if world.link else ""
    click.echo(f"{graph.node_count:,} nodes, {len(graph.sources):,} edges.{advice}", err=True)
