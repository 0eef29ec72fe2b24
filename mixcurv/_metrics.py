"""How faithful an embedding is."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mixcurv._checks import check_count
from mixcurv._kernels import scores
from mixcurv._kernels.backend import select_backend, spans
from mixcurv._labels import covering_rows
from mixcurv._result import ResultLike, as_result
from mixcurv._types import Device, FloatArray, IntArray, Seed
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import neighbor_count
from mixcurv.graphs._sources.matrix import nearest_in_rows

_EXACT_NODES = 10_000  # all pairs of this many take about a second
_SAMPLED_SOURCES = 1024  # a standard error of about 1% of the distortion
_BLOCK_PAIRS = 2**21
_LEAST_BLOCK_SOURCES = 64  # as many as share one breadth-first pass


@dataclass(frozen=True)
class Scores:
    """What `evaluate` found. d is the embedded distance and D the true one.

    Attributes
    ----------
    distortion : float
        The mean of abs(d/D − 1) over pairs.
    worst_case_distortion : float
        The largest d/D over the least. A lower bound when sources were sampled.
    map : float or None
        Mean average precision of each node's neighbours; None if there are none to find.
    n_sources, n_nodes : int
        How many nodes' rows were scored, and of how many.
    distortion_error, map_error : float
        Standard errors from sampling the sources; 0 when all were scored.
    recall, torn : float or None
        Only of a map, over 1,000 nodes. A node's neighbours are its edges, or in a table or a
        matrix its ten nearest. These are the share of them that are among as many nearest points,
        and the share that lie beyond the nearest twentieth of the map.
    """

    distortion: float
    worst_case_distortion: float
    map: float | None
    n_sources: int
    n_nodes: int
    distortion_error: float
    map_error: float
    recall: float | None = None
    torn: float | None = None

    @property
    def sampled(self) -> bool:
        """Whether these are estimates from a sample of the sources."""
        return self.n_sources < self.n_nodes

    def __repr__(self) -> str:
        def figure(value: float, error: float) -> str:
            return f"{value:.4g} +/- {error:.2g}" if self.sampled else f"{value:.4g}"

        parts = [
            f"distortion={figure(self.distortion, self.distortion_error)}",
            f"worst_case_distortion{'>=' if self.sampled else '='}{self.worst_case_distortion:.4g}",
            f"map={None if self.map is None else figure(self.map, self.map_error)}",
        ]
        if self.recall is not None:
            parts += [f"recall={self.recall:.4g}", f"torn={self.torn:.4g}"]
        if self.sampled:
            parts.append(f"sampled from {self.n_sources:,} of {self.n_nodes:,} sources")
        return f"Scores({', '.join(parts)})"


def evaluate(
    result: ResultLike,
    data: GraphLike,
    *,
    neighbors: int | None = None,
    sources: int | None = None,
    seed: Seed = 0,
    device: Device = "cpu",
    threads: int | None = None,
) -> Scores:
    """Score an embedding against the data's distances, without an n × n array.

    Pairs at distance zero, with no path or with no measurement count in no score. In mAP, ties
    count against the embedding, and nodes without neighbours are skipped.

    Parameters
    ----------
    result : Embedding, a construction, or anything with ``labels`` and ``distances(sources)``
        It needs a point for each of the data's labels, in any order. ``distances`` is given
        positions in ``labels``, and returns a row over all the labels for each.
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    neighbors : int, optional
        For mAP, take each node's nearest ``neighbors`` nodes, and any tied with those, in place of
        its edges. A distance matrix has no mAP without this.
    sources : int, optional
        How many nodes' rows to score. The default is all up to 10,000 nodes, and 1,024 beyond.
    seed : int or Generator
        Chooses the sample of sources.
    device : {"cpu", "cuda", "auto"}
    threads : int, optional

    Returns
    -------
    Scores

    Examples
    --------
    >>> import networkx as nx
    >>> swapped = mc.Embedding(mc.Space("E1"), [[0], [2], [1], [3]])
    >>> mc.evaluate(swapped, nx.path_graph(4))
    Scores(distortion=0.5, worst_case_distortion=4, map=0.5417)
    """
    backend = select_backend(device, threads)
    points, graph = as_result(result, data), as_graph(data)
    if neighbors is not None:
        check_count("neighbors", neighbors)
    default = graph.n_nodes if graph.n_nodes <= _EXACT_NODES else _SAMPLED_SOURCES
    count = default if sources is None else check_count("sources", sources, 2)
    # A stream of its own, so that a fit with the same seed did not train on these very sources.
    order = np.random.default_rng(seed).spawn(1)[0].permutation(graph.n_nodes)
    chosen = np.sort(order[:count])
    score = points.scorer(backend, covering_rows(points.labels, graph.labels))
    block_sources = min(len(chosen), max(_LEAST_BLOCK_SOURCES, _BLOCK_PAIRS // graph.n_nodes))
    blocks, buffer = [], np.empty((block_sources, graph.n_nodes))
    for part in spans(len(chosen), block_sources):
        true = buffer[: len(chosen[part])]
        graph.source.fill(backend, chosen[part], true)
        blocks.append(score(chosen[part], true, *_neighbors(graph, chosen[part], true, neighbors)))
    more: Any = points.more_scores(graph, backend)
    return replace(_summarise(np.concatenate(blocks), graph.n_nodes), **more)


def neighbor_precision(result: ResultLike, graph: Graph, k: int | None, threads: int) -> float:
    """Give the mAP of the neighbours that a fit goes by, from a sample of the sources."""
    k = neighbor_count(graph, k)
    return (
        evaluate(result, graph, neighbors=k, sources=_SAMPLED_SOURCES, threads=threads).map or 0.0
    )


def _neighbors(
    graph: Graph, sources: IntArray, true: FloatArray, k: int | None
) -> tuple[IntArray, IntArray]:
    """List each source's neighbours, as the offsets and columns of a sparse matrix."""
    if k is not None:
        owners, columns = nearest_in_rows(true, k)
    elif graph.adjacency is None:
        owners = columns = np.empty(0, np.int64)
    else:
        owners, columns = graph.adjacency[sources].tocoo().coords
        apart = true[owners, columns] > 0
        owners, columns = owners[apart], columns[apart]
    return np.searchsorted(owners, np.arange(len(sources) + 1)), columns.astype(np.int64)


def _summarise(table: FloatArray, n_nodes: int) -> Scores:
    pairs, sums = table[:, scores.PAIRS], table[:, scores.DISTORTION]
    unsampled = 1 - len(table) / n_nodes
    if not pairs.any():
        cause = (
            "no sampled source is a positive distance from another node; pass more sources"
            if unsampled
            else "no two nodes are a positive distance apart"
        )
        raise ValueError(f"there is nothing to score: {cause}")

    def standard_error(values: FloatArray) -> float:
        if not (unsampled and len(values)):
            return 0.0
        spread = values.var(ddof=1) if len(values) > 1 else math.inf
        return math.sqrt(unsampled * spread / len(values))

    distortion = float(sums.sum() / pairs.sum())
    least, largest = table[:, scores.CONTRACTION].min(), table[:, scores.EXPANSION].max()
    precisions = table[~np.isnan(table[:, scores.PRECISION]), scores.PRECISION]
    return Scores(
        distortion=distortion,
        worst_case_distortion=float(largest / least) if least else math.inf,
        map=float(precisions.mean()) if len(precisions) else None,
        n_sources=len(table),
        n_nodes=n_nodes,
        distortion_error=standard_error((sums - distortion * pairs) / pairs.mean()),
        map_error=standard_error(precisions),
    )
