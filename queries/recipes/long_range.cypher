// The longest relationships, even allowing for their error: shortcuts, or mistakes in the data.
// Parameters: limit. Uses the standard errors if they were written to standard_error.
MATCH (source)-[relationship]->(target)
WHERE relationship.latent_distance IS NOT NULL AND relationship.rgg_graph_generated IS NULL
  AND relationship.latent_distance_fitted IS NULL
RETURN source, target, relationship.latent_distance AS distance,
       relationship.latent_distance - 1.96 * coalesce(relationship.standard_error, 0) AS at_least
ORDER BY at_least DESC LIMIT $limit
