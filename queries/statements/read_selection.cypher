// The driver's time goes on records and values, so a node is one record and its edges are a few strings.
// Joining text takes quadratic time, hence the pieces of 32.
MATCH (node@labels)
WITH node, [(node)-[relationship@types]->(target@labels) WHERE relationship.@mark IS NULL
            | elementId(relationship) + ' ' + elementId(target) + ' '] AS edges
RETURN elementId(node), @key,
       [start IN range(0, size(edges) - 1, 32) | reduce(text = '', edge IN edges[start..start + 32] | text + edge)]
