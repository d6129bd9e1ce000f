// Of the routes with the fewest hops between two nodes, the one of least latent length.
// Parameters: source, target (element ids). `rgg-graph query` finds the shortest of all routes.
MATCH (source) WHERE elementId(source) = $source
MATCH (target) WHERE elementId(target) = $target AND target <> source
MATCH route = allShortestPaths((source)-[*..15]-(target))
WHERE all(step IN relationships(route) WHERE step.latent_distance IS NOT NULL AND step.rgg_graph_generated IS NULL
                                       AND step.latent_distance_fitted IS NULL)
RETURN nodes(route) AS stops, reduce(total = 0.0, step IN relationships(route) | total + step.latent_distance) AS length
ORDER BY length LIMIT 1
