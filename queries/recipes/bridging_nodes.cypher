// The nodes whose relationships reach furthest on average.
// Parameters: least_degree, limit.
MATCH (node)-[relationship]-(other)
WHERE other <> node AND relationship.latent_distance IS NOT NULL AND relationship.rgg_graph_generated IS NULL
  AND relationship.latent_distance_fitted IS NULL
WITH node, count(*) AS degree, avg(relationship.latent_distance) AS reach
WHERE degree >= $least_degree
RETURN node, degree, reach
ORDER BY reach DESC LIMIT $limit
