UNWIND split($ids, ' ') AS id
MATCH ()-[element]->() WHERE elementId(element) = id
UNWIND keys(element) AS name
WITH name WHERE element[name] IS :: INTEGER | FLOAT
RETURN DISTINCT name ORDER BY name
