"""The command line."""

from rgg_graph.cli.root import main

__all__ = ["main"]
