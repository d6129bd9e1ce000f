CALL () {
@query
}
WITH [@columns] AS values LIMIT @rows
UNWIND range(0, size(values) - 1) AS column
WITH column WHERE values[column] IS :: INTEGER NOT NULL | FLOAT NOT NULL
RETURN DISTINCT column ORDER BY column
