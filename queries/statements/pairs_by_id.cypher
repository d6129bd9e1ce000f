WITH split($source, ' ') AS sources, split($target, ' ') AS targets
UNWIND range(0, size(sources) - 1) AS row
MATCH (source) WHERE elementId(source) = sources[row]
OPTIONAL MATCH (target) WHERE elementId(target) = targets[row]
RETURN source, target@columns
