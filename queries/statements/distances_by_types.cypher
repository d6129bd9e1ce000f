// Each distinct pair and distance, as a fit counts them, grouped by the types that hold it.
// They are made distinct a node at a time, to spare the server's memory.
MATCH (node)
CALL (node) {
  MATCH (node)-[element]-(other) WHERE other <> node AND element.@mark IS NULL AND @ours
    AND coalesce(@weight <> 0, true)
  WITH DISTINCT other, element.@property AS value, type(element) AS type ORDER BY type
  RETURN other, value, collect(type) AS types
}
RETURN types, count(*), sum(value)
