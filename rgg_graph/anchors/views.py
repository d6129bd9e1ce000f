"""Other ways to lay out a connected graph than its fitted map. Each mends a kind of fault that real maps have."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import ArpackError, eigsh
from scipy.spatial.distance import cdist

from rgg_graph.anchors.cells import Cells
from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.queries.search import joining_edges, path_lengths, to_igraph

# Dense work on this many cells takes a few hundredths of a second. With 384, misses were 2 % larger.
_CELLS = 512
# A walk's modes single out small, tight groups, which coarse cells would merge.
_FINE_CELLS = 8192
# Fewer cells than this have no structure to show beyond the map.
_FEWEST_CELLS = 40
# A cell is linked to this many that are nearest, most alike or most strongly tied: enough to surround it.
_NEAREST, _MOST_ALIKE, _STRONGEST = 8, 6, 16
# Other ties keep a graph of such links in one piece, with this share of the weight.
_FAINT = 1e-3
# Paths from this many landmarks are laid out on this many axes, which leaves room for branches and loops.
_LANDMARKS, _AXES = 24, 5
# Modes count by the time that they take to die away, so further ones add nothing.
_MODES = 24
# These bound the time spent on a graph whose modes lie too close together to be told apart.
_LANCZOS_VECTORS, _MOST_RESTARTS, _TOLERANCE = 64, 30, 1e-4


def other_views(points: FloatArray, ties: sparse.csr_array) -> Iterator[FloatArray]:
    """Yield layouts, each of shape (nodes, axes), given the fitted one and the strength of each edge both ways."""
    cells = Cells.of(points, _CELLS)
    if len(cells.centres) < _FEWEST_CELLS:
        return
    ties = _normalised(ties)  # an edge between hubs says little about nearness
    flows, gaps = cells.contracted(ties).toarray(), cdist(cells.centres, cells.centres)
    joined = flows > 0
    backbone = _spanning_tree(joined, gaps)

    # Paths through near cells straighten a bent map. A node enters them by the best of its centres.
    around = _paths(backbone | (_best_of_each(-gaps, _NEAREST) > 0), gaps).T
    entered = np.full((len(points), _LANDMARKS), np.inf, np.float32)
    for near, gap in zip(cells.near.T, cells.gaps.T.astype(np.float32), strict=True):
        np.minimum(entered, around[near] + gap[:, None], out=entered)
    yield landmark_mds(entered.T, np.array([entered[:, each].argmin() for each in range(_LANDMARKS)]), _AXES)

    # Paths along strong ties shrink dense cities.
    closeness = _normalised(sparse.csr_array(flows)).toarray()
    strongest = joined & (_best_of_each(closeness, _STRONGEST) > 0)
    along = _paths(backbone | strongest, gaps / np.sqrt(np.where(joined, closeness, 1)))
    yield cells.at_nodes(landmark_mds(along, np.arange(_LANDMARKS), _AXES))

    # The slow modes of a walk between cells with the same neighbours follow corridors.
    alike = _best_of_each(_likeness(flows), _MOST_ALIKE)
    yield from map(cells.at_nodes, _modes(sparse.csr_array(alike + _FAINT * backbone)))

    # Those of a walk on the graph itself owe little to the map.
    fine = Cells.of(points, _FINE_CELLS)
    yield from map(fine.at_nodes, _modes(fine.contracted(ties)))


def _normalised(ties: sparse.csr_array) -> sparse.csr_array:
    scales = ties.sum(axis=1, dtype=float) ** -0.5
    values = ties.data * scales[ties.indices] * scales.repeat(np.diff(ties.indptr))
    return sparse.csr_array((values, ties.indices, ties.indptr), ties.shape)


def _likeness(flows: FloatArray) -> FloatArray:
    """Return the Bhattacharyya overlap of the cells' ties. A cell counts as tied to itself as to its best neighbour."""
    rows = flows.copy()
    np.fill_diagonal(rows, flows.max(axis=1))
    rows = np.sqrt(rows / rows.sum(axis=1, keepdims=True))
    return rows @ rows.T


def _best_of_each(scores: FloatArray, count: int) -> FloatArray:
    """Return for each pair how many of the two have the other among their `count` best."""
    scores = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    chosen = np.zeros(scores.shape)
    np.put_along_axis(chosen, np.argpartition(scores, -count, axis=1)[:, -count:], 1, axis=1)
    return chosen + chosen.T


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
