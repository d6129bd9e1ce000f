// A node's own neighbours, closest first.
// Parameters: node (an element id), limit.
MATCH (node)-[relationship]-(contact)
WHERE elementId(node) = $node AND contact <> node
  AND relationship.latent_distance IS NOT NULL AND relationship.rgg_graph_generated IS NULL
  AND relationship.latent_distance_fitted IS NULL
RETURN contact, min(relationship.latent_distance) AS distance
ORDER BY distance LIMIT $limit
