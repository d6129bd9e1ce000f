// coalesce keeps the planner from scanning an index on the property for each row.
@match
  AND coalesce(element.@property) IS NOT NULL AND ($force OR @ours)
REMOVE element.@property
RETURN count(*)
