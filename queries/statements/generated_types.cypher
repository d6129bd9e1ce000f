MATCH ()-[relationship]->() WHERE relationship.@mark IS NOT NULL
RETURN DISTINCT type(relationship)
