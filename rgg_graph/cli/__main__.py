"""Run the command line as `python -m rgg_graph.cli`."""

from rgg_graph.cli import main

main(prog_name="rgg-graph")
