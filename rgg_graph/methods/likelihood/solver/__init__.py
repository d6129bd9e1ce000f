"""Improve a set of parameters on a graph, of any size and at any level of coarseness."""
