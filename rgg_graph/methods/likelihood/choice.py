"""Choose the start, the shape, the dimension, the resolution and hub terms, all by held-out likelihood."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.lanes import NARROW
from rgg_graph.methods.likelihood import starts
from rgg_graph.methods.likelihood.contest import Contender, better
from rgg_graph.methods.likelihood.flatten import unrolled
from rgg_graph.methods.likelihood.layout import Layout, Shape, first_layout, fit_to_shape
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.starts import Backbone
from rgg_graph.methods.spectral import Spectrum, slow_modes

# The search for a dimension ends here. A graph that gets this far has no low-dimensional manifold.
DIMENSION_LIMIT = 6
_MOST_CELLS, _FEWEST_NODES_A_CELL = 700, 14
# Up to this many edges, a graph with hubs gets every start, since one start often sticks in a poor optimum.
_THOROUGH_EDGES = 400_000
# The rounds that each start has had by the end of a heat, and how many go on.
_HEATS = ((2, 10), (4, 6), (7, 4))
_TIE = 4.0  # in standard errors; wide, since averaging a slightly worse fit still helps
_CHEAP_EDGES = 50_000
_DEGREE_WITHOUT_GAPS = 80
_NEGLIGIBLE_PULLS = 0.01


class Chooser:
    """Finds the layout that best predicts the held-out edges of one graph."""

    def __init__(self, observed: Observed, spectrum: Spectrum, rng: Generator) -> None:
        self.observed, self.spectrum, self.rng = observed, spectrum, rng
        self.hubs = starts.looks_hubbed(observed)
        self.thorough = self.hubs and observed.edge_count <= _THOROUGH_EDGES
        self.climbed_to_limit = False
        self._finalists: list[Contender] = []
        self.most_rounds, self.patience = (12, 2) if self.thorough else (8, 1)

    def choose(self, dimension: int | None) -> Contender:
        guess, doubtful = starts.guess_dimension(self.observed, self.spectrum, self.rng)
        guess = dimension or min(guess, DIMENSION_LIMIT - 1)
        with stage("Finding a start"):
            self.starts = list(self._starts(guess))
        best = self._fit_dimension(guess)
        if dimension is None:
            best = self._try_other_dimensions(
                best, (1, -1) if doubtful or self.observed.edge_count < _CHEAP_EDGES else (1,)
            )
            self.climbed_to_limit = best.layout.dimension == DIMENSION_LIMIT
        return self._try_hubs(self._try_whole_curve(best) if best.layout.dimension == 1 else best)

    def choose_flat(self, dimension: int) -> Contender:
        """For a thin graph, whose few held-out edges would let a richer model win by bending at will."""
        self.hubs, self.starts = False, [starts.path_start(self.observed, 0, self.rng)]
        with stage(f"Fitting dimension {dimension}"):
            return self._converge(self._enter(self.starts[0], "flat", dimension))

    def gains_from_many_dimensions(self, best: Contender) -> bool:
        """Return whether a flat space of many dimensions predicts clearly better. Gains can be too slow to climb by."""
        if self.climbed_to_limit:
            return True
        if not (best.layout.hubs and self.thorough) or best.layout.dimension >= DIMENSION_LIMIT:
            return False
        roomy = self._enter(self.starts[0], "flat", DIMENSION_LIMIT if best.layout.dimension < 4 else NARROW)
        return better(best, self._converge(roomy, best), 2) is roomy

    def _starts(self, dimension: int) -> Iterator[FloatArray]:
        observed, rng = self.observed, self.rng
        rows = starts.directions(self.spectrum, dimension + 1)
        if self.spectrum.clear <= NARROW or (observed.edge_count < _CHEAP_EDGES and not self.hubs):
            yield starts.spectral_start(self.spectrum, dimension)
        yield starts.backbone_start(observed, rows, Backbone(4, None), rng)
        if observed.degrees.mean() < 16 and observed.side is None and not self.hubs:
            yield starts.triangle_start(observed, rng)
        if observed.degrees.mean() < 8:
            yield starts.path_start(observed, 0, rng)
        if self.hubs:
            rows = starts.directions(slow_modes(observed.adjacency, rng, damping=0.25, discount=0.5), dimension + 1)
            yield starts.backbone_start(observed, rows, Backbone(6, 8), rng)
            yield starts.cluster_start(observed, rows, 50, rng)
        if self.thorough:
            yield from (starts.backbone_start(observed, rows, Backbone(*kind), rng) for kind in ((5, 3), (10, 8)))
            yield from (starts.cluster_start(observed, rows, count, rng) for count in (30, 180))
            yield from (starts.path_start(observed, hub_cost, rng) for hub_cost in (0.25, 0.4))

    def _enter(self, start: FloatArray, shape: Shape, dimension: int) -> Contender:
        axes = start[:, : NARROW if dimension <= 4 else None]
        return self._contender(first_layout(self.observed, axes, shape, dimension, self.hubs, self.rng))

    def _contender(self, layout: Layout) -> Contender:
        return Contender(self.observed, layout, self.rng)

    def _converge(self, contender: Contender, rival: Contender | None = None) -> Contender:
        return contender.converge(self.most_rounds, self.patience, rival)

    def _fit_dimension(self, dimension: int, curved: Contender | None = None) -> Contender:
        """Return the best layout of this dimension: flat or a sphere, unless a free surface is clearly better."""
        with stage(f"Fitting dimension {dimension}"):
            if self.thorough:
                rigid = self._tournament(dimension)
            else:
                curved = curved or self._best_start(dimension)
                shape = _evident_shape(self.starts[0], dimension)
                rigid = self._converge(self._enter(self.starts[0], shape, dimension)) if shape else None
            self._pacer = curved = curved or self._enter(self.starts[0], "curved", dimension)
            if rigid and not self.thorough and not curved.leads(rigid, rounds=2, margin=1):
                return rigid
            self._converge(curved, rigid)
            if rigid and better(rigid, curved, 2) is rigid:
                return rigid
            for shape, start in unrolled(curved.latest, self.rng):
                rigid = self._converge(self._enter(start, shape, dimension), curved)
                if better(rigid, curved, 2) is rigid:
                    return rigid
            return self._try_resolutions(curved)

    def _best_start(self, dimension: int) -> Contender:
        """Return the likeliest start as a curved surface, and move that start to the front."""
        field = [self._enter(start, "curved", dimension) for start in self.starts]
        winner = int(np.argmax([contender.score for contender in field]))
        self.starts = [self.starts[winner]]
        return field[winner]

    def _tournament(self, dimension: int) -> Contender:
        """Race every start on both rigid shapes, dropping the worst after each heat."""
        shapes: tuple[Shape, ...] = ("flat", "sphere")
        field = [(self._enter(start, shape, dimension), start) for start in self.starts for shape in shapes]
        for rounds, survivors in _HEATS:
            for contender, _ in field:
                contender.converge(rounds, self.patience)
            field = sorted(field, key=lambda entry: -entry[0].score)[:survivors]
        finalists = [self._converge(contender) for contender, _ in field]
        winner, start = max(field, key=lambda entry: entry[0].score)
        self.starts.sort(key=lambda other: other is not start)
        flat = [contender for contender in finalists if contender.layout.shape == "flat"]
        winner = better(max(flat, key=lambda contender: contender.score), winner, 2) if flat else winner
        self._finalists = sorted(finalists, key=lambda contender: -contender.score)
        return winner

    def equals_of(self, best: Contender) -> list[Layout]:
        """Return the other finalists that held-out edges cannot tell from `best`."""
        others = [other for other in self._finalists if other is not best] if best in self._finalists else []
        return [other.layout for other in others if other.score > best.score - _TIE * best.noise(other.held_logits)]

    def _try_other_dimensions(self, best: Contender, steps: tuple[int, ...]) -> Contender:
        """Climb while the next dimension is clearly better; failing that, descend while the next is no worse."""
        first = best.layout.dimension
        for step in steps:
            while 1 <= (dimension := best.layout.dimension + step) <= DIMENSION_LIMIT:
                shape: Shape = "flat" if self.thorough and step > 0 else "curved"
                with stage(f"Trying dimension {dimension}"):
                    other = self._enter(self.starts[0], shape, dimension)
                    if step < 0 and other.score < best.score - 0.35 * self.observed.held_count:
                        break
                    if step > 0 and not self.thorough and not other.leads(self._pacer, rounds=1, margin=-1):
                        break
                    self._converge(other, best)
                if (better(best, other, 2) if step > 0 else better(other, best, 2)) is best:
                    break
                best = other if self.thorough else self._fit_dimension(dimension, other)
            if best.layout.dimension != first:
                break
        return best

    def _try_whole_curve(self, best: Contender) -> Contender:
        """Held-out edges hardly notice a ring that the start has cut open, so a start that cannot cut it wins ties."""
        if self.observed.degrees.mean() > _DEGREE_WITHOUT_GAPS or self.observed.side is not None:
            return best
        start = starts.triangle_start(self.observed, self.rng)
        return better(self._converge(self._enter(start, _evident_shape(start, 1) or "curved", 1)), best, 3)

    def _try_hubs(self, best: Contender) -> Contender:
        """Switch the hub terms if the fit casts doubt on the first guess."""
        layout = best.layout
        if layout.hubs:
            if layout.pull_variance > 0.1:
                return best
            plain = self._contender(replace(layout, pulls=np.zeros_like(layout.pulls), pull_variance=0.0))
            return better(self._converge(plain, best), best, 2)
        variances = best.latest.information[1]
        excess = np.sum((self.observed.degrees - best.latest.expected_degrees) ** 2 - variances) / np.sum(variances**2)
        if not excess > 2 * _NEGLIGIBLE_PULLS:
            return best
        hubbed = self._converge(self._contender(replace(layout, pull_variance=min(float(excess), 1.0))), best)
        return better(best, hubbed, 2) if hubbed.layout.pull_variance > _NEGLIGIBLE_PULLS else best

    def _try_resolutions(self, best: Contender) -> Contender:
        """Double the cells of a curved surface while that pays."""
        most = min(_MOST_CELLS, self.observed.node_count // _FEWEST_NODES_A_CELL)
        while best.layout.shape == "curved" and (cells := 2 * best.layout.cell_count) <= most:
            finer = self._contender(replace(best.layout, cell_count=cells)).converge(4)
            if better(best, finer) is best:
                break
            best = finer
        return best


def _evident_shape(start: FloatArray, dimension: int) -> Shape | None:
    """Return the rigid shape that a start already nearly has, if any."""
    spread = start.var(axis=0)
    if spread[dimension] < 0.2 * spread[dimension - 1]:
        return "flat"
    radii = np.linalg.norm(fit_to_shape(start, "sphere", dimension), axis=1)
    return "sphere" if radii.std() < 0.12 * radii.mean() and spread[dimension + 1] < 0.3 * spread[dimension] else None
