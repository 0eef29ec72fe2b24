"""What the likelihoods of pairs share. Distances only guide them, and every node meets all."""

from dataclasses import replace

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.stepping import MAX_LOG_THRESHOLD
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.optimize._loss import FEW, Sampling, table_rows
from mixcurv.optimize._multistart import MultiStart
from mixcurv.optimize._placing import densest_place
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.base import Objective, varied

_ROWS, _STRANGERS = 256, 64
_MOST_LABELS = 0.9


def coarseness(n_nodes: int) -> float:
    """A step samples less of a large graph, so each pair that it meets must push more gently."""
    return max(n_nodes / 4000, 1) ** 0.7


def odds_of(log_odds: FloatArray) -> FloatArray:
    return np.exp(np.clip(log_odds, -MAX_LOG_THRESHOLD, MAX_LOG_THRESHOLD))


class Likelihood(Objective):
    learns_curvature = False

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        return Sampling(min(table_rows(n_nodes), _ROWS), FEW, _STRANGERS, is_outline=True)

    def shaping(self, targets: Targets, settings: Settings) -> Settings:
        # The curvature that suits distances is not the one that suits the likelihood.
        return replace(settings, learn_curvature=False)

    def shape(self, trials: MultiStart, space: Space, radii: FloatArray | None) -> Start:
        return trials.first(space, radii)

    def place(
        self, targets: Targets, last: Snapshot, is_held: BoolArray | None
    ) -> tuple[Space, FloatArray]:
        return last.as_start().in_units(targets.unit)  # the components have met already

    def place_rows(
        self, fitted: Embedding, graph: Graph, rows: IntArray, lengths: FloatArray
    ) -> FloatArray:
        return densest_place(fitted.space, fitted.points[rows], np.ones(rows.shape))

    def entrants(self, ranked: list[Space]) -> list[Space]:
        return varied(ranked)

    def check(self, targets: Targets, last: Snapshot) -> None:
        """Distances cannot tell whether the result is bad."""

    def check_growth(self, old: Embedding, grown: Graph, placed: Embedding) -> str | None:
        if (n_old := sum(label in old for label in grown.labels)) >= _MOST_LABELS * len(old):
            return None
        return (
            f"the data has only {n_old:,} of the embedding's {len(old):,} labels, and new "
            "nodes may land among those it lacks; pass the whole grown graph, old edges included"
        )
