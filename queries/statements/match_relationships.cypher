// Element ids are reused after a delete, so a row matches only if all else is as it was read.
WITH split($relationships, ' ') AS ids, split($sources, ' ') AS sources, split($targets, ' ') AS targets
UNWIND range(0, size(ids) - 1) AS row
MATCH (source)-[element]->(target)
WHERE elementId(element) = ids[row] AND type(element) IN $types AND element.@mark IS NULL
  AND @same_source AND @same_target
