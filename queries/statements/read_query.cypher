// The records of read_selection, and the types met. Grouping holds every edge in the server's memory.
@pairs
UNWIND [[source, id + ' ' + elementId(target) + ' '], [target, null]] AS end
WITH end[0] AS node, collect(end[1]) AS edges, collect(DISTINCT type) AS types WHERE node IS NOT NULL
RETURN elementId(node), @key,
       [start IN range(0, size(edges) - 1, 32) | reduce(text = '', edge IN edges[start..start + 32] | text + edge)],
       types
