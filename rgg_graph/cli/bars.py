"""Progress bars on a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rgg_graph.core.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress


class Bars:
    """One bar for each open stage, on standard error. Between stages the terminal is free for prompts and output."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[Advance]:
        """Show a bar for the length of the block."""
        with self._shown() as display:
            task = display.add_task(title, total=total)
            try:
                yield lambda steps: display.advance(task, steps)
            finally:
                display.remove_task(task)

    @contextmanager
    def _shown(self) -> Iterator[Progress]:
        if self._display:
            yield self._display
            return
        try:
            with _new_display() as self._display:
                yield self._display
        finally:
            self._display = None


def _new_display() -> Progress:
    from rich import progress
    from rich.console import Console

    class TimedProgress(progress.Progress):
        def refresh(self) -> None:
            """Leave drawing to the timer: a redraw for each of thousands of short stages would outlast the work."""

    return TimedProgress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
