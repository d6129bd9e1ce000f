"""Read more of a graph in the terms in which it was read before: its weights, its ids and its sides."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rgg_graph.adapters.dispatch import as_graph, is_a
from rgg_graph.adapters.sides import prefix_sides, side_prefixed
from rgg_graph.adapters.weights import Weight, is_listed
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph
from rgg_graph.core.report import Choices
from rgg_graph.fitting.afresh import Parts


def reread(before: Parts, choices: Choices, source: Any, weight: Weight, node_id: str | None) -> Graph:
    """Return `source` as a graph. Unless others are named, its weights and ids are those that the fit used."""
    old = before.graph
    if node_id is None and (is_a(source, "igraph", "Graph") or isinstance(source, str | os.PathLike)):
        node_id = old.id_attribute
    source = list(source) if isinstance(source, Iterator) else source  # it may be read twice
    two_sided = True if old.prefixed else choices.two_sided
    if weight is not True or not choices.weighted or not old.weight_name:
        graph = as_graph(source, two_sided, node_id, weight if weight is not True or choices.weighted else None)
    else:
        try:
            graph = as_graph(source, two_sided, node_id, old.weight_name)
        except InputError:  # a matrix or a list has no name for its weights, and a table may have another
            graph = as_graph(source, two_sided, node_id, True)
            if graph.weights is None and graph.other_numbers and before.report.evidence.uses_weights:
                raise
    if graph.no_edge is not None:  # which rows are edges is decided anew
        graph = replace(graph, no_edge=None)
    return _prefixed_alike(old, graph) if old.prefixed else graph


def is_weighted(choices: Choices, weight: Weight) -> bool:
    """Weights stay off if they were, unless some are named now."""
    return is_listed(weight) or (choices.weighted if weight is True else weight not in (None, False))


def earlier_numbers(old: Graph, new: Graph) -> IntArray:
    """Return the number that each node of `new` had in `old`, or ABSENT."""
    if new.prefixed and not old.prefixed and old.side is not None:  # the two kinds have only now come to share ids
        names = new.end_names or ENDS
        texts = [
            side_prefixed(names[side], node) for side, node in zip(old.side.tolist(), old.ids.tolist(), strict=True)
        ]
        named = Graph.from_numbered(texts, old.sources[:0], old.targets[:0], keep_indices=True)
        return np.r_[np.argsort(named.numbers(range(len(texts)))), -1].astype(np.int32)[named.find(new.ids)]
    return old.find(new.ids)


def _prefixed_alike(old: Graph, graph: Graph) -> Graph:
    """Give the ids the prefixes that the old ones have, whatever the columns are called now."""
    names = old.end_names or ENDS
    if graph.prefixed and graph.side is not None:
        given = graph.end_names or ENDS
        if set(given) == set(names):
            return replace(graph, end_names=names, side=graph.side ^ (tuple(given) != tuple(names)))
        bare = [
            node.removeprefix(side_prefixed(given[side], ""))
            for side, node in zip(graph.side.tolist(), graph.ids, strict=True)
        ]
        return prefix_sides(replace(graph, ids=np.array(bare, object), end_names=names))
    starts = [
        [isinstance(node, str) and node.startswith(side_prefixed(name, "")) for node in graph.ids.tolist()]
        for name in names
    ]
    if np.any(starts, axis=0).all():
        return replace(graph, end_names=names, side=np.array(starts[1], bool), prefixed=True)
    named = graph if set(graph.end_names or ()) == set(names) else replace(graph, end_names=names)
    return _prefixed_alike(old, prefix_sides(named))
