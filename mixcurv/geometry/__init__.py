"""Products of hyperbolic, spherical and flat spaces. `mixcurv` itself exports the public names."""

from mixcurv.geometry._signature import Factor
from mixcurv.geometry._space import Space, rsgd_step

__all__ = ["Factor", "Space", "rsgd_step"]
