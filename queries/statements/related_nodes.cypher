@match
  AND (any(label IN @labels WHERE label IN $labels)
       OR EXISTS { (element)-[relationship]-() WHERE type(relationship) IN $types })
RETURN collect(row)
