"""Where a graph's distances come from: edges, rows of features, a matrix or measured pairs."""

from mixcurv.graphs._sources.base import Source
from mixcurv.graphs._sources.edges import Edges, symmetric_adjacency
from mixcurv.graphs._sources.features import Features
from mixcurv.graphs._sources.matrix import Matrix
from mixcurv.graphs._sources.measured import Measured
from mixcurv.graphs._sources.rows import Rows

__all__ = ["Edges", "Features", "Matrix", "Measured", "Rows", "Source", "symmetric_adjacency"]
