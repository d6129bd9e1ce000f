"""Time `rgg-graph --help` and a 1,000-node fit with a warm cache, beside importing scipy.sparse.linalg and numba.

Run as `python -m benchmarks.startup`.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

import rgg_graph

REPEATS = 7
COMMAND = str(Path(sys.executable).with_name("rgg-graph"))
SCRIPT = "import rgg_graph, scipy.sparse as s; rgg_graph.reconstruct(s.load_npz('graph.npz')).edge_distances"
CASES = {
    "Importing scipy.sparse.linalg and numba": ([sys.executable, "-c", "import scipy.sparse.linalg, numba"], None),
    "`rgg-graph --help`": ([COMMAND, "--help"], 1),
    "`rgg-graph fit`, 1,000 nodes": ([COMMAND, "fit", "edges.csv", "-o", "distances.csv"], 5),
    "A script that fits a matrix, 1,000 nodes": ([sys.executable, "-c", SCRIPT], 5),
}


def seconds(command: list[str], folder: str) -> np.ndarray:
    """Return the wall and processor time of one run."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    start = clocks()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return clocks() - start


def main() -> None:
    world = rgg_graph.simulate(1000, "sphere", mean_degree=20)
    with TemporaryDirectory() as folder:
        edges = np.column_stack([world.graph.sources, world.graph.targets])
        np.savetxt(Path(folder, "edges.csv"), edges, "%d", ",", header="source,target", comments="")
        sparse.save_npz(Path(folder, "graph.npz"), world.adjacency)
        runs = [[seconds(command, folder) for command, _ in CASES.values()] for _ in range(1 + REPEATS)]
    best = np.min(runs[1:], axis=0)  # the first round fills the cache
    print("| Start-up | Wall time | Wall ratio | Processor ratio | Target |\n|---|---|---|---|---|")
    for (title, (_, target)), times in zip(CASES.items(), best, strict=True):
        wall, processor = times / best[0]
        goal = f"at most {target}x" if target else ""
        print(f"| {title} | {times[0]:.2f} s | {wall:.2f}x | {processor:.2f}x | {goal} |")


if __name__ == "__main__":
    main()
