"""`rgg-graph demo`: the main job on a generated graph, scored against the truth."""

from pathlib import Path

import click

from rgg_graph.cli.options import OUTPUT_FILE, check_outputs, seed_option
from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import stage

_MEAN_DEGREE = 40
# Hop counts are taken from this many nodes to all others.
_HOP_SOURCES = 100


@click.command()
@click.option("-o", "--output", type=OUTPUT_FILE, default="demo.png", show_default=True, help="Where the picture goes.")
@click.option(
    "--nodes",
    type=click.IntRange(300, 100_000),
    metavar="N",
    default=3000,
    show_default=True,
    help="Size of the graph.",
)
@seed_option
def demo(output: Path, nodes: int, seed: int) -> None:
    """Recover a curved surface from a generated graph.

    Scatters nodes on a sphere and joins near ones at random. The fit is given the igraph graph alone: not the
    positions, the dimension or the chance of an edge.
    """
    import numpy as np

    from rgg_graph.cli.demo_picture import FORMATS, rescaled, save_picture
    from rgg_graph.facade import reconstruct
    from rgg_graph.queries.search import path_lengths
    from rgg_graph.simulation.model import simulate

    check_outputs({"--output": output})
    if output.suffix.lower() not in FORMATS:
        raise InputError(f"The picture's name must end in one of {', '.join(FORMATS)}, unlike {output}.")
    world = simulate(nodes, "sphere", mean_degree=_MEAN_DEGREE, seed=seed)
    graph = world.to_igraph()
    click.echo(f"An igraph graph of {graph.vcount():,} nodes and {graph.ecount():,} edges, drawn on a hidden sphere.")

    result = reconstruct(graph, seed=seed)
    result.annotate(graph)
    weights = np.array(graph.es["latent_distance"])
    click.echo(f"Verdict: {result.report.verdict}. Dimension {result.report.dimension}, {result.report.shape}.")
    click.echo(f'graph.es["latent_distance"] = [{", ".join(f"{weight:.3f}" for weight in weights[:4])}, ...]')

    all_hops = path_lengths(graph, np.arange(_HOP_SOURCES))
    sources, targets = np.nonzero(np.isfinite(all_hops) & (all_hops > 0))
    true = world.distances(sources, targets)
    recovered, hops = result.pair_distances(sources, targets), all_hops[sources, targets]

    click.echo(f"\n{'RMS error, % of RMS true distance':<36}{'rgg-graph':>10}{'hop counts':>12}")
    for title, truth, estimates in (
        ("over edges", world.edge_distances, (weights, np.ones_like(weights))),
        ("over pairs of nodes", true, (recovered, hops)),
    ):
        ours, theirs = (np.linalg.norm(rescaled(each, truth) - truth) / np.linalg.norm(truth) for each in estimates)
        click.echo(f"{title:<36}{100 * ours:>10.1f}{100 * theirs:>12.1f}")

    with stage("Drawing"):
        save_picture(output, world.points, result.geometry.embedding(), true, recovered, hops)
    click.echo(f"\nSaved {output}")
