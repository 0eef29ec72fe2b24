"""Principal geodesics, clusters, neighbours and link prediction on embedded points."""

from mixcurv._search.neighbors import Neighbors, nearest_neighbors
from mixcurv.statistics._clusters import Clusters, k_means
from mixcurv.statistics._doubts import doubtful_links
from mixcurv.statistics._links import EdgeSplit, LinkScores, link_prediction, split_edges
from mixcurv.statistics._prediction import link_scores, predict_links, recommend
from mixcurv.statistics._principal import PrincipalGeodesics, principal_geodesics
from mixcurv.statistics._routing import Routing, greedy_routing

__all__ = [
    "Clusters",
    "EdgeSplit",
    "LinkScores",
    "Neighbors",
    "PrincipalGeodesics",
    "Routing",
    "doubtful_links",
    "greedy_routing",
    "k_means",
    "link_prediction",
    "link_scores",
    "nearest_neighbors",
    "predict_links",
    "principal_geodesics",
    "recommend",
    "split_edges",
]
