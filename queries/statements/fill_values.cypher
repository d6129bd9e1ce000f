// Reading the property within SET takes the lock first, so a value being committed by someone else is kept.
@match
SET element.@property = coalesce(element.@property, $values[row])
RETURN count(CASE WHEN element.@property = $values[row] THEN 1 END)
