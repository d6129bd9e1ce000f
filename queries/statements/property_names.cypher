@match
UNWIND keys(element) AS name
RETURN collect(DISTINCT name)
