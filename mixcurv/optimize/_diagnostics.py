"""Telling the caller that a fit went wrong, and what to do about it."""

import numpy as np

from mixcurv._checks import warn
from mixcurv._kernels.manifold import HYPERBOLIC
from mixcurv._types import BoolArray, FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import FINE, Targets

_FEW_STEPS = 100  # nobody expects a shorter fit to have converged
_AT_LIMIT, _MANY_AT_LIMIT = 0.05, 0.1  # within this many radii of it, and this share of the nodes
_SOURCES = 32
_NOTICEABLE, _POOR = 0.01, 0.05  # distortions; a tree or a clique may fit well at the limit


def _fine_errors(targets: Targets, space: Space, points: FloatArray, is_free: BoolArray) -> float:
    """Estimate how much the shortest pairs add to the distortion, from a few of their nodes."""
    if targets.listed is None:
        return 0.0
    nodes = np.unique(targets.listed.partners[targets.listed.values[:, 0] > 1 / FINE])
    if not len(nodes := nodes[is_free[nodes]]):
        return 0.0
    sources = nodes[:: -(-len(nodes) // _SOURCES)]
    true = targets.graph._distance_rows(sources, targets.backend.threads) / targets.unit
    rows, partners = ((true > 0) & (true < FINE)).nonzero()
    ratios = space.distance(points[sources[rows]], points[partners]) / true[rows, partners]
    return abs(ratios - 1).sum() / len(sources) * len(nodes) / (len(points) * targets.n_sources)


def warn_of_trouble(targets: Targets, last: Snapshot) -> None:
    settings, (space, points) = last.settings, last.as_start().in_units()
    if last.step < max(settings.steps, _FEW_STEPS):
        return
    if targets.objective.rows:  # distances only guided this fit
        if complaint := targets.objective.complaint(targets.graph, space, points):
            warn(complaint)
        return
    times = points[:, space._layout.starts[:-1][space._layout.kinds == HYPERBOLIC]]
    is_free = last.state.mobility > 0
    is_held = is_free & (times > np.cosh(last.reach - _AT_LIMIT)).any(axis=1)
    if (fine_errors := _fine_errors(targets, space, points, is_free)) > _NOTICEABLE:
        warn(
            f"the lengths span more than this fit resolves: the shortest is {targets.shortest:.0e} "
            f"of the mean, and the pairs under {FINE:.0e} of it add {fine_errors:.2g} to the "
            "distortion; round such distances to 0, take a root of the lengths, or for a tree use "
            "mc.constructions"
        )
    elif is_held.sum() > _MANY_AT_LIMIT * is_free.sum() and last.history[-1] > _POOR:
        remedy = (
            "add dimensions" if settings.learn_curvature else "learn the curvature or weaken it"
        )
        warn(
            f"{is_held.sum() / is_free.sum():.0%} of the nodes are held at the radius limit, "
            f"{last.reach:.3g} radii from the origin of a hyperbolic factor, so their distances "
            f"are too short; {remedy}, or for a tree use mc.constructions"
        )
    elif last.history[-1] > 1:
        warn(
            f"the fit ended with a loss of {last.history[-1]:.3g}, worse than a single point; try "
            "a lower learning_rate" + ', or optimizer="adam"' * (settings.optimizer != "adam")
        )
