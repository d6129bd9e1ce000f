"""What `reconstruct_many` and `fit --group-by` share: one check of the options, and warnings that name their graph."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from rgg_graph.core.report import Report
from rgg_graph.facade import reconstruct


class _OptionsPassedError(Exception):
    pass


class _NoGraph:
    def read_graph(self) -> NoReturn:
        raise _OptionsPassedError


def check_options(options: dict[str, Any]) -> None:
    """Raise once what `reconstruct` would raise for every graph. It checks its options before it reads."""
    with suppress(_OptionsPassedError):
        reconstruct(_NoGraph(), **{name: value for name, value in options.items() if name != "node_id"})


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    """Add the block's warnings to `messages`, and do not show them."""
    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = lambda message, *_, **__: messages.append(str(message))
        yield


def fit_warnings(report: Report) -> list[str]:
    """Return what a fit warned of, which its worker could not pass on."""
    anchors = report.anchors
    return [anchors.in_words] if anchors and anchors.contradicted else []
