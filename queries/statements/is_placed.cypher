(@value IS :: POINT NOT NULL AND @radius IS :: FLOAT NOT NULL)
