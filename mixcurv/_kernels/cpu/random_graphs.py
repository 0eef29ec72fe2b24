"""Finding the near pairs of points in a hyperbolic disk, and the auction for assignments."""

import math
from typing import NamedTuple

import numpy as np

from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.lanes import WIDTH, any_lane, load
from mixcurv._types import FloatArray, IntArray

_ANGLE_SLACK = 1e-6  # relative: rounding may add a candidate, but must never lose one
_ANGLE_ROUNDING = 1e-14
UNASSIGNED = -1


class Disk(NamedTuple):
    """Points sorted into rings from the centre outwards, and by angle within each ring."""

    radii: FloatArray
    sinh_radii: FloatArray
    angles: FloatArray
    ring_starts: IntArray  # with the number of points at the end; no ring is empty
    ring_radii: FloatArray  # the least in each ring
    radius: float


@shared
def _first_at_least(angles: FloatArray, low: int, high: int, angle: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        if angles[middle] < angle:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def later_neighbors(
    disk: Disk, node: int, last_node: int, neighbors: IntArray, degrees: IntArray
) -> tuple[int, int]:
    """List each node's neighbours of higher number, in order, while any list is sure to fit.

    Gives the first node that was not reached, and the number of neighbours written.
    """
    radii, angles = disk.radii, disk.angles
    threshold = math.sinh(disk.radius / 2) ** 2
    written = own_ring = 0
    while node < last_node and written + len(radii) <= len(neighbors):
        before, angle, sinh_radius = written, angles[node], disk.sinh_radii[node]
        while disk.ring_starts[own_ring + 1] <= node:
            own_ring += 1
        for ring in range(own_ring, len(disk.ring_radii)):
            # The angle within which points connect only narrows outwards.
            inner = disk.ring_radii[ring]
            room = (threshold - math.sinh((radii[node] - inner) / 2) ** 2) * (1 + _ANGLE_SLACK)
            spread = sinh_radius * math.sinh(inner)
            widest = math.pi if room >= spread else 2 * math.asin(math.sqrt(room / spread))
            widest += _ANGLE_ROUNDING
            other, end = max(disk.ring_starts[ring], node + 1), disk.ring_starts[ring + 1]
            for turns in range(-1, 2):  # the arc may wrap round either end of [0, 2π)
                middle = angle + turns * math.tau
                if middle + widest < 0 or middle - widest > math.tau:
                    continue
                other = _first_at_least(angles, other, end, middle - widest)
                while other < end and angles[other] <= middle + widest:
                    radial = math.sinh((radii[node] - radii[other]) / 2)
                    angular = math.sin((angle - angles[other]) / 2)
                    across = sinh_radius * disk.sinh_radii[other] * angular * angular
                    neighbors[written] = other
                    written += radial * radial + across <= threshold
                    other += 1
        degrees[node] = written - before
        node += 1
    return node, written


@kernel
def place_bids(
    scores: FloatArray,
    prices: FloatArray,
    owners: IntArray,
    waiting: IntArray,
    n_waiting: int,
    epsilon: float,
    max_bids: int,
) -> int:
    """Let waiting rows bid for columns, and give the number that still wait.

    Rows of ``scores`` fill whole vectors of lanes, padded with −∞.
    """
    for _ in range(max_bids):
        if n_waiting == 0:
            break
        bidder = waiting[n_waiting - 1]
        best = second = -np.inf
        choice = 0
        for first in range(0, len(prices), WIDTH):
            if any_lane(load(scores, (bidder, first)) - load(prices, first) > second):
                for column in range(first, first + WIDTH):
                    profit = scores[bidder, column] - prices[column]
                    second = max(second, min(best, profit))
                    if profit > best:
                        best, choice = profit, column
        prices[choice] += best - second + epsilon
        waiting[n_waiting - 1] = owners[choice]
        n_waiting -= owners[choice] == UNASSIGNED
        owners[choice] = bidder
    return n_waiting
