"""The losses on distances alone."""

from mixcurv.optimize._loss import DistanceLoss
from mixcurv.optimize.objectives.base import Objective

DISTORTION = Objective("distortion", DistanceLoss())
OBJECTIVES = [
    DISTORTION,
    Objective("squared_ratio", DistanceLoss(is_squared=True)),
    Objective("stress", DistanceLoss(power=2)),
]
