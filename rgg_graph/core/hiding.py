"""Import a library without a large one that it would load in case. This is for processes that we own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def hidden(library: str) -> Iterator[None]:
    class Refusal:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == library:
                raise ModuleNotFoundError(name=name)

    sys.meta_path.insert(0, refusal := Refusal())
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)
