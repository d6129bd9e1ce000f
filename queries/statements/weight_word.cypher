// A value as one word: empty if it is missing, and with no-break spaces for any spaces in it.
 + CASE WHEN @value IS NULL THEN '' ELSE replace(coalesce(toStringOrNull(@value), 'a list'), ' ', '\u00A0') END + ' '
