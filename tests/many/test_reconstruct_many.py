import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np
import pytest

import rgg_graph
from rgg_graph import InputError, RggGraphError, TooLargeError, WorkerError, facade, reconstruct_many
from rgg_graph.core.errors import NotANumberError
from rgg_graph.many import outcomes


def same(results, expected):
    pairs = zip(results, expected, strict=True)
    return all(np.array_equal(one.edge_distances, other.edge_distances) for one, other in pairs)


def test_a_refused_graph_and_one_that_kills_its_worker_stop_no_other(frames, alone, deadly):
    with pytest.warns(UserWarning) as heard:
        killer, tiny, last = reconstruct_many([deadly, [(1, 2)], frames[0]], workers=2, dimension=2)
    assert same([last], alone[:1])
    assert (isinstance(killer, WorkerError), isinstance(tiny, InputError)) == (True, True)
    assert [str(each.message) for each in heard] == [f"Graph 0: Not fitted. {killer}", f"Graph 1: Not fitted. {tiny}"]
    assert last.threads is None
    assert not last.graph.sources.flags.writeable


def test_a_script_needs_no_guard_and_its_link_may_be_a_lambda(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import numpy as np, rgg_graph\n"
        "print('started')\n"
        "world = rgg_graph.simulate(90, 'box', mean_degree=14)\n"
        "(result,) = rgg_graph.reconstruct_many([world], link=lambda t: np.exp(-t * t / 0.05), dimension=2)\n"
        "print(result.report.unit)\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("started\nthe link's unit\n", "")


def test_a_mapping_keeps_its_keys_and_threads_change_nothing(frames, alone, tmp_path):
    frames[1].to_csv(tmp_path / "b.csv", index=False)
    with ThreadPoolExecutor(2) as pool:
        results = reconstruct_many({"a": frames[0], "b": tmp_path / "b.csv"}, pool, dimension=2, threads=2)
        weighted = reconstruct_many(frames[:1], pool, dimension=2, weight="trips")  # the executor is still open
    assert list(results) == ["a", "b"]
    assert same(results.values(), alone[:2])
    assert same(weighted, [rgg_graph.reconstruct(frames[0], dimension=2, weight="trips")])


def test_an_endless_iterable_is_read_only_a_little_ahead(on_threads, frames, alone):
    taken = []
    results = reconstruct_many((taken.append(1) or frame for frame in cycle(frames)), workers=1, dimension=2)
    assert not taken
    assert same([next(results), next(results)], alone[:2])
    assert len(taken) <= 6
    results.close()


def test_a_fault_in_one_fit_is_its_result_and_lack_of_memory_gets_a_second_try(on_threads, frames, alone, monkeypatch):
    faults, fitted = [MemoryError(), ZeroDivisionError("by zero")], facade.fitted

    def faulty(*arguments):
        if faults:
            raise faults.pop(0)
        return fitted(*arguments)

    monkeypatch.setattr(facade, "fitted", faulty)
    with pytest.warns(UserWarning, match="Graph 1: .* ZeroDivisionError: by zero"):
        first, second = reconstruct_many(frames[:2], workers=1, dimension=2)
    assert same([first], alone[:1])
    assert isinstance(second, RggGraphError)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graphs": "edges.csv"}, "For one graph"),
        ({"executor": 4}, "Dask client"),
        ({"workers": 0}, "workers must be"),
        ({"link": "wobbly:1"}, "wobbly"),
        ({"dimension": 0}, "dimension must be"),
        ({"anchors": {1: (0, 0)}}, "two anchors"),
    ],
)
def test_a_mistake_in_the_call_is_raised_at_once(arguments, message):
    with pytest.raises(InputError, match=message):
        reconstruct_many(**{"graphs": iter([])} | arguments)


def test_workers_that_cannot_work_stop_the_run(frames, monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        releases = iter(["1.0"])
        monkeypatch.setattr(outcomes, "release", lambda: next(releases, "0.9"))
        with pytest.raises(WorkerError, match=r"they have rgg-graph 0\.9, and this machine has 1\.0"):
            reconstruct_many(frames[:1], pool)
    with pytest.raises(WorkerError, match="after shutdown"):
        reconstruct_many(frames[:1], pool)


@pytest.mark.parametrize("error", [NotANumberError(3, "heavy"), TooLargeError("Too large.")])
def test_errors_survive_the_way_back_from_a_worker(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
