"""A round of NN-descent. Each point writes only its own list, so threads change no result."""

import numpy as np

from mixcurv._kernels.chart import careful_distance
from mixcurv._kernels.compile import kernel
from mixcurv._kernels.cpu.neighbors import box_bounds
from mixcurv._kernels.lanes import WIDTH, any_lane, prefetch, store
from mixcurv._kernels.manifold import Layout
from mixcurv._types import FloatArray, IntArray


@kernel
def link_both_ways(
    rows: IntArray, earlier: IntArray, marks: IntArray, links: IntArray, n_new: IntArray
) -> None:
    """List each point's neighbours, and as many that have it for one. The new ones come first."""
    count, k = rows.shape
    for point in range(count):
        n_new[point] = k  # until the last loop, how many there are
        for rank in range(k):
            links[point, rank] = rows[point, rank]
    for rank in range(k):  # so that a hub keeps those to which it is nearest
        for point in range(count):
            other = rows[point, rank]
            if n_new[other] < 2 * k:
                links[other, n_new[other]] = point
                n_new[other] += 1
    for point in range(count):
        for other in earlier[point]:
            if other >= 0:
                marks[other] = point
        own, front = links[point], 0
        for slot in range(n_new[point]):
            if marks[own[slot]] != point:
                own[front], own[slot] = own[slot], own[front]
                front += 1
        n_new[point] = front


@kernel
def try_second_neighbors(
    layout: Layout, metric: int, points: FloatArray, charts: FloatArray, links: IntArray,
    n_new: IntArray, start: int, stop: int, tile: FloatArray, bounds: FloatArray, marks: IntArray,
    tried: IntArray, distances: FloatArray, rows: IntArray,
) -> None:  # fmt: skip
    """Measure the ends of the paths of two links, of which one is new. Lists stay in order."""
    for point in range(start, stop):
        least, where, count, marks[point] = distances[point], rows[point], 0, point
        for other in where:
            marks[other] = point
        for slot, middle in enumerate(links[point]):
            if middle < 0:
                break
            for link in range(np.uint64(links.shape[1] if slot < n_new[point] else n_new[middle])):
                other = links[np.uint32(middle), link]
                if other < 0:
                    break
                tried[np.uint64(count)] = other
                count += marks[np.uint32(other)] != point
                marks[np.uint32(other)] = point
        for first in range(0, count, WIDTH):
            for lane in range(WIDTH):
                at, later = first + lane, first + lane + WIDTH
                prefetch(charts, (tried[later if later < count else first], 0))
                chart = charts[np.uint32(tried[at if at < count else first])]
                for column in range(np.uint64(len(chart))):
                    tile[column, np.uint64(lane)] = chart[column]
            lanes = box_bounds(layout, metric, charts[point], tile, tile)
            if not any_lane(lanes < least[-1]):
                continue
            store(bounds, 0, lanes)
            for lane in range(min(WIDTH, count - first)):
                if bounds[lane] < least[-1]:
                    other, hole = tried[first + lane], len(least) - 1
                    distance = careful_distance(layout, metric, points[point], points[other])
                    if distance < least[hole]:
                        while hole and distance < least[hole - 1]:
                            least[hole], where[hole] = least[hole - 1], where[hole - 1]
                            hole -= 1
                        least[hole], where[hole] = distance, other
