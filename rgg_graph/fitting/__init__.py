"""From what users give to the parts of a result: a new fit, new nodes in an old one, or an update."""
