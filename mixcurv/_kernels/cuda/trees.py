"""Rows of distances in trees: a block for each source, its threads sharing each level's nodes."""

import math

import numpy as np
from numba import cuda

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cuda.runtime import (
    BLOCK_THREADS,
    DeviceArray,
    device_empty,
    device_kernel,
    to_device,
)
from mixcurv._kernels.trees import DIRECTION, DISTANCE, UNSEEN, Trees, climb, descend
from mixcurv._types import FloatArray, IntArray

_SCRATCH_FLOATS = 2**27
_LAUNCH_STEPS = 2**28
_LAUNCH_SOURCES = 4096


@device_kernel(
    "void(i4[:, ::1], f8[:, ::1], f8[:, ::1], i4[:, ::1], f8[:, ::1], f8[:, ::1], i4[:, ::1], "
    "f8[::1], i4[:, ::1], i8[::1], i8, i8, f8[:, :, ::1], f8[:, ::1])"
)
def _fill_rows(
    parents: DeviceArray,
    lengths: DeviceArray,
    decays: DeviceArray,
    headings: DeviceArray,
    directions: DeviceArray,
    mirrors: DeviceArray,
    places: DeviceArray,
    scales: DeviceArray,
    last_children: DeviceArray,
    sources: DeviceArray,
    first_tree: int,
    last_tree: int,
    scratch: DeviceArray,
    out: DeviceArray,
) -> None:
    trees = Trees(parents, lengths, decays, headings, directions, mirrors, places, scales)
    row, thread, stride = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    seen, n_nodes = scratch[row], parents.shape[1]
    for tree in range(first_tree, last_tree):
        for node in range(thread, n_nodes, stride):
            seen[node, DISTANCE] = UNSEEN
        cuda.syncthreads()
        if thread == 0:
            climb(trees, tree, places[tree, sources[row]], seen)
        cuda.syncthreads()
        done = 0
        while done < n_nodes - 1:
            level_end = last_children[tree, done]
            for node in range(done + 1 + thread, level_end + 1, stride):
                descend(trees, tree, node, seen)
            done = level_end
            cuda.syncthreads()
        for label in range(thread, out.shape[1], stride):
            distance = seen[places[tree, label], DISTANCE] / scales[tree]
            out[row, label] = min(out[row, label] if tree else math.inf, distance)
        cuda.syncthreads()


def distance_rows(backend: Backend, trees: Trees, sources: IntArray, out: FloatArray) -> None:
    """Write each source's least distance, over the trees, to every label."""
    (n_trees, n_nodes), columns = trees.parents.shape, DIRECTION + trees.directions.shape[1]
    # The last node whose parent is no later than each node: a level's end gives the next level's.
    nodes = np.arange(n_nodes)
    last_children = [np.searchsorted(parents, nodes, "right") - 1 for parents in trees.parents]
    tables = [to_device(table) for table in (*trees, np.array(last_children, np.int32))]
    threads = min(BLOCK_THREADS, n_nodes)
    for rows in spans(len(sources), min(_LAUNCH_SOURCES, _SCRATCH_FLOATS // (n_nodes * columns))):
        chosen, found = to_device(sources[rows]), device_empty(out[rows].shape)
        scratch = device_empty((len(chosen), n_nodes, columns))
        for part in spans(n_trees, _LAUNCH_STEPS // (len(chosen) * n_nodes)):
            arguments = *tables, chosen, part.start, part.stop, scratch, found
            _fill_rows.launch(len(chosen) * threads, *arguments, block=threads)
            cuda.synchronize()  # so that Ctrl-C is seen between launches
        found.copy_to_host(out[rows])
