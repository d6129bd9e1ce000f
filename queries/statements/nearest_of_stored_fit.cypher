// The generated types that give most joined pairs the very distance that the relationship between them holds.
MATCH (source)-[generated]->(target)
WHERE generated.@mark IS NOT NULL AND generated.@property IS :: FLOAT NOT NULL AND type(generated) <> coalesce($named, '')
MATCH (source)-[own@types]-(target) WHERE own.@mark IS NULL AND own.@property IS :: FLOAT NOT NULL
WITH type(generated) AS type, avg(toInteger(abs(own.@property - generated.@property) <= $rounding * own.@property)) AS same
WHERE same > 0.5
RETURN type ORDER BY type
