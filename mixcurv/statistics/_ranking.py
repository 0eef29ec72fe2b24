"""Finding the best of a graph's open pairs, a block at a time."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

import numpy as np

from mixcurv._blas import one_blas_thread
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend, spans
from mixcurv._labels import covering_rows, is_table
from mixcurv._result import Result, ResultLike, as_result
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry._frames import factor_columns, unit_coordinates
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._graph import require_edges
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.edges import pattern
from mixcurv.models import Biases

_BLOCK_PAIRS, _TILE, _FEWEST_ROWS = 2**22, 1024, 16
_LONE_COST = 16  # of scoring a pair by itself, beside its cost in a table


def link_model(result: Result) -> Biases:
    """Give the model that scores a link. Horizons score ancestors, which are something else."""
    if isinstance(result, Embedding) and isinstance(result.model, Biases):
        return result.model
    return Biases(np.zeros(len(result)))


class Ranking:
    """A result beside its data. Nodes are numbered as in the data."""

    def __init__(self, result: ResultLike, data: GraphLike, purpose: str) -> None:
        self.points = as_result(result, data)
        self.model = link_model(self.points)
        if self.model.sides is not None and (is_table(data) or isinstance(data, str | PathLike)):
            data = as_graph(data, bipartite=True)
        self.graph = graph = as_hierarchy(data) if self.model.is_hierarchy else as_graph(data)
        require_edges(graph, purpose)
        self.rows = covering_rows(result.labels, graph.labels)
        self.model.check_data(graph)
        self.is_directed, sides = graph.arrows is not None, graph.sides
        if sides is None and self.model.sides is not None:
            sides = self.model.sides[self.rows]
        self.has_sides = sides is not None
        self.sides = np.zeros(graph.n_nodes, bool) if sides is None else sides
        self.is_closed = graph.arrows if self.is_directed else pattern(graph.adjacency)
        if isinstance(graph, Hierarchy):
            self.is_closed = graph.ancestor_links + graph.descendant_links

    def distances(self, a: IntArray, b: IntArray) -> FloatArray:
        a, b, parts = self.rows[a], self.rows[b], spans(len(a), _BLOCK_PAIRS // 128)
        found = select_backend().map(lambda x: self.points.pair_distances(a[x], b[x]), parts)
        return np.concatenate([np.empty(0), *found])

    def scores(self, a: IntArray, b: IntArray) -> FloatArray:
        return self.model.pair_scores(self.rows[a], self.rows[b], self.distances(a, b))

    def tables(self, partners: IntArray) -> Callable[[IntArray], FloatArray]:
        """Prepare to score some nodes against these, with −inf for a pair that is not open."""
        points, columns = self.points, self.rows[partners]
        is_closed, places = self.is_closed[:, partners], np.full(self.graph.n_nodes, -1)
        places[partners], score = np.arange(len(partners)), self.model.against(columns)
        targets = points.points[columns] if isinstance(points, Embedding) else None

        def table(nodes: IntArray) -> FloatArray:
            rows = self.rows[nodes]
            if isinstance(points, Embedding):
                options: dict[str, Any] = {"metric": points.metric, "threads": 1}
                apart = points.space.pairwise_distances(points.points[rows], targets, **options)
            else:
                apart = points.distance_rows(rows)[:, columns]
            scores, own = score(rows, apart), np.flatnonzero(places[nodes] >= 0)
            if self.has_sides and self.model.sides is None:
                scores[self.sides[nodes, None] == self.sides[partners]] = -np.inf
            scores[is_closed[nodes].nonzero()] = scores[own, places[nodes[own]]] = -np.inf
            return scores

        return table

    def best_for_each(
        self, nodes: IntArray, k: int
    ) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
        """Give blocks of nodes, with a row of partners and of scores for each, best first."""
        for side in np.unique(self.sides[nodes]):
            own = nodes[self.sides[nodes] == side]
            partners = np.flatnonzero(self.sides != side if self.has_sides else ~self.sides)
            table, count = self.tables(partners), min(k, len(partners))

            def best(block: IntArray, table: Any = table, count: int = count) -> tuple[Any, ...]:
                scores = table(block)
                top = np.sort(np.argpartition(scores, -count, axis=1)[:, -count:], axis=1)
                order = np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable")
                top = np.take_along_axis(top, order, 1)
                return block, top, np.take_along_axis(scores, top, 1)

            size = max(_FEWEST_ROWS, _BLOCK_PAIRS // 2 // max(len(partners), 1))
            blocks = [own[part] for part in spans(len(own), size)] if count else []
            with one_blas_thread():
                found = select_backend().map(best, blocks)
            yield from ((block, partners[top], scores) for block, top, scores in found)

    def _is_open(self, a: IntArray, b: IntArray) -> BoolArray:
        is_open = (self.sides[a] != self.sides[b]) if self.has_sides else a != b
        return is_open & ~self.is_closed[a, b] if len(a) else is_open

    def best_of_all(self, k: int) -> tuple[IntArray, IntArray, FloatArray]:
        """Hubs come first, so that the bar is soon high and most later pairs need no measuring."""
        points, model, leaders = self.points, self.model, Leaders(k, self.graph.n_nodes)
        sending, receiving = (x[self.rows] for x in model.reaches())
        if model.corrections is not None:
            cells = model.corrections[self.rows][:, self.rows].tocoo()
            ceilings = sending[cells.row] + receiving[cells.col] + cells.data
            order = np.argsort(-ceilings)
            for some in (order[x] for x in spans(len(order), _BLOCK_PAIRS // 64)):
                self._offer(leaders, cells.row[some], cells.col[some], ceilings[some])
        shadows = np.zeros((self.graph.n_nodes, 1))
        if isinstance(points, Embedding) and points.metric != "min":
            shadows = model.steepness * _shadows(points, self.rows)
        firsts, seconds = (np.argsort(-x, kind="stable") for x in (sending, receiving))
        is_triangle = not (self.is_directed or self.has_sides)  # so earlier nodes are done with
        for side in [False, True][: 1 + (self.has_sides and self.is_directed)]:
            sources = firsts[self.sides[firsts] == side]
            partners = seconds[self.sides[seconds] != side] if self.has_sides else seconds
            is_left, start, table = np.ones(len(sending), bool), 0, None
            while start < len(sources) and len(partners):
                most = max(_BLOCK_PAIRS // len(partners), 1)  # rows of a table
                size = _TILE // 2 if leaders.bar > -np.inf else 1 + most // 16
                block, start = sources[start : start + size], start + size
                bar, least = max(leaders.bar, -1e30), sending[block[-1]]
                near = partners[is_left[partners] & (receiving[partners] + sending[block[0]] > bar)]
                is_left[block] = not is_triangle
                if not len(near):
                    break
                found = _within_reach(
                    np.c_[shadows[block], sending[block] - least],
                    np.c_[shadows[near], np.maximum(receiving[near] + least - bar, 0)],
                    min(len(block) * len(partners) // _LONE_COST, _BLOCK_PAIRS),
                )
                if found is not None:
                    a, b = block[found[0]], near[found[1]]
                    self._offer(leaders, a, b, sending[a] + receiving[b])
                    continue
                table = table or self.tables(partners)
                for part in spans(len(block), most):
                    leaders.add_table(block[part], partners, table(block[part]), self._oriented)
        return leaders.a, leaders.b, leaders.scores

    def _oriented(self, a: IntArray, b: IntArray) -> tuple[IntArray, IntArray]:
        is_turned = (self.sides[a] if self.has_sides else a > b) & (not self.is_directed)
        return np.where(is_turned, b, a), np.where(is_turned, a, b)

    def _offer(self, leaders: "Leaders", a: IntArray, b: IntArray, ceilings: FloatArray) -> None:
        """Ceilings are the most that the pairs could score at distance 0. Cheap tests go first."""
        kept = np.flatnonzero(ceilings > leaders.bar)
        kept = kept[self._is_open(a[kept], b[kept])]
        apart = self.distances(a[kept], b[kept])
        is_near = ceilings[kept] - self.model.steepness * apart > leaders.bar
        a, b = self._oriented(a[kept[is_near]], b[kept[is_near]])
        leaders.add(a, b, self.model.pair_scores(self.rows[a], self.rows[b], apart[is_near]))


class Leaders:
    """The best pairs so far, best first. A pair that is offered twice counts once."""

    def __init__(self, k: int, n_nodes: int) -> None:
        self.k, self.n_nodes, self.bar = k, n_nodes, -np.inf
        self.a, self.b, self.scores = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)

    def add_table(
        self, rows: IntArray, columns: IntArray, scores: FloatArray, turn: Any = lambda *ends: ends
    ) -> None:
        bar, count = self.bar, 2 * self.k  # a table may hold a pair in both orders
        if bar == -np.inf and scores.size > count:
            a, b = np.divmod(np.argpartition(scores.ravel(), -count)[-count:], len(columns))
        else:
            a, b = (scores > bar).nonzero()
        tails, heads = turn(rows[a], columns[b])
        self.add(tails, heads, scores[a, b])

    def add(self, a: IntArray, b: IntArray, scores: FloatArray) -> None:
        if not (kept := scores > self.bar).any():
            return
        a, b = np.r_[self.a, a[kept]], np.r_[self.b, b[kept]]
        scores = np.r_[self.scores, scores[kept]]
        once = np.unique(a * self.n_nodes + b, return_index=True)[1]
        order = once[np.argsort(-scores[once], kind="stable")[: self.k]]
        self.a, self.b, self.scores = a[order], b[order], scores[order]
        self.bar = self.scores[-1] if len(order) == self.k else -np.inf


def _shadows(emb: Embedding, rows: IntArray) -> FloatArray:
    """Give flat coordinates in which no two points are further apart than they really are."""
    parts = []
    for kind, radius, columns in factor_columns(emb.space.layout):
        part = emb.points[rows, columns]
        flat = part if kind >= 0 else unit_coordinates(kind, emb.space.origin[columns], part)
        parts.append(radius * (flat - flat.mean(axis=0)))
    return np.hstack(parts)


def _within_reach(firsts: FloatArray, seconds: FloatArray, most: int) -> tuple[Any, Any] | None:
    """Find the pairs of balls that meet, unless there are too many. Radii are the last column."""
    scale = max(abs(firsts).max(), abs(seconds).max()) or 1
    balls = firsts / scale, seconds / scale
    # One product gives (r + r′)² − |x − x′|², with room for float32's rounding.
    own = [2 * x[:, -1] ** 2 - (1 - 1e-4) * np.einsum("ni,ni->n", x, x) for x in balls]
    left = np.c_[2 * balls[0], own[0], np.ones(len(firsts))].astype(np.float32)
    right = np.c_[balls[1], np.ones(len(seconds)), own[1]].astype(np.float32)
    found = []
    for tile in spans(len(right), _TILE):
        gaps = right[tile] @ left.T
        later = np.flatnonzero(gaps.max(axis=1) >= 0)
        b, a = (gaps[later] >= 0).nonzero()
        found.append((a, later[b] + tile.start))
        if (most := most - len(a)) < 0:
            return None
    a, b = map(np.concatenate, zip(*found, strict=True))
    return a, b
