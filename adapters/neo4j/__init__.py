"""Read a graph from Neo4j, and write distances back."""

from rgg_graph.adapters.neo4j.errors import ConflictError, DatabaseError, GraphChangedError
from rgg_graph.adapters.neo4j.graph import Neo4jGraph
from rgg_graph.adapters.neo4j.summaries import Estimate, Removal, Stats, UpdateSummary, WriteSummary

__all__ = [
    "ConflictError",
    "DatabaseError",
    "Estimate",
    "GraphChangedError",
    "Neo4jGraph",
    "Removal",
    "Stats",
    "UpdateSummary",
    "WriteSummary",
]
