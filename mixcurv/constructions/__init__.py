"""Embeddings that are built rather than fitted, with a guaranteed worst-case distortion."""

from mixcurv.constructions._builders import hanging_trees, min_distance, tree
from mixcurv.constructions._result import Construction

__all__ = ["Construction", "hanging_trees", "min_distance", "tree"]
