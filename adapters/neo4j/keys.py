"""Name the nodes by their key property: by the key alone, or as "Label:key" where keys repeat across labels."""

from collections import Counter
from collections.abc import Hashable, Sequence

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.batches import BATCH_SIZE
from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.selection import Selection
from rgg_graph.core.errors import InputError
from rgg_graph.queries.cypher import statement

NO_LABEL = ""


def labels_of(database: Database, nodes: Sequence[str]) -> dict[str, list[str]]:
    """Return the labels of each node that still exists, by element id; [NO_LABEL] if it has none."""
    found: dict[str, list[str]] = {}
    for start in range(0, len(nodes), BATCH_SIZE):
        for labels, ids in database.rows(statement("node_labels"), nodes=" ".join(nodes[start : start + BATCH_SIZE])):
            found |= dict.fromkeys(ids, labels or [NO_LABEL])
    return found


def name_nodes(
    database: Database, selection: Selection, keys: dict[str, Hashable]
) -> tuple[dict[str, Hashable], Sequence[Hashable], list[str] | None]:
    """Given the keys by element id, return those of the nodes that stay, their ids, and any label in each id."""
    name = selection.key_property
    advice = "" if selection.labels or selection.query else " Choose the nodes with --label (node_labels=)."
    every: dict[str, list[str]] = {}
    if any(type(key) not in (int, str) for key in keys.values()) or len(set(keys.values())) < len(keys):
        # A read is no snapshot: a node that left during it may come without its key, or beside an heir to that key.
        for node, labels in labels_of(database, list(keys)).items():
            every[node] = [label for label in labels if label in (selection.labels or [label])]
        keys = {node: key for node, key in keys.items() if every.get(node)}
    unfit = [node for node, key in keys.items() if type(key) not in (int, str)]
    if unfit:
        labels, properties = next(iter(database.rows(statement("node_properties"), node=unfit[0])), ([], []))
        raise InputError(
            f"{len(unfit):,} of {len(keys):,} nodes have no text or integer in the key property {name!r}."
            f"\nOne has the labels [{listed(labels)}] and the properties [{listed(sorted(properties))}].{advice}"
        )
    if len(set(keys.values())) == len(keys):
        return keys, list(keys.values()), None

    chosen = [every[node] for node in keys]
    holders = Counter((label, key) for key, labels in zip(keys.values(), chosen, strict=True) for label in labels)
    (((label, key), count),) = holders.most_common(1)
    if count > 1:
        holder = f"all labelled {label!r}" if label else "all without a label"
        raise InputError(
            f"The key property {name!r} must be unique, but {count:,} nodes have {key!r}, {holder}.{advice}"
        )
    # Of a node's labels the commonest says what it is: Person, not Admin.
    sizes = Counter(label for label, _ in holders)
    main_labels = [min(labels, key=lambda label: (-sizes[label], label)) for labels in chosen]
    ids = [f"{label}:{key}" for label, key in zip(main_labels, keys.values(), strict=True)]
    ((repeated, count),) = Counter(ids).most_common(1)
    if count > 1:
        raise InputError(
            f"The key property {name!r} must be unique, but {count:,} nodes have {repeated.partition(':')[2]}, as a"
            f" number or as text. Keys repeat across labels, so each of them would be named {repeated!r}.{advice}"
        )
    return keys, ids, main_labels
