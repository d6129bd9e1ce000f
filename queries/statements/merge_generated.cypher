// The mark in the pattern keeps MERGE from matching a relationship that the user made.
WITH split($sources, ' ') AS sources, split($targets, ' ') AS targets
UNWIND range(0, size($values) - 1) AS row
MATCH (source) WHERE @same_source
MATCH (target) WHERE @same_target
MERGE (source)-[generated:@type {@mark: $version}]->(target)
SET generated.@property = $values[row], generated.rank = $ranks[row]
RETURN count(DISTINCT row)
