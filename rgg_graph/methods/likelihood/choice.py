"""Choose the start, the shape, the dimension, the resolution and hub terms, all by held-out likelihood."""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.lanes import NARROW
from rgg_graph.methods.likelihood.contest import Contender, better
from rgg_graph.methods.likelihood.flatten import map_of_sphere, unrolled
from rgg_graph.methods.likelihood.guesses import guess_dimension, looks_hubbed
from rgg_graph.methods.likelihood.layout import Layout, Shape, first_layout
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.portfolio import (
    CHEAP_EDGES,
    SHORT_HEATS,
    evident_shape,
    hub_starts,
    promising_starts,
    race,
)
from rgg_graph.methods.likelihood.starts import path_start, triangle_start
from rgg_graph.methods.spectral import Spectrum, slow_modes
from rgg_graph.queries.search import component_labels

# The search for a dimension ends here. A graph that gets this far has no low-dimensional manifold.
DIMENSION_LIMIT = 6
# Up to this many edges, a graph with hubs gets every start, since one start often sticks in a poor optimum.
THOROUGH_EDGES = 300_000
_MOST_CELLS, _FEWEST_NODES_A_CELL = 700, 14
# In standard errors: the lead that a richer model needs, and how far behind a fit may be and still join an average.
_CLEAR, _TIE = 2.0, 4.0
# A start this many nats a held-out edge behind a finished fit does not catch up.
_HOPELESS = 0.35
_NEGLIGIBLE_PULLS, _DOUBTFUL_PULLS = 0.01, 0.1  # as variances
_DEGREE_WITHOUT_GAPS = 80
_GAIN_FROM_BENDING = 0.05  # nats a held-out edge
_MOST_EQUALS = 4
_NODES_IN_A_PATCH = 20_000
_SAME_LOG_ODDS = 0.3  # RMS difference on held-out edges


class Chooser:
    """Finds the layout that best predicts the held-out edges of one graph."""

    def __init__(self, observed: Observed, spectrum: Spectrum, rng: Generator) -> None:
        self.observed, self.spectrum, self.rng = observed, spectrum, rng
        self._hubs = looks_hubbed(observed)
        self._thorough = self._hubs and observed.edge_count <= THOROUGH_EDGES
        self._climbed_to_limit = False
        self._starts: list[FloatArray] = []  # the most promising first
        self._raced: list[FloatArray] = []
        self._finalists: list[Contender] = []

    def choose(self, dimension: int | None) -> Contender:
        guess, doubtful = guess_dimension(self.observed, self.spectrum, self.rng)
        first = dimension or min(guess, DIMENSION_LIMIT - 1)
        with stage("Finding a start"):
            self._starts = list(promising_starts(self.observed, self.spectrum, first, self._hubs, self.rng))
            more = hub_starts(self.observed, first, self.rng) if self._hubs else iter(())
            self._starts += islice(more, 2)
        if dimension is None and self.observed.node_count > 10 * _NODES_IN_A_PATCH:
            dimension = self._dimension_of_a_patch()
            first = dimension or first
        with stage(f"Fitting dimension {first}"):
            rigid, curved = None, self._agreed_start(first)
            if self._thorough:
                self._starts += more
                rigid = self._race(first)
            curved = curved or self._likeliest_start(first)
            best = self._choose_shape(curved, rigid)
        if dimension is None:
            best = self._climb(best, curved)
            self._climbed_to_limit = best.layout.dimension == DIMENSION_LIMIT
            if best.layout.dimension == first and (doubtful or self.observed.edge_count < CHEAP_EDGES):
                best = self._descend(best)
        return self._try_hubs(self._try_whole_curve(best) if best.layout.dimension == 1 else best)

    def choose_flat(self, dimension: int) -> Contender:
        """For a thin graph, whose few held-out edges would let a richer model win by bending at will."""
        self._hubs, self._starts = False, [path_start(self.observed, 0, self.rng)]
        with stage(f"Fitting dimension {dimension}"):
            return self._converge(self._enter(self._starts[0], "flat", dimension))

    def equals_of(self, best: Contender) -> list[Layout]:
        """Return the other finalists of its topology that held-out edges cannot tell from `best`."""
        others = [other for other in self._finalists if other is not best] if best in self._finalists else []
        others.sort(key=lambda other: -other.score)
        tied = (other for other in others if other.score > best.score - _TIE * best.noise(other.held_logits))
        return [other.layout for other in tied if other.layout.closed == best.layout.closed][:_MOST_EQUALS]

    def gains_from_many_dimensions(self, best: Contender) -> bool:
        """Return whether a space of many dimensions predicts clearly better. Gains can be too slow to climb by."""
        if self._climbed_to_limit:
            return True
        if not (best.layout.hubs and self._thorough) or best.layout.dimension >= DIMENSION_LIMIT:
            return False
        roomy = self._enter(self._starts[0], "flat", DIMENSION_LIMIT if best.layout.dimension < 4 else NARROW)
        return better(best, self._converge(roomy, best), _CLEAR) is roomy

    @property
    def _patience(self) -> int:
        return 2 if self._thorough else 1

    def _enter(self, start: FloatArray, shape: Shape, dimension: int) -> Contender:
        axes = start[:, : NARROW if dimension <= 4 else None]
        return self._contender(first_layout(self.observed, axes, shape, dimension, self._hubs, self.rng))

    def _contender(self, layout: Layout) -> Contender:
        return Contender(self.observed, layout, self.rng)

    def _converge(self, contender: Contender, rival: Contender | None = None) -> Contender:
        return contender.converge(12 if self._thorough else 8, self._patience, rival)

    def _dimension_of_a_patch(self) -> int | None:
        """The dimension is local, so a huge graph need not be fitted in several. None if no good patch is found."""
        start = self._starts[0]
        gaps = np.linalg.norm(start - start[self.rng.integers(len(start))], axis=1)
        nodes = np.sort(np.argpartition(gaps, _NODES_IN_A_PATCH)[:_NODES_IN_A_PATCH])
        patch = self.observed.among(nodes[component_labels(self.observed.adjacency[nodes][:, nodes]) == 0])
        # With a wide link, most edges leave any patch.
        if patch.node_count < len(nodes) / 2 or patch.degrees.mean() < 0.7 * self.observed.degrees.mean():
            return None
        with stage("Choosing the dimension on a patch"):
            chooser = Chooser(patch, slow_modes(patch.adjacency, self.rng), self.rng)
            dimension = chooser.choose(None).layout.dimension
        self._climbed_to_limit = dimension == DIMENSION_LIMIT
        return dimension

    def _agreed_start(self, dimension: int) -> Contender | None:
        """If two starts lead to the same fit, the graph is easy after all: return it, and call off the costly race."""
        if not self._thorough or self.observed.edge_count < CHEAP_EDGES:
            return None
        field = [(self._enter(start, "curved", dimension).converge(3), start) for start in self._starts]
        (best, start), (second, _) = sorted(field, key=lambda entry: -entry[0].score)[:2]
        noise = best.noise(second.held_logits)
        if best.score - second.score > _TIE * noise or noise > _SAME_LOG_ODDS * np.sqrt(self.observed.held_count):
            return None
        self._thorough, self._starts = False, [start]
        return best

    def _likeliest_start(self, dimension: int) -> Contender:
        """Keep only the start that is likeliest as a curved surface."""
        best = self._enter(self._starts[0], "curved", dimension)
        for start in self._starts[1:]:
            if (other := self._enter(start, "curved", dimension)).score > best.score:
                best, self._starts[0] = other, start
        del self._starts[1:]
        return best

    def _race(self, dimension: int) -> Contender:
        """Keep only the start that ends best on a rigid shape."""
        self._raced = self._starts
        field = race(self._raced, lambda start, shape: self._enter(start, shape, dimension), self._patience)
        field.sort(key=lambda entry: -self._converge(entry[0]).score)
        self._finalists, self._starts = [contender for contender, _ in field], [field[0][1]]
        # A sphere has more room to untangle in, so its map is a good flat start.
        for sphere in [entry for entry in self._finalists if entry.layout.shape == "sphere"][:2]:
            start = map_of_sphere(sphere.layout.points, self.rng)
            self._finalists.append(self._converge(self._enter(start, "flat", dimension)))
        flat, sphere = self._best_finalist("flat"), self._best_finalist("sphere")
        return self._simpler_unless_clear(flat, sphere)

    def _best_finalist(self, shape: Shape) -> Contender:
        return max((entry for entry in self._finalists if entry.layout.shape == shape), key=lambda entry: entry.score)

    def _simpler_unless_clear(self, simpler: Contender, bent: Contender) -> Contender:
        """A bend or an extra dimension shortens the long edges among hubs, and so gains a little even if wrong."""
        if self._thorough and bent.score < simpler.score + _GAIN_FROM_BENDING * self.observed.held_count:
            return simpler
        return better(simpler, bent, _CLEAR)

    def _choose_shape(self, curved: Contender, rigid: Contender | None = None) -> Contender:
        """Return a flat layout or a sphere, unless a free surface of the same dimension is clearly better."""
        dimension = curved.layout.dimension
        if rigid is None and (shape := evident_shape(self._starts[0], dimension)):
            rigid = self._converge(self._enter(self._starts[0], shape, dimension))
            if not curved.leads(rigid, rounds=2, margin=1):
                return rigid
        self._converge(curved, rigid)
        if rigid and self._simpler_unless_clear(rigid.catch_up(curved), curved) is rigid:
            return rigid
        if found := unrolled(curved.latest, self.rng):
            rigid = self._converge(self._enter(*found, dimension), curved)
            if self._simpler_unless_clear(rigid, curved) is rigid:
                return rigid
        return self._refine_cells(curved)

    def _refine_cells(self, best: Contender) -> Contender:
        """Double the cells of a curved surface while that pays."""
        most = min(_MOST_CELLS, self.observed.node_count // _FEWEST_NODES_A_CELL)
        while (cells := 2 * best.layout.cell_count) <= most:
            finer = self._contender(replace(best.layout, cell_count=cells)).converge(4)
            if better(best, finer) is best:
                break
            best = finer
        return best

    def _climb(self, best: Contender, pacer: Contender) -> Contender:
        """Go up while the next dimension is clearly better. `pacer` shows what the present one had after a round."""
        while (dimension := best.layout.dimension + 1) <= DIMENSION_LIMIT:
            with stage(f"Trying dimension {dimension}"):
                if self._thorough:
                    higher = self._best_flat(dimension, best)
                else:
                    higher = self._enter(self._starts[0], "curved", dimension)
                    if not higher.leads(pacer, rounds=1, margin=-1):
                        break
                if self._simpler_unless_clear(best, self._converge(higher, best)) is best:
                    break
                best, pacer = higher if self._thorough else self._choose_shape(higher), higher
        return best

    def _best_flat(self, dimension: int, rival: Contender) -> Contender:
        """A short race, since the start that won in one dimension may stick in the next."""
        field = race(
            self._raced,
            lambda start, shape: self._enter(start, shape, dimension),
            self._patience,
            ("flat",),
            SHORT_HEATS,
        )
        return max((self._converge(contender, rival) for contender, _ in field), key=lambda contender: contender.score)

    def _descend(self, best: Contender) -> Contender:
        """Go down while the next dimension is no worse."""
        while dimension := best.layout.dimension - 1:
            with stage(f"Trying dimension {dimension}"):
                lower = self._enter(self._starts[0], "curved", dimension)
                if lower.score < best.score - _HOPELESS * self.observed.held_count:
                    break
                if better(self._converge(lower, best), best, _CLEAR) is best:
                    break
                best = self._choose_shape(lower)
        return best

    def _try_whole_curve(self, best: Contender) -> Contender:
        """Held-out edges hardly notice a ring that the start has cut open, so a start that cannot cut it wins ties."""
        if self.observed.degrees.mean() > _DEGREE_WITHOUT_GAPS or self.observed.side is not None:
            return best
        start = triangle_start(self.observed, self.rng)
        return better(self._converge(self._enter(start, evident_shape(start, 1) or "curved", 1)), best, _TIE)

    def _try_hubs(self, best: Contender) -> Contender:
        """Switch the hub terms if the fit casts doubt on the first guess."""
        layout = best.layout
        if layout.hubs:
            if layout.pull_variance > _DOUBTFUL_PULLS:
                return best
            plain = self._contender(replace(layout, pulls=np.zeros_like(layout.pulls), pull_variance=0.0))
            return better(self._converge(plain, best), best, _CLEAR)
        variances = best.latest.information[1]
        excess = np.sum((self.observed.degrees - best.latest.expected_degrees) ** 2 - variances) / np.sum(variances**2)
        if not excess > 2 * _NEGLIGIBLE_PULLS:
            return best
        hubbed = self._converge(self._contender(replace(layout, pull_variance=min(float(excess), 1.0))), best)
        return better(best, hubbed, _CLEAR) if hubbed.layout.pull_variance > _NEGLIGIBLE_PULLS else best
