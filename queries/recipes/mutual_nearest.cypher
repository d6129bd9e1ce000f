// Pairs of nodes that are each other's very nearest: twins, or duplicates.
// Parameters: limit. Needs the relationships to the nearest nodes.
MATCH (first)-[there {rank: 1}]->(second)-[back {rank: 1}]->(first)
WHERE there.rgg_graph_generated IS NOT NULL AND back.rgg_graph_generated IS NOT NULL
  AND there.probability IS NULL AND back.probability IS NULL AND elementId(first) < elementId(second)
RETURN DISTINCT first, second, there.latent_distance AS distance
ORDER BY distance LIMIT $limit
