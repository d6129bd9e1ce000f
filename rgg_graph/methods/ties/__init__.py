"""What the weights and directions of a graph say, read before any method sees it."""
