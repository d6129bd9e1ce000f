"""The result of a reconstruction and its file."""
