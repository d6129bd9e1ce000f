"""Time reading and writing a large CSV file beside plain Arrow, then every adapter and format on graphs of four shapes.

Run as `python -m benchmarks.files_io`; `--edges` sets the size of the CSV file.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from scipy import io, sparse

from rgg_graph.adapters.annotate import annotate
from rgg_graph.adapters.dispatch import as_graph
from rgg_graph.adapters.files import read_edges, write_table
from rgg_graph.adapters.files.new_columns import with_column
from rgg_graph.queries.search import to_igraph

TARGET = 2.0
REPEATS = 3


def best_seconds(*works: Callable[[], Any], repeats: int = REPEATS) -> np.ndarray:
    """Run the works in turn, and return the least wall and processor time of each, shape (works, 2)."""
    times = np.empty((repeats, len(works), 2))
    for repeat in range(repeats):
        for index, work in enumerate(works):
            start = time.perf_counter(), time.process_time()
            work()
            times[repeat, index] = np.subtract((time.perf_counter(), time.process_time()), start)
    return times.min(0)


def shaped_edges(shape: str, edges: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the node count and the ends of the edges, in random order."""
    rng = np.random.default_rng(0)
    if shape == "thin":
        order = rng.permutation(edges + 1)
        return edges + 1, order[:-1], order[1:]
    nodes = int(2 * edges**0.5) if shape == "dense" else edges // 10
    sources = rng.random(edges) ** (6 if shape == "hubs" else 1) * nodes
    return nodes, sources.astype(np.int64), rng.integers(nodes, size=edges)


def as_text(numbers: np.ndarray, prefix: str) -> pa.Array:
    return pc.utf8_replace_slice(pa.array(numbers).cast(pa.string()), 0, 0, prefix)


def csv_row(folder: Path, edges: int, prefix: str) -> str:
    """Both sides read the file, add a column of distances and write it. Ours also numbers the nodes."""
    _, sources, targets = shaped_edges("even", edges)
    given, written = folder / "edges.csv", folder / "distances.csv"
    write_table(pa.table({"source": as_text(sources, prefix), "target": as_text(targets, prefix)}), given)
    distances = np.random.default_rng(0).random(edges)

    def plain() -> None:
        pyarrow.csv.write_csv(pyarrow.csv.read_csv(given).append_column("distance", pa.array(distances)), written)

    def ours() -> None:
        write_table(with_column(read_edges(given).table, "distance", distances), written)

    (plain_wall, plain_cpu), (wall, cpu) = best_seconds(plain, ours)
    return (
        f"| {edges:,} edges, ids like {prefix}123 | {plain_wall:.2f} s | {wall:.2f} s | {wall / plain_wall:.2f}x "
        f"| {cpu / plain_cpu:.2f}x | at most {TARGET:g}x |"
    )


def adapter_works(folder: Path, shape: str, edges: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    nodes, sources, targets = shaped_edges(shape, edges)
    names = as_text(np.arange(nodes), "v")
    table = pa.table({"source": names.take(sources), "target": names.take(targets)})
    numbered, named = to_igraph(nodes, sources, targets), to_igraph(nodes, sources, targets)
    named.vs["name"] = names.to_pylist()
    pairs = list(zip(table[0].to_pylist(), table[1].to_pylist(), strict=True))
    matrix = sparse.coo_array((np.ones(edges), (sources, targets)), (nodes, nodes)).tocsr()
    networkx_graph = nx.Graph(pairs)
    inputs = {
        "SciPy matrix": matrix,
        "Integer array": np.column_stack([sources, targets]),
        "Frame of 64-bit ids": pd.DataFrame({"source": sources * 10**9, "target": targets * 10**9}),
        "Frame of text": table.to_pandas(),
        "List of text pairs": pairs,
        "igraph": numbered,
        "igraph with names": named,
        "NetworkX": networkx_graph,
    }
    for label, suffix in (("CSV", ".csv"), ("CSV, gzip", ".csv.gz"), ("Parquet", ".parquet")):
        inputs[label] = folder / f"edges{suffix}"
        write_table(table, inputs[label])
    for label, line in (("Whitespace", "{} {}\n"), ("Whitespace, aligned", "{:>9} {:>9}\n")):
        inputs[label] = folder / f"{label}.txt"
        inputs[label].write_text("".join(line.format(*pair) for pair in pairs))
    for label in ("GraphML", "GML", "Pajek"):
        inputs[label] = folder / f"graph.{label.lower()}"
        named.write(str(inputs[label]), label.lower())
    inputs["Matrix Market"] = folder / "graph.mtx"
    io.mmwrite(inputs["Matrix Market"], matrix)
    for label, source in inputs.items():
        yield label, lambda source=source: as_graph(source)
    for label, target in (("Annotate igraph", named), ("Annotate NetworkX", networkx_graph)):
        graph = as_graph(target)
        yield label, lambda target=target, graph=graph: annotate(target, graph, np.ones(len(graph.sources)), "length")


def main(edges: int = 10_000_000, adapter_edges: int = 500_000) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if edges:
            print("| Reading and writing a CSV | Plain Arrow | rgg-graph | Wall ratio | Processor ratio | Target |")
            print("|---|---|---|---|---|---|")
            for prefix in ("", "node-"):
                print(csv_row(folder, edges, prefix), flush=True)
        if not adapter_edges:
            return
        cases = [("even", 5000)] + [(shape, adapter_edges) for shape in ("even", "hubs", "dense", "thin")]
        rows: dict[str, list[str]] = {}
        for shape, count in cases:
            for label, work in adapter_works(folder, shape, count):
                seconds = best_seconds(work, repeats=REPEATS if count < adapter_edges else 1)[0, 1]
                rows.setdefault(label, []).append(f"{1e6 * seconds / count:.2f}")
        print("\n| Processor time, µs an edge |", " | ".join(f"{shape}, {count:,}" for shape, count in cases), "|")
        print("|---" * (len(cases) + 1) + "|")
        for label, figures in rows.items():
            print(f"| {label} | {' | '.join(figures)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=argparse.SUPPRESS, help="0 leaves out the large file")
    parser.add_argument("--adapter-edges", type=int, default=argparse.SUPPRESS, help="0 leaves out the adapters")
    main(**vars(parser.parse_args()))
