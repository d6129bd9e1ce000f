"""Choose the start, the manifold, its dimension and node effects, by held-out likelihood."""
