@match
  AND element.@property IS NOT NULL
REMOVE element.@property
RETURN count(*)
