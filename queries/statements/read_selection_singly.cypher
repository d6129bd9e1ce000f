// As read_selection, for a server with no memory to list the nodes in.
MATCH (node@labels)
@edges
RETURN [
@entry
], []
