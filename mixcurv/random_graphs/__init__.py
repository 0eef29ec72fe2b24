"""Random hyperbolic graphs, their fit to a real network, and matching one graph to another."""

from mixcurv.random_graphs._generate import HyperbolicGraph, hyperbolic
from mixcurv.random_graphs._matching import auction, match
from mixcurv.random_graphs._model import (
    HyperbolicFit,
    expected_degree,
    fit_hyperbolic,
    native_distance,
)
from mixcurv.random_graphs._networks import clustering, degrees

__all__ = [
    "HyperbolicFit",
    "HyperbolicGraph",
    "auction",
    "clustering",
    "degrees",
    "expected_degree",
    "fit_hyperbolic",
    "hyperbolic",
    "match",
    "native_distance",
]
