// The nodes drawn near a node on the recovered map. The map is for looking at; a curved space is distorted on it.
// Parameters: node (an element id), radius. Needs the coordinates in latent_position.
MATCH (centre) WHERE elementId(centre) = $node
MATCH (node) WHERE node.latent_position IS NOT NULL
WITH node, point({x: node.latent_position[0], y: node.latent_position[1]}) AS place,
     point({x: centre.latent_position[0], y: centre.latent_position[1]}) AS middle
WHERE point.distance(place, middle) <= $radius
RETURN node, place.x AS x, place.y AS y
