"""Start faster. All of this affects the whole process, so it is for the installed command and never for the library."""

import atexit
import gc
from importlib import import_module

from rgg_graph.core.hiding import hidden

# Importing makes many objects and hardly any garbage.
_OBJECTS_A_COLLECTION = 50_000


def prepare(command: str) -> None:
    """Load the libraries that `command` needs, without the large ones that they would load in case."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
    with hidden("matplotlib"), hidden("plotly"):
        import_module("igraph")
    if command == "fit":
        with hidden("pandas"):
            import_module("pyarrow").array([])  # Arrow looks for pandas once, as it builds its first array
