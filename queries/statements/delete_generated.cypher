@match
WITH element, split($kept[row], ' ') AS kept
MATCH (element)-[generated:@type]->(target) WHERE generated.@mark IS NOT NULL AND NOT elementId(target) IN kept
  AND ($annotated_too OR NOT
@annotated
)
DELETE generated
RETURN count(*)
