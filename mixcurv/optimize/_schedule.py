"""How the optimiser's controls change over a fit."""

import numpy as np

from mixcurv._kernels.losses import MAX_RATIO
from mixcurv._kernels.trainer import Controls, Schedule
from mixcurv._types import FloatArray, IntArray
from mixcurv.optimize._loss import DistancesOf, geometric
from mixcurv.optimize._settings import DEFAULT_RATES
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

_WIDTHS = 0.12, 0.004  # of the rounded corner of abs(); a sharp one only adds noise early on
_MOMENTUM_BLEND, _MOMENT_BLEND = 0.2, 0.02  # Adam's 1 − β₁ and 1 − β₂
_NEAREST_STEPS = 3.0  # pairs nearer than this many steps count as if that far apart
# Measuring slows a step. A history needs less of it than radii do to settle.
_MEASUREMENTS, _MAX_INTERVAL = (100, 400), 4
_RADIUS_RATE, _RADIUS_MOMENT_BLEND = 0.1, 0.05  # Adam, on the logarithm of a radius
_RADIUS_ONSET = 0.3  # it sets in over this part of a fit; sooner, it would follow the noise


def _unbiased(blend: float, count: IntArray) -> FloatArray:
    """Give the blend that keeps a moving average of ``count`` values free of start-up bias."""
    return blend / (1 - (1 - blend) ** count)


def make_schedule(
    targets: Targets, fit: Snapshot, step: IntArray, is_still: bool = False
) -> Schedule:
    """Give the controls of these steps. In still ones nothing moves, and the loss is measured."""
    distance, settings = targets.loss.distance, fit.settings
    progress, is_adam = step / settings.steps, settings.optimizer == "adam"
    decay, sizes = (1 - progress) ** 2, targets.sizes(fit.space)
    quenching = targets.loss.quenching(sizes)  # at the most, steps fall as the fifth power
    rate = (settings.learning_rate * decay ** (1.5 * quenching - 0.5)).astype(np.float32)
    if is_adam:
        width = geometric(*_WIDTHS, progress)
        limit, max_weight = 2 / width, 1 / (_NEAREST_STEPS * rate)
    else:  # the exact loss, except for pairs so near that their pull would throw a node away
        width, limit = np.array(1e-6), np.array(2 * MAX_RATIO)
        max_weight = _NEAREST_STEPS / np.sqrt(rate)
    interval = int(
        np.clip(settings.steps // _MEASUREMENTS[settings.learn_curvature], 1, _MAX_INTERVAL)
    )
    is_measuring = step % interval == 0
    # Points that take small steps cannot follow large changes of curvature.
    caution = min(1, settings.learning_rate / DEFAULT_RATES[settings.optimizer]) ** 0.5
    onset = settings.learn_curvature * np.minimum(progress / _RADIUS_ONSET, 1)
    term = targets.loss.term(progress, sizes)
    controls = Controls(
        rate=rate,
        momentum_blend=quenching * _MOMENTUM_BLEND if is_adam else 1,
        moment_blend=is_adam * _unbiased(_MOMENT_BLEND, step + 1),
        threshold_rate=getattr(term, "threshold_rate", 0),
        radius_rate=is_measuring * caution * _RADIUS_RATE * decay * onset,
        radius_moment_blend=_unbiased(_RADIUS_MOMENT_BLEND, step // interval + 1),
        is_measuring=is_measuring,
        is_term_idle=isinstance(targets.loss, DistancesOf),
        power=distance.power,
        is_squared=distance.is_squared,
        gain=targets.distance_weight * (1 / width if distance.power == 1 else 2),
        limit=targets.distance_weight * (1 if distance.power == 1 else limit),
        max_weight=np.minimum(max_weight, 1 / max(distance.nearest, 1e-30)),
    )
    if is_still:
        controls = controls._replace(rate=0, threshold_rate=0, radius_rate=0, is_measuring=1)
    return Schedule.of(controls, term)
