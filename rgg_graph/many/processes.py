"""Local worker processes, each in a pool of its own, so that the death of one costs no other its work."""

import os
import signal
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import Any

import loky
import psutil

from rgg_graph.core.errors import WorkerDiedError
from rgg_graph.core.hiding import hidden

# loky would take the growth after a large graph for a leak, and warn.
_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class LocalProcesses(ThreadPoolExecutor):
    """Each thread hands its calls to one process. Those of loky do not run the caller's script again."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._pools_lock, self._closed = threading.Lock(), False

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        return super().submit(self._in_own_process, work, *arguments, **keywords)

    def _in_own_process(self, work: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        thread = threading.get_ident()
        try:
            with self._pools_lock:
                if self._closed:
                    raise CancelledError
                if thread not in self._pools:
                    self._pools[thread] = loky.ProcessPoolExecutor(
                        1, initializer=_serve, initargs=(os.getpid(),), env=_ENVIRONMENT
                    )
                future = self._pools[thread].submit(work, *arguments, **keywords)
            return future.result()
        except BrokenExecutor:
            with self._pools_lock:
                self._pools.pop(thread).shutdown()
            raise WorkerDiedError from None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """End the processes at once, with any work that is left."""
        with self._pools_lock:
            self._closed = True
            for pool in self._pools.values():
                pool.shutdown(kill_workers=True)
        super().shutdown(wait, cancel_futures=cancel_futures)


def _serve(parent: int) -> None:
    """Leave Ctrl-C and warnings to the parent, which knows the graphs' names, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", UserWarning)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with hidden("matplotlib"), hidden("plotly"):
        import_module("igraph")


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)
