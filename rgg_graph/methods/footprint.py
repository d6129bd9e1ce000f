"""How much memory a fit takes."""

# Fitted to the growth of the process in benchmarks/speed.py.
_BYTES_A_NODE = 1000
_BYTES_AN_EDGE = 235


def peak_bytes(nodes: int, edges: int) -> int:
    """Estimate what the default method adds to the process at its peak."""
    return _BYTES_A_NODE * nodes + _BYTES_AN_EDGE * edges
