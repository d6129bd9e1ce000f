"""The spaces that nodes may lie in, behind one interface."""
