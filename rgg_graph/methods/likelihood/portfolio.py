"""Which starts to try on which graph, and the race among them where one start is not enough."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.lanes import NARROW
from rgg_graph.methods.likelihood import starts
from rgg_graph.methods.likelihood.contest import Contender
from rgg_graph.methods.likelihood.guesses import directions
from rgg_graph.methods.likelihood.layout import Shape, fit_to_shape
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.starts import Backbone
from rgg_graph.methods.spectral import Spectrum, slow_modes

# Below this many edges, one more start or contender costs too little to weigh.
CHEAP_EDGES = 50_000
# Below these mean degrees, the modes are too noisy to rank edges by, and then triangles too rare.
_DEGREE_FOR_TRIANGLES, _DEGREE_FOR_HOPS = 16, 8
# The rounds that each entrant has had by the end of a heat, and how many go on.
_HEATS = ((2, 6), (4, 3))
SHORT_HEATS = ((1, 5), (3, 2))


def promising_starts(
    observed: Observed, spectrum: Spectrum, dimension: int, hubs: bool, rng: Generator
) -> Iterator[FloatArray]:
    degree = observed.degrees.mean()
    if spectrum.clear <= NARROW or (observed.edge_count < CHEAP_EDGES and not hubs):
        yield starts.spectral_start(spectrum, dimension)
    yield starts.backbone_start(observed, directions(spectrum, dimension + 1), Backbone(4, None), rng)
    if degree < _DEGREE_FOR_TRIANGLES and observed.side is None and not hubs:
        yield starts.triangle_start(observed, rng)
    if degree < _DEGREE_FOR_HOPS:
        yield starts.path_start(observed, 0, rng)


def hub_starts(observed: Observed, dimension: int, rng: Generator) -> Iterator[FloatArray]:
    """Yield further starts for a graph with hubs. Their settings only need to differ: each fails in its own way."""
    rows = directions(slow_modes(observed.adjacency, rng, damping=0.25, discount=0.5), dimension + 1)
    yield starts.backbone_start(observed, rows, Backbone(6, 8), rng)
    yield starts.cluster_start(observed, rows, 50, rng)
    yield from (starts.backbone_start(observed, rows, Backbone(*kind), rng) for kind in ((5, 3), (10, 8)))
    yield from (starts.cluster_start(observed, rows, count, rng) for count in (30, 120, 200))
    yield from (starts.path_start(observed, hub_cost, rng) for hub_cost in (0.22, 0.3, 0.38, 0.46))


def evident_shape(start: FloatArray, dimension: int) -> Shape | None:
    """Return the rigid shape that a start already nearly has, if any."""
    spread = start.var(axis=0)
    if spread[dimension] < 0.2 * spread[dimension - 1]:
        return "flat"
    radii = np.linalg.norm(fit_to_shape(start, "sphere", dimension), axis=1)
    return "sphere" if radii.std() < 0.12 * radii.mean() and spread[dimension + 1] < 0.3 * spread[dimension] else None


def race(
    candidates: list[FloatArray],
    enter: Callable[[FloatArray, Shape], Contender],
    patience: int,
    shapes: tuple[Shape, ...] = ("flat", "sphere"),
    heats: tuple[tuple[int, int], ...] = _HEATS,
) -> list[tuple[Contender, FloatArray]]:
    """Run every start on each shape, dropping the worst after each heat. Return those left."""

    def run(contender: Contender, rounds: int) -> Contender:
        contender.converge(rounds, patience)
        if contender.observed.edge_count > CHEAP_EDGES:
            contender.rest()
        return contender

    finalists = []
    for shape in shapes:  # apart, since a sphere gains faster at first
        field = [(run(enter(start, shape), heats[0][0]), start) for start in candidates]
        for rounds, survivors in heats:
            field = sorted(field, key=lambda entry: -run(entry[0], rounds).score)[:survivors]
        finalists += field
    return finalists
