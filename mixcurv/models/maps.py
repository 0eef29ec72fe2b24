"""Points that make a picture."""

from dataclasses import dataclass

from mixcurv._kernels.backend import Backend
from mixcurv._metrics import neighbor_precision
from mixcurv._result import Result
from mixcurv.graphs import Graph
from mixcurv.models.base import Model


@dataclass(frozen=True)
class MapScores:
    neighbor_map: float


class Normalizers(Model):
    """Each value is what the map's kernel sums to, round a node."""

    name = "normalizers"
    keeps_distances = False

    def scores(self, result: Result, graph: Graph, backend: Backend) -> MapScores:
        return MapScores(round(neighbor_precision(result, graph, None, backend.threads), 4))
