@match
WITH row, element.@property AS value
RETURN collect(row), collect(CASE WHEN value IS NOT NULL THEN row END), collect(value)
