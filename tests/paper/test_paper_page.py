import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from rgg_graph import ClusterNet, evaluate, load, reconstruct, simulate
from rgg_graph.core.links import FAMILIES
from rgg_graph.methods import cluster_net
from rgg_graph.simulation.spaces import SPACES

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "paper.md").read_text("utf-8")


def test_the_page_names_every_algorithm_space_and_link():
    functions = [name for name in cluster_net.__all__ if name.islower()]
    assert [name for name in (*functions, *SPACES, *FAMILIES) if not re.search(rf"`{name}\b", PAGE)] == []


def test_the_benchmark_measures_errors_above_its_floor():
    text, figure = runpy.run_path(str(ROOT / "benchmarks" / "paper_rates.py"))["rates"]((500,))
    rms, floor = re.search(r"sphere, dense \| 500 \| ([\d.]+) /.*?\|.*?\| ([\d.]+) \|", text).groups()
    assert float(floor) < float(rms) < 4 * float(floor)
    assert len(figure.axes) == 4


@pytest.mark.parametrize("method", ["cluster-net", ClusterNet(splits=True)], ids=str)
def test_a_result_from_igraph_is_in_true_units_and_survives_saving(method, tmp_path):
    world = simulate(600, "box", "linear:1")
    result = reconstruct(world.to_igraph(), link="linear:1", method=method)
    assert result.report.method == "cluster-net"
    assert evaluate(result, world).scale == 1
    assert evaluate(result, world).relative_rms < 0.35
    result.save(tmp_path / "result")
    assert np.array_equal(load(tmp_path / "result").edge_distances, result.edge_distances)
