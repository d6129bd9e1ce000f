CALL db.propertyKeys() YIELD propertyKey WHERE propertyKey = $name
RETURN propertyKey
