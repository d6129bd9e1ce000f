// Both counts come from the database's statistics, without a scan.
MATCH (node) WITH count(node) AS nodes
RETURN nodes, COUNT { ()-[@types]->() }
