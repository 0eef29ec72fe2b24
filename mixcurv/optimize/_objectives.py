"""The objectives. Each is one record; book/objectives.md has their formulas."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.losses import Ranking, Term
from mixcurv._metrics import evaluate
from mixcurv._types import FloatArray
from mixcurv.graphs import Graph
from mixcurv.optimize._neighborhoods import Neighborhoods, find_neighborhoods, neighbor_count

_FEW_AND_MANY_DIMS = 4, 8
_SCORED_SOURCES = 1024
_MAX_SAMPLED_WEIGHT = 4096  # the most nodes that a source stands for; more would only jolt


@dataclass(frozen=True)
class Objective:
    """A loss on distances, and at most one more term.

    Attributes
    ----------
    power, is_squared, distance_weight
        The loss on distances is the weight times |r − 1| to that power, for r = d/D or its square.
    pairs : callable, optional
        Lists the pairs that matter most, with each node's first threshold and its weight. It takes
        the back end, the graph, the mean distance and the ``neighbors`` argument.
    strangers : int
        How many nodes, of any component, every node meets in a step; a multiple of 8.
    term : callable, optional
        Gives a term of ``losses``, from the steps' progress in [0, 1), the number of nodes and the
        dimension.
    score : callable, optional
        What is added to the loss on distances when two fits are compared; lower is better.
    """

    power: int = 1
    is_squared: bool = False
    distance_weight: float = 1.0
    pairs: Callable[[Backend, Graph, float, int | None], Neighborhoods] | None = None
    strangers: int = 0
    term: Callable[[FloatArray, int, int], Term] | None = None
    score: Callable[[Embedding, Graph, int | None, int], float] | None = None


def geometric(first: float, last: float, progress: FloatArray) -> FloatArray:
    return first * (last / first) ** progress


def _ranking(weights: tuple[float, float], map_worth: float) -> Objective:
    """Rank neighbours first, at these weights in few and in many dimensions.

    When fits are compared, all of mAP is worth a distortion of ``map_worth``.
    """

    def term(progress: FloatArray, n_nodes: int, dim: int) -> Ranking:
        # In few dimensions no early threshold is free of intruders, and learned ones would run off.
        held, weight = (np.interp(dim, _FEW_AND_MANY_DIMS, ends) for ends in [(0.6, 0), weights])
        return Ranking(
            listed_weight=weight * n_nodes,
            sampled_weight=weight * min(n_nodes, _MAX_SAMPLED_WEIGHT),
            margin=geometric(0.6, 0.2, progress),  # from a soft hinge towards a count
            fade=geometric(1.0, 4.0, progress),
            repulsion=geometric(0.03, 1.0, progress),  # neighbours gather first, as in t-SNE
            threshold_rate=0.01 * (progress >= held) * (1 - progress) / (1 - held),
        )

    def score(fit: Embedding, graph: Graph, k: int | None, threads: int) -> float:
        k = neighbor_count(graph, k)
        scores = evaluate(fit, graph, neighbors=k, sources=_SCORED_SOURCES, threads=threads)
        return map_worth * (1 - (scores.map or 0.0))

    return Objective(pairs=find_neighborhoods, term=term, score=score)


OBJECTIVES = {
    "distortion": Objective(),
    "squared_ratio": Objective(is_squared=True),
    "stress": Objective(power=2),
    "balanced": _ranking((0.005, 0.005), map_worth=0.1),
    "neighbors": _ranking((0.025, 0.1), map_worth=10.0),
}
