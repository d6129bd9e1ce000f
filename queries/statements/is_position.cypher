CASE WHEN @value IS :: LIST<FLOAT NOT NULL> NOT NULL THEN 0 < size(@value) <= @most ELSE false END
