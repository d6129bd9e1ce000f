"""The holes of a space, counted and named."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.random import Generator

from rgg_graph.manifold.filling import filled_to
from rgg_graph.manifold.homology import Homology, Skeleton
from rgg_graph.manifold.regions import Region
from rgg_graph.manifold.wording import cannot_tell, figure
from rgg_graph.methods.likelihood.manifold.cells import subsample

# Twenty nodes for each landmark. More would only show smaller holes than the landmarks can.
_SAMPLE = 8000
# Above this, a Rips complex of enough landmarks is far too large.
_MOST_RIPS_DIMENSIONS = 3
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_BALLS = {1: "line", 2: "disc", 3: "ball"}
_SPHERES = {1: "circle", 2: "sphere"}
# By their Betti numbers modulo 2.
_ONE_SIDED: dict[tuple[int, ...], str] = {
    (1, 1, 1): "projective plane",
    (1, 2, 1): "Klein bottle",
    (1, 1, 0): "Möbius band",
}


@dataclass(frozen=True)
class Topology:
    """What kind of space the largest component fills.

    Attributes:
        betti: The numbers of pieces, of loops, of voids and so on, up to the dimension; None if the data cannot tell.
        name: Such as "disc", "sphere" or "torus"; None unless one is clear.
        in_words: The finding, or why there is none.
    """

    betti: tuple[int, ...] | None
    name: str | None
    in_words: str

    @classmethod
    def unknown(cls, reason: str) -> "Topology":
        return cls(None, None, cannot_tell("topology", reason))

    @classmethod
    def found(cls, betti: tuple[int, ...], name: str | None, resolution: float, unit: str) -> "Topology":
        numbers = f"Betti numbers {', '.join(map(str, betti))}"
        finding = f"The space is a {name}, with {numbers}" if name else f"The space has {numbers}, and no clear name"
        width = figure(resolution, 2) + " km" * (unit == "km")
        return cls(betti, name, f"{finding}. Holes under about {width} across would not show.")


def find_topology(region: Region, rng: Generator, unit: str = "") -> Topology:
    sample, dimension = subsample(np.arange(len(region.nodes)), _SAMPLE, rng), region.dimension
    if region.shape != "curved" and (resolution := filled_to(region, region.points[sample], rng)):
        return Topology.found(*_rigid(region.shape, dimension), resolution, unit)
    if dimension > _MOST_RIPS_DIMENSIONS:
        return Topology.unknown(f"in dimension {dimension}, only a sphere, a torus or a convex body can be recognised")
    skeleton = Skeleton.of(region, sample)
    if (homology := skeleton.homology()) is None or _is_pinched(homology.betti):
        return Topology.unknown("the nodes are too few to resolve a space of this shape")
    name = _name(homology, skeleton, region.shape) if homology.is_clear else None
    return Topology.found(homology.betti, name, skeleton.resolution, unit)


def _is_pinched(betti: tuple[int, ...]) -> bool:
    """A closed surface has one void, and two loops for each handle. Any other count means that a neck was missed."""
    return len(betti) == 3 and betti[0] == 1 and betti[2] > 0 and (betti[2] > 1 or betti[1] % 2 == 1)


def _rigid(shape: str, dimension: int) -> tuple[tuple[int, ...], str]:
    """Return the Betti numbers and the name of a shape that is filled."""
    if shape == "flat":
        return (1, *[0] * dimension), _BALLS.get(dimension, f"{dimension}-ball")
    if shape == "sphere" or dimension == 1:
        return (1, *[0] * (dimension - 1), 1), _SPHERES.get(dimension, f"{dimension}-sphere")
    return tuple(comb(dimension, k) for k in range(dimension + 1)), "torus" if dimension == 2 else f"{dimension}-torus"


def _name(homology: Homology, skeleton: Skeleton, shape: str) -> str | None:
    betti, dimension = homology.betti, skeleton.dimension
    if betti != homology.modulo_2 or (betti == (1, 1, 0) and not skeleton.is_orientable()):
        return _ONE_SIDED.get(homology.modulo_2)
    match betti:
        case (1, 1, 0) if shape not in ("flat", "sphere"):
            return "cylinder"
        case (1, holes, 0) if holes and shape in ("flat", "sphere"):  # any other might have a handle instead
            return f"disc with {_counted(holes, 'hole')}"
        case (1, loops, 1) if loops > 2 and loops % 2 == 0:
            return f"surface with {_counted(loops // 2, 'handle')}"
    return dict(_rigid(each, dimension) for each in ("flat", "sphere", "torus")).get(betti)


def _counted(count: int, thing: str) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {thing}{'s' * (count != 1)}"
