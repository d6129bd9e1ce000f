"""The names of what is written, and the checks on them that need no fit."""

from collections.abc import Container
from dataclasses import dataclass

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes, Relationships
from rgg_graph.adapters.neo4j.nearest import TOP_K
from rgg_graph.adapters.neo4j.points import radius_property
from rgg_graph.adapters.neo4j.properties import LENGTH, NOT_FITTED, POINT, Form, Property
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.selection import MARK
from rgg_graph.adapters.weights import WEIGHT
from rgg_graph.core.arrays import MOST_COORDINATES
from rgg_graph.core.errors import InputError
from rgg_graph.queries.cypher import quoted

WRITE_PROPERTY = "latent_distance"
DIMENSIONS = 2


@dataclass(frozen=True)
class Outputs:
    """Where each kind of value goes; None for a kind that is not wanted."""

    write_property: str | None
    standard_error_property: str | None = None
    coordinates_property: str | None = None
    write_relationship_type: str | None = None
    top_k: int = TOP_K
    dimensions: int = DIMENSIONS
    position_property: str | None = None

    def __post_init__(self) -> None:
        on_relationships = [name for name in (self.write_property, self.standard_error_property) if name is not None]
        for name in (*on_relationships, *self.on_nodes, self.write_relationship_type):
            if name is not None:
                quoted(name)
        if len(set(on_relationships)) < len(on_relationships):
            raise InputError(f"The distance and its standard error cannot both go to {self.write_property!r}.")
        if len(set(self.on_nodes)) < len(self.on_nodes):
            raise InputError(f"{self.coordinates_property!r} is for the positions. Choose another for the coordinates.")
        if self.write_property is not None and self.standard_error_property == self.fitted_property:
            raise InputError(
                f"{self.fitted_property!r} marks the distances that were not fitted. Choose another property."
            )
        if MARK in on_relationships:
            raise InputError(f"{MARK!r} marks the relationships that rgg-graph creates. Choose another property.")
        if self.top_k < 1 or self.dimensions < 1:
            raise InputError(f"top_k and dimensions must be at least 1, not {self.top_k} and {self.dimensions}.")
        if self.dimensions > MOST_COORDINATES:
            raise InputError(f"dimensions must be at most {MOST_COORDINATES}, not {self.dimensions}.")

    @property
    def fitted_property(self) -> str | None:
        """False on relationships that were not fitted. Plain "fitted", as in a file, could be the user's own."""
        return None if self.write_property is None else f"{self.write_property}_fitted"

    @property
    def on_nodes(self) -> list[str]:
        """The names of the wanted node properties."""
        position = self.position_property
        names = self.coordinates_property, position, position and radius_property(position)
        return [name for name in names if name is not None]

    def properties(self, batches: Batches, snapshot: Snapshot) -> dict[str, Property]:
        """Return the wanted properties, by the kind of value, in the order in which they are written."""
        if (key := snapshot.selection.key_property) in self.on_nodes:
            raise InputError(f"{key!r} is the key property. Choose another for the coordinates or positions.")
        wanted = {}
        for kind, name, form in (
            ("marks", self.fitted_property, NOT_FITTED),
            ("distances", self.write_property, LENGTH),
            ("standard_errors", self.standard_error_property, LENGTH),
        ):
            if name is not None and not snapshot.selection.derived:
                wanted[kind] = Property(batches, Relationships(snapshot), name, form)
        if self.coordinates_property is not None:
            form = Form("is_position", self.dimensions)
            wanted["coordinates"] = Property(batches, Nodes(snapshot), self.coordinates_property, form)
        if (position := self.position_property) is not None:
            # A point without a radius is the user's own, so radii are written first and removed last.
            wanted["radii"] = Property(batches, Nodes(snapshot), radius_property(position), LENGTH)
            wanted["positions"] = Property(batches, Nodes(snapshot), position, POINT)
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
        on_nodes = self.on_nodes or self.write_relationship_type is not None
        if snapshot.selection.derived and (self.standard_error_property is not None or not on_nodes):
            raise InputError(
                "The query returns no `relationship` to write on."
                "\nReturn one, or write only positions, coordinates and nearest nodes, or use stream."
            )
        if self.write_relationship_type in snapshot.types:
            raise InputError(
                f"{self.write_relationship_type!r} is the graph being read. Give the new relationships another type."
            )
        if self.write_relationship_type is not None and self.write_property == "rank":
            raise InputError("The new relationships hold their rank in 'rank'. Choose another write property.")
