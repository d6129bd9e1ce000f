"""Compile kernels and run them on threads.

Kernels release the GIL and run on a plain thread pool. That compiles several times faster than Numba's own
parallel loops, survives a fork, and returns to Python often enough for Ctrl-C.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from hashlib import sha256
from itertools import pairwise
from math import isqrt
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

from rgg_graph.core.blas import serial_blas
from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import stage

Item = TypeVar("Item")
Value = TypeVar("Value")

# Work is cut into blocks by its size alone, so that sums do not depend on the number of threads. This is the most.
BLOCKS = 64

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("thread_pool", default=None)


@cache
def _sources_digest() -> str:
    """Return a digest of every file from which a kernel can take code or constants, other than its own."""
    files = [Path(__file__), *sorted((Path(__file__).parents[1] / "methods").rglob("*.py"))]
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, and keep the code on disk where a folder is writable."""
    # Numba names its cache after the function, and notices changes to the function's own file only.
    function.__qualname__ += f"_{_sources_digest()}"
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the user's cache folder is writable
        return numba.njit(**options)(function)


class _CompileStages(event.Listener):
    def __init__(self) -> None:
        self.open: list[ExitStack] = []
        self.caller = copy_context()  # kernels mostly compile on the pool's threads, which have no progress listener

    def on_start(self, _: event.Event) -> None:
        self.open.append(ExitStack())
        if len(self.open) == 1:
            self.open[0].enter_context(self.caller.copy().run(stage, "Compiling (first run only)"))

    def on_end(self, _: event.Event) -> None:
        if self.open:
            self.open.pop().close()


@contextmanager
def using_threads(threads: int | None = None) -> Iterator[None]:
    """Let `in_parallel` use this many threads; by default one a core, or NUMBA_NUM_THREADS."""
    if threads is not None and threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}.")
    count = min(threads or numba.config.NUMBA_NUM_THREADS, BLOCKS)  # type: ignore[attr-defined]
    with (
        serial_blas() as limit_thread,
        ThreadPoolExecutor(count, initializer=limit_thread) as pool,
        event.install_listener("numba:compile", _CompileStages()),
    ):
        token = _pool.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def in_parallel(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map `work` over `items`, on threads inside `using_threads`. Nested calls run serially."""
    pool = _pool.get()
    return list(pool.map(work, items) if pool else map(work, items))


def blocks(size: int, least: int = 1) -> list[slice]:
    """Cut `range(size)` into at most BLOCKS slices of at least `least` items. Slices grow as they multiply."""
    count = max(1, min(BLOCKS, size // least, isqrt(8 * size // least)))
    return [slice(*ends) for ends in pairwise(size * block // count for block in range(count + 1))]


def chunks(size: int, length: int) -> list[slice]:
    """Cut `range(size)` into slices of at most `length` items, to bound the memory of temporary arrays."""
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]
