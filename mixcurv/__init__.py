"""Embed graphs, distances and words in products of hyperbolic, spherical and flat spaces."""

import importlib
from typing import Any

from mixcurv import geometry, graphs
from mixcurv._add_nodes import add_nodes
from mixcurv._checks import MixcurvWarning
from mixcurv._embed import FitState, embed
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import DeviceError
from mixcurv._load import load
from mixcurv._metrics import Scores, evaluate
from mixcurv.geometry import Factor, Space, rsgd_step
from mixcurv.graphs import Graph, as_graph, read_graph
from mixcurv.selection._result import SignatureSearch
from mixcurv.selection._search import select_signature

__version__ = "0.1.0"

__all__ = [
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
    "embed",
    "evaluate",
    "geometry",
    "graphs",
    "load",
    "read_graph",
    "rsgd_step",
    "select_signature",
]

_LAZY_MODULES = (
    "constructions",
    "curvature",
    "datasets",
    "plot",
    "random_graphs",
    "statistics",
    "words",
)


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(f"mixcurv.{name}")
    if name in ("sample_xi", "estimate_signature"):
        return getattr(importlib.import_module("mixcurv.curvature"), name)
    raise AttributeError(f"module 'mixcurv' has no attribute {name!r}")
