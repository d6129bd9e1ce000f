// Each distinct pair and distance, as a fit counts them, grouped by the types that hold it, and by the property of any
// written positions that lie just that far apart. They are made distinct a node at a time, to spare the server's memory.
// A distance between two known points is left out: any fit with those anchors gives the same.
MATCH (node)
CALL (node) {
  MATCH (node)-[element]-(other) WHERE other <> node AND element.@mark IS NULL AND @ours
    AND coalesce(@weight <> 0, true)
  WITH DISTINCT other, element.@property AS value, type(element) AS type ORDER BY type
  RETURN other, value, collect(type) AS types
}
WITH node, other, value, types, [name IN keys(node) WHERE CASE
  WHEN node[name] IS :: POINT NOT NULL AND other[name] IS :: POINT NOT NULL
  THEN abs(point.distance(node[name], other[name]) / CASE WHEN node[name].crs STARTS WITH 'wgs' THEN $metres ELSE 1 END
           - value) <= $rounding * value END] AS spanned
WITH value, types, spanned,
     [name IN spanned WHERE coalesce(node[name + $suffix], 0) <> 0 OR coalesce(other[name + $suffix], 0) <> 0] AS written
WHERE spanned = [] OR written <> []
RETURN types, count(*), sum(value), head(written)
