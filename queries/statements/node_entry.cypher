// A node with its edges as text, in which a space ends each id. Joining takes quadratic time, hence pieces of 32.
[elementId(node), @key,
 [start IN range(0, size(edges) - 1, 32) | reduce(text = '', edge IN edges[start..start + 32] | text + edge)]]
