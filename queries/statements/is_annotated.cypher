// Whether someone has added to the mark, the rank and the one distance or probability that a write sets.
(size(keys(generated)) > 3
 OR any(name IN keys(generated) WHERE NOT (name IN ['@mark', 'rank'] OR generated[name] IS :: FLOAT)))
