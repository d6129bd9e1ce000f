"""On a real cluster of two worker processes, on loopback."""

import socket
import sys
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from rgg_graph import WorkerError, reconstruct_many


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Dask's own retries are turned off: each costs a new worker.
    settings = {"distributed.scheduler.allowed-failures": 0, "temporary-directory": tmp_path_factory.mktemp("dask")}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        processes = [psutil.Process(), *(psutil.Process(nanny.pid) for nanny in cluster.workers.values())]
        sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        yield client


def test_the_command_needs_no_shared_disk(client, rgg, trips, alone):
    trips.to_csv("trips.csv", index=False)
    assert str(Path.cwd()) not in client.run(lambda: str(Path.cwd())).values()
    options = "--group-by day -o out.csv --save fits --dimension 2 --scheduler"
    run = rgg("fit", "trips.csv", *options.split(), client.scheduler.address)
    assert run.exit_code == 0, run.stderr
    written = pd.read_csv("out.csv", dtype={"day": str})
    assert np.array_equal(written.latent_distance[written.day == "007"], alone[1].edge_distances)
    assert {path.name for path in Path("fits").iterdir()} == {"mon.rgg", "007.rgg", "7.rgg"}


def test_a_worker_killed_midway_costs_nothing_and_a_deadly_graph_only_itself(client, frames, alone, deadly):
    def graphs():
        yield from frames
        processing = client.processing()
        busy = next(each for each in client.cluster.workers.values() if processing[each.worker_address])
        psutil.Process(busy.pid).kill()
        yield deadly

    with pytest.warns(UserWarning, match="Graph 3: Not fitted. The worker died"):
        *results, killer = reconstruct_many(graphs(), client, dimension=2)
    assert isinstance(killer, WorkerError)
    for result, expected in zip(results, alone, strict=True):
        assert np.array_equal(result.edge_distances, expected.edge_distances)


def test_an_address_that_does_not_work_is_not_repeated(rgg, trips, monkeypatch):
    trips.to_csv("trips.csv", index=False)

    def failure(address):
        run = rgg("fit", "trips.csv", "--group-by", "day", "--scheduler", address)
        assert (run.exit_code, run.stdout, "hunter2" in run.stderr) == (1, "", False)
        return run.stderr

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        place = "{}:{}".format(*closed.getsockname())
        assert "No Dask scheduler answers" in failure(f"tcp://{place}")
        assert "without a login" in failure(f"tcp://me:hunter2@{place}")
        assert "cannot use the address" in failure(f"hunter2://{place}")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install 'rgg-graph[dask]'" in failure(f"tcp://{place}")
