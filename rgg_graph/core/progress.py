"""Long work announces its stages here; the command line listens and draws bars."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


def stage(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Enter a stage of `total` steps, if known. The value is called with each number of steps done. Stages nest."""
    listener = _listener.get()
    return listener(title, total) if listener else nullcontext(lambda steps: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the stages entered within this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
