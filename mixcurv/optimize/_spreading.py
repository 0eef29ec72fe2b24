"""From a start of the landmarks to one of every node, in a very large graph by way of a sample.

The shape and the curvatures take thousands of steps to settle, but a few thousand nodes show them
as well as all do. A node that starts beside its nearest sampled one then needs only some hundreds.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._driver import fit
from mixcurv.optimize._init import start_near, stretch_components, with_hyperbolic_radii
from mixcurv.optimize._loss import FINE
from mixcurv.optimize._multistart import GENTLE, MultiStart
from mixcurv.optimize._settings import DEFAULT_RATES, USUAL_STEPS, Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets

_SAMPLE_STEPS = 10  # for each of the main fit's, up to the usual number
_FAR = 0.35  # nodes that start this far from the sample, in mean distances, take the full rate
_LOOSENING = 2  # and hyperbolic radii grow by this many times themselves


def start_settings(targets: Targets, settings: Settings) -> Settings:
    """Give the settings of the fit that finds the shape: the sample's, or else the main one."""
    if not targets.landmarks.samples:
        return settings
    steps = min(_SAMPLE_STEPS * settings.steps, USUAL_STEPS)
    return replace(settings, optimizer="adam", learning_rate=DEFAULT_RATES["adam"], steps=steps)


def _fit_sample(
    targets: Targets, settings: Settings, start: Start, component: int, rng: Generator
) -> Start:
    """Extend the landmarks' start to their component's sample, and fit that, on the host."""
    rows = targets.landmarks.samples[component][1]
    to_landmarks = rows[: len(start.positions)]
    resolved = np.where(rows > 0, np.maximum(rows, 2 * FINE), 0)  # listing would need all rows
    sample = targets.of_sample(resolved, targets.backend.threads)
    start = start_near(start, to_landmarks.argmin(axis=0), to_landmarks.min(axis=0), rng)
    return fit(sample, Snapshot.first(sample, settings, start), progress=False).as_start()


def from_landmarks(
    targets: Targets,
    settings: Settings,
    largest: Start,
    shape: Callable[[MultiStart, Space, FloatArray], Start],
) -> Start:
    """Extend the largest component's landmarks to every node. ``shape`` places others'."""
    space, landmarks, graph = largest.space, targets.landmarks, targets.graph
    rng = np.random.default_rng([targets.seed, 4])
    n_landmarks = len(largest.positions)
    if landmarks.samples:
        largest = _fit_sample(targets, settings, largest, 0, rng)
    shaping, parts = replace(settings, learn_curvature=False), [largest.positions]
    for component in range(1, len(landmarks.distances)):
        trials = MultiStart(targets, shaping, space.ambient_dim, component)
        part = shape(trials, space, largest.radii)
        if component < len(landmarks.samples):
            part = _fit_sample(targets, shaping, part, component, rng)
        parts.append(part.positions)
    known = replace(largest, positions=np.vstack(parts))
    nearest, gaps = landmarks.nearest, landmarks.gaps
    if landmarks.samples:
        nodes = np.concatenate([nodes for nodes, _ in landmarks.samples])
        sampled, apart = graph.source.nearest_of(nodes)
        rows, is_sampled = np.zeros(graph.n_nodes, np.int64), apart < np.inf
        rows[nodes] = np.arange(len(nodes))
        shift = len(nodes) - n_landmarks * len(landmarks.samples)  # samples replace those landmarks
        nearest = np.where(is_sampled, rows[sampled], nearest + shift * (nearest >= 0))
        gaps = np.where(is_sampled, apart / targets.unit, gaps)
        share = min(1.0, gaps[is_sampled].mean() / _FAR)
        if settings.learn_curvature:
            # Where the curvature is strong, no node can change branches.
            radii = np.clip(GENTLE, known.radii, (1 + _LOOSENING * share) * known.radii)
            known = with_hyperbolic_radii(known, radii)
        known = replace(known, rate_share=share, mobility=np.where(is_sampled, 1, 1 / share))
    start = start_near(known, nearest, gaps, rng)
    if (is_small := nearest < 0).any():
        start = stretch_components(graph, targets.unit, start, is_small)
    return start
