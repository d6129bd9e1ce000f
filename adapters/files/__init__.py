"""Graph files in, and tables out."""

from rgg_graph.adapters.files.edge_file import EdgeFile
from rgg_graph.adapters.files.reading import read_edges
from rgg_graph.adapters.files.writing import write_table

__all__ = ["EdgeFile", "read_edges", "write_table"]
