"""The graph type, and what every other layer shares."""
