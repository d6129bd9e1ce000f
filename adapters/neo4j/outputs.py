"""The names of what is written, and the checks on them that need no fit."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes, Relationships
from rgg_graph.adapters.neo4j.generated import TOP_K
from rgg_graph.adapters.neo4j.points import radius_property
from rgg_graph.adapters.neo4j.properties import ESTIMATE, LENGTH, NOT_FITTED, POINT, Form, Property, error_property
from rgg_graph.adapters.neo4j.rankings import PROBABILITY, Nearest, Ranking, Suggestions, labelled
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.selection import MARK, as_names
from rgg_graph.adapters.weights import WEIGHT
from rgg_graph.core.arrays import MOST_COORDINATES
from rgg_graph.core.errors import InputError
from rgg_graph.queries.axes import PLOTTED_AXES
from rgg_graph.queries.cypher import quoted

WRITE_PROPERTY = "latent_distance"


@dataclass(frozen=True)
class Outputs:
    """Where each kind of value goes; None for a kind that is not wanted."""

    write_property: str | None
    standard_error_property: str | None = None
    coordinates_property: str | None = None
    write_relationship_type: str | None = None
    top_k: int = TOP_K
    dimensions: int | None = None
    position_property: str | None = None
    suggest_type: str | None = None
    suggest_from: str | Iterable[str] | None = None
    suggest_to: str | Iterable[str] | None = None
    curvature_property: str | None = None
    density_property: str | None = None

    def __post_init__(self) -> None:
        on_relationships = [name for name in (self.write_property, self.standard_error_property) if name is not None]
        for name in (*on_relationships, *self.on_nodes, *self.generated_types.values()):
            if name is not None:
                quoted(name)
        if len(set(on_relationships)) < len(on_relationships):
            raise InputError(f"The distance and its standard error cannot both go to {self.write_property!r}.")
        if repeated := [name for name in self.on_nodes if self.on_nodes.count(name) > 1]:
            raise InputError(f"Two kinds of value cannot both go to the node property {repeated[0]!r}.")
        if self.write_property is not None and self.standard_error_property == self.fitted_property:
            raise InputError(
                f"{self.fitted_property!r} marks the distances that were not fitted. Choose another property."
            )
        if MARK in on_relationships:
            raise InputError(f"{MARK!r} marks the relationships that rgg-graph creates. Choose another property.")
        if self.top_k < 1 or self.width < 1:
            raise InputError(f"top_k and dimensions must be at least 1, not {self.top_k} and {self.width}.")
        if self.width > MOST_COORDINATES:
            raise InputError(f"dimensions must be at most {MOST_COORDINATES}, not {self.width}.")
        if self.suggest_type is None and (self.suggest_from or self.suggest_to):
            raise InputError("suggest_from and suggest_to limit the suggestions. Give their suggest_type too.")
        if self.suggest_type is not None and self.suggest_type == self.write_relationship_type:
            raise InputError(f"Nearest nodes and suggestions cannot both have the type {self.suggest_type!r}.")

    @property
    def width(self) -> int:
        """The number of coordinates."""
        return PLOTTED_AXES if self.dimensions is None else self.dimensions

    @property
    def generated_types(self) -> dict[str, str]:
        """The wanted types of new relationships, by kind."""
        types = {"nearest": self.write_relationship_type, "suggestions": self.suggest_type}
        return {kind: name for kind, name in types.items() if name is not None}

    @property
    def fitted_property(self) -> str | None:
        """False on relationships that were not fitted. Plain "fitted", as in a file, could be the user's own."""
        return None if self.write_property is None else f"{self.write_property}_fitted"

    @property
    def on_nodes(self) -> list[str]:
        """The names of the wanted node properties."""
        return [name for name, _ in self._node_values.values()]

    @property
    def _node_values(self) -> dict[str, tuple[str, Form]]:
        """A value without its radius or error is the user's own, so those are written first and removed last."""
        wanted = {}
        if (name := self.coordinates_property) is not None:
            wanted["coordinates"] = name, Form("is_position", self.width)
        if (name := self.position_property) is not None:
            wanted |= {"radii": (radius_property(name), LENGTH), "positions": (name, POINT)}
        if (name := self.curvature_property) is not None:
            wanted |= {"curvature_errors": (error_property(name), LENGTH), "curvatures": (name, ESTIMATE)}
        if (name := self.density_property) is not None:
            wanted |= {"density_errors": (error_property(name), LENGTH), "densities": (name, ESTIMATE)}
        return wanted

    def properties(self, batches: Batches, snapshot: Snapshot) -> dict[str, Property]:
        """Return the wanted properties, by the kind of value, in the order in which they are written."""
        if (key := snapshot.selection.key_property) in self.on_nodes:
            raise InputError(f"{key!r} is the key property. Choose another to write to.")
        wanted = {}
        for kind, name, form in (
            ("marks", self.fitted_property, NOT_FITTED),
            ("distances", self.write_property, LENGTH),
            ("standard_errors", self.standard_error_property, LENGTH),
        ):
            if name is not None and not snapshot.selection.derived:
                wanted[kind] = Property(batches, Relationships(snapshot), name, form)
        return wanted | {kind: Property(batches, Nodes(snapshot), *each) for kind, each in self._node_values.items()}

    def rankings(self, batches: Batches, snapshot: Snapshot) -> dict[str, Ranking]:
        """Return the wanted relationships, by kind."""
        wanted: dict[str, Ranking] = {}
        if (name := self.write_relationship_type) is not None:
            wanted["nearest"] = Nearest(name, self.write_property or WRITE_PROPERTY, self.top_k)
        if (name := self.suggest_type) is not None:
            ends = labelled(batches.database, snapshot, as_names(self.suggest_from), as_names(self.suggest_to))
            wanted["suggestions"] = Suggestions(name, PROBABILITY, self.top_k, *ends)
        return wanted

    def require_apart_from_weights(self, weight_names: Container[object]) -> None:
        """Raise `InputError` if the write would replace the weights, or store what a later read takes for them."""
        for name in filter(None, (self.write_property, self.standard_error_property)):
            if name.lower() == WEIGHT or name in weight_names:
                raise InputError(
                    f"{name!r} is read as the relationships' weight, so a later fit would take these results for "
                    "evidence. Write them to another property."
                )

    def require_writable(self, snapshot: Snapshot) -> None:
        """Raise `InputError` if these outputs make no sense for this graph."""
        self.require_apart_from_weights(snapshot.selection.weight_names)
        on_nodes = self.on_nodes or self.generated_types
        if snapshot.selection.derived and (self.standard_error_property is not None or not on_nodes):
            raise InputError(
                "The query returns no `relationship` to write on."
                "\nReturn one, or write only node properties, nearest nodes and suggestions, or use stream."
            )
        for name in self.generated_types.values():
            if name in snapshot.types:
                raise InputError(f"{name!r} is the graph being read. Give the new relationships another type.")
        if self.write_relationship_type is not None and self.write_property == "rank":
            raise InputError("The new relationships hold their rank in 'rank'. Choose another write property.")
