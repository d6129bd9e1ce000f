"""Find communities for the rival models."""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import kernel
from rgg_graph.methods.likelihood.manifold.cells import k_means
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.spectrum import Spectrum

_VOTING_PASSES = 6


def spectral_blocks(spectrum: Spectrum, rng: Generator) -> IntArray:
    """Return one block more than there are clear modes, by k-means on the modes. Suits a few faint blocks."""
    rows = spectrum.directions(1)
    return k_means(rows, spectrum.clear + 1, rng)


def two_camps(observed: Observed, spectrum: Spectrum) -> IntArray:
    """Return the sign of the mode that is spread over the most nodes, among the first few."""
    modes = spectrum.modes[:, :4]
    spread = observed.degrees @ np.abs(modes) / np.sqrt(observed.degrees @ modes**2)
    return (modes[:, np.argmax(spread * spectrum.values[:4])] > 0).astype(int)


def voted_blocks(observed: Observed) -> IntArray:
    """Let each node join the block where it has the most neighbours above chance. Suits many clear blocks."""
    blocks, adjacency = np.arange(observed.node_count, dtype=np.int32), observed.adjacency
    volumes = observed.degrees.astype(float)
    for _ in range(_VOTING_PASSES):
        _vote(adjacency.indptr, adjacency.indices, blocks, volumes)
    return blocks


@kernel
def _vote(offsets: IntArray, neighbours: IntArray, blocks: IntArray, volumes: FloatArray) -> None:
    votes = np.zeros(len(blocks), np.int32)
    for node in range(len(blocks)):
        start, stop = np.uint64(offsets[node]), np.uint64(offsets[node + 1])
        degree = offsets[node + 1] - offsets[node]
        volumes[blocks[node]] -= degree
        for index in range(start, stop):
            votes[np.uint32(blocks[np.uint32(neighbours[index])])] += 1
        most = -np.inf
        for index in range(start, stop):
            block = np.uint32(blocks[np.uint32(neighbours[index])])
            surplus = votes[block] - volumes[block] * (degree / len(neighbours))
            votes[block] = 0
            if surplus > most:
                most, blocks[node] = surplus, block
        volumes[blocks[node]] += degree
