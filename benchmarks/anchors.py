"""The figures in docs/anchors.md. Run `python -m benchmarks.anchors --help` in the repository's root.

A FOLDER holds edges.csv.gz (source, target and perhaps weight) and positions.csv (an id, then the coordinates).
"""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import rgg_graph
from rgg_graph.adapters.place_sources import as_places

DRAWS = 5


def network(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the edges, and the known positions of the nodes that have any."""
    edges = pd.read_csv(folder / "edges.csv.gz", dtype={"source": str, "target": str})
    places = pd.read_csv(folder / "positions.csv", dtype=str)
    places = places.set_index(places.columns[0]).astype(float)
    return edges, places[places.index.isin(edges.source) | places.index.isin(edges.target)]


def accuracy(folders: list[Path]) -> None:
    """Give one node in twenty, from 12 to 100, and score the others; the mean over some draws."""
    print("| Network | Anchors | Median miss | Within radius_95 | Pairs within 1.96 errors | Contradicted | Time |")
    print("|---|---|---|---|---|---|---|")
    for folder in folders:
        edges, places = network(folder)
        frame, started = as_places(places).frame, time.perf_counter()
        fit = rgg_graph.reconstruct(edges, dimension=frame.dimension, threads=1)
        fitting, rows = time.perf_counter() - started, []
        places = places[fit.geometry.component[fit.graph.numbers(places.index)] == 0]
        count = int(np.clip(len(places) // 20, 12, 100))
        for draw in range(DRAWS):
            shuffled, started = places.sample(frac=1, random_state=draw), time.perf_counter()
            result = fit.anchored(shuffled[:count])
            seconds, others = time.perf_counter() - started, shuffled[count:]
            found, true = result.positions().loc[others.index], frame.points(others.to_numpy())
            misses = frame.lengths(frame.points(found[places.columns].to_numpy()), true)
            pairs, apart = (others.index[1:], others.index[:-1]), frame.lengths(true[1:], true[:-1])
            held = np.abs(result.pair_distances(*pairs) - apart) <= 1.96 * result.standard_errors(*pairs)
            wrong, inside = len(result.report.anchors.contradicted), np.mean(misses <= found.radius_95)
            rows.append([np.median(misses), np.median(misses) / apart.mean(), inside, held.mean(), wrong, seconds])
        miss, share, inside, held, wrong, seconds = np.mean(rows, axis=0)
        in_km = f" ({miss:.3g} km)" * frame.is_earth
        cells = count, f"{share:.1%}{in_km}", f"{inside:.0%}", f"{held:.0%}", f"{wrong:.1f}", f"{seconds / fitting:.0%}"
        print(f"| {folder.name} | " + " | ".join(map(str, cells)).replace("%", " %") + " |", flush=True)


def speed(nodes: int) -> None:
    """Time anchoring beside the fit, on a sphere of mean degree 20."""
    rgg_graph.reconstruct(rgg_graph.simulate(3000, "sphere"), dimension=2, threads=1)  # compiles
    world = rgg_graph.simulate(nodes, "sphere", mean_degree=20)
    x, y, z = world.points.T
    places = pd.DataFrame(np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T, columns=["lat", "lon"])
    frame, started = as_places(places).frame, time.perf_counter()
    fit = rgg_graph.reconstruct(world, dimension=2, threads=1)
    fitting = time.perf_counter() - started
    print(f"{nodes:,} nodes: the fit takes {fitting:.1f} s.\n")
    print("| Anchors | Seconds | Share of the fit | Median miss, km | Within radius_95 |\n|---|---|---|---|---|")
    for count in (12, 100, nodes // 100, nodes // 2):
        started = time.perf_counter()
        found = fit.anchored(places[:count]).positions()[count:].dropna()
        seconds = time.perf_counter() - started
        misses = frame.lengths(
            *(frame.points(each[["lat", "lon"]].to_numpy()) for each in (found, places.loc[found.index]))
        )
        figures = f"{seconds:.2f} | {seconds / fitting:.0%} | {np.median(misses):.1f}"
        print(f"| {count:,} | {figures} | {np.mean(misses <= found.radius_95):.0%} |", flush=True)


def barriers(folder: Path) -> None:
    """Tell edges of 40 to 100 km between US counties that cross a state border: the ids' first two digits differ."""
    edges, places = network(folder)
    for weight in (True, None):
        table = rgg_graph.reconstruct(edges, weight=weight, anchors=places, threads=1).barriers()
        table = table[table.physical_distance.between(40, 100)]
        crosses = table.source.str[:2] != table.target.str[:2]
        across, within = table.stretch[crosses], table.stretch[~crosses]
        auc = mannwhitneyu(across, within).statistic / len(across) / len(within)
        medians = f"median stretch {across.median():.2f} across a border, {within.median():.2f} within a state"
        print(f"{'With' if weight else 'Without'} weights: AUC {auc:.3f}; {medians}.", flush=True)


def neo4j(folder: Path) -> None:
    """Place a weighted network on the Earth from 100 anchors, with one command on a server of its own."""
    from tests.neo4j.sandbox import Sandbox
    from tests.neo4j.server import Server

    edges, places = network(folder)
    anchors = places.sample(100, random_state=0)
    with TemporaryDirectory() as home, Server(Path(home)) as server:
        db = Sandbox(server)
        with db.driver:
            db.rows("CREATE CONSTRAINT FOR (n:Place) REQUIRE n.id IS UNIQUE")
            db.rows("UNWIND $ids AS id CREATE (:Place {id: id})", ids=places.index.tolist())
            db.rows(
                "UNWIND $rows AS row MATCH (a:Place {id: row[0]}) MATCH (b:Place {id: row[1]}) "
                "CREATE (a)-[:COMMUTES {trips: row[2]}]->(b)",
                rows=edges[["source", "target", "weight"]].to_numpy().tolist(),
            )
            locate = "UNWIND $rows AS row MATCH (n:Place {id: row[0]}) SET n."
            point = " = point({latitude: row[1], longitude: row[2]})"
            db.rows(f"{locate}location{point}", rows=anchors.reset_index().to_numpy().tolist())
            options = "--weight-property trips --anchor-property location --position-property position"
            outcome = db.command("write", *options.split(), "--key-property", "id", "--threads", 1)
            print(outcome.output)
            db.rows(f"{locate}truth{point}", rows=places.reset_index().to_numpy().tolist())
            ((nodes, placed, miss, inside),) = db.rows(
                "MATCH (n:Place) WHERE n.location IS NULL WITH n, point.distance(n.position, n.truth) / 1000 AS miss "
                "RETURN count(n), count(n.position), percentileCont(miss, 0.5), "
                "avg(toInteger(miss <= n.position_radius_95))"
            )
    print(f"{placed:,} of {nodes:,} others have a point. Median miss {miss:.1f} km; {inside:.0%} within the radius.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure, kind, count in (
        (accuracy, Path, "+"),
        (speed, int, None),
        (barriers, Path, None),
        (neo4j, Path, None),
    ):
        command = commands.add_parser(measure.__name__, help=measure.__doc__)
        command.add_argument("value", type=kind, nargs=count, metavar="FOLDER" if kind is Path else "NODES")
        command.set_defaults(measure=measure)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The graph contradicts")
    options.measure(options.value)
