CASE labels(@node) WHEN [] THEN [''] ELSE labels(@node) END
