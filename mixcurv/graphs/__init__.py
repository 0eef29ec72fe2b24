"""Graphs and distance matrices: reading, converting and generating them."""

from mixcurv.graphs._convert import as_graph
from mixcurv.graphs._generators import cycle, ring_of_trees, tree
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._readers import read_graph

__all__ = ["Graph", "as_graph", "cycle", "read_graph", "ring_of_trees", "tree"]
