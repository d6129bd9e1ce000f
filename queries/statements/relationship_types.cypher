CALL db.relationshipTypes() YIELD relationshipType
RETURN relationshipType ORDER BY relationshipType
