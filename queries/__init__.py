"""Cypher files, and every graph search, run by igraph."""
