@match
MATCH (element)-[generated:@type]->() WHERE generated.@mark IS NOT NULL
RETURN count(*)
