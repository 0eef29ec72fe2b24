"""Factors, and the signatures that name a product of them."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

MAX_FACTORS = 4096
MAX_DIM = 16_384
SIGNS = {"H": -1, "E": 0, "S": 1}
_NAMES = {"H": "hyperbolic", "E": "flat", "S": "spherical"}
_TERM = re.compile(r"([HES])([0-9]{1,12})(?:\^([0-9]{1,12}))?")


@dataclass(frozen=True)
class Factor:
    """One space of constant curvature in a product.

    Attributes
    ----------
    kind : {"H", "S", "E"}
        Hyperbolic, spherical or flat.
    dim : int
    curvature : float
        Signed, in the data's units.
    """

    kind: str
    dim: int
    curvature: float

    def __post_init__(self) -> None:
        sign = SIGNS[self.kind]
        if not math.isfinite(self.curvature) or sign != (self.curvature > 0) - (self.curvature < 0):
            needed = {-1: "finite and negative", 0: "zero", 1: "finite and positive"}[sign]
            raise ValueError(
                f"{self.kind}{self.dim} is {_NAMES[self.kind]}, so its curvature must be {needed}, "
                f"not {self.curvature}"
            )

    @property
    def radius(self) -> float:
        """1/√|curvature|, which is infinite for a flat factor."""
        return abs(self.curvature) ** -0.5 if self.curvature else math.inf

    @property
    def ambient_dim(self) -> int:
        """The number of columns that the factor takes in a point."""
        return self.dim + (self.kind != "E")


def parse_signature(signature: str) -> list[tuple[str, int]]:
    """Give the kind and dimension of each factor of a signature such as ``"H2^2xS3"``."""
    if not isinstance(signature, str):
        raise TypeError(f'a signature is a string such as "H5xS5", not {signature!r}')
    factors: list[tuple[str, int]] = []
    for term in "".join(signature.split()).upper().replace("×", "X").split("X"):
        match = _TERM.fullmatch(term)
        if not match:
            raise ValueError(
                f"cannot read {term!r} in the signature {signature!r}: a factor is H, S or E and a "
                'dimension, as in "H5xS5" or "H2^5"'
            )
        dim, copies = int(match[2]), int(match[3] or 1)
        if dim == 0 or copies == 0:
            raise ValueError(f"{term!r} in the signature {signature!r} has dimension 0")
        if len(factors) + copies > MAX_FACTORS:
            raise ValueError(f"the signature is past the limit of {MAX_FACTORS:,} factors")
        factors += [(match[1], dim)] * copies
    if sum(dim for _, dim in factors) > MAX_DIM:
        raise ValueError(f"the signature is past the limit of {MAX_DIM:,} dimensions")
    return factors


def format_signature(factors: Iterable[tuple[str, int]]) -> str:
    runs = [(factor, len(list(run))) for factor, run in itertools.groupby(factors)]
    return "x".join(f"{kind}{dim}" + f"^{count}" * (count > 1) for (kind, dim), count in runs)
