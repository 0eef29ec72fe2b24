"""How the optimiser's controls change over a fit."""

import numpy as np

from mixcurv._kernels.losses import MAX_RATIO
from mixcurv._kernels.trainer import Controls, Schedule
from mixcurv._types import FloatArray, IntArray
from mixcurv.optimize._objectives import geometric
from mixcurv.optimize._settings import DEFAULT_RATES
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

_FINAL_RATE = 1e-3  # below this share of the first, the rate falls in a straight line
_WIDTHS = 0.12, 0.008  # of the rounded corner of abs(); a sharp one only adds noise early on
_SHARPENING = (0.7, 1.0), (1.0, 0.1)  # it narrows further at the end, for data that fit closely
_MOMENTUM_BLEND, _MOMENT_BLEND = 0.2, 0.02  # Adam's 1 − β₁ and 1 − β₂
_NEAREST_STEPS = 3.0  # pairs nearer than this many steps count as if that far apart
# The radii need some hundreds of moves to settle, and each slows its step.
_MEASUREMENTS, _MAX_INTERVAL = 400, 4
_RADIUS_RATE, _RADIUS_MOMENT_BLEND = 0.1, 0.05  # Adam, on the logarithm of a radius
_RADIUS_ONSET = 0.05, 0.3  # it sets in over this part of a fit; before, it would follow the noise


def _unbiased(blend: float, count: IntArray) -> FloatArray:
    """Give the blend that keeps a moving average of ``count`` values free of start-up bias."""
    return blend / (1 - (1 - blend) ** count)


def make_schedule(
    targets: Targets, fit: Snapshot, step: IntArray, is_still: bool = False
) -> Schedule:
    """Give the controls of these steps. In still ones nothing moves, and the loss is measured."""
    objective, settings = targets.objective, fit.settings
    progress, is_adam = step / settings.steps, settings.optimizer == "adam"
    decay = np.maximum((1 - progress) ** 2, _FINAL_RATE * (1 - progress))
    rate = (settings.learning_rate * decay).astype(np.float32)
    if is_adam:
        width = geometric(*_WIDTHS, progress) * np.interp(progress, *_SHARPENING)
        limit, max_weight = 2 / width, 1 / (_NEAREST_STEPS * rate)
    else:  # the exact loss, except for pairs so near that their pull would throw a node away
        width, limit = np.array(1e-6), np.array(2 * MAX_RATIO)
        max_weight = _NEAREST_STEPS / np.sqrt(rate)
    interval = int(np.clip(settings.steps // _MEASUREMENTS, 1, _MAX_INTERVAL))
    is_measuring = step % interval == 0
    # Points that take small steps cannot follow large changes of curvature.
    caution = min(1, settings.learning_rate / DEFAULT_RATES[settings.optimizer]) ** 0.5
    onset = np.interp(progress, _RADIUS_ONSET, (0, settings.learn_curvature))
    term = objective.term and objective.term(progress, targets.sizes(fit.space.dim))
    controls = Controls(
        rate=rate,
        momentum_blend=_MOMENTUM_BLEND if is_adam else 1,
        moment_blend=is_adam * _unbiased(_MOMENT_BLEND, step + 1),
        threshold_rate=getattr(term, "threshold_rate", 0),
        radius_rate=is_measuring * caution * _RADIUS_RATE * decay * onset,
        radius_moment_blend=_unbiased(_RADIUS_MOMENT_BLEND, step // interval + 1),
        is_measuring=is_measuring,
        power=objective.power,
        is_squared=objective.is_squared,
        gain=targets.distance_weight * (1 / width if objective.power == 1 else 2),
        limit=targets.distance_weight * (1 if objective.power == 1 else limit),
        max_weight=np.minimum(max_weight, 1 / max(objective.nearest, 1e-30)),
    )
    if is_still:
        controls = controls._replace(rate=0, threshold_rate=0, radius_rate=0, is_measuring=1)
    return Schedule.of(controls, term)
