"""The trainer's time per pair on one thread, beside the floor that its arithmetic sets.

    python benchmarks/kernel.py [SIGNATURE ...]
    NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma python benchmarks/kernel.py    # for AVX2

The floor counts the vector instructions of the pair loop for sixteen pairs, with multiplications
fused into additions, and divides by the best rates that this processor reaches in loops of nothing
else. It leaves out loads, stores and the curvatures' terms, which the measured time includes.
The pair loop's time is what one more source adds to a step. The whole step also moves the nodes.

A step with listed pairs is one of "balanced" on a random graph of 20,000 nodes. Its floor also has
the ranking term, and the shuffles that bring each listed partner's chart into lanes.
"""

import sys
import timeit
from collections.abc import Callable

import networkx as nx
import numpy as np
from numba import njit
from quality import header, row

import mixcurv as mc
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.cpu.training import Trainer
from mixcurv._kernels.lanes import WIDTH, lane_sum
from mixcurv._kernels.tiles import TILE, get
from mixcurv._kernels.trainer import LISTED_SAMPLES
from mixcurv.optimize._coordinates import default_radii, make_plan
from mixcurv.optimize._init import random_start
from mixcurv.optimize._job import prepare
from mixcurv.optimize._loss import BATCH
from mixcurv.optimize._schedule import make_schedule
from mixcurv.optimize._settings import DEFAULT_RATES, USUAL_STEPS, Settings
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

# Instructions that multiply, and others, as (for each coordinate, for the factor).
MULTIPLIES = {"H": (2, 25), "S": (2, 18), "E": (2, 0)}
OTHERS = {"H": (3, 9), "S": (1, 2), "E": (1, 2)}
LOSS_MULTIPLIES, LOSS_OTHERS = 12, 4
RANKING_MULTIPLIES, RANKING_OTHERS, SHUFFLES = 29, 10, 4  # the last for each row of a chart
LOOPS, STEPS, TURNS, FEW = 200_000, 20, 300, 8


@njit
def multiply_only(tiles: np.ndarray, value: np.float32) -> np.float32:
    """Run sixteen independent chains of fused multiply-adds."""
    a, b = get(tiles, 0), get(tiles, 1)
    for _ in range(LOOPS):
        a, b = a * value + value, b * value + value
    return lane_sum(a + b)


@njit
def multiply_and_add(tiles: np.ndarray, value: np.float32) -> np.float32:
    """Run sixteen such chains beside eight of additions, about the kernel's own mix."""
    a, b, c = get(tiles, 0), get(tiles, 1), get(tiles, 2)
    for _ in range(LOOPS):
        a, b, c = a * value + value, b * value + value, c + value
    return lane_sum(a + b + c)


def best_nanoseconds(jobs: list[Callable[[], object]]) -> np.ndarray:
    """Give each job's best of many short turns, in rotation so that all meet the same noise."""
    return 1e9 * np.min([[timeit.timeit(job, number=1) for job in jobs] for _ in range(TURNS)], 0)


def count(table: dict[str, tuple[int, int]], space: mc.Space) -> int:
    return sum(
        table[f.kind][0] * (f.dim + (f.kind == "S")) + table[f.kind][1] for f in space.factors
    )


def some_steps(targets: Targets, space: mc.Space, batch: int) -> Callable[[], None]:
    """Prepare steps from the middle of a fit, with ``batch`` sources in each."""
    n_nodes, rng = targets.graph.n_nodes, np.random.default_rng(0)
    settings = Settings(targets.loss.name, "adam", USUAL_STEPS, DEFAULT_RATES["adam"], True)
    start = random_start(space, default_radii(space), n_nodes, rng)
    first = Snapshot.first(targets, settings, start)
    fit = Trainer(targets.backend, start.plan, first.state, targets.table, targets.listed)
    schedule = make_schedule(targets, first, 2000 + np.arange(STEPS))
    batches = targets.batches(rng, STEPS)[:, :, :batch].copy()
    return lambda: fit.run(0, batches, schedule)


if __name__ == "__main__":
    operands = np.ones((3, TILE, WIDTH), np.float32), np.float32(0.5)
    targets = prepare(mc.graphs.tree(2, 9), "distortion", Backend("cpu", 1), 0).targets
    targets.renew(0)
    spaces = [mc.Space(name) for name in sys.argv[1:] or ["H5xS5", "H2^5", "H10", "S10", "E10"]]
    loops = [lambda: multiply_only(*operands), lambda: multiply_and_add(*operands)]
    steps = [some_steps(targets, space, batch) for space in spaces for batch in (FEW, BATCH)]
    times = best_nanoseconds(loops + steps)
    per_multiply, per_any = times[:2] / (np.array([2, 3]) * TILE * LOOPS)
    per_node = times[2:].reshape(-1, 2) / (STEPS * targets.graph.n_nodes)
    print(f"A multiply-add takes {per_multiply:.3f} ns, and one of a mix {per_any:.3f} ns.")
    header(
        "ns a pair", "multiplies", "others", "floor", "pair loop", "ratio", "whole step", "ratio"
    )
    for space, (few, usual) in zip(spaces, per_node, strict=True):
        multiplies = count(MULTIPLIES, space) + LOSS_MULTIPLIES
        others = count(OTHERS, space) + LOSS_OTHERS
        floor = max(multiplies * per_multiply, (multiplies + others) * per_any) / WIDTH
        loop, whole = (usual - few) / (BATCH - FEW), usual / BATCH
        figures = floor, loop, loop / floor, whole, whole / floor
        row(f"`{space.signature}`", multiplies, others, *(f"{value:.2f}" for value in figures))

    graph = mc.as_graph(nx.barabasi_albert_graph(20_000, 4, seed=0))
    targets = prepare(graph, "balanced", Backend("cpu", 1), 0).targets
    targets.renew(0)
    header("ns a node, with listed pairs", "floor", "whole step", "ratio")
    for space in spaces:
        step = some_steps(targets, space, BATCH)
        whole = 1e9 * min(timeit.repeat(step, number=1, repeat=9)) / (STEPS * graph.n_nodes)
        multiplies = count(MULTIPLIES, space) + LOSS_MULTIPLIES + RANKING_MULTIPLIES
        others = count(OTHERS, space) + LOSS_OTHERS + RANKING_OTHERS
        pair = max(multiplies * per_multiply, (multiplies + others) * per_any) / WIDTH
        moved = make_plan(space).chart_starts[-1] + 4  # with the partner's number and three values
        floor = (
            BATCH + LISTED_SAMPLES
        ) * pair + LISTED_SAMPLES * SHUFFLES * moved * per_any / WIDTH
        row(f"`{space.signature}`", f"{floor:.0f}", f"{whole:.0f}", f"{whole / floor:.2f}")
