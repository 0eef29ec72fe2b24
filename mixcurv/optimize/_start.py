"""Where a fit starts: the winner of a race between short fits on a sample of the nodes.

Gradient descent cannot wrap a line round a circle, nor hand a branch from one factor to another.
So each runner deals the principal coordinates among the factors in its own way.
"""

import functools
import math
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import eigh
from threadpoolctl import ThreadpoolController

from mixcurv._kernels import trainer
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.cpu.training import Pool, Trainer
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._kernels.trainer import Plan, State
from mixcurv._types import Float32Array, FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import (
    displace,
    factor_columns,
    lengths,
    make_plan,
    origins,
    within_wall,
)
from mixcurv.optimize._problem import LANDMARKS, Landmarks, to_inverses
from mixcurv.optimize._schedule import (
    DEFAULT_RATES,
    Settings,
    draw_batches,
    make_schedule,
    standing_pass,
)

_NEARLY_FLAT, _GENTLE = 10.0, 0.8  # radii, like all lengths here in mean distances
_HYPERBOLIC_RADII = 0.3, 0.8
_SPHERICAL_RADII = 0.2, 1.0
_RUNNERS, _FINALISTS = 10, 2  # the flat runner is a finalist too
_CROWD = 3  # times as many for a tiny graph, whose fits are nearly free
_FIRST_HEAT, _SECOND_HEAT = 0.03, 0.1  # steps, as shares of the main fit's
_SPHERES_LEAD = 0.08  # spheres alone must beat flat space by this much: a sample flatters them
_SHORTEST = 0.003  # no short fit resolves nearer pairs, so their errors would only be noise
_WRAPPED_RADII = 0.4, 0.6  # of the points' own; a tight sphere holds on to a cycle as it grows
_OVERTONES = 0.1
_JITTER = 0.02
_SCATTER = 0.3  # how far a node starts from its landmark, as a share of the true distance
_CLOUD = 0.05  # the size of a random start

_BLAS_LOCK = threading.Lock()  # its number of threads is one setting for the whole process
_blas = functools.cache(ThreadpoolController)


@dataclass(frozen=True)
class Start:
    positions: FloatArray
    radii: FloatArray
    loss: float = math.inf


def fresh_state(start: Start) -> State:
    traits = np.zeros((len(start.positions), trainer.MOMENTUM + start.positions.shape[1]), "f4")
    traits[:, [trainer.MOBILITY, trainer.THRESHOLD, trainer.IMPORTANCE]] = 1
    factors = np.zeros((trainer.N_FACTOR_ROWS, len(start.radii)), np.float32)
    factors[trainer.RADIUS] = start.radii
    return State(start.positions, traits, factors)


def random_start(plan: Plan, radii: FloatArray, count: int, rng: np.random.Generator) -> Start:
    cloud = rng.normal(scale=_CLOUD, size=(count, plan.starts[-1]))
    return Start(displace(plan, radii, origins(plan, count), cloud), radii)


def measure_loss(fit: Any, settings: Settings, step: int, n_rows: int, n_nodes: int) -> float:
    """Give the loss on distances over the pool's first rows, by a pass in which nothing moves."""
    batches, schedule = standing_pass(settings, n_rows, n_nodes)
    fit.run(step, batches, schedule)
    loss, pairs = fit.take_totals()[-len(schedule) :].sum(axis=0)
    return float(loss / pairs) if pairs else 0.0


def principal_coordinates(distances: Float32Array, count: int) -> FloatArray:
    """Run classical multidimensional scaling, and pad the result with zeros to ``count`` axes."""
    has_path = np.isfinite(distances)
    squared = np.where(has_path, distances, max(distances[has_path].max(), 1)).astype(float) ** 2
    squared -= squared.mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    size = len(squared)
    with _BLAS_LOCK, _blas().limit(limits=1):  # the last bits depend on the number of threads
        values, vectors = eigh(-squared / 2, subset_by_index=(max(size - count, 0), size - 1))
    coordinates = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
    return np.pad(coordinates, [(0, 0), (0, count - coordinates.shape[1])])


class Race:
    """Short fits of the landmarks. They always run on the host, and on distances alone."""

    def __init__(self, landmarks: Landmarks, settings: Settings, seed: int, axes: int) -> None:
        count = len(landmarks.nodes)
        self._pool = Pool(count, count)
        self._pool.write(
            0, np.arange(count), np.minimum(to_inverses(landmarks.distances.copy()), 1 / _SHORTEST)
        )
        self._principal = principal_coordinates(landmarks.distances, axes)
        self._seed = seed
        # The kernel compiles here, and not in the runners' threads, which Ctrl-C cannot stop.
        line = Start(np.zeros((count, 1)), np.ones(1))
        Trainer(Backend("cpu", 1), make_plan(Space("E1")), fresh_state(line), self._pool, None)
        self._settings = replace(settings, optimizer="adam")

    def runner(self, plan: Plan, given_radii: FloatArray | None, number: int) -> Start:
        rng = np.random.default_rng([self._seed, 1, number])
        count, is_sphere = len(self._principal), plan.kinds == SPHERICAL
        low, high = np.where(is_sphere[:, None], _SPHERICAL_RADII, _HYPERBOLIC_RADII).T
        radii = low * (high / low) ** rng.random(len(low))
        is_wrapped = is_sphere & (rng.random(len(low)) < 0.5)
        if number == 0:  # flat space is a limit of every product, and no fit should end above it
            radii[:], is_wrapped[:] = _NEARLY_FLAT, False
        elif number == 1:
            radii[:], is_wrapped = _GENTLE, is_sphere
        radii = np.where(plan.kinds == FLAT, 1.0, radii if given_radii is None else given_radii)
        if number % 4 == 3:
            return random_start(plan, radii, count, rng)

        # A sphere's pole takes an axis only if the points are to be wrapped round it.
        order = sorted(rng.permutation(len(low)), key=lambda factor: not is_wrapped[factor])
        parts = [columns for _, columns in factor_columns(plan)]
        columns = np.concatenate(
            [
                np.r_[parts[factor]][int(is_sphere[factor] > is_wrapped[factor]) :]
                for factor in order
            ]
        )
        if number % 4 == 2:
            rng.shuffle(columns)
        vectors = rng.normal(scale=_JITTER, size=(count, plan.starts[-1]))
        vectors[:, columns] += self._principal[:, : len(columns)]
        # Beside a wrapped sphere, the later axes are often only overtones of the same cycle.
        damping = _OVERTONES if number % 2 and is_wrapped.any() else 1
        positions = displace(plan, radii, origins(plan, count), damping * vectors)
        for factor in np.flatnonzero(is_wrapped):
            part = vectors[:, parts[factor]]
            positions[:, parts[factor]] = part / lengths(part)
            if given_radii is None:
                radii[factor] = rng.uniform(*_WRAPPED_RADII) * lengths(part).mean()
        return Start(positions, radii)

    def run(self, plan: Plan, start: Start, share: float, heat: float = 1.0) -> Start:
        """Fit the landmarks, for a ``share`` of the main fit's steps at ``heat`` times its rate."""
        count, steps = len(start.positions), math.ceil(share * self._settings.steps)
        fit = Trainer(Backend("cpu", 1), plan, fresh_state(start), self._pool, None)
        settings = replace(self._settings, steps=steps, learning_rate=heat * DEFAULT_RATES["adam"])
        batches = draw_batches(np.random.default_rng([self._seed, 2]), count, steps)
        fit.run(0, batches, make_schedule(settings, slice(0, steps), count))
        state = fit.state()
        radii = state.factors[trainer.RADIUS].astype(float)
        return Start(state.positions, radii, measure_loss(fit, self._settings, steps, count, count))

    def winner(self, backend: Backend, plan: Plan, given_radii: FloatArray | None) -> Start:
        def heat(field: list[Start], share: float) -> list[Start]:
            return backend.map(lambda start: self.run(plan, start, share), field)

        def relaxed(start: Start) -> Start:
            return melt(plan, start) if given_radii is None else start

        crowd = _CROWD if 2 * len(self._principal) <= LANDMARKS else 1
        runners = [self.runner(plan, given_radii, number) for number in range(crowd * _RUNNERS)]
        flat, *others = heat(runners, _FIRST_HEAT)
        others.sort(key=lambda start: start.loss)
        finalists = [flat, *others[: crowd * _FINALISTS]]
        flat, *others = heat([relaxed(start) for start in finalists], _SECOND_HEAT)
        best = min(others, key=lambda start: start.loss)
        lead = 0 if HYPERBOLIC in plan.kinds else _SPHERES_LEAD
        return relaxed(best if best.loss < (1 - lead) * flat.loss else flat)


def melt(plan: Plan, start: Start) -> Start:
    """Give the factors a gentle curvature, while points keep their distances from the origin.

    Strong curvature freezes the sample's accidents in place, and a flat factor feels no pull to
    bend. A fit that starts in between, and curves as it cools, ends up to a quarter lower.
    """
    positions, radii = start.positions.copy(), start.radii.copy()
    for factor, (kind, columns) in enumerate(factor_columns(plan)):
        part, radius = positions[:, columns], radii[factor]
        if kind == HYPERBOLIC:
            arcs, radii[factor] = 2 * np.arctanh(lengths(part)) * radius, _GENTLE
            part[:] = within_wall(plan, part / lengths(part) * np.tanh(arcs / _GENTLE / 2))
        elif kind == SPHERICAL and HYPERBOLIC in plan.kinds:  # alone, they might never unbend
            arcs = np.arctan2(lengths(part[:, 1:]), part[:, :1]) * radius
            radii[factor] = min(radius, max(_GENTLE, arcs.max()))  # nothing is wrapped anew
            angles, directions = arcs / radii[factor], part[:, 1:] / lengths(part[:, 1:])
            part[:] = np.hstack([np.cos(angles), np.sin(angles) * directions])
    return Start(positions, radii)


def scatter(plan: Plan, start: Start, gaps: FloatArray, rng: np.random.Generator) -> Start:
    """Move each node off the point of the one that stood in for it, which is ``gaps`` away."""
    spread = _SCATTER * np.minimum(gaps, 2)[:, None] / math.sqrt(plan.starts[-1])
    shifts = rng.normal(size=start.positions.shape) * spread
    return Start(displace(plan, start.radii, start.positions, shifts), start.radii)


def extend(plan: Plan, start: Start, landmarks: Landmarks, rng: np.random.Generator) -> Start:
    """Put every node near its nearest landmark."""
    borrowed = Start(start.positions[landmarks.nearest], start.radii)
    return scatter(plan, borrowed, landmarks.gaps.astype(float), rng)
