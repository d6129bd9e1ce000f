WITH split($relationship, ' ') AS ids
UNWIND range(0, size(ids) - 1) AS row
MATCH ()-[relationship]->() WHERE elementId(relationship) = ids[row]
RETURN relationship@columns
