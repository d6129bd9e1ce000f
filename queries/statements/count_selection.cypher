MATCH (node@labels)
RETURN count(node), sum(COUNT { (node)-[relationship@types]->(@labels) WHERE relationship.@mark IS NULL })
