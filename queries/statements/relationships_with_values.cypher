MATCH ()-[element@types]->() WHERE element.@mark IS NULL AND @ours
