// The driver's time goes on records and values, not on bytes, so a record holds many nodes.
MATCH (node@labels)
WITH collect(node) AS nodes
UNWIND range(0, size(nodes) - 1, 256) AS first
WITH nodes[first..first + 256] AS block
RETURN COLLECT {
UNWIND block AS node
@edges
RETURN
@entry
}, []
