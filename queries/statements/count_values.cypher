MATCH ()-[relationship@types]->()
RETURN count(relationship.@property)
