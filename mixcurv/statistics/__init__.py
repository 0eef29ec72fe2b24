"""Principal geodesics, clusters, neighbours and link prediction on embedded points."""

from mixcurv.statistics._clusters import Clusters, k_means
from mixcurv.statistics._links import EdgeSplit, LinkScores, link_prediction, split_edges
from mixcurv.statistics._neighbors import Neighbors, nearest_neighbors
from mixcurv.statistics._principal import PrincipalGeodesics, principal_geodesics

__all__ = [
    "Clusters",
    "EdgeSplit",
    "LinkScores",
    "Neighbors",
    "PrincipalGeodesics",
    "k_means",
    "link_prediction",
    "nearest_neighbors",
    "principal_geodesics",
    "split_edges",
]
