MATCH (node) WHERE elementId(node) = $node
RETURN labels(node), keys(node)
