// coalesce keeps the planner from scanning an index on the property for each row.
@match
  AND coalesce(element.@property) = $values[row]
SET element.@property = nullIf(element.@property, $values[row])
RETURN count(*)
