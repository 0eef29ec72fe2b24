"""A short search round every node of a graph."""

from mixcurv._kernels.compile import kernel
from mixcurv._kernels.cpu.paths import heap_pop, heap_push
from mixcurv._types import FloatArray, IntArray

_SCATTER = 2_654_435_761  # so that a hub's many leaves do not all pick the same few siblings


@kernel
def search_neighborhoods(
    offsets: IntArray,
    neighbors: IntArray,
    lengths: FloatArray,
    k: int,
    n_rivals: int,
    budget: int,
    sources: IntArray,
    edge_distances: FloatArray,
    others: IntArray,
    other_distances: FloatArray,
    float_scratch: FloatArray,
    int_scratch: IntArray,
) -> None:
    """Fill a row with each source's ``k`` nearest nodes, any tied with those, and then rivals.

    With k = 0, find the distance across each edge, and rivals that no edge leads to.
    A search follows at most ``budget`` edges beyond the source's own. Past that, its distances are
    upper bounds. A row of scratch has a place for each node and each edge of the budget.
    """
    best, keys = float_scratch[0], float_scratch[1]
    visitor, adjacent_to, nodes = int_scratch[0], int_scratch[1], int_scratch[2]  # all −1 at first
    for index in range(len(sources)):
        source = sources[index]
        degree = offsets[source + 1] - offsets[source]
        awaited, n_others = 0 if k else degree, k + n_rivals
        for edge in range(offsets[source], offsets[source] + awaited):
            adjacent_to[neighbors[edge]] = source
        best[source], visitor[source], keys[0], nodes[0] = 0.0, source, 0.0, source
        size, found, allowance = 1, 0, budget + degree
        while size and (awaited or found < n_others):
            distance, node = heap_pop(keys, nodes, size)
            size -= 1
            if distance > best[node]:
                continue
            if adjacent_to[node] == source:
                awaited -= 1
            elif node != source and found < n_others:
                others[index, found], other_distances[index, found] = node, distance
                found += 1
                if 0 < k < found and distance <= other_distances[index, k - 1]:
                    n_others = min(n_others + 1, others.shape[1])
            first, last = offsets[node], offsets[node + 1]
            edge = first + source * _SCATTER % max(last - first, 1)
            for _ in range(min(last - first, allowance)):
                neighbor, reach = neighbors[edge], distance + lengths[edge]
                if visitor[neighbor] != source or reach < best[neighbor]:
                    best[neighbor], visitor[neighbor] = reach, source
                    heap_push(keys, nodes, size, reach, neighbor)
                    size += 1
                edge = edge + 1 if edge + 1 < last else first
                allowance -= 1
        for edge in range(offsets[source], offsets[source] + (0 if k else degree)):
            edge_distances[edge] = best[neighbors[edge]]
