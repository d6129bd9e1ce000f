"""Random geometric graphs with known distances."""
