MATCH (element) WHERE @ours
RETURN elementId(element), 1
