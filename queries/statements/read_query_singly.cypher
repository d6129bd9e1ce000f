// As read_query, for a server with no memory to group in: a node comes once for each of its edges.
@pairs
UNWIND [[source, id + ' ' + elementId(target) + ' ' + word], [target, null]] AS end
WITH end[0] AS node, [edge IN [end[1]] WHERE edge IS NOT NULL] AS edges, type WHERE node IS NOT NULL
RETURN [
@entry
], [name IN [type] WHERE name IS NOT NULL]
