MATCH (element)
WITH element, COUNT { (element)-[generated:@type]->() WHERE generated.@mark IS NOT NULL } AS count WHERE count > 0
RETURN elementId(element), count
