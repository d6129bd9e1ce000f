"""What a fit found, and how far to trust it. Plain values only, so that a report can be stored."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray, ReadOnlyArrays
from rgg_graph.core.links import LinkCurve as LinkCurve
from rgg_graph.core.links import NamedLink

Verdict: TypeAlias = Literal["geometric", "weak", "none"]
Reading: TypeAlias = Literal["strengths", "lengths", "uninformative", "ignored", "absent"]


@dataclass(frozen=True, eq=False)
class HeldOut(ReadOnlyArrays):
    """How well a fit predicts pairs that it did not see.

    Attributes:
        edges: The number of held-out edges.
        gain: Log-likelihood above a model with degrees only, in nats for each held-out edge.
        gain_error: The standard error of `gain`.
        distances: The mean estimated distance in each of some bins of held-out pairs.
        observed: The share of each bin's pairs that are edges.
        predicted: The share that the fit expects.
    """

    edges: int
    gain: float
    gain_error: float
    distances: FloatArray = field(repr=False)
    observed: FloatArray = field(repr=False)
    predicted: FloatArray = field(repr=False)


@dataclass(frozen=True, eq=False)
class Finding:
    """What a method says about a graph.

    Attributes:
        verdict: "geometric"; "weak" if no low-dimensional manifold fits or the graph is too small to tell; "none".
        reason: Why, in a plain sentence or two.
        dimension: The dimension of the manifold.
        shape: "flat", "sphere", "torus", "curved", or "paths" where distances are shortest paths.
        hubs: Whether nodes differ in how many edges they draw, wherever they are.
        sparsity: The factor on a given link, as given or estimated; None without a link.
        link: The chance of an edge between two typical nodes, by distance, sparsity included.
        held_out: Figures on held-out pairs; None where none could be held out.
    """

    verdict: Verdict
    reason: str
    dimension: int
    shape: str
    hubs: bool
    sparsity: float | None
    link: LinkCurve = field(repr=False)
    held_out: HeldOut | None


@dataclass(frozen=True, eq=False)
class Components(ReadOnlyArrays):
    """The connected components, largest first: nodes and simple edges in each, and whether it was fitted."""

    sizes: IntArray
    edges: IntArray
    fitted: BoolArray

    @property
    def edges_not_fitted(self) -> int:
        return int(self.edges[~self.fitted].sum())


@dataclass(frozen=True)
class Evidence:
    """What the fit used besides which nodes are joined.

    Attributes:
        weights: "strengths" if they fall with distance, "lengths" if they rise, "uninformative" if they do neither,
            "ignored" if the method has no use for them, and "absent" if there are none or they were turned off.
        repeats: Whether repeated rows were added up; without weights, each counts as 1.
        directions: Whether the directions gave each node a reach.
    """

    weights: Reading = "absent"
    repeats: bool = False
    directions: bool = False

    @property
    def uses_weights(self) -> bool:
        return self.weights in ("strengths", "lengths")


@dataclass(frozen=True)
class AnchorReport:
    """What the anchors fix. Lengths are in their unit.

    Attributes:
        count: The number of anchors given.
        columns: The names of their coordinates.
        median_miss: The median distance from an anchor to where the others put it; None if there are too few to try.
        median_radius: The median `radius_95` of the nodes whose positions are estimates; None if there are none.
        contradicted: The anchors that the graph contradicts, worst first, each with how far off it is.
        nodes_loosely_placed: Those in components whose anchors are too few, or too nearly in a line, to fix a map.
        nodes_not_placed: Those in components without anchors.
        in_words: All this in a few sentences.
    """

    count: int
    columns: tuple[str, ...]
    median_miss: float | None
    median_radius: float | None
    contradicted: dict[Hashable, float]
    nodes_loosely_placed: int
    nodes_not_placed: int
    in_words: str = field(repr=False)


@dataclass(frozen=True)
class Choices:
    """What the user asked of `reconstruct`, which an update asks again.

    Attributes:
        link: A link that was given as a function is held as a table of its values.
        weighted: Whether weights and repeats may be used.
        variants: The options of `ClusterNet` that were turned on.
    """

    link: NamedLink | LinkCurve | None = None
    sparsity: float | None = None
    dimension: int | None = None
    seed: int = 0
    require_geometry: bool = True
    weighted: bool = True
    directed: bool = True
    two_sided: bool | None = None
    variants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Update:
    """How a result came from the one before it, by `place` or `update`. Edges are counted without loops or repeats.

    Attributes:
        afresh: Whether the old model was given up, and the graph fitted as by `reconstruct`.
        reason: What was done and why, in a plain sentence or two.
        weights_changed: The number of edges that stayed, with another weight.
    """

    afresh: bool
    reason: str
    nodes_added: int = 0
    nodes_removed: int = 0
    edges_added: int = 0
    edges_removed: int = 0
    weights_changed: int = 0


@dataclass(frozen=True, eq=False)
class Report(Finding):
    """The finding on the largest component, and facts about the whole graph.

    Attributes:
        method: "likelihood" or "cluster-net".
        unit: What a distance of 1 is: "mean edge length", "the link's unit", "km" or "the anchors' unit".
        components: Every component, isolated nodes included.
        sides: The number of nodes on each side of a two-sided graph, or None.
        evidence: Whether weights and directions were used.
        anchors: What the anchors fix, or None without any.
        choices: The options of the fit; None if it was read from a file that does not hold them.
        update: What `place` or `update` did; None for a plain fit.
    """

    method: str
    unit: str
    components: Components = field(repr=False)
    sides: tuple[int, int] | None = None
    evidence: Evidence = field(default_factory=Evidence)
    anchors: AnchorReport | None = None
    choices: Choices | None = field(default=None, repr=False)
    update: Update | None = None
