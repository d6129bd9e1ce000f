@match
  AND element.@property = $values[row]
SET element.@property = nullIf(element.@property, $values[row])
RETURN count(*)
