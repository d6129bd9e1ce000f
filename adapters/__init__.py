"""Graphs in to NumPy form, and distances back out."""
