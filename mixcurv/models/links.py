"""Points and biases that give the log-odds of an edge."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend
from mixcurv._result import Result
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.models.base import Model

_SCORED_PAIRS = 2**22


@dataclass(frozen=True)
class FittedLinkScores:
    auc: float
    log_loss_per_edge: float


def sampled_odds(
    model: Model, result: Result, links: csr_array, threads: int
) -> tuple[FloatArray, tuple[IntArray, IntArray]]:
    """Give rows of log-odds for evenly spread nodes, and where in them the true links are."""
    nodes, is_linked = np.arange(len(result)), np.diff(links.indptr) > 0
    rows = nodes[is_linked][:: 1 + is_linked.sum() * len(nodes) // _SCORED_PAIRS]
    odds = model.pair_scores(rows[:, None], nodes, result.distance_rows(rows, threads=threads))
    odds[np.arange(len(rows)), rows] = -np.inf
    return odds, links[rows].tocoo().coords


def log_loss(odds: FloatArray, links: tuple[IntArray, IntArray]) -> float:
    """Give minus the log-likelihood of the links and of the other pairs, for each link."""
    return float(np.logaddexp(0, odds).sum() - odds[links].sum()) / max(len(links[0]), 1)


class Biases(Model):
    name = column = "bias"
    keeps_distances = False

    def pair_scores(self, a: IntArray, b: IntArray, distances: FloatArray) -> FloatArray:
        return self.values[a] + self.values[b] - distances

    def scores(self, result: Result, graph: Graph, backend: Backend) -> FittedLinkScores:
        odds, edges = sampled_odds(self, result, graph.adjacency, backend.threads)
        loss, linked = log_loss(odds, edges), odds[edges]
        odds[edges] = -np.inf
        others = np.sort(odds[odds > -np.inf])
        auc = np.searchsorted(others, linked).mean() / len(others) if len(others) else np.nan
        return FittedLinkScores(round(float(auc), 4), round(loss, 4))
