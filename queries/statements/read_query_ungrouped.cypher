// As read_query, for a server with no memory to group in: a node comes once for each of its edges.
@pairs
UNWIND [[source, id + ' ' + elementId(target) + ' '], [target, null]] AS end
WITH end[0] AS node, end[1] AS edge, type WHERE node IS NOT NULL
RETURN elementId(node), @key, [text IN [edge] WHERE text IS NOT NULL], [name IN [type] WHERE name IS NOT NULL]
