"""Tie any fitted geometry to the known positions of some of its nodes."""
