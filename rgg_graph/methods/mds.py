"""Multidimensional scaling from distances to landmarks."""

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray


def landmark_mds(distances: FloatArray, landmarks: IntArray, axes: int) -> FloatArray:
    """Return centred points, (nodes, axes), widest axis first, given distances of shape (landmarks, nodes).

    The method is de Silva and Tenenbaum's. Axes that the distances do not support are zero.
    """
    squares = np.square(distances)
    among = squares[:, landmarks].astype(float)
    among = (among + among.T) / 2
    strengths, directions = np.linalg.eigh((among.mean(0) + among.mean(1)[:, None] - among - among.mean()) / 2)
    strengths, directions = strengths[::-1][:axes], directions[:, ::-1][:, :axes]
    supported = strengths > 1e-6 * strengths[0]
    squares -= squares.mean(axis=1, keepdims=True)
    points = np.zeros((distances.shape[1], axes), np.float32)
    points[:, : supported.sum()] = squares.T @ (directions[:, supported] / (-2 * np.sqrt(strengths[supported]))).astype(
        np.float32
    )
    return points
