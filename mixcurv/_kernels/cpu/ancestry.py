"""Every node's ancestors, in time that follows their number."""

import numpy as np

from mixcurv._kernels.compile import kernel
from mixcurv._types import BoolArray, IntArray


@kernel
def find_depths(
    offsets: IntArray, children: IntArray, waiting: IntArray, order: IntArray, depths: IntArray
) -> None:
    """Count the links on the longest way to a root. ``waiting`` has each node's parents' number."""
    end = 0
    for node in range(len(waiting)):
        if not waiting[node]:
            order[end], end = node, end + 1
    for at in range(len(order)):
        for child in children[offsets[order[at]] : offsets[order[at] + 1]]:
            depths[child] = max(depths[child], depths[order[at]] + 1)
            waiting[child] -= 1
            if not waiting[child]:
                order[end], end = child, end + 1


@kernel
def gather_ancestors(
    offsets: IntArray, parents: IntArray, starts: IntArray, found: IntArray, marks: IntArray,
    is_direct: BoolArray,
) -> bool:  # fmt: skip
    """Say whether ``found`` had room. Nodes are numbered by depth, and each's parents ascend.

    The deepest parent comes first, so one that it implies is already marked, and costs nothing.
    """
    end = 0
    for node in range(len(marks)):
        for link in range(offsets[node + 1] - 1, offsets[node] - 1, -1):
            parent = parents[link]
            is_direct[link] = marks[parent] != node
            if not is_direct[link]:
                continue
            for at in range(starts[parent] - 1, starts[parent + 1]):
                ancestor = found[at] if at >= starts[parent] else np.int32(parent)
                if marks[ancestor] != node:
                    if end == len(found):
                        return False
                    marks[ancestor], found[end], end = node, ancestor, end + 1
        starts[node + 1] = end
    return True
