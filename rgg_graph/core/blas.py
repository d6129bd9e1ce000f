"""Keep BLAS on one thread during a fit, since threads would change the order of its sums and with it the result."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _ProcessLimit:
    """Some libraries have one limit for the process: the first fit sets it, and the last to end restores it."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        self._limit: Any = None

    @contextmanager
    def held(self, blas: ThreadpoolController) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _on_own_thread(blas, partial(blas.limit, limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    _on_own_thread(blas, self._limit.restore_original_limits)


def _on_own_thread(blas: ThreadpoolController, change: Callable[[], Any]) -> Any:
    """A thread that ends at once leaves no trace in a library whose limits are by thread."""
    for library in blas.lib_controllers:
        if hasattr(library, "clear_controlling_thread"):  # or threadpoolctl obeys only the thread that came first
            library.clear_controlling_thread(force=True)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(change).result()


_PROCESS_LIMIT = _ProcessLimit()


@contextmanager
def serial_blas() -> Iterator[Callable[[], Any]]:
    """Limit BLAS within the block, which may overlap with others. Threads started in it must call the value."""
    blas = ThreadpoolController().select(user_api="blas")
    with _PROCESS_LIMIT.held(blas), blas.limit(limits=1):
        yield partial(blas.limit, limits=1)
