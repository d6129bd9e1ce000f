"""The default method: positions on a smooth surface, fitted by maximum likelihood."""
