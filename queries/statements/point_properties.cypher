@match
UNWIND keys(element) AS name
WITH name WHERE element[name] IS :: POINT
RETURN collect(DISTINCT name)
