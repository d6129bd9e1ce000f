@match
WITH row, element.@property AS value, @ours AS ours
RETURN collect(row), collect(CASE WHEN value IS NOT NULL THEN row END),
       collect(CASE WHEN value IS NOT NULL AND NOT ours THEN row END), collect(value)
