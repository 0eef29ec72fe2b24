"""Points that make a picture."""

from dataclasses import dataclass

import numpy as np

from mixcurv._kernels.backend import Backend, spans
from mixcurv._labels import covering_rows
from mixcurv._result import Result
from mixcurv.graphs import Graph
from mixcurv.models.base import Model

_SOURCES, _NEAREST, _BLOCK_PAIRS = 1000, 10, 2**22
_NEAR_SHARE = 0.05  # of the map; a neighbour beyond it has been torn away


@dataclass(frozen=True)
class MapScores:
    recall: float
    torn: float


class Normalizers(Model):
    """Each value is what the map's kernel sums to, round a node."""

    name = "normalizers"
    keeps_distances = False

    def scores(self, result: Result, graph: Graph, backend: Backend) -> MapScores:
        return MapScores(
            **{name: round(x, 4) for name, x in self.more_scores(result, graph, backend).items()}
        )

    def more_scores(self, result: Result, graph: Graph, backend: Backend) -> dict[str, float]:
        rows, found, is_torn = covering_rows(result.labels, graph.labels), [], []
        sources = np.random.default_rng(0).permutation(graph.n_nodes)[:_SOURCES]
        twins = graph.source.twins()
        for part in spans(len(sources), _BLOCK_PAIRS // len(result)):
            owners, wanted = graph.source.neighbors_of(backend, sources[part], _NEAREST)
            embedded = result.distance_rows(rows[sources[part]], backend.device, backend.threads)
            for owner, (source, apart) in enumerate(
                zip(sources[part], embedded[:, rows], strict=True)
            ):
                if len(own := apart[wanted[owners == owner]]):
                    apart[twins == twins[source]] = np.inf
                    places = np.array([len(own), max(len(own), _NEAR_SHARE * len(rows))], int) - 1
                    nearest, near = np.partition(apart, places)[places]
                    found.append(np.mean(own <= nearest))
                    is_torn += (own > near).tolist()
        return {
            "recall": float(np.mean(found or np.nan)),
            "torn": float(np.mean(is_torn or np.nan)),
        }
