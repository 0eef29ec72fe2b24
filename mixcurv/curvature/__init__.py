"""How curved a graph is, how curved a product is, and the product that matches a graph."""

from mixcurv.curvature._estimate import SignatureEstimate, match_moments
from mixcurv.curvature._gromov import Hyperbolicity, gromov_delta
from mixcurv.curvature._sectional import sample_sectional, sectional, sectional_moments
from mixcurv.curvature._xi import graph_xi, node_xi, triangle_xi

__all__ = [
    "Hyperbolicity",
    "SignatureEstimate",
    "graph_xi",
    "gromov_delta",
    "match_moments",
    "node_xi",
    "sample_sectional",
    "sectional",
    "sectional_moments",
    "triangle_xi",
]
