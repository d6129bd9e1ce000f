"""Start faster. All of this affects the whole process, so it is for the installed command and never for the library."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# Importing makes many objects and hardly any garbage.
_OBJECTS_A_COLLECTION = 50_000


def prepare(command: str) -> None:
    """Load the libraries that `command` needs, without the large ones that they would load in case."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    with _hidden("matplotlib"):
        import_module("igraph")
    if command == "fit":
        with _hidden("pandas"):
            import_module("pyarrow").array([])  # Arrow looks for pandas once, as it builds its first array


@contextmanager
def _hidden(library: str) -> Iterator[None]:
    class Refusal:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == library:
                raise ModuleNotFoundError(name=name)

    sys.meta_path.insert(0, refusal := Refusal())
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)
