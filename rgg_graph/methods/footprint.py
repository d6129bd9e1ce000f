"""How much memory a fit takes."""

# Fitted to the growth of the process in benchmarks/speed.py.
_BYTES_A_NODE = 450
_BYTES_A_REACH = 1200
_BYTES_AN_EDGE = 185
_BYTES_AT_ANY_SIZE = 7 * 2**20


def peak_bytes(nodes: int, edges: int, with_reaches: bool = False) -> int:
    """Estimate what the default method adds to the process at its peak."""
    return _BYTES_AT_ANY_SIZE + (_BYTES_A_NODE + _BYTES_A_REACH * with_reaches) * nodes + _BYTES_AN_EDGE * edges
