// The nodes nearest to a node that it is not yet joined to.
// Parameters: node (an element id). Needs the relationships to the nearest nodes.
MATCH (node)-[near]->(candidate)
WHERE elementId(node) = $node AND near.rgg_graph_generated IS NOT NULL
  AND NOT EXISTS { (node)-[known]-(candidate) WHERE known.rgg_graph_generated IS NULL }
RETURN DISTINCT candidate, near.latent_distance AS distance
ORDER BY distance
