// collect drops nulls, so a value or a rank that is missing comes as NaN or 0.
@match
MATCH (element)-[generated:@type]->(target) WHERE generated.@mark IS NOT NULL
RETURN collect(row), collect(elementId(target)),
       collect(CASE WHEN generated.@property IS NULL THEN NaN
                    WHEN generated.@property IS :: FLOAT THEN generated.@property ELSE Infinity END),
       collect(CASE WHEN generated.rank IS :: INTEGER NOT NULL THEN generated.rank ELSE 0 END),
       collect(
@annotated
)
