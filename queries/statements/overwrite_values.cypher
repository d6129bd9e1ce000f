@match
SET element.@property = $values[row]
RETURN count(*)
