@match
MATCH (element)-[generated:@type]->() WHERE generated.@mark IS NOT NULL
RETURN count(*), count(CASE WHEN
@annotated
THEN 1 END)
