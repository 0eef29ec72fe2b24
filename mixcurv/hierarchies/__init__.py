"""Taxonomies, ontologies and phylogenies: reading them, and questioning their embeddings."""

from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._readers import read_hierarchy as read
from mixcurv.hierarchies._newick import to_newick
from mixcurv.hierarchies._queries import depths, evaluate, is_a, parents, similar
from mixcurv.models.hierarchy import HierarchyScores

__all__ = [
    "Hierarchy",
    "HierarchyScores",
    "as_hierarchy",
    "depths",
    "evaluate",
    "is_a",
    "parents",
    "read",
    "similar",
    "to_newick",
]
