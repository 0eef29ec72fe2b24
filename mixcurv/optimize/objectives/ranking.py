"""Distortion, plus a loss that puts each node's neighbours nearer to it than any other node."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.losses import Ranking
from mixcurv._metrics import neighbor_precision
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.models import Ranked
from mixcurv.optimize._loss import BATCH, FEW, DistanceLoss, Sampling, Sizes, geometric
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods, find_neighborhoods
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.base import Objective, varied

_FEW_AND_MANY_DIMS, _SMALL_AND_LARGE = (4, 8), (25_000, 70_000)
_MAX_SAMPLED_WEIGHT = 4096  # the most nodes that a source stands for; more would only jolt
_CROWDING = 0.125  # the weight grows by this power of the nodes past that, and of factors squared
_SOURCE_WORK, _MOST_HASTE = 2**16, 4


class NeighborsFirst(Objective):
    """``weights`` are the ranking's in few dimensions, in many, and in many of a large graph.

    When fits are compared, all of mAP is worth a distortion of ``map_worth``.
    """

    model = Ranked
    takes_neighbors = True
    search_shares = (0.5, 1.0), (0.4, 2.5)  # a step costs nearly three plain ones
    continues_winner = True  # started anew, a longer fit may settle at other curvatures
    refining_work, refining_steps = 8e7, (250, 1400)  # listed pairs are not in the sample

    def __init__(
        self, name: str, weights: tuple[float, float, float], map_worth: float, keeps_order: bool
    ) -> None:
        super().__init__(name, DistanceLoss())
        self._weights, self._map_worth, self._keeps_order = weights, map_worth, keeps_order

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        """A large graph has its shape from a sample, and gains more by steps than by sources."""
        sources = np.clip(FEW * (1 + _SOURCE_WORK // n_nodes), 2 * FEW, BATCH)
        return super().sampling(n_nodes, steps)._replace(sources=int(sources))

    def pairs(self, listing: Listing) -> Neighborhoods:
        return find_neighborhoods(listing, self._keeps_order)

    def quenching(self, sizes: Sizes) -> float:
        """Neighbours settle only once steps are shorter than edges, and a huge graph has few."""
        return max(_haste(sizes) / 2, 1)

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        """Steps that shrink sooner must begin longer, or folds would stay."""
        start = super().spread(targets, settings, landmarks)
        boost = min(self.quenching(targets.sizes(start.space)) ** 2, 1 / start.rate_share)
        mobility = np.maximum(start.mobility / boost, 1)
        return replace(start, rate_share=boost * start.rate_share, mobility=mobility)

    def term(self, progress: FloatArray, sizes: Sizes) -> Ranking:
        crowd = max(1, sizes.listed_weight / _MAX_SAMPLED_WEIGHT)
        # Where there is room, distances choose the curvatures first. A large graph's sample has.
        onset = np.interp(sizes.dim, _FEW_AND_MANY_DIMS, (1e-9, 0.3)) / crowd**2
        roomy = np.interp(sizes.listed_weight, _SMALL_AND_LARGE, self._weights[1:])
        weight = np.interp(sizes.dim, _FEW_AND_MANY_DIMS, (self._weights[0], roomy))
        haste = _haste(sizes)
        weight *= (crowd * (sizes.n_factors / 2) ** 2) ** _CROWDING / haste**0.5
        weight = weight * np.minimum((progress + 1e-9) / onset, 1)
        # In few dimensions no early threshold is free of intruders, and learned ones would run off.
        held = np.interp(sizes.dim, _FEW_AND_MANY_DIMS, (0.6, 0))
        pace = 0.01 * haste / self.quenching(sizes)
        return Ranking(
            listed_weight=weight * sizes.listed_weight,
            sampled_weight=weight * min(sizes.listed_weight, _MAX_SAMPLED_WEIGHT),
            margin=geometric(1.5, 0.15, progress),  # from a soft hinge towards a count
            fade=geometric(1.0, 3.0, progress),
            repulsion=geometric(0.03, 2.0, progress),  # neighbours gather first, as in t-SNE
            threshold_rate=pace * (progress >= held) * (1 - progress) / (1 - held),
        )

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Ranked:
        return Ranked(thresholds * targets.unit)

    def thresholds(self, values: FloatArray, unit: float) -> FloatArray:
        return values / unit

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        kept = neighbor_precision(
            result(), targets.graph, targets.neighbors, targets.backend.threads
        )
        return super().score(targets, last, result) + self._map_worth * (1 - kept)

    def entrants(self, ranked: list[Space]) -> list[Space]:
        return varied(ranked)


def _haste(sizes: Sizes) -> float:
    """Give how many times faster thresholds move, in a graph that gets fewer steps."""
    return float(np.clip((sizes.listed_weight / _MAX_SAMPLED_WEIGHT) ** 0.5 / 2, 1, _MOST_HASTE))


BALANCED = NeighborsFirst("balanced", (0.03, 0.031, 0.031), map_worth=0.1, keeps_order=True)
NEIGHBORS = NeighborsFirst("neighbors", (0.05, 0.2, 0.07), map_worth=10.0, keeps_order=False)
OBJECTIVES = [BALANCED, NEIGHBORS]
