"""The trainer's time per pair on one thread, beside the floor that its arithmetic sets.

    python benchmarks/kernel.py [SIGNATURE ...]

The floor counts the vector instructions of `pair_loss` for sixteen pairs, with multiplications
fused into additions, and divides by the best rates that this processor reaches in loops of nothing
else. It leaves out loads, stores and the nodes' moves, all of which the measured time includes.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from numba import njit
from quality import header, row

import mixcurv as mc
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.lanes import WIDTH, lane_sum, repeat
from mixcurv._kernels.tiles import join
from mixcurv._kernels.trainer import BATCH
from mixcurv.optimize._coordinates import default_radii, make_plan
from mixcurv.optimize._fit import Fit, first_snapshot
from mixcurv.optimize._problem import Problem
from mixcurv.optimize._request import make_settings
from mixcurv.optimize._start import random_start

# Instructions that multiply, and others, as (for each coordinate, for the factor).
MULTIPLIES = {"H": (2, 25), "S": (2, 18), "E": (2, 0)}
OTHERS = {"H": (3, 9), "S": (1, 2), "E": (1, 2)}
LOSS_MULTIPLIES, LOSS_OTHERS = 12, 4
LOOPS, STEPS = 5_000_000, 1600


@njit
def multiply_only(value: np.float32) -> np.float32:
    """Run twelve independent chains of fused multiply-adds."""
    one = repeat(value)
    a = join(one, one + 1, one + 2, one + 3)
    b, c = a + 4, a + 8
    for _ in range(LOOPS):
        a, b, c = a * value + value, b * value + value, c * value + value
    return lane_sum(a + b + c)


@njit
def multiply_and_add(value: np.float32) -> np.float32:
    """Run twelve such chains beside twelve of additions."""
    one = repeat(value)
    a = join(one, one + 1, one + 2, one + 3)
    b, c, d, e, f = a + 4, a + 8, a + 12, a + 16, a + 20
    for _ in range(LOOPS):
        a, b, c = a * value + value, b * value + value, c * value + value
        d, e, f = d + value, e + value, f + value
    return lane_sum(a + b + c + d + e + f)


def best_nanoseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        began = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - began)
    return min(times)


def count(table: dict[str, tuple[int, int]], space: mc.Space) -> int:
    return sum(
        table[f.kind][0] * (f.dim + (f.kind == "S")) + table[f.kind][1] for f in space.factors
    )


def nanoseconds_per_pair(problem: Problem, space: mc.Space) -> float:
    n_nodes, plan = problem.graph.n_nodes, make_plan(space)
    start = random_start(plan, default_radii(plan), n_nodes, np.random.default_rng(0))
    settings = make_settings(n_nodes, "distortion", steps=STEPS)
    first = first_snapshot(problem, space, plan, start)
    return best_nanoseconds(lambda: Fit(problem, settings, first).finish()) / (
        STEPS * BATCH * n_nodes
    )


if __name__ == "__main__":
    per_multiply = best_nanoseconds(lambda: multiply_only(np.float32(0.5))) / (12 * LOOPS)
    per_any = best_nanoseconds(lambda: multiply_and_add(np.float32(0.5))) / (24 * LOOPS)
    print(f"A multiply-add takes {per_multiply:.3f} ns, and one of a mix {per_any:.3f} ns.")
    problem = Problem(Backend("cpu", 1), mc.graphs.tree(2, 9), 0, ranks=False, neighbors=None)
    header("space", "multiplies", "others", "floor, ns", "measured, ns", "ratio")
    for space in map(mc.Space, sys.argv[1:] or ["H5xS5", "H2^5", "H10", "S10", "E10"]):
        multiplies, others = (
            count(MULTIPLIES, space) + LOSS_MULTIPLIES,
            count(OTHERS, space) + LOSS_OTHERS,
        )
        floor = max(multiplies * per_multiply, (multiplies + others) * per_any) / WIDTH
        measured = nanoseconds_per_pair(problem, space)
        row(
            f"`{space.signature}`",
            multiplies,
            others,
            f"{floor:.2f}",
            f"{measured:.2f}",
            f"{measured / floor:.1f}",
        )
