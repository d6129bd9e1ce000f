UNWIND split($nodes, ' ') AS id
MATCH (node) WHERE elementId(node) = id
RETURN labels(node), collect(id)
