"""Fit many graphs of 1,000 nodes on one worker and on two, and a fifth as many, to see whether memory grows.

Run as `python -m benchmarks.many [--graphs N] [--only command|python]`.
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa

import rgg_graph
from rgg_graph.adapters.files.writing import write_parts

NODES, MEAN_DEGREE = 1000, 20
COMMAND = str(Path(sys.executable).with_name("rgg-graph"))
SCRIPT = """
import sys, numpy, rgg_graph
graphs = (numpy.load(f"{number}.npy") for number in range(int(sys.argv[1])))
assert all(result.report.verdict for result in rgg_graph.reconstruct_many(graphs, workers=int(sys.argv[2])))
"""
TITLES = {"command": "`fit --group-by`, CSV", "python": "`reconstruct_many`"}
MIB = 2**20


class Cost(NamedTuple):
    seconds: float
    parent_share: float
    parent_bytes: int
    worker_bytes: int


def measured(command: list[str], folder: str) -> Cost:
    """Run a command, and watch the processor time and memory of it and its workers."""
    start = time.perf_counter()
    parent = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    busy: dict[int, float] = {}
    peaks: dict[int, int] = {}
    while parent.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in [parent, *parent.children()]:
                busy[process.pid] = sum(process.cpu_times()[:2])
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
        time.sleep(0.1)
    if parent.returncode:
        raise subprocess.CalledProcessError(parent.returncode, command)
    share = busy[parent.pid] / sum(busy.values())
    return Cost(time.perf_counter() - start, share, peaks.pop(parent.pid), max(peaks.values()))


def write_graphs(folder: str, counts: list[int]) -> None:
    """Write each graph as an array, and for each count a table of that many."""
    for number in range(max(counts)):
        graph = rgg_graph.simulate(NODES, "box", mean_degree=MEAN_DEGREE, seed=number).graph
        np.save(Path(folder, f"{number}.npy"), np.column_stack([graph.sources, graph.targets]))

    def rows(number: int) -> pa.Table:
        sources, targets = np.load(Path(folder, f"{number}.npy")).T
        return pa.table({"cell": np.full(len(sources), number), "source": sources, "target": targets})

    for count in counts:
        write_parts(map(rows, range(count)), 0, Path(folder, f"{count}.csv"), verbatim=False)


def run(way: str, graphs: int, workers: int, folder: str) -> Cost:
    if way == "python":
        return measured([sys.executable, "-c", SCRIPT, str(graphs), str(workers)], folder)
    options = f"--group-by cell --workers {workers} -o {graphs}-on-{workers}"
    return measured([COMMAND, "fit", f"{graphs}.csv", *options.split()], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000)
    parser.add_argument("--only", choices=TITLES)
    arguments = parser.parse_args()
    count, fewer = arguments.graphs, arguments.graphs // 5
    print("| Run | Graphs | Workers | Time | Speed-up | Parent's share of CPU | Parent's memory | A worker's memory |")
    print("|---|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        write_graphs(folder, [fewer, count])
        run("python", fewer // 10 + 1, 1, folder)  # fills the cache of compiled code
        for way in [arguments.only] if arguments.only else TITLES:
            costs: dict[tuple[int, int], Cost] = {}
            for graphs, workers in (fewer, 2), (count, 1), (count, 2):
                cost = costs[graphs, workers] = run(way, graphs, workers, folder)
                gain = f"{costs[count, 1].seconds / cost.seconds:.2f}x" if graphs == count else ""
                print(
                    f"| {TITLES[way]} | {graphs:,} | {workers} | {cost.seconds:.0f} s | {gain} | "
                    f"{cost.parent_share:.1%} | {cost.parent_bytes / MIB:.0f} MiB | "
                    f"{cost.worker_bytes / MIB:.0f} MiB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
