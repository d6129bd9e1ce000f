WITH split($ids, ' ') AS ids
UNWIND range(0, size(ids) - 1) AS row
MATCH @pattern WHERE elementId(element) = ids[row]
