"""Many graphs at once, on local processes or a cluster."""
