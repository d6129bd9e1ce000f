WITH node, [(node)-[relationship@types]->(target@labels) WHERE relationship.@mark IS NULL
            | elementId(relationship) + ' ' + elementId(target) + ' '@weight] AS edges
