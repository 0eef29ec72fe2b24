"""The default start: the best of several short fits of the landmarks.

Gradient descent cannot wrap a line round a circle, nor hand a branch from one factor to another.
So each guess deals the principal coordinates among the factors in its own way.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from mixcurv._blas import one_blas_thread
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import factor_columns, lengths
from mixcurv.optimize._driver import fit, measure_loss
from mixcurv.optimize._init import at_origin, displaced, random_start, with_hyperbolic_radii
from mixcurv.optimize._landmarks import LANDMARKS
from mixcurv.optimize._loss import geometric
from mixcurv.optimize._settings import DEFAULT_RATES, Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets

_NEARLY_FLAT, GENTLE = 10.0, 0.8  # radii, like all lengths here in mean distances
_RADII = 0.2, 1.0
_GUESSES, _FINALISTS = 10, 2  # the flat guess is a finalist too
_TINY_GRAPH_FACTOR = 3  # times as many for a tiny graph, whose fits are nearly free
_FIRST_ROUND, _SECOND_ROUND = 0.03, 0.1  # steps, as shares of the main fit's
_SHORTEST = 0.003  # no short fit resolves nearer pairs, so their errors would only be noise
_WRAPPED_RADIUS = 0.5  # of the points' own; a tight sphere holds on to a cycle as it grows
_OVERTONES, _JITTER = 0.1, 0.02
_RARE, _CAREFUL = 0.8, 0.5  # a winding this far ahead of flat space would slip under full steps
_FRAMES, _TURNS = 4, 12


def principal_coordinates(distances: FloatArray, count: int) -> FloatArray:
    """Run classical multidimensional scaling, and pad the result with zeros to ``count`` axes."""
    has_path = np.isfinite(distances)
    squared = np.where(has_path, distances, max(distances[has_path].max(), 1)) ** 2
    squared -= squared.mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    size = len(squared)
    with one_blas_thread():
        values, vectors = eigh(-squared / 2, subset_by_index=(max(size - count, 0), size - 1))
    coordinates = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
    return np.pad(coordinates, [(0, 0), (0, count - coordinates.shape[1])])


def _roundest_first(axes: FloatArray, widths: list[int], rng: np.random.Generator) -> FloatArray:
    """Turn principal coordinates so that each leading group of them lies nearest to a sphere.

    Two cycles of about one length share their eigenvalues, and come out mixed.
    """
    groups = []
    for width in widths:
        frames = rng.normal(size=(_FRAMES, axes.shape[1], width))
        for _ in range(_TURNS):  # project on to the sphere, and find the frame nearest to that
            on_sphere = (turned := axes @ frames) / np.linalg.norm(turned + 1e-9, axis=2)[..., None]
            left, _, right = np.linalg.svd(axes.T @ on_sphere, full_matrices=False)
            frames = left @ right
        norms = np.linalg.norm(axes @ frames, axis=2)
        frame = frames[(norms.mean(axis=1) - 3 * norms.std(axis=1)).argmax()]  # round, and large
        groups.append(axes @ frame)
        left, spreads, _ = np.linalg.svd(axes - groups[-1] @ frame.T, full_matrices=False)
        axes = (left * spreads)[:, : axes.shape[1] - width]
    return np.hstack([*groups, axes])


class MultiStart:
    """Short fits of one component's landmarks. They run on the host, and on distances alone."""

    def __init__(self, targets: Targets, settings: Settings, axes: int, component: int = 0) -> None:
        distances = targets.landmarks.distances[component]
        self._principal = principal_coordinates(distances, axes)
        self._backend, self._is_connected = targets.backend, targets.components is None
        self._settings = replace(settings, optimizer="adam", learning_rate=DEFAULT_RATES["adam"])
        resolved = np.where(distances > 0, np.maximum(distances, _SHORTEST), 0)
        self._sample = targets.of_sample(resolved, threads=1)
        # The kernel compiles here, and not in the guesses' threads, which Ctrl-C cannot stop.
        self.run(at_origin(Space("E1"), np.ones(1), len(distances)), 1e-9)

    def guess(self, space: Space, given_radii: FloatArray | None, number: int) -> Start:
        rng, kinds = np.random.default_rng([self._sample.seed, 1, number]), space.layout.kinds
        count, is_sphere = len(self._principal), kinds == SPHERICAL
        radii = geometric(*_RADII, rng.random(len(kinds)))
        is_wrapped = is_sphere & (rng.random(len(kinds)) < 0.5)
        if number == 0:  # flat space is a limit of every product, and no fit should end above it
            radii[:], is_wrapped[:] = _NEARLY_FLAT, False
        elif number % 4 == 1:
            radii[:], is_wrapped = GENTLE if number == 1 else radii, is_sphere
        radii = np.where(kinds == FLAT, 1.0, radii if given_radii is None else given_radii)
        if number % 4 == 3:
            return random_start(space, radii, count, rng)

        # A sphere's pole takes an axis only if the points are to be wrapped round it.
        start = at_origin(space, radii, count)
        order = sorted(rng.permutation(len(kinds)), key=lambda factor: not is_wrapped[factor])
        parts = [np.r_[columns] for _, columns in factor_columns(start.plan)]
        columns = np.concatenate([parts[at][int(is_sphere[at] > is_wrapped[at]) :] for at in order])
        if number % 4 == 2:
            rng.shuffle(columns)
        vectors = rng.normal(scale=_JITTER, size=start.positions.shape)
        axes, widths = self._principal, [len(parts[at]) for at in order if is_wrapped[at]]
        if number % 4 == 1 and widths and count > axes.shape[1]:
            axes = _roundest_first(axes, widths, rng)
        vectors[:, columns] += axes[:, : len(columns)]
        # Beside a wrapped sphere, the later axes are often only overtones of the same cycle.
        shifts = (_OVERTONES if number % 2 and is_wrapped.any() else 1) * vectors
        if (
            number % 4 == 1 and number > 1 and widths
        ):  # branches on a cycle keep its order in other factors
            others = columns[sum(widths) :]
            shifts[:, others] += axes[:, : len(others)] / 2
        start = displaced(start, shifts)
        for factor in np.flatnonzero(is_wrapped):
            part = vectors[:, parts[factor]]
            start.positions[:, parts[factor]] = part / lengths(part)
            if given_radii is None:
                start.radii[factor] = _WRAPPED_RADIUS * lengths(part).mean()
        return start

    def run(self, start: Start, share: float) -> Start:
        """Fit the landmarks, for a share of the main fit's steps."""
        settings = replace(self._settings, steps=math.ceil(share * self._settings.steps))
        last = fit(self._sample, Snapshot.first(self._sample, settings, start))
        return last.as_start(measure_loss(self._sample, last))

    def first(self, space: Space, given_radii: FloatArray | None) -> Start:
        return self.run(self.guess(space, given_radii, 0), _SECOND_ROUND)

    def best(self, space: Space, given_radii: FloatArray | None) -> Start:
        def run_all(starts: list[Start], share: float) -> list[Start]:
            return self._backend.map(lambda start: self.run(start, share), starts)

        def relaxed(start: Start) -> Start:
            return relax_curvature(start) if given_radii is None else start

        factor = _TINY_GRAPH_FACTOR if 2 * len(self._principal) <= LANDMARKS else 1
        guesses = [self.guess(space, given_radii, number) for number in range(factor * _GUESSES)]
        flat, *others = run_all(guesses, _FIRST_ROUND)
        others.sort(key=lambda start: start.loss)
        finalists = [flat, *others[: factor * _FINALISTS]]
        flat, *others = run_all([relaxed(start) for start in finalists], _SECOND_ROUND)
        best = min(others, key=lambda start: start.loss)
        if best.loss < _RARE * flat.loss and "S1" in (f"{f.kind}{f.dim}" for f in space.factors):
            # Other components have yet to unfold, which strong curvature would prevent.
            return replace(best if self._is_connected else relaxed(best), rate_share=_CAREFUL)
        return relaxed(min(flat, best, key=lambda start: start.loss))


def relax_curvature(start: Start) -> Start:
    """Give the factors a gentle curvature, while points keep their distances from the origin.

    Strong curvature freezes the sample's accidents in place, and a flat factor feels no pull to
    bend. A fit that starts in between, and curves as it slows, ends up to a quarter lower.
    """
    gentle = with_hyperbolic_radii(start, np.full(len(start.radii), GENTLE))
    plan, positions, radii = start.plan, gentle.positions, gentle.radii
    for factor, (kind, columns) in enumerate(factor_columns(plan)):
        part, radius = positions[:, columns], radii[factor]
        if kind == SPHERICAL and HYPERBOLIC in plan.kinds:  # alone, they might never unbend
            arcs = np.arctan2(lengths(part[:, 1:]), part[:, :1]) * radius
            radii[factor] = min(radius, max(GENTLE, arcs.max()))  # nothing is wrapped anew
            angles, directions = arcs / radii[factor], part[:, 1:] / lengths(part[:, 1:])
            part[:] = np.hstack([np.cos(angles), np.sin(angles) * directions])
    return Start(start.space, positions, radii)
