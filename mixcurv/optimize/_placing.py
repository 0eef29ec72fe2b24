"""Placing new rows among fitted ones, each by itself, so that no row depends on another."""

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._types import FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph

_MOVES, _LANDMARKS, _TRILATERATIONS = 8, 64, 40


def _moved(space: Space, points: FloatArray, anchors: FloatArray, shares: FloatArray) -> FloatArray:
    shifts = np.einsum("nj,njc->nc", shares, space.log(points[:, None], anchors))
    return space.exp(points, shifts)


def densest_place(space: Space, neighbors: FloatArray, links: FloatArray) -> FloatArray:
    """Give the point that each row's neighbours pull on least, under a heavy-tailed loss."""
    count, k = links.shape
    apart = np.stack([space.distance(neighbors[:, [at]], neighbors) for at in range(k)], axis=1)
    widths = np.maximum(np.quantile(apart, 0.25, axis=(1, 2)), 1e-100)[:, None]
    costs = np.einsum("nij,nj->ni", np.log1p((apart / widths[..., None]) ** 2), links)
    points = neighbors[np.arange(count), costs.argmin(axis=1)]
    for _ in range(_MOVES):
        pulls = links / (1 + (space.distance(points[:, None], neighbors) / widths) ** 2)
        points = _moved(space, points, neighbors, pulls / pulls.sum(axis=1, keepdims=True))
    return points


def trilaterate(
    fitted: Embedding, graph: Graph, rows: IntArray, lengths: FloatArray, power: int
) -> FloatArray:
    """Fit the distances to some landmarks, along paths that begin with a step to a neighbour."""
    space, landmarks = fitted.space, np.random.default_rng(0).permutation(len(fitted))[:_LANDMARKS]
    true = (graph.distance_rows(landmarks)[:, rows] + lengths).min(axis=2).T
    true, anchors = (
        np.c_[lengths[:, 0], true],
        np.c_[rows[:, 0], np.tile(landmarks, (len(rows), 1))],
    )
    is_known, anchors = (true > 0) & (true < np.inf), fitted.points[anchors]
    true = np.where(is_known, true, 1.0)
    points = densest_place(space, fitted.points[rows], np.ones(rows.shape))
    for _ in range(_TRILATERATIONS):  # reweighted least squares
        found = np.maximum(space.distance(points[:, None], anchors), 1e-9 * true)
        weights = is_known / true**2 * np.maximum(abs(found / true - 1), 0.05) ** (power - 2)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        points = _moved(space, points, anchors, weights * np.maximum(1 - true / found, -1))
    return points
