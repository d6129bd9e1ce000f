// The nodes that a node is likeliest to be joined to next.
// Parameters: node (an element id). Needs the suggestions, which have a probability and no distance.
// For a node that has none it lists any nearest nodes, which have a distance and no probability.
MATCH (node) WHERE elementId(node) = $node
WITH node, EXISTS { (node)-[other]->() WHERE other.rgg_graph_generated IS NOT NULL AND other.probability IS NOT NULL }
     AS has_suggestions
MATCH (node)-[link]->(candidate)
WHERE link.rgg_graph_generated IS NOT NULL AND (link.probability IS NOT NULL) = has_suggestions
  AND NOT EXISTS { (node)-[known]-(candidate) WHERE known.rgg_graph_generated IS NULL }
RETURN candidate, min(link.latent_distance) AS distance, max(link.probability) AS probability, min(link.rank) AS rank
ORDER BY distance, rank
