"""Other ways to lay out a connected graph than its fitted map. Each mends a kind of fault that real maps have."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import ArpackError, eigsh
from scipy.spatial.distance import cdist

from rgg_graph.anchors.cells import Cells
from rgg_graph.anchors.neighbour_embedding import relaxed
from rgg_graph.anchors.process import standardised
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.queries.search import joining_edges, path_lengths, to_igraph

# Dense work on this many cells takes about a tenth of a second. With half as many, misses were 2 % larger.
_CELLS = 1024
# A walk's modes single out small, tight groups, which coarse cells would merge.
_FINE_CELLS = 8192
# Fewer cells than this have no structure to show beyond the map.
_FEWEST_CELLS = 40
# A cell is linked to this many that are nearest, most alike or most strongly tied: enough to surround it.
_NEAREST, _MOST_ALIKE, _STRONGEST = 8, 6, 16
# So many are alike enough to draw a cell towards them, by this power of their rank. Paths take the better half.
_LOOSELY_ALIKE, _BY_RANK = 20, 0.7
# A step between cells that are not alike counts as this many of the longest between those that are.
_DETOUR = 3
# The spread of the log degrees, beside that of the map.
_POPULARITY = 0.15
# It takes about a tenth of a second to compare this many cells as dense rows, or this many pairs of ties.
_MOST_DENSE, _MOST_OVERLAPS = 1500, 30_000_000
_ROWS_A_CHUNK = 64  # which stay in the cache
# Other ties keep a graph of such links in one piece, with this share of the weight.
_FAINT = 1e-3
# Paths from this many landmarks are laid out on this many axes, which leaves room for branches and loops.
_LANDMARKS, _AXES = _FEWEST_CELLS, 5
# Modes count by the time that they take to die away, so further ones add nothing.
_MODES = 24
# These bound the time spent on a graph whose modes lie too close together to be told apart.
_LANCZOS_VECTORS, _MOST_RESTARTS, _TOLERANCE = 64, 30, 1e-4


def other_views(points: FloatArray, ties: sparse.csr_array, dimension: int) -> Iterator[FloatArray]:
    """Yield layouts, each of shape (nodes, axes), given the fitted one and the strength of each edge both ways."""
    cells = Cells.of(points, _CELLS)
    if len(cells.centres) < _FEWEST_CELLS:
        return
    # Popular nodes are often misplaced alike.
    popularity = standardised(np.log(ties.sum(axis=1, dtype=float))[:, None])
    own = standardised(points)
    yield np.hstack([own, _POPULARITY * popularity])

    ties = _normalised(ties)  # an edge between hubs says little about nearness
    flows, gaps = cells.contracted(ties).toarray(), cdist(cells.centres, cells.centres)
    joined = flows > 0
    backbone = _spanning_tree(joined, gaps)

    # Paths through near cells straighten a bent map. A node enters them by the best of its centres.
    around = _paths(backbone | _best_of_each(-gaps, _NEAREST), gaps).T
    entered = np.full((len(points), _LANDMARKS), np.inf, np.float32)
    for near, gap in zip(cells.near.T, cells.gaps.T.astype(np.float32), strict=True):
        np.minimum(entered, around[near] + gap[:, None], out=entered)
    yield landmark_mds(entered.T, np.array([entered[:, each].argmin() for each in range(_LANDMARKS)]), _AXES)

    # Paths along strong ties shrink dense cities.
    closeness = _normalised(sparse.csr_array(flows)).toarray()
    strongest = joined & _best_of_each(closeness, _STRONGEST)
    along = _paths(backbone | strongest, gaps / np.sqrt(np.where(joined, closeness, 1)))
    by_strong_ties = cells.at_nodes(landmark_mds(along, np.arange(_LANDMARKS), _AXES))
    yield by_strong_ties

    yield from map(cells.at_nodes, _by_likeness(cells.centres, flows, backbone, dimension))

    # The slow modes of a walk on the graph itself owe little to the map. They give the plan, and it the detail.
    fine = Cells.of(points, _FINE_CELLS)
    ties = fine.contracted(ties)
    for modes in map(fine.at_nodes, _modes(ties)):
        yield modes
        yield np.hstack([own, standardised(modes)])

    # A mean over the nodes with the same neighbours takes out some of each node's own error.
    links = _linked(_most_alike(ties, _MOST_ALIKE)[0])
    walk = links / links.sum(axis=1)[:, None]
    averaged = fine.at_nodes(walk @ (fine.centres + walk @ fine.centres) / 2)
    yield averaged
    yield np.hstack([own, standardised(by_strong_ties), standardised(averaged)])


def _by_likeness(centres: FloatArray, flows: FloatArray, backbone: BoolArray, dimension: int) -> Iterator[FloatArray]:
    """Yield layouts of the cells in which those with the same neighbours are near."""
    alike, overlaps = _most_alike(sparse.csr_array(flows), _LOOSELY_ALIKE)

    # The slow modes of a walk between them follow corridors.
    yield from _modes(_linked(alike[:, :_MOST_ALIKE]) + sparse.csr_array(_FAINT * backbone))

    # Paths between them, by Hellinger's distance, need no model of how ties fall off.
    unlike, half = np.full(flows.shape, np.inf), np.s_[:, : _LOOSELY_ALIKE // 2]
    np.put_along_axis(unlike, alike[half], np.sqrt(np.maximum(1 - overlaps[half], _TOLERANCE**2)), axis=1)
    unlike = np.minimum(unlike, unlike.T)
    steps = np.isfinite(unlike)
    along = _paths(backbone | steps, np.where(steps, unlike, _DETOUR * unlike[steps].max()))
    yield landmark_mds(along, np.arange(_LANDMARKS), _AXES)

    # Drawing them together mends a map in which long ties, such as commuters', have pulled some nodes away.
    centred = centres - centres.mean(axis=0, dtype=float)
    widest = np.linalg.svd(centred, full_matrices=False)[2][: dimension + 1]
    yield relaxed(centred @ widest.T, _linked(alike, _BY_RANK))


def _normalised(ties: sparse.csr_array) -> sparse.csr_array:
    scales = ties.sum(axis=1, dtype=float) ** -0.5
    values = ties.data * scales[ties.indices] * scales.repeat(np.diff(ties.indptr))
    return sparse.csr_array((values, ties.indices, ties.indptr), ties.shape)


def _most_alike(ties: sparse.csr_array, wanted: int) -> tuple[IntArray, FloatArray]:
    """Return for each cell those whose ties overlap most with its own, best first, and Bhattacharyya's measure."""
    count = ties.shape[0]
    # A cell counts as tied to itself as to its best neighbour.
    rows = ties.maximum(sparse.diags_array(ties.max(axis=1).toarray().ravel()))
    overlaps, is_small = np.square(np.diff(rows.indptr), dtype=float).sum(), count <= _MOST_DENSE
    if overlaps > _MOST_OVERLAPS and not is_small:  # the cells are in a random order, so this is a sample
        rows = rows[:, : max(int(count * _MOST_OVERLAPS / overlaps), 1)]
    rows = sparse.csr_array(rows / np.maximum(rows.sum(axis=1), 1e-300)[:, None]).sqrt().astype(np.float32)
    rows, columns = (rows.toarray(), rows.toarray().T) if is_small else (rows, sparse.csr_array(rows.T))
    chosen, measures = np.empty((count, wanted), int), np.empty((count, wanted))
    for block in chunks(count, _ROWS_A_CHUNK):
        shared, own = rows[block] @ columns, np.arange(block.start, block.stop)
        shared, row = shared if is_small else shared.toarray(), own - block.start
        shared[row, own] = 0
        for rank in range(wanted):
            best = shared.argmax(axis=1)
            chosen[block, rank] = np.where(shared[row, best] > 0, best, own)  # with too few, a cell is linked to itself
            measures[block, rank], shared[row, best] = shared[row, best], 0
    return chosen, measures


def _linked(chosen: IntArray, decay: float = 0.0) -> sparse.csr_array:
    """Link each cell to those in its row, with a weight that falls as a power of the rank; added up where mutual."""
    count, width = chosen.shape
    weights = np.tile(np.arange(1.0, width + 1) ** -decay, count)
    links = sparse.csr_array((weights, chosen.ravel(), np.arange(count + 1) * width), (count, count))
    return links + links.T


def _best_of_each(scores: FloatArray, count: int) -> BoolArray:
    """Return the pairs of which one has the other among its `count` best."""
    scores = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, np.argpartition(scores, -count, axis=1)[:, -count:], True, axis=1)
    return chosen | chosen.T


def _spanning_tree(joined: BoolArray, gaps: FloatArray) -> BoolArray:
    sources, targets = np.nonzero(np.triu(joined, 1))
    kept = joining_edges(np.arange(len(joined)), sources, targets, gaps[sources, targets])
    tree = np.zeros_like(joined)
    tree[sources[kept], targets[kept]] = True
    return tree | tree.T


def _paths(links: BoolArray, lengths: FloatArray) -> FloatArray:
    sources, targets = np.nonzero(np.triu(links, 1))
    return path_lengths(to_igraph(len(links), sources, targets), np.arange(_LANDMARKS), lengths[sources, targets])


def _modes(ties: sparse.csr_array) -> Iterator[FloatArray]:
    """Yield a walk's slowest modes, each times the number of steps that it lasts; nothing if they are not found."""
    start = np.random.default_rng(0).random(ties.shape[0])
    try:
        values, vectors = eigsh(
            _normalised(ties),
            _MODES + 1,
            which="LA",
            v0=start,
            ncv=min(_LANCZOS_VECTORS, len(start)),
            maxiter=_MOST_RESTARTS,
            tol=_TOLERANCE,
        )
    except ArpackError:
        return
    lasting = np.maximum(values[:-1], 0) / np.maximum(1 - values[:-1], _TOLERANCE**2)
    if lasting.any():
        yield vectors[:, :-1] * lasting / np.sqrt(ties.sum(axis=1))[:, None]
