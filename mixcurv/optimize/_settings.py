"""The arguments that every kind of fit takes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from mixcurv._checks import check_choice, check_count, check_positive

Optimizer: TypeAlias = Literal["adam", "rsgd"]

DEFAULT_RATES = {"adam": 0.15, "rsgd": 0.1}
WARM_RATE = 0.2  # of the default; the full rate would shake a good start apart
USUAL_STEPS, MAX_STEPS = 4000, 10**8


@dataclass(frozen=True)
class Settings:
    objective: str
    optimizer: Optimizer
    steps: int
    learning_rate: float
    learn_curvature: bool

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, DEFAULT_RATES)
        check_positive("learning_rate", self.learning_rate)
        if check_count("steps", self.steps) > MAX_STEPS:
            raise ValueError(f"steps must be at most {MAX_STEPS:,}, not {self.steps:,}")
