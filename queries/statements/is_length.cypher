(@value IS :: FLOAT NOT NULL AND 0 <= @value < Infinity)
