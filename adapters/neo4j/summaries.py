"""What each mode returns. `dataclasses.asdict` of any of them is ready for JSON."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """The size of the graph, and the memory that reading and fitting it would take on this machine, in bytes."""

    node_count: int
    relationship_count: int
    required_bytes: int
    available_bytes: int


@dataclass(frozen=True)
class Stats:
    """A result, set against the database.

    Attributes:
        node_count: Nodes read.
        relationship_count: Relationships read, loops and parallel ones included.
        relationships_not_fitted: Those in components that were not fitted, which get the mean length of an edge
            and a mark.
        relationships_between_components: Those whose weight says that they are no edge, and whose ends no path
            joins. Their distance is infinite, so they get nothing.
        relationships_skipped: Those that the result lacks, as they are newer than the fit. They get nothing.
        fit: The result's own `summary()`: the verdict, dimension, unit and the spread of the distances.
        seconds: The time of each phase.
    """

    node_count: int
    relationship_count: int
    relationships_not_fitted: int
    relationships_between_components: int
    relationships_skipped: int
    fit: dict[str, Any]
    seconds: dict[str, float]


@dataclass(frozen=True)
class WriteSummary(Stats):
    """What a write did.

    Attributes:
        distances_written: Distances set by this call; likewise for standard errors and the values on nodes.
        values_unchanged: Values of all these kinds that were in place already.
        nearest_written: Relationships to nearest nodes, created or brought up to date.
        nearest_deleted: Those of an earlier write that no longer hold.
        leftovers_removed: Other values and relationships of an earlier fit that were taken out.
        suggestions_written: As `nearest_written`, for suggestions; likewise `suggestions_deleted`.
    """

    distances_written: int = 0
    standard_errors_written: int = 0
    coordinates_written: int = 0
    values_unchanged: int = 0
    nearest_written: int = 0
    nearest_deleted: int = 0
    leftovers_removed: int = 0
    positions_written: int = 0
    suggestions_written: int = 0
    suggestions_deleted: int = 0
    curvatures_written: int = 0
    densities_written: int = 0


@dataclass(frozen=True)
class UpdateSummary(WriteSummary):
    """What an update did. `values_unchanged` counts those that were within their errors.

    Attributes:
        afresh: Whether every value was written anew, since the stored ones were of another fit or there were none.
        reason: Why, or what the update of the fit found.
        writes_missed: Values and relationships that were passed over, as their elements changed during the run.
    """

    afresh: bool = False
    reason: str = ""
    writes_missed: int = 0


@dataclass(frozen=True)
class Removal:
    """How many values of each kind, and how many relationships to nearest nodes and suggestions.

    Attributes:
        marks: Marks on distances that were not fitted.
        values_kept: Values that stay, as no fit could have written them.
        nearest_kept: Relationships to nearest nodes that stay, as they have properties of the user's.
        suggestions_kept: Likewise for suggestions.
    """

    distances: int = 0
    standard_errors: int = 0
    coordinates: int = 0
    nearest: int = 0
    marks: int = 0
    values_kept: int = 0
    nearest_kept: int = 0
    positions: int = 0
    radii: int = 0
    suggestions: int = 0
    suggestions_kept: int = 0
    curvatures: int = 0
    curvature_errors: int = 0
    densities: int = 0
    density_errors: int = 0
