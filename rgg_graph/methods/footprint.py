"""How much memory a fit takes."""

_BYTES_A_NODE = 1200
_BYTES_AN_EDGE = 300


def peak_bytes(nodes: int, edges: int) -> int:
    """Estimate the peak memory of the default method."""
    return _BYTES_A_NODE * nodes + _BYTES_AN_EDGE * edges
