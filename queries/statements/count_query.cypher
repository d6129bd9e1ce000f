@pairs
UNWIND [0, 1] AS side
WITH side, [source, target][side] AS node, target
RETURN count(DISTINCT node), count(CASE side WHEN 0 THEN target END)
