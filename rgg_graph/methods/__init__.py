"""From an adjacency matrix to a geometry. Methods never see a node id, a file or a database."""
