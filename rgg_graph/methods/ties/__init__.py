"""What the rows of a graph say besides which nodes are joined: weights, repeats and directions."""
