"""Refuse a graph that would not fit in memory by the sizes that its file declares."""

from rgg_graph.core.memory import require_memory

_BYTES_A_NODE = 300
_BYTES_AN_ENTRY = 80


def require_room_for_graph(nodes: int, entries: int) -> None:
    """Raise `TooLargeError` before anything of these sizes is made."""
    needed = _BYTES_A_NODE * nodes + _BYTES_AN_ENTRY * entries
    require_memory(needed, "Reading the graph that the file declares", "Check the sizes at its top.")
