// Reading the property within SET takes the lock first, so what no fit could have written is kept, however new.
@match
SET element.@property = CASE WHEN $force OR element.@property IS NULL OR @ours THEN $values[row] ELSE element.@property END
RETURN count(CASE WHEN element.@property = $values[row] THEN 1 END)
