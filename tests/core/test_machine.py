"""A fit shares its process and its machine: caches, threads and memory."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np  # noqa: F401 - loads BLAS
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rgg_graph
from rgg_graph.core.compiled import in_parallel, using_threads
from rgg_graph.core.memory import available_bytes

KERNEL = "from rgg_graph.core.compiled import kernel\n{imports}\n@kernel\ndef {name}():\n    return {value}\n"


def test_a_cached_kernel_follows_a_change_in_a_file_that_it_calls(tmp_path):
    methods = tmp_path / "rgg_graph" / "methods"
    shutil.copytree(Path(rgg_graph.__file__).parent / "core", methods.with_name("core"))
    methods.mkdir()
    methods.with_name("__init__.py").touch()
    imports = "from rgg_graph.methods.inner import inner"
    (methods / "outer.py").write_text(KERNEL.format(imports=imports, name="outer", value="inner()"))
    ask = "from rgg_graph.methods.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    answers = []
    for value in (1, 1, 22):
        (methods / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=value))
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        answers.append(subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path, env=environment, text=True))
    assert answers == ["1 0\n", "1 1\n", "22 0\n"]


def blas_threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    if not blas_threads():
        pytest.skip("This BLAS has no threads to limit.")
    with threadpool_limits(2, "blas"):
        yield


def test_overlapping_fits_each_have_serial_blas_and_give_the_threads_back(two_blas_threads):
    entered, first_ended = Event(), Event()

    def second():
        with using_threads(2):
            entered.set()
            first_ended.wait()
            return [blas_threads(), *in_parallel(blas_threads, range(2))]

    with ThreadPoolExecutor(1) as worker:
        with using_threads():
            later = worker.submit(second)
            entered.wait()
        first_ended.set()
        assert later.result() == [{1}] * 3
    assert blas_threads() == {2}


def test_a_fit_on_a_worker_thread_has_serial_blas_too(two_blas_threads):
    def inside():
        with using_threads():
            return blas_threads()

    with ThreadPoolExecutor(1) as worker:
        assert worker.submit(inside).result() == {1}
    assert blas_threads() == {2}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 5000, "memory.current": 3000, "memory.stat": "anon 9\ninactive_file 1000"}),
        (
            "0::/jobs/mine",
            {"jobs/memory.max": 4000, "jobs/memory.current": 1000, "jobs/memory.stat": "anon 9"}
            | {"jobs/mine/memory.max": "max", "jobs/mine/memory.current": 10, "jobs/mine/memory.stat": "anon 9"},
        ),
        (
            "5:cpu:/other\n4:memory:/docker/abc",
            {"memory/memory.limit_in_bytes": 5000, "memory/memory.usage_in_bytes": 2500}
            | {"memory/memory.stat": "total_inactive_file 500"},
        ),
    ],
)
def test_a_containers_limit_bounds_the_available_memory(membership, files, tmp_path):
    assert available_bytes(tmp_path) > 10**7
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert available_bytes(tmp_path) == 3000
