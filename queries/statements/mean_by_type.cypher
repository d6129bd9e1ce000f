// The mean over distinct pairs, as a fit takes it. They are made distinct a node at a time, to spare the server's memory.
MATCH (node)
CALL (node) {
  MATCH (node)-[element]-(other) WHERE other <> node AND element.@mark IS NULL AND @ours
  RETURN DISTINCT other, type(element) AS type, element.@property AS value
}
RETURN type, avg(value) ORDER BY type
