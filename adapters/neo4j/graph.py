"""A graph stored in Neo4j, with the modes that users of its data science library know."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import neo4j
import numpy as np

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.alignment import Alignment, Result
from rgg_graph.adapters.neo4j.batches import BATCH_SIZE, Batches
from rgg_graph.adapters.neo4j.database import RETRY_SECONDS, Database
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.generated import TOP_K
from rgg_graph.adapters.neo4j.leftovers import Policy
from rgg_graph.adapters.neo4j.login import open_driver
from rgg_graph.adapters.neo4j.matching import match_by_id
from rgg_graph.adapters.neo4j.node_tables import read_node_table
from rgg_graph.adapters.neo4j.outputs import WRITE_PROPERTY, Outputs
from rgg_graph.adapters.neo4j.points import read_anchors
from rgg_graph.adapters.neo4j.reading import Snapshot, read_snapshot
from rgg_graph.adapters.neo4j.removal import remove_outputs
from rgg_graph.adapters.neo4j.renewal import Renewal
from rgg_graph.adapters.neo4j.selection import Selection, as_names
from rgg_graph.adapters.neo4j.summaries import Estimate, Removal, Stats, UpdateSummary, WriteSummary
from rgg_graph.adapters.neo4j.user_query import with_checked_query
from rgg_graph.adapters.neo4j.weights import with_weight_found
from rgg_graph.adapters.neo4j.writing import check_outputs, write_outputs
from rgg_graph.adapters.weights import Choice, as_choice
from rgg_graph.core.atomic import require_writable
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.memory import available_bytes, require_memory
from rgg_graph.methods.footprint import peak_bytes
from rgg_graph.queries.axes import dropped_axes_in_words

if TYPE_CHECKING:
    import pandas as pd

# What a read leaves in the process during the fit: element ids, the numbers of the ends, and the ids' index.
_BYTES_A_NODE = 350
_BYTES_A_RELATIONSHIP = 100
# The read itself holds the ids' text several times over.
_READ_BYTES_A_RELATIONSHIP = 310


class Neo4jGraph:
    """Part of a Neo4j database, as a graph to reconstruct and to write the distances back to.

    Only `write`, `update` and `remove` change the database::

        stored = Neo4jGraph(driver, node_labels=["Person"], relationship_types=["KNOWS"])
        stored.write(rgg_graph.reconstruct(stored), write_property="latent_distance")

    Args:
        driver: An open driver, which stays the caller's to close. `connect` opens one instead.
        node_labels: Nodes with any of these labels; by default all.
        relationship_types: Relationships of any of these types, or "*". May be left out if there is only one.
        database: The database's name; by default the user's home database.
        key_property: A text or integer property to use as the node id, in place of the element id. It must be unique
            within each label; if it repeats across labels, ids are "Label:key".
            Use it if nodes are deleted while you work, or to keep a result for later.
        weight_property: The relationship property, or the query's column, that holds the weights; None for no weights.
            By default whichever is named "weight".
        query: Cypher to read in place of labels and types. It returns relationships as `relationship`, or nodes
            as `source` and `target`.
        parameters: The query's parameters.
        batch_size: Rows in a transaction, at most. Fewer while the server is short of memory.
        retry_seconds: How long to keep trying after a lost connection or another passing fault.
    """

    def __init__(
        self,
        driver: neo4j.Driver,
        node_labels: str | Iterable[str] | None = None,
        relationship_types: str | Iterable[str] | None = None,
        *,
        database: str | None = None,
        key_property: str | None = None,
        weight_property: str | bool | None = True,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        batch_size: int = BATCH_SIZE,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        if not isinstance(driver, neo4j.Driver):
            raise InputError(
                f"Neo4jGraph takes a neo4j.Driver, not {type(driver).__name__}. Or use Neo4jGraph.connect."
            )
        names = as_names(node_labels), as_names(relationship_types)
        self._selection = Selection(*names, key_property, query, parameters or {}, weight=as_choice(weight_property))
        self._database = Database(driver, database, retry_seconds)
        self._batches = Batches(self._database, batch_size)
        self._owns_driver = False
        self._snapshot: Snapshot | None = None
        self._read_seconds = 0.0

    @classmethod
    def connect(
        cls,
        uri: str | None = None,
        username: str | None = None,
        password: str | None = None,
        database: str | None = None,
        **options: Any,
    ) -> Self:
        """Log in, by default with NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE. Use it in `with`.

        The other options are the constructor's.
        """
        database = database or os.environ.get("NEO4J_DATABASE") or None
        driver = open_driver(uri, username, password, database)
        try:
            stored = cls(driver, database=database, **options)
        except BaseException:
            driver.close()
            raise
        stored._owns_driver = True
        return stored

    def close(self) -> None:
        """Close the driver, if `connect` opened it."""
        if self._owns_driver:
            self._database.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        chosen = self._selection
        if chosen.query is not None:
            return f"Neo4jGraph(query={chosen.query!r})"
        return f"Neo4jGraph(node_labels={list(chosen.labels)}, relationship_types={list(chosen.types)})"

    def estimate(self) -> Estimate:
        """Count the graph on the server, without reading it, and estimate the memory that a fit takes here."""
        return self._estimate(self._resolved())

    def read_graph(self, weight: Choice = True) -> Graph:
        """Read the graph as it is now. `reconstruct` calls this. A `weight` takes the place of `weight_property`."""
        started = time.perf_counter()
        self._snapshot = None
        selection = self._resolved(self._selection.weight if weight is True else as_choice(weight))
        selection = with_weight_found(self._database, selection)
        if selection.query is None:
            self._require_memory(selection)
        snapshot = read_snapshot(self._database, selection)
        if not len(snapshot.graph.sources):
            raise InputError(_why_empty(selection))
        self._snapshot, self._read_seconds = snapshot, time.perf_counter() - started
        return snapshot.graph

    def anchors(self, anchor_property: str) -> pd.DataFrame:
        """Return the `point` values that some of the graph's nodes hold, for `reconstruct(anchors=)` or `anchored`."""
        return read_anchors(self._batches, Nodes(self._last_read()), anchor_property)

    def node_table(self, columns: str | Iterable[str]) -> pd.DataFrame:
        """Return these properties of the graph's nodes, indexed by node, to name and colour them in a report."""
        return read_node_table(self._batches, Nodes(self._last_read()), as_names(columns))

    def stats(self, result: Result) -> Stats:
        """Summarise a result of this graph."""
        return Stats(**self._figures(self._aligned(result)))

    def stream(self, result: Result) -> pd.DataFrame:
        """Return a row for each relationship that the result covers.

        The columns are source, target, latent_distance, standard_error, fitted and relationship, the element id.
        """
        import pandas as pd

        aligned = self._aligned(result)
        snapshot, graph = aligned.snapshot, aligned.snapshot.graph
        rows = aligned.covered_edges
        columns = {
            "source": graph.ids[graph.sources[rows]],
            "target": graph.ids[graph.targets[rows]],
            "latent_distance": result.edge_distances[aligned.edges[rows]],
            "standard_error": result.edge_standard_errors[aligned.edges[rows]],
            "fitted": result.edge_fitted[aligned.edges[rows]],
        }
        if not snapshot.selection.derived:
            columns["relationship"] = snapshot.relationship_ids.take(rows).to_pandas()
        return pd.DataFrame(columns).infer_objects()

    def check_write(
        self,
        write_property: str = WRITE_PROPERTY,
        *,
        overwrite: bool = False,
        leftovers: Policy = "stop",
        **options: Any,
    ) -> int:
        """Raise, before a long fit, each error of `write` that needs no result. The arguments are those of `write`.

        Returns the number of stored values that only the fit can tell from those of an unfinished write.
        """
        outputs = Outputs(write_property, **options)
        outputs.require_apart_from_weights([self._selection.weight])
        return check_outputs(self._batches, self._last_read(), outputs, overwrite, leftovers)

    def write(
        self,
        result: Result,
        write_property: str = WRITE_PROPERTY,
        *,
        standard_error_property: str | None = None,
        coordinates_property: str | None = None,
        dimensions: int | None = None,
        position_property: str | None = None,
        curvature_property: str | None = None,
        density_property: str | None = None,
        write_relationship_type: str | None = None,
        suggest_type: str | None = None,
        suggest_from: str | Iterable[str] | None = None,
        suggest_to: str | Iterable[str] | None = None,
        top_k: int = TOP_K,
        overwrite: bool = False,
        leftovers: Policy = "stop",
    ) -> WriteSummary:
        """Set each relationship's distance. A write that was cut short is finished by running it again.

        Args:
            result: A reconstruction of this graph, fresh or loaded.
            write_property: The relationship property for the distance.
            standard_error_property: A relationship property for its standard error.
            coordinates_property: A node property for a list of `dimensions` coordinates: by default 2, with a warning
                if the fit needs more.
            position_property: A node property for the `point` of an anchored result. Its radius goes to the same name
                with "_radius_95" added. Points of your own are never replaced.
            curvature_property: A node property for `result.curvature()`. Its standard error goes to the same name with
                "_standard_error" added. Nodes for which the data cannot tell get neither.
            density_property: Likewise for `result.density()`.
            write_relationship_type: A type for new relationships from each node to its `top_k` nearest.
            suggest_type: A type for new relationships from each node to the `top_k` that `result.recommend` gives it.
            suggest_from: Only nodes with any of these labels get suggestions.
            suggest_to: Only nodes with any of these labels are suggested.
            overwrite: Replace values, and relationships that we created, that differ from the ones to write.
            leftovers: Whether to "stop" at, "keep" or "remove" what an earlier fit wrote around this graph.

        Raises:
            InputError: The result was fitted on another graph.
            ConflictError: Another value or another fit is in the way.
            GraphChangedError: A node or relationship is no longer as it was read.
            DatabaseError: The connection failed, or the server refused.
        """
        names = write_property, standard_error_property, coordinates_property, write_relationship_type
        suggestions, measures = (suggest_type, suggest_from, suggest_to), (curvature_property, density_property)
        outputs = Outputs(*names, top_k, dimensions, position_property, *suggestions, *measures)
        return WriteSummary(**self._write(self._aligned(result), outputs, overwrite, leftovers))

    def update(
        self,
        old: Result | None,
        new: Result,
        path: str | os.PathLike[str],
        write_property: str = WRITE_PROPERTY,
        *,
        overwrite: bool = False,
        leftovers: Policy = "stop",
        **options: Any,
    ) -> UpdateSummary:
        """Write what is new or off by more than its error, and then save `new` to `path`.

        If `new` was fitted afresh, everything is written. Elements that change meanwhile are left to the next update,
        which also finishes one that was cut short. The other arguments and the errors are those of `write`::

            old = rgg_graph.load(path) if path.exists() else None
            stored.update(old, old.update(stored) if old else rgg_graph.reconstruct(stored), path)

        Args:
            old: The result in `path`, which the database holds; None if there is no such file yet.
            new: `old.update` of this graph, or any other fit of it.
            path: The file that is kept in step with the database.
        """
        path, outputs = Path(path), Outputs(write_property, **options)
        require_writable(path)
        if old is None and path.exists():
            raise InputError(f"{path} exists. Pass the result that it holds as `old`, or choose another file.")
        aligned = self._aligned(new)
        earlier = None if old is None else Alignment(aligned.snapshot, old, *match_by_id(aligned.snapshot, old.graph))
        renewal = Renewal.of(path, earlier, aligned)
        figures = self._write(aligned, outputs, overwrite, leftovers, renewal)
        renewal.finish(aligned)
        reason = renewal.afresh or (new.report.update.reason if new.report.update else "")
        return UpdateSummary(**figures, afresh=renewal.afresh is not None, reason=reason)

    def remove(
        self,
        write_property: str | None = WRITE_PROPERTY,
        *,
        standard_error_property: str | None = None,
        coordinates_property: str | None = None,
        position_property: str | None = None,
        curvature_property: str | None = None,
        density_property: str | None = None,
        write_relationship_type: str | None = None,
        suggest_type: str | None = None,
        confirm: Callable[[Removal], bool] | None = None,
        force: bool = False,
    ) -> Removal:
        """Remove the named properties from this graph, and our relationships of the named types.

        Values that no fit could have written stay, as do relationships with properties of yours, unless you `force`.
        Points of your own always stay.
        `confirm` is shown what was found, and nothing is removed unless it returns True.
        """
        names = write_property, standard_error_property, coordinates_property, write_relationship_type
        outputs = Outputs(
            *names,
            position_property=position_property,
            suggest_type=suggest_type,
            curvature_property=curvature_property,
            density_property=density_property,
        )
        snapshot = read_snapshot(self._database, self._resolved())
        return remove_outputs(self._batches, snapshot, outputs, confirm, force)

    def _write(
        self, aligned: Alignment, outputs: Outputs, overwrite: bool, leftovers: Policy, renewal: Renewal | None = None
    ) -> dict[str, Any]:
        loss = dropped_axes_in_words(aligned.result.report)
        if loss and outputs.coordinates_property is not None and outputs.dimensions is None:
            warnings.warn(loss, stacklevel=3)
        figures, started = self._figures(aligned), time.perf_counter()
        try:
            counts = write_outputs(self._batches, aligned, outputs, overwrite, leftovers, renewal)
        except GraphChangedError:
            self._snapshot = None
            raise
        figures["seconds"]["write"] = time.perf_counter() - started
        return figures | counts

    def _resolved(self, weight: Choice = None) -> Selection:
        chosen, database = replace(self._selection, weight=weight), self._database
        return chosen.resolved(database) if chosen.query is None else with_checked_query(database, chosen, chosen.query)

    def _last_read(self) -> Snapshot:
        """A result brings its own weights, so a read that only finds its relationships takes none."""
        if self._snapshot is None:
            self.read_graph(weight=None)
        assert self._snapshot is not None
        return self._snapshot

    def _aligned(self, result: Result) -> Alignment:
        if self._snapshot is not None and not self._snapshot.is_source_of(result.graph):
            self._snapshot = None
        return Alignment.of(self._last_read(), result)

    def _figures(self, aligned: Alignment) -> dict[str, Any]:
        covered = aligned.edges[aligned.covered_edges]
        apart = np.isinf(aligned.result.edge_distances[covered])
        return {
            "node_count": len(aligned.nodes),
            "relationship_count": len(aligned.edges),
            "relationships_not_fitted": int(np.count_nonzero(~aligned.result.edge_fitted[covered] & ~apart)),
            "relationships_between_components": int(np.count_nonzero(apart)),
            "relationships_skipped": len(aligned.edges) - len(covered),
            "fit": aligned.result.summary(),
            "seconds": {"read": self._read_seconds},
        }

    def _estimate(self, selection: Selection) -> Estimate:
        query = selection.statement("count_selection" if selection.query is None else "count_query")
        ((nodes, relationships),) = self._database.rows(query, **selection.parameters)
        return Estimate(nodes, relationships, _required_bytes(nodes, relationships), available_bytes())

    def _require_memory(self, selection: Selection) -> None:
        """Counting the selection is a scan, so it is done only if the free upper bound does not fit."""
        (totals,) = self._database.rows(selection.statement("count_totals"))
        if _required_bytes(*totals) > available_bytes():
            size = self._estimate(selection)
            work = f"Reading and fitting {size.node_count:,} nodes and {size.relationship_count:,} relationships"
            require_memory(size.required_bytes, work, "Choose fewer labels or types.")


def _required_bytes(nodes: int, relationships: int) -> int:
    fitting = int(peak_bytes(nodes, relationships)) + _BYTES_A_RELATIONSHIP * relationships
    return _BYTES_A_NODE * nodes + max(fitting, _READ_BYTES_A_RELATIONSHIP * relationships)


def _why_empty(selection: Selection) -> str:
    if selection.query is not None:
        return "The query returns no edges, leaving aside those that rgg-graph created."
    kind = f"{listed(selection.types)} relationships" if selection.types else "relationships"
    ends = f" between nodes labelled {listed(selection.labels)}" if selection.labels else ""
    return f"The database has no {kind}{ends}, leaving aside those that rgg-graph created."
