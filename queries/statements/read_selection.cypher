// The driver's time goes on records and values, not on bytes, so a record holds many nodes: at most 256,
// and about 4,096 edges, as the server holds a whole record in its heap.
MATCH ()-[relationship@types]->()
WITH count(relationship) AS total
MATCH (node@labels)
WITH total, collect(node) AS nodes
WITH nodes, 1 + 4096 * size(nodes) / (1 + total + 16 * size(nodes)) AS step
UNWIND range(0, size(nodes) - 1, step) AS first
WITH nodes[first..first + step] AS block
RETURN COLLECT {
UNWIND block AS node
@edges
RETURN
@entry
}, []
