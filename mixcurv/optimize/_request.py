"""Checking the arguments that every kind of fit takes."""

import numpy as np

from mixcurv._checks import check_choice, check_count, check_positive, require_memory
from mixcurv._types import Seed
from mixcurv.optimize._problem import pool_rows
from mixcurv.optimize._schedule import (
    DEFAULT_RATES,
    OBJECTIVES,
    Objective,
    Optimizer,
    Settings,
    default_steps,
)

MAX_STEPS = 10**8
_BYTES_PER_COORDINATE = 80  # positions, momentum, charts, and the copies made for the result


def make_settings(
    n_nodes: int,
    objective: Objective,
    optimizer: Optimizer = "adam",
    steps: int | None = None,
    learning_rate: float | None = None,
    learn_curvature: bool = True,
) -> Settings:
    check_choice("objective", objective, OBJECTIVES)
    check_choice("optimizer", optimizer, DEFAULT_RATES)
    steps = default_steps(n_nodes) if steps is None else check_count("steps", steps)
    if steps > MAX_STEPS:
        raise ValueError(f"steps must be at most {MAX_STEPS:,}, not {steps:,}")
    if not isinstance(learn_curvature, bool | np.bool_):
        raise TypeError(f"learn_curvature must be True or False, not {learn_curvature!r}")
    rate = DEFAULT_RATES[optimizer] if learning_rate is None else learning_rate
    return Settings(
        objective, optimizer, steps, check_positive("learning_rate", rate), bool(learn_curvature)
    )


def check_neighbors(neighbors: int | None, settings: Settings) -> int | None:
    if neighbors is not None and not settings.ranks:
        raise ValueError('neighbors goes with objective="balanced" or "neighbors"')
    return None if neighbors is None else check_count("neighbors", neighbors)


def whole_seed(seed: Seed) -> int:
    """Give a number that repeats the fit, for the result's record."""
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(2**32))
    return check_count("seed", seed, 0)


def require_fit_memory(n_nodes: int, n_columns: int) -> None:
    require_memory(
        float(n_nodes) * (4 * pool_rows(n_nodes) + _BYTES_PER_COORDINATE * n_columns),
        f"a fit of {n_nodes:,} nodes with {n_columns:,} coordinates",
        "use a signature of lower dimension, or largest_component=True",
    )
