"""What the training loop needs to know of an objective: its loss, and which pairs feel it."""

from typing import NamedTuple

import numpy as np

from mixcurv._kernels.losses import Term
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods, find_neighborhoods

BATCH, FEW = 32, 8  # sources in a step; any number of them is a multiple of the second, and a tile
GROUP = 64  # rows are renewed this many at a time, which one breadth-first pass can find
FINE = 3e-4  # pairs nearer than this share of the mean distance need a visit at every step
_COMPLETE_NODES = 5000  # up to here the table holds every row, in at most 100 MB
_TABLE_ENTRIES, _TABLE_GROUPS = 2**26 + 2**24, (6, 32)
_HUGE_NODES, _HUGE_GROUPS = 2**22, 4
_ROW_USES = 4  # a row that a short fit would use less often than this is not worth finding


class DistanceLoss(NamedTuple):
    """The weight times |r − 1| to a power, for r = d/D or its square."""

    power: int = 1
    is_squared: bool = False
    weight: float = 1.0
    nearest: float = 0.0  # in mean distances; nearer pairs count as if they were this far apart


class Sampling(NamedTuple):
    """Whom each node meets in a step, beside its listed pairs."""

    rows: int  # of the table of distances
    sources: int = BATCH  # of those rows
    strangers: int = 0  # nodes of any component, at unknown distances
    is_outline: bool = False  # whether the rows only show the overall shape, so that a few will do


class Sizes(NamedTuple):
    """What a term needs to know of a fit."""

    n_nodes: int
    dim: int
    n_factors: int
    unit: float
    listed_weight: int  # turns a node's mean over its listed pairs into a sum
    stranger_weight: float  # and its mean over a step's strangers into a sum over all nodes


def table_rows(n_nodes: int, steps: int = 10**9) -> int:
    groups = int(np.clip(_TABLE_ENTRIES // (GROUP * n_nodes), *_TABLE_GROUPS))
    rows = GROUP * (_HUGE_GROUPS if n_nodes > _HUGE_NODES else groups)
    useful = GROUP * max(_TABLE_GROUPS[0], steps * BATCH // (_ROW_USES * GROUP))
    return min(n_nodes if n_nodes <= _COMPLETE_NODES else rows, useful)


def crowd_weights(crowds: IntArray) -> FloatArray:
    """Give for how many nodes a stranger of each crowd stands, beside one drawn from all."""
    sizes = np.bincount(crowds)
    return sizes / sizes.mean()


def geometric(first: float, last: float, progress: FloatArray) -> FloatArray:
    return first * (last / first) ** progress


class Loss:
    """A loss on distances, to which a subclass may add one term of ``_kernels.losses``."""

    def __init__(self, distance: DistanceLoss) -> None:
        self.distance = distance

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        return Sampling(table_rows(n_nodes, steps))

    def crowds(self, graph: Graph) -> tuple[IntArray, BoolArray]:
        """Give each node's crowd, and which crowds meet. Each gives as many strangers a step."""
        return np.zeros(graph.n_nodes, np.int64), np.ones((1, 1), bool)

    def unit(self, graph: Graph, mean_distance: float) -> float:
        """Give the length in the result that stands for the data's mean distance."""
        return mean_distance

    def pairs(self, listing: Listing) -> Neighborhoods | None:
        """List the pairs that matter most, with each node's first threshold and its weight."""
        is_fine = listing.graph.source.shortest() < FINE * listing.mean_distance
        return find_neighborhoods(listing) if is_fine else None

    def quenching(self, sizes: Sizes) -> float:
        """Give how much sooner than usual steps shrink and momentum fades, from 1 to 2."""
        return 1.0

    def term(self, progress: FloatArray, sizes: Sizes) -> Term:
        """Give the term's settings at steps that are this far, in [0, 1), through the fit."""
        return None


class DistancesOf(Loss):
    """Another loss's distances alone. Its term stays, idle, so that one kernel fits both."""

    def __init__(self, whole: Loss) -> None:
        super().__init__(DistanceLoss(whole.distance.power, whole.distance.is_squared))
        self._whole = whole

    def term(self, progress: FloatArray, sizes: Sizes) -> Term:
        term = self._whole.term(progress, sizes)
        return term and term._make(np.zeros(len(term)))
