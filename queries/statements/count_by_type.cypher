MATCH (@labels)-[relationship]->(@labels) WHERE relationship.@mark IS NULL
RETURN type(relationship) AS type, count(*) AS count ORDER BY count DESC, type
