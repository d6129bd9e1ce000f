CALL () {
@query
}
WITH relationship, ''@weight AS word WHERE relationship IS NOT NULL AND relationship.@mark IS NULL
WITH startNode(relationship) AS source, endNode(relationship) AS target,
     elementId(relationship) AS id, type(relationship) AS type, word
