"""The paper's Algorithms 1 to 5."""
