"""The contests between simpler and richer models of one graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood.manifold.curved import Curved
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.manifold.rigid import Flat, Sphere
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.spectrum import Spectrum, slow_modes
from rgg_graph.methods.likelihood.selection import starts
from rgg_graph.methods.likelihood.selection.candidates import Candidate, simpler_unless_clear, successive_halving
from rgg_graph.methods.likelihood.selection.cluster_start import cluster_start
from rgg_graph.methods.likelihood.selection.score_tests import gain_from_bending, spare_variance
from rgg_graph.methods.likelihood.selection.starts import Start
from rgg_graph.methods.likelihood.selection.unrolling import evident_manifold, map_of_sphere, unrolled
from rgg_graph.methods.likelihood.solver.coarsening import Level
from rgg_graph.methods.likelihood.solver.parameters import Parameters, first_parameters
from rgg_graph.methods.likelihood.solver.rounds import Round
from rgg_graph.methods.simd import NARROW

# The search for a dimension ends here. A graph that gets this far has no low-dimensional manifold.
DIMENSION_LIMIT = 6
# Below this mean degree a backbone can miss the few edges across a gap, unless its nodes are groups.
_DEGREE_WITHOUT_GAPS = 30
# Nats for each held-out edge. Another dimension, a closed manifold and a free surface each shorten the long edges
# among hubs, and gain up to this where they are wrong.
_GAIN_FROM_A_DIMENSION, _GAIN_FROM_BENDING, _GAIN_FROM_FREEDOM = 0.05, 0.1, 0.15
# At a low degree, limbs that overlap in the map part in a richer manifold, which gains up to this.
_GAIN_FROM_ROOM_TO_SWING = 0.25
# Nats for each held-out edge, which a strain of 1 % costs.
_NEGLIGIBLE_BEND = 5e-4
# Node effects of less variance than this change no distance, and those of more than this are beyond doubt.
_NEGLIGIBLE_EFFECTS, _CERTAIN_EFFECTS = 0.02, 0.1
# Starts, and fits from different starts, whose distances correlate above this have no fold or tear, or the same one.
_STARTS_AGREE, _FITS_AGREE = 0.95, 0.985
# So many fits are crossed, after the rounds that it takes to show their tears.
_CROSSED, _ROUNDS_TO_CROSS = 3, 3
# Three fits in all take most of the luck out of which way a limb swung.
_SWUNG_FITS = 2
# The mean of a hemisphere's points lies half the radius from the centre. Beyond this, a flat map may do as well.
_CAP = 0.4
# The finest curved surface: more patches would be too many for dense algebra, and smaller ones fit noise.
_MOST_CELLS, _FEWEST_NODES_A_CELL = 700, 14


def _still(best: Candidate, misfits: Callable[[Round], bool]) -> bool:
    """Return whether a fit has a misfit, and not only because it was stopped early."""
    return misfits(best.latest) and misfits(best.converge().latest)


def _agree(first: Start, second: Start, dimension: int) -> bool:
    return starts.agreement(first.points[:, : 2 * dimension], second.points[:, : 2 * dimension]) > _STARTS_AGREE


@dataclass(frozen=True)
class Search:
    """Enters candidates on `observed`, with node effects if it has `hubs`."""

    observed: Observed
    hubs: bool
    rng: Generator

    def enter(self, start: Start, manifold: Manifold) -> Candidate:
        return self._candidate(first_parameters(self.observed, start.on(manifold), manifold, self.hubs, self.rng))

    def _candidate(self, parameters: Parameters) -> Candidate:
        return Candidate(self.observed, parameters, self.rng)

    @property
    def rough(self) -> bool:
        """Whether starts are too rough to show a manifold, and a fit gains by bending even where nothing is bent."""
        return self.hubs or self.observed.low_degree

    def _simpler_unless_clear(self, simpler: Candidate, richer: Candidate) -> Candidate:
        low, high = simpler.parameters.manifold, richer.parameters.manifold
        if self.observed.low_degree:
            margin = _GAIN_FROM_ROOM_TO_SWING
        elif high.dimension > low.dimension:
            margin = _GAIN_FROM_A_DIMENSION
        else:
            margin = _GAIN_FROM_FREEDOM if isinstance(high, Curved) else _GAIN_FROM_BENDING
        return simpler_unless_clear(simpler, richer, margin * (self.rough or bool(self.observed.marks)))

    def _likely_manifold(self, start: Start, dimension: int) -> Manifold:
        return evident_manifold(start, dimension) or (Flat(dimension) if self.rough else Curved(dimension))

    def all_starts(self, backbone: Start, spectrum: Spectrum, level: Level, dimension: int) -> list[Start]:
        """Return the backbone, and starts for the ways in which it may have failed. Each fails in a way of its own."""
        observed, rng, found = self.observed, self.rng, [backbone]
        if not level.finer and (lengths := observed.lengths) is not None:
            found.insert(0, starts.length_start(observed, lengths, rng))
        if observed.directed:  # the others know nothing of reaches
            return found
        if self.hubs:
            rows = slow_modes(level.adjacency, rng, among_hubs=True).directions(dimension + 1)
            level = replace(level, rows=rows)
            mutual = starts.mutual_start(level, rng)
            if _agree(backbone, mutual, dimension) and not starts.is_hinged(backbone, observed.some_edges):
                return [backbone]
            found += [cluster_start(level, rng), mutual]
            if observed.scale:  # only weak edges may cross a barrier, and show how its sides meet
                level = level.counting(observed.adjacency)
                found.append(cluster_start(level, rng))
            found.append(starts.hub_path_start(level, rng))
        elif spectrum.clear <= NARROW:
            found.append(starts.spectral_start(spectrum, dimension))
        if observed.scale and not (self.hubs or observed.low_degree or level.finer):
            strongest = starts.strongest_start(level, rng)
            return found if _agree(backbone, strongest, dimension) else [*found, strongest]
        has_gaps = observed.low_degree or (dimension == 1 and spectrum.clear > NARROW)
        if has_gaps or (not level.finer and not self.hubs and observed.degrees.mean() < _DEGREE_WITHOUT_GAPS):
            found.append(starts.hop_start(observed, rng))
        if has_gaps and observed.side is None and not self.hubs:
            found.append(starts.triangle_start(observed, rng))
        return found

    def finalists(self, offered: list[Start], dimension: int) -> list[tuple[Candidate, Start]]:
        """Return the fit that ends best and its start; then, if starts are rough, the best fits of other kinds."""
        entries = [(start, self._likely_manifold(start, dimension)) for start in offered]
        if not self.rough or len(offered) == 1:
            return self._ranked(entries)[:1]
        # Apart, since a closed manifold gains faster at first, whether or not it is right.
        flats = self._ranked([(start, Flat(dimension)) for start in offered])
        if self.hubs and starts.agreement(*(fit.parameters.points for fit, _ in flats[:2])) > _FITS_AGREE:
            return flats[:1]
        flats = [self._with_cross(flats, dimension)] if self.hubs else flats[:1]
        flats[0][0].rest()
        closed, start = self._ranked(
            [(start, Sphere(dimension) if isinstance(kind, Flat) else kind) for start, kind in entries[1:]]
        )[0]
        behind, ahead = sorted((flats[0][0], closed), key=lambda candidate: candidate.score)
        behind.converge(rival=ahead)
        if isinstance(closed.parameters.manifold, Sphere):  # it has room to untangle in, so its map is a good start
            flats = sorted([*flats, (self._unwrapped(closed), start)], key=lambda entry: -entry[0].score)
        flat_wins = self._simpler_unless_clear(flats[0][0], closed) is not closed
        return [*flats, (closed, start)] if flat_wins else [(closed, start), *flats]

    def _with_cross(self, flats: list[tuple[Candidate, Start]], dimension: int) -> tuple[Candidate, Start]:
        """Return the best of some ranked fits, or a fit from a start that combines the first few."""
        maps = [fit.converge(_ROUNDS_TO_CROSS).parameters.points for fit, _ in flats[:_CROSSED]]
        for fit, _ in flats:
            fit.rest()
        start, best = starts.crossed_start(self.observed, maps, self.rng), max(flats, key=lambda entry: entry[0].score)
        cross = self.enter(start, Flat(dimension)).converge(rival=best[0])
        return (cross, start) if cross.score > best[0].score else best

    def swung(self, best: Candidate) -> list[Parameters]:
        """Return other fits, if limbs on single edges swing elsewhere in them. No held-out edge tells which way."""
        others = []
        for _ in range(_SWUNG_FITS):
            other = self.enter(starts.hop_start(self.observed, self.rng), Flat(best.parameters.manifold.dimension))
            if starts.agreement(best.parameters.points, other.converge(3).parameters.points) > _FITS_AGREE:
                break
            others.append(other.converge().parameters)
        return others

    def _unwrapped(self, sphere: Candidate) -> Candidate:
        start, dimension = map_of_sphere(sphere.parameters.points, self.rng), sphere.parameters.manifold.dimension
        return self.enter(start, Flat(dimension)).converge(rival=sphere)

    def _ranked(self, entries: list[tuple[Start, Manifold]]) -> list[tuple[Candidate, Start]]:
        field: dict[Candidate, Start] = {}
        for start, manifold in entries:
            for earlier in field:
                earlier.rest()
            field[self.enter(start, manifold).converge(1)] = start
        return [(candidate, field[candidate]) for candidate in successive_halving(list(field))]

    def best_manifold(self, best: Candidate, start: Start, contested: bool = False) -> Candidate:
        """Return a flat fit, a sphere or a torus, unless a free surface of the same dimension is clearly better."""
        points, manifold = best.parameters.points, best.parameters.manifold
        dimension = manifold.dimension
        if isinstance(manifold, Sphere) and np.linalg.norm(points.mean(axis=0)) > _CAP * manifold.radii[0]:
            best = self._simpler_unless_clear(self._unwrapped(best), best)
        rigid, curved = [], best
        if not isinstance(manifold, Curved):
            needed = max(best.noise(best), _NEGLIGIBLE_BEND * self.observed.held_count)
            if not (contested or _still(best, lambda fit: gain_from_bending(fit) > needed)):
                return best
            best.rest()
            rigid, curved = [best], self.enter(start, Curved(dimension)).converge(rival=best)
            if curved.score < best.score:
                return best
        # A surface can undo a fold, so its map may be a better start than any before.
        outline = unrolled(curved.latest, self.rng)
        if outline and not isinstance(evident := self._likely_manifold(outline, dimension), Curved):
            curved.rest()
            rigid.append(self.enter(outline, evident).converge(rival=rigid[0] if rigid else curved))
        margin = _GAIN_FROM_BENDING * self.rough * self.observed.held_count
        rigid.sort(key=lambda fit: margin * (not isinstance(fit.parameters.manifold, Flat)) - fit.score)
        if rigid and self._simpler_unless_clear(rigid[0], curved) is not curved:
            return rigid[0]
        return self._best_resolution(curved)

    def _best_resolution(self, best: Candidate) -> Candidate:
        """Double the patches of a curved surface while that pays at all: nobody gains from having fewer."""
        most = min(_MOST_CELLS, self.observed.node_count // _FEWEST_NODES_A_CELL)
        while (cells := 2 * best.parameters.manifold.cell_count) <= most:
            best.rest()
            finer = self._candidate(
                replace(best.parameters, manifold=replace(best.parameters.manifold, cell_count=cells))
            )
            if finer.converge(rival=best).score < best.score:
                break
            best = finer
        return best

    def best_dimension(self, best: Candidate, start: Start) -> Candidate:
        """Go up while the next dimension is clearly better, and then down while the next is not clearly worse."""
        first = best.parameters.manifold.dimension
        for dimension in range(first + 1, DIMENSION_LIMIT + 1):
            if self._simpler_unless_clear(best, higher := self._rival(best, start, dimension)) is best:
                break
            best = self.best_manifold(higher, start)
        # A dimension may have won only because the one below it was tangled, which its own map would undo.
        if best.parameters.manifold.dimension > first and self.rough:
            start = unrolled(best.latest, self.rng) or start
        elif best.parameters.manifold.dimension > first:  # a false edge in the backbone is long in the fit
            start = starts.crossed_start(self.observed, [best.parameters.points], self.rng)
        for dimension in range(best.parameters.manifold.dimension - 1, 0, -1):
            if self._simpler_unless_clear(lower := self._rival(best, start, dimension), best) is best:
                break
            best = self.best_manifold(lower, start)
        return best

    def _rival(self, best: Candidate, start: Start, dimension: int) -> Candidate:
        with stage(f"Trying dimension {dimension}"):
            best.rest()
            return self.enter(start, self._likely_manifold(start, dimension)).converge(rival=best)

    def best_effects(self, best: Candidate) -> Candidate:
        """Add or drop the node effects if the fit casts doubt on the first guess."""
        parameters = best.parameters
        if parameters.effect_variance > _CERTAIN_EFFECTS or self.observed.density == 1:
            return best
        if parameters.hubs:
            plain = replace(parameters, effects=np.zeros_like(parameters.effects), effect_variance=0.0)
            return simpler_unless_clear(self._candidate(plain).converge(rival=best), best)
        if not _still(best, lambda fit: spare_variance(fit) > _NEGLIGIBLE_EFFECTS):
            return best
        variance = min(spare_variance(best.latest), 1.0)
        hubbed = self._candidate(replace(best.parameters, effect_variance=variance)).converge(rival=best)
        if hubbed.parameters.effect_variance < _NEGLIGIBLE_EFFECTS:
            return best
        return simpler_unless_clear(best, hubbed, _GAIN_FROM_FREEDOM * self.observed.low_degree)
