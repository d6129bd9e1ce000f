(@value IS :: FLOAT NOT NULL AND @error IS :: FLOAT NOT NULL)
