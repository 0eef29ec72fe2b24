"""Embed graphs, distances and words in products of hyperbolic, spherical and flat spaces."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from mixcurv import curvature, graphs
from mixcurv._add_nodes import add_nodes
from mixcurv._checks import MixcurvWarning
from mixcurv._embed import FitState, embed
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import DeviceError
from mixcurv._load import load
from mixcurv._metrics import Scores, evaluate
from mixcurv.curvature._estimate import estimate_signature
from mixcurv.curvature._xi import sample_xi
from mixcurv.geometry import Factor, Space, rsgd_step
from mixcurv.graphs import Graph, as_graph, neighbor_graph, read_graph
from mixcurv.selection._result import Candidate, SignatureSearch
from mixcurv.selection._search import select_signature

__version__ = "0.3.0"

__all__ = [
    "Candidate",
    "DeviceError",
    "Embedding",
    "Factor",
    "FitState",
    "Graph",
    "MixcurvWarning",
    "Scores",
    "SignatureSearch",
    "Space",
    "add_nodes",
    "as_graph",
    "constructions",
    "curvature",
    "datasets",
    "embed",
    "estimate_signature",
    "estimators",
    "evaluate",
    "graphs",
    "hierarchies",
    "load",
    "neighbor_graph",
    "plot",
    "random_graphs",
    "read_graph",
    "rsgd_step",
    "sample_xi",
    "select_signature",
    "statistics",
    "words",
]

if TYPE_CHECKING:
    from mixcurv import (
        constructions,
        datasets,
        estimators,
        hierarchies,
        plot,
        random_graphs,
        statistics,
        words,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        """Load the other modules on first use: `plot` alone would double the time to import."""
        if name in __all__:
            return importlib.import_module(f"mixcurv.{name}")
        raise AttributeError(f"module 'mixcurv' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
