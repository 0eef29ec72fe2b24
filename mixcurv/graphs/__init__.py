"""Graphs and distance matrices: reading, converting and generating them."""

from mixcurv.graphs._convert import as_graph as as_graph
from mixcurv.graphs._features import neighbor_graph as neighbor_graph
from mixcurv.graphs._generators import cycle, ring_of_trees, tree
from mixcurv.graphs._graph import Graph as Graph
from mixcurv.graphs._readers import read_graph as read_graph

# `mixcurv` itself exports the other four.
__all__ = ["cycle", "ring_of_trees", "tree"]
