// coalesce keeps the planner from scanning an index on the property for each row.
@match
  AND coalesce(element.@property) IS NOT NULL
RETURN collect(row), collect(element.@property), collect(element.@radius IS NOT NULL)
