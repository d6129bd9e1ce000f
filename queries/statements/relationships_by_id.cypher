UNWIND split($relationship, ' ') AS id
MATCH ()-[relationship]->() WHERE elementId(relationship) = id
RETURN relationship
