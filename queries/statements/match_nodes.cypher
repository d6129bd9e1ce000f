WITH split($nodes, ' ') AS nodes
UNWIND range(0, size(nodes) - 1) AS row
MATCH (element) WHERE @same_node
