"""The objectives, and how the trainer's controls change over a fit."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mixcurv._kernels import trainer
from mixcurv._kernels.pair_loss import MAX_RATIO
from mixcurv._kernels.tiles import TILE
from mixcurv._kernels.trainer import BATCH
from mixcurv._types import Float32Array, FloatArray, IntArray

Objective: TypeAlias = Literal["distortion", "squared_ratio", "stress", "balanced", "neighbors"]
Optimizer: TypeAlias = Literal["adam", "rsgd"]


class _Loss(NamedTuple):
    power: int = 1
    is_squared: bool = False
    ranking: float = 0.0  # the ranking loss's weight beside the loss on distances
    map_worth: float = 0.0  # when fits are compared, the distortion that all of mAP is worth


OBJECTIVES = {
    "distortion": _Loss(),
    "squared_ratio": _Loss(is_squared=True),
    "stress": _Loss(power=2),
    "balanced": _Loss(ranking=0.005, map_worth=0.1),
    "neighbors": _Loss(ranking=0.1, map_worth=10.0),
}
DEFAULT_RATES = {"adam": 0.15, "rsgd": 0.1}
WARM_RATE = 0.2  # of the default; the full rate would shake a good start apart
USUAL_STEPS = 4000
_LARGE_NODES, _LARGE_STEPS = 50_000, 3000  # above this size they are dear, and gain little
_SMALL_NODES, _MAX_STEPS = 1000, 12_000  # below this size steps are cheap, so a fit takes more

# Pairs of values are for the first step and the last.
_FINAL_RATE = 1e-3  # below this share of the first, the rate falls in a straight line
_WIDTHS = 0.12, 0.008  # of the rounded corner of abs(); a sharp one only adds noise early on
_SHARPENING = (0.7, 1.0), (1.0, 0.1)  # it narrows further at the end, for data that fit closely
_MOMENTUM_BLEND, _MOMENT_BLEND = 0.2, 0.02  # Adam's 1 − β₁ and 1 − β₂
_SHAKE = 3.0  # pairs nearer than this many steps count as if that far apart
# The radii need some hundreds of moves to settle, and each slows its step.
_MEASUREMENTS, _MAX_INTERVAL = 400, 4
_RADIUS_RATE, _RADIUS_MOMENT_BLEND = 0.1, 0.05  # Adam, on the logarithm of a radius
_RADIUS_ONSET = 0.05, 0.3  # it sets in over this part of a fit; before, it would follow the noise
_MARGINS, _FADES = (0.6, 0.2), (1.0, 4.0)  # from a soft hinge towards a count of misranked pairs
_REPULSION = 0.5  # an intruder costs less precision than a lost neighbour does
_THRESHOLD_RATE = 0.01
_MAX_FAR_WEIGHT = 4096  # the most nodes that a sampled stranger stands for; more would only jolt
_APART = 0.02  # enough to part components, and too little to distort them


@dataclass(frozen=True)
class Settings:
    objective: Objective
    optimizer: Optimizer
    steps: int
    learning_rate: float
    learn_curvature: bool

    @property
    def ranks(self) -> bool:
        return OBJECTIVES[self.objective].ranking > 0


def default_steps(n_nodes: int) -> int:
    if n_nodes > _LARGE_NODES:
        return _LARGE_STEPS
    return int(np.clip(round(USUAL_STEPS * _SMALL_NODES / n_nodes, -3), USUAL_STEPS, _MAX_STEPS))


def _between(ends: tuple[float, float], progress: FloatArray) -> FloatArray:
    return ends[0] * (ends[1] / ends[0]) ** progress


def _unbiased(blend: float, count: IntArray) -> FloatArray:
    """Give the blend that keeps a moving average of ``count`` values free of start-up bias."""
    return blend / (1 - (1 - blend) ** count)


def make_schedule(settings: Settings, steps: slice, n_nodes: int) -> Float32Array:
    """Give a row of controls for each of these steps."""
    loss, step = OBJECTIVES[settings.objective], np.arange(steps.start, steps.stop)
    progress = step / settings.steps
    decay = np.maximum((1 - progress) ** 2, _FINAL_RATE * (1 - progress))
    width = _between(_WIDTHS, progress) * np.interp(progress, *_SHARPENING)
    rows = np.zeros((trainer.N_CONTROLS, len(step)), np.float32)
    rows[trainer.RATE] = settings.learning_rate * decay
    if settings.optimizer == "adam":
        limit = 2 / width
        rows[trainer.MOMENTUM_BLEND] = _MOMENTUM_BLEND
        rows[trainer.MOMENT_BLEND] = _unbiased(_MOMENT_BLEND, step + 1)
        rows[trainer.MAX_WEIGHT] = 1 / (_SHAKE * rows[trainer.RATE])
    else:  # the exact loss, except for pairs so near that their pull would throw a node away
        limit = np.full(len(step), 2 * MAX_RATIO)
        rows[trainer.MOMENTUM_BLEND], width[:] = 1, 1e-6
        rows[trainer.MAX_WEIGHT] = _SHAKE / np.sqrt(rows[trainer.RATE])
    rows[trainer.POWER], rows[trainer.IS_SQUARED] = loss.power, loss.is_squared
    rows[trainer.GAIN] = 1 / width if loss.power == 1 else 2
    rows[trainer.LIMIT] = 1 if loss.power == 1 else limit

    ranking = loss.ranking
    rows[trainer.NEAR_RANKING] = ranking * n_nodes
    rows[trainer.FAR_RANKING] = ranking * min(n_nodes, _MAX_FAR_WEIGHT)
    rows[trainer.APART] = max(ranking, _APART) * min(n_nodes, _MAX_FAR_WEIGHT)
    rows[trainer.MARGIN] = _between(_MARGINS, progress)
    rows[trainer.FADE], rows[trainer.REPULSION] = _between(_FADES, progress), _REPULSION
    rows[trainer.THRESHOLD_RATE] = (ranking > 0) * _THRESHOLD_RATE * (1 - progress)

    interval = int(np.clip(settings.steps // _MEASUREMENTS, 1, _MAX_INTERVAL))
    is_measuring = step % interval == 0
    rows[trainer.IS_MEASURING] = is_measuring
    if settings.learn_curvature:
        # Points that take small steps cannot follow large changes of curvature.
        caution = min(1, settings.learning_rate / DEFAULT_RATES[settings.optimizer]) ** 0.5
        rows[trainer.RADIUS_RATE] = (
            is_measuring
            * caution
            * _RADIUS_RATE
            * decay
            * np.interp(progress, _RADIUS_ONSET, (0, 1))
        )
        rows[trainer.RADIUS_MOMENT_BLEND] = _unbiased(_RADIUS_MOMENT_BLEND, step // interval + 1)
    return np.ascontiguousarray(rows.T)


def draw_batches(rng: np.random.Generator, n_rows: int, n_steps: int) -> IntArray:
    """Give each step its rows of the pool, going through them all in a new order each time."""
    size = min(BATCH, -(-n_rows // TILE) * TILE)
    passes = np.tile(np.arange(n_rows), (-(-n_steps * size // n_rows), 1))
    return rng.permuted(passes, axis=1).ravel()[: n_steps * size].reshape(n_steps, size)


def standing_pass(settings: Settings, n_rows: int, n_nodes: int) -> tuple[IntArray, Float32Array]:
    """Give the batches and the schedule of steps that only measure the loss."""
    batches = np.resize(np.arange(n_rows), (-(-n_rows // BATCH), BATCH))
    last = make_schedule(settings, slice(settings.steps - 1, settings.steps), n_nodes)
    last[:, [trainer.RATE, trainer.RADIUS_RATE, trainer.THRESHOLD_RATE]] = 0
    last[:, trainer.IS_MEASURING] = 1
    return batches, last.repeat(len(batches), axis=0)
