MATCH ()-[relationship@types]->()
RETURN count(relationship), count(relationship.@property)
