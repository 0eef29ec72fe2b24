"""Where a fit's pairs come from: a bounded table of distances, listed pairs and strangers.

A row of the table has a source in every component, so that each is fitted as if it were alone.
"""

import copy
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mixcurv._checks import require_memory
from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.training import entry_type
from mixcurv._kernels.trainer import OWN_COMPONENT, STRANGER, Components, ListedPairs
from mixcurv._types import BoolArray, Float32Array, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._sources import Matrix
from mixcurv.optimize._landmarks import LANDMARKS, SAMPLE, Landmarks, Look, find_landmarks
from mixcurv.optimize._loss import (
    FEW,
    GROUP,
    DistancesOf,
    Loss,
    Sampling,
    Sizes,
    crowd_weights,
    table_rows,
)
from mixcurv.optimize._neighborhoods import MAX_INVERSE, Listing

_BLOCK_ENTRIES, _QUICK_EDGES = 2**21, 2**18
_BYTES_PER_COORDINATE = 56  # positions, momentum, charts, and the copies made for the result


def require_fit_memory(n_nodes: int, n_columns: int) -> None:
    table_bytes = table_rows(n_nodes) * entry_type(n_nodes).itemsize + 4 * GROUP
    require_memory(
        float(n_nodes) * (table_bytes + _BYTES_PER_COORDINATE * n_columns),
        f"a fit of {n_nodes:,} nodes with {n_columns:,} coordinates",
        "use a signature of lower dimension, or largest_component=True",
    )


class Targets:
    """A graph without coincident nodes, prepared for any number of fits of one loss.

    Parameters
    ----------
    anchors : array of bool, optional
        The nodes to take as sources before any others. The table is then never renewed.
    moving : array of int, optional
        The only nodes that need distances, if the others are held.

    Attributes
    ----------
    unit : float
        The mean distance, in the result's units. The trainer measures all lengths in it.
    n_sources : int
        The size of the largest component.
    """

    def __init__(
        self,
        backend: Backend,
        graph: Graph,
        loss: Loss,
        sampling: Sampling,
        seed: int,
        neighbors: int | None = None,
        unit: float | None = None,
        *,
        anchors: BoolArray | None = None,
        moving: IntArray | None = None,
    ) -> None:
        self.backend, self.graph, self.loss, self.seed = backend, graph, loss, seed
        self.neighbors, self.sampling, labels = neighbors, sampling, graph.source.components
        self._sizes = np.bincount(labels)
        self._firsts = np.cumsum(self._sizes) - self._sizes
        order = np.random.default_rng([seed, 0]).permutation(graph.n_nodes)
        if anchors is not None:
            order = order[np.argsort(~anchors[order], kind="stable")]
        self.moving = np.arange(graph.n_nodes) if moving is None else moving
        self._is_anchored = anchors is not None
        self._columns: Any = slice(graph.n_nodes) if moving is None else moving
        self._members = order[np.argsort(labels[order], kind="stable")]
        self.n_sources, self.n_rows = int(self._sizes.max()), sampling.rows
        self._mean = unit or self._mean_distance()
        self.unit = loss.unit(graph, self._mean)
        listing = Listing(backend, graph, self._mean, neighbors, seed, moving)
        self.neighborhoods = near = loss.pairs(listing)
        self.listed = None
        if near:
            n_partners = near.n_partners or self.n_sources
            self.listed = ListedPairs(near.offsets, near.partners, near.values, n_partners)
        kernels = backend.kernels("training")
        # A last row for each crowd of strangers marks who meets them, and for how many they stand.
        crowds, do_meet = loss.crowds(graph)
        self._crowds = [np.flatnonzero(crowds == crowd) for crowd in range(len(do_meet))]
        meets = do_meet[:, crowds] * crowd_weights(crowds)[:, None]
        self.table = kernels.DistanceTable(
            self.n_rows + len(meets), graph.n_nodes, len(self._sizes)
        )
        marks = (STRANGER * meets[:, self._columns]).astype(np.float32)
        self.table.write(self.n_rows, self._sources(0, len(meets)), marks, self._columns)
        self.components = None
        if len(self._sizes) > 1:
            shares = (self._sizes / self.n_sources).astype(np.float32)
            self.components = Components(labels.astype(np.int32), shares, self.table.device_sources)
        self._groups = np.arange(0)  # which group each part holds, once it is filled
        self._search: Future[tuple[int, IntArray, Float32Array]] | None = None
        self._from_moving = None  # a few moving nodes are quicker to search from than to
        if moving is not None and len(moving) < self.n_rows:
            self._from_moving = self._distances(backend, moving[:, None], self._mean)

    def of_sample(self, distances: FloatArray, threads: int) -> "Targets":
        """Prepare a fit on the host of some nodes' distances alone, given the first few's rows."""
        n_rows, n_nodes = distances.shape
        sample = Targets(
            Backend("cpu", threads), Graph(list(range(n_nodes)), Matrix(distances)),
            DistancesOf(self.loss), Sampling(n_rows), self.seed, unit=1.0,
            anchors=np.arange(n_nodes) < n_rows if n_rows < n_nodes else None,
        )  # fmt: skip
        if self.listed and not sample.listed:  # an empty list, again for the sake of one kernel
            offsets, partners, values, n_partners = self.listed
            none = np.zeros(n_nodes + 1, offsets.dtype), partners[:0], values[:0]
            sample.listed = ListedPairs(*none, n_partners)
        return sample

    def with_sources(self, count: int) -> "Targets":
        """Give the same pairs, but with this many rows of the table in a step, and no strangers."""
        other = copy.copy(self)
        other.sampling = self.sampling._replace(sources=count, strangers=0)
        return other

    @cached_property
    def landmarks(self) -> Landmarks:
        large = np.argsort(-self._sizes, kind="stable")[: max(1, (self._sizes > LANDMARKS).sum())]
        sources = self._members[
            self._firsts[large] + np.arange(SAMPLE)[:, None] % self._sizes[large]
        ]
        is_sampled, components = not self.sampling.is_outline, self.graph.source.components
        return find_landmarks(components, sources, self.n_rows, is_sampled, self._fill_table)

    @property
    def is_renewed(self) -> bool:
        return self.n_rows < self.n_sources and not (self.sampling.is_outline or self._is_anchored)

    @property
    def _batch_rows(self) -> int:
        return min(self.sampling.sources, -(-self.n_rows // FEW) * FEW)

    def sizes(self, space: Space) -> Sizes:
        n_nodes, strangers = self.graph.n_nodes, max(self.sampling.strangers, 1)
        stranger_weight = n_nodes * (1 + self._batch_rows / strangers)
        return Sizes(
            n_nodes, space.dim, len(space.factors), self.unit, self.n_sources, stranger_weight
        )

    @property
    def distance_weight(self) -> float:
        """The loss's own, made up for the strangers' share of a batch."""
        dilution = self._batch_rows and self.sampling.strangers / self._batch_rows
        return self.loss.distance.weight * (1 + dilution)

    def _sources(self, start: int, stop: int) -> IntArray:
        """Give the sources of these rows. Each component goes round its nodes in a random order."""
        return self._members[self._firsts + np.arange(start, stop)[:, None] % self._sizes]

    def _distances(
        self, backend: Backend, sources: IntArray, unit: float, dtype: type = np.float32
    ) -> Float32Array:
        rows: Float32Array = np.empty((len(sources), self.graph.n_nodes), dtype)
        source = self.graph.source
        (source.fill_outline if self.sampling.is_outline else source.fill)(
            backend, sources, rows, unit
        )
        return rows

    def _rows(self, backend: Backend, sources: IntArray) -> Float32Array:
        if self._from_moving is None:
            return self._distances(backend, sources, self._mean)[:, self._columns]
        own_sources = sources[:, self.graph.source.components[self._columns]]
        return self._from_moving[np.arange(len(self._columns)), own_sources]

    def _mean_distance(self) -> float:
        count = min(self.n_sources, max(8, min(GROUP, _BLOCK_ENTRIES // self.graph.n_nodes)))
        rows = self._distances(self.backend, self._sources(0, count), 1.0, np.float64)
        is_apart = (rows > 0) & (rows < np.inf)
        pairs = np.broadcast_to(self._sizes[self.graph.source.components], rows.shape)[is_apart]
        return (
            float(np.average(rows[is_apart], weights=pairs / self.n_sources)) if len(pairs) else 1
        )

    def _to_inverses(
        self, backend: Backend, sources: IntArray, distances: Float32Array
    ) -> Float32Array:
        def invert(part: slice) -> None:
            rows = distances[part]
            is_self = rows == 0
            np.reciprocal(np.maximum(rows, 1 / MAX_INVERSE, out=rows), out=rows)
            rows[is_self] = 0

        backend.map(invert, spans(len(sources), _BLOCK_ENTRIES // 4 // max(distances.shape[1], 1)))
        if self.listed is not None:  # those have visits of their own
            offsets, partners = self.listed[:2]
            marks = np.broadcast_to(True, partners.shape), partners, offsets
            is_listed = csr_array(marks, (self.graph.n_nodes,) * 2)
            which, columns = is_listed[sources.ravel()][:, self._columns].tocoo().coords
            distances[which // sources.shape[1], columns] = 0
        return distances

    def _fill_table(self, look: Look = lambda *_: None) -> list[Any]:
        """Write all rows. Give what ``look`` makes of each group's first row and distances."""
        # Threads take whole groups where those are quick, and otherwise share each one.
        team, backend = Backend("cpu", 1), self.backend
        if self.graph.n_nodes + self.graph.n_edges < _QUICK_EDGES and backend.device == "cpu":
            team, backend = backend, team

        def fill(rows: slice) -> Any:
            sources = self._sources(rows.start, rows.stop)
            seen = look(rows.start, distances := self._rows(backend, sources))
            inverses = self._to_inverses(backend, sources, distances)
            self.table.write(rows.start, sources, inverses, self._columns)
            return seen

        self._groups = np.arange(-(-self.n_rows // GROUP))
        return team.map(fill, spans(self.n_rows, GROUP))

    def _group(self, group: int) -> tuple[int, IntArray, Float32Array]:
        sources = self._sources(group * GROUP, (group + 1) * GROUP)
        distances = self._rows(self.backend, sources)
        return group, sources, self._to_inverses(self.backend, sources, distances)

    def _replace(self, group: int, sources: IntArray, rows: Float32Array) -> None:
        part = group % len(self._groups)
        self.table.write(part * GROUP, sources, rows, self._columns)
        self._groups[part] = group

    def renew(self, renewals: int) -> None:
        """Fill the table as it is after that many groups were replaced, oldest first.

        A GPU does not wait for that. It gets a group if one has been found since the last call.
        """
        if self._batch_rows and not len(self._groups):
            self._fill_table()
        if not self.is_renewed:
            return
        if self.table.WAITS_FOR_ROWS:
            for group in range(renewals, renewals + len(self._groups)):
                if group not in self._groups:
                    self._replace(*self._group(group))
        elif self._search is None or self._search.done():
            if self._search is not None:
                self._replace(*self._search.result())
            searcher = ThreadPoolExecutor(1)
            self._search = searcher.submit(self._group, int(self._groups.max()) + 1)
            searcher.shutdown(wait=False)

    def batches(self, rng: np.random.Generator, n_steps: int | None = None) -> IntArray:
        """Give each step its sources, going through the rows in a new order each time.

        By default there are enough steps to go through them once.
        """
        size = self._batch_rows
        n_steps = n_steps or -(-self.n_rows // (size or 1))
        rows = _shuffled(rng, self.n_rows, n_steps, size)
        nodes = np.where(self.components is None, self.table.sources[rows, 0], OWN_COMPONENT)
        each = self.sampling.strangers // len(self._crowds)
        strangers = np.hstack([x[_shuffled(rng, len(x), n_steps, each)] for x in self._crowds])
        unknown = np.tile(self.n_rows + np.arange(len(self._crowds)).repeat(each), (n_steps, 1))
        return np.stack([np.hstack([rows, unknown]), np.hstack([nodes, strangers])], axis=1)


def _shuffled(rng: np.random.Generator, count: int, n_steps: int, size: int) -> IntArray:
    passes = np.tile(np.arange(count), (-(-n_steps * size // count), 1))
    return rng.permuted(passes, axis=1).ravel()[: n_steps * size].reshape(n_steps, size)
