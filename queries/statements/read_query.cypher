// The records of read_selection, and the relationship types met.
@pairs
UNWIND [[source, id + ' ' + elementId(target) + ' ' + word], [target, null]] AS end
WITH end[0] AS node, collect(end[1]) AS edges, collect(DISTINCT type) AS types WHERE node IS NOT NULL
RETURN [
@entry
], types
