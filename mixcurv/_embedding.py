"""Labelled points in a space."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._archive import Archive, check_writable, decode_labels, encode_labels, write_archive
from mixcurv._checks import as_floats, check_choice, check_count, require_memory, warn
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.manifold import METRIC_CODES
from mixcurv._labels import LabelIndex, are_sided, as_label_list
from mixcurv._result import Result, Scorer
from mixcurv._tables import summary_html, write_csv
from mixcurv._types import Device, FilePath, FloatArray, IntArray, Label, Metric
from mixcurv.geometry import Space, _frames
from mixcurv.geometry._mean import karcher_mean
from mixcurv.geometry._models import ACCURATE_REACH
from mixcurv.geometry._models import MODELS as COORDINATE_MODELS
from mixcurv.geometry._models import Model as CoordinateModel
from mixcurv.geometry._rows import as_points, refuse_overflow
from mixcurv.graphs import Graph
from mixcurv.models import MODELS, Biases, Horizons, Model


class Embedding(Result):
    """A point of a product space for each label.

    Each parameter becomes an attribute of the same name. Iterating gives the labels, and ``len``
    and ``in`` go by them.

    Parameters
    ----------
    space : Space
    points : array_like, shape (n, space.ambient_dim)
    labels : sequence, optional
        One for each row. The default is a DataFrame's index, or else 0 to n − 1.
    metric : {"l2", "l1", "min"}
        How the factors' distances combine.
    history : array_like, optional
        The objective's loss over the fit.
    info : mapping, optional
        How the points were made. `embed` records its settings and the device that ran.
    bias : array_like, optional
        A number for each node, which a ``"links"`` fit adds to the log-odds of its pairs.
    horizons : array_like, optional
        In place of that, the distance within which a ``"hierarchy"`` fit has each node's ancestors.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [3]], ["a", "b", "c"])
    >>> line.distance("a", "c")
    3.0
    >>> line.nearest("c", k=2)
    [('b', 2.0), ('a', 3.0)]
    """

    def __init__(
        self,
        space: Space,
        points: ArrayLike,
        labels: Iterable[Label] | None = None,
        metric: Metric = "l2",
        *,
        history: ArrayLike = (),
        info: Mapping[str, Any] | None = None,
        bias: ArrayLike | None = None,
        horizons: ArrayLike | None = None,
    ) -> None:
        if not isinstance(space, Space):
            raise TypeError(f'space must be a Space, such as mc.Space("H2"), not {space!r}')
        check_choice("metric", metric, METRIC_CODES)
        self.space = space
        self.points = as_points(space.layout, "points", points).copy()
        if self.points.ndim != 2:
            raise ValueError(f"points must have one row a label, not shape {self.points.shape}")
        if isinstance(labels, set | frozenset):
            raise TypeError("labels must be in the order of the rows, and a set has no order")
        if labels is None:
            table: Any = points
            labels = table.index if hasattr(table, "iloc") else range(len(self.points))
        self.labels = as_label_list(labels)
        if len(self.labels) != len(self.points):
            raise ValueError(f"there are {len(self.labels)} labels for {len(self.points)} points")
        self.metric = metric
        self.history = as_floats("history", history)
        self.info = dict(info or {})
        self.index = LabelIndex(self.labels)
        if bias is not None and horizons is not None:
            raise ValueError("pass bias, for links, or horizons, for a hierarchy, but not both")
        self.model = self._read_model({Biases.name: bias, Horizons.name: horizons})

    def _read_model(self, arrays: Mapping[str, Any]) -> Model:
        for name, model in MODELS.items():
            if arrays.get(name) is not None:
                return model.from_arrays(arrays, len(self))
        return Model()

    def with_model(self, model: Model) -> "Embedding":
        """Complete a new embedding. :meta private:"""
        self.model = model
        return self

    @property
    def bias(self) -> FloatArray | None:
        """Each node's bias after a ``"links"`` fit, and otherwise None."""
        return self.model.values if isinstance(self.model, Biases) else None

    @property
    def horizons(self) -> FloatArray | None:
        """Each node's horizon after a ``"hierarchy"`` fit, and otherwise None."""
        return self.model.values if isinstance(self.model, Horizons) else None

    def __repr__(self) -> str:
        metric = "" if self.metric == "l2" else f", metric={self.metric!r}"
        return f"Embedding({len(self):,} points in {self.space!r}{metric})"

    def _repr_html_(self) -> str:
        facts = {
            "signature": self.space.signature,
            "curvatures": ", ".join(f"{curvature:.4g}" for curvature in self.space.curvatures),
            "metric": self.metric,
        }
        return summary_html(f"Embedding of {len(self):,} points", facts, self.labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __contains__(self, label: Label) -> bool:
        return label in self.index

    def __getitem__(self, label: Label) -> FloatArray:
        """Give the point of one label."""
        if not isinstance(label, Hashable) or isinstance(label, slice):
            raise TypeError(
                f"expected one label, not a {type(label).__name__}; .points has every row, and "
                "statistics.nearest_neighbors takes many labels, or points"
            )
        return self.points[self.index[label]].copy()

    def pair_distances(self, a: IntArray, b: IntArray) -> FloatArray:
        """:meta private:"""
        return self.space.distance(self.points[a], self.points[b], metric=self.metric)

    def more_scores(self, graph: Graph, backend: Backend) -> dict[str, float]:
        """:meta private:"""
        return self.model.more_scores(self, graph, backend)

    def scorer(self, backend: Backend, rows: IntArray) -> Scorer:
        """:meta private:"""
        layout, metric = self.space.layout, METRIC_CODES[self.metric]
        return (
            backend.kernels("scores").PointScorer(backend, layout, metric, self.points[rows]).score
        )

    def distance_rows(
        self, rows: IntArray, device: Device = "cpu", threads: int | None = None
    ) -> FloatArray:
        """:meta private:"""
        require_memory(8.0 * len(rows) * len(self), f"{len(rows):,} rows", "pass fewer sources")
        return self.space.pairwise_distances(
            self.points[rows], self.points, metric=self.metric, device=device, threads=threads
        )

    def nearest(self, label: Label, k: int = 5) -> list[tuple[Label, float]]:
        """Give the ``k`` nearest other labels with their distances, nearest first."""
        return self._nearest_to(self[label], k, without=[label])

    def _nearest_to(
        self, point: FloatArray, k: int, without: list[Label]
    ) -> list[tuple[Label, float]]:
        excluded = set(self.index.rows(without).tolist())
        count = min(check_count("k", k) + len(excluded), len(self))
        distances = self.space.pairwise_distances(point, self.points, metric=self.metric)
        near = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
        order = near[np.argsort(distances[near], kind="stable")][:count].tolist()
        kept = [row for row in order if row not in excluded][:k]
        return [(self.labels[row], float(distances[row])) for row in kept]

    @cached_property
    def mean(self) -> FloatArray:
        """:meta private:"""
        if not len(self):
            raise ValueError("an embedding without points has no mean")
        # Where several means tie, any of them serves as a point of view.
        return karcher_mean(self.space.layout, self.points).point

    def tangent_features(self) -> FloatArray:
        """Give flat coordinates for any ordinary model: the points' logarithms at their mean.

        There are ``space.dim`` columns, factor by factor, in an orthonormal basis. So a row's
        length is that point's distance from the mean, and the columns average zero.

        Examples
        --------
        >>> arc = mc.Embedding(mc.Space("S1", [0.25]), [[1, 0], [0, 1]])
        >>> arc.tangent_features().round(3)
        array([[-1.571],
               [ 1.571]])
        """
        return _frames.normal_coordinates(self.space.layout, self.mean, self.points)

    def similarity(self, a: Label, b: Label) -> float:
        """Give the cosine of the angle between two labels, as seen from the mean.

        It is 0 for a label that lies exactly at the mean.
        """
        pair = self.points[self.index.rows([a, b])]
        first, second = _frames.normal_coordinates(self.space.layout, self.mean, pair)
        lengths = np.linalg.norm(first) * np.linalg.norm(second)
        return float(np.clip(first @ second / lengths, -1, 1)) if lengths else 0.0

    def analogy(self, a: Label, b: Label, c: Label, k: int = 1) -> list[tuple[Label, float]]:
        """Answer "a is to b as c is to what?" in the form of `nearest`, leaving out those three.

        The ideal answer is ``a`` reflected through the midpoint of ``b`` and ``c`` (Gu et al.
        2019), which in flat space is b + c − a.

        Examples
        --------
        >>> words = ["man", "king", "woman", "queen", "pear"]
        >>> points = [[0, 0], [0, 1], [2, 0], [2, 1], [5, 5]]
        >>> mc.Embedding(mc.Space("E2"), points, words).analogy("man", "king", "woman")
        [('queen', 0.0)]
        """
        midpoint = self.space.geodesic(self[b], self[c], 0.5)
        ideal = _frames.reflect(self.space.layout, midpoint, self[a][None])[0]
        return self._nearest_to(ideal, k, without=[a, b, c])

    def recentered(self, label: Label | None = None) -> "Embedding":
        """Give a copy moved by an isometry, so that a label, or else the mean, is at the origin.

        Distances from the centre are always kept. Those between points that end up more than 30
        radii from it are blurred by rounding, and a warning says so.

        Examples
        --------
        >>> emb = mc.Embedding(mc.Space("H1"), [[1, 0], [5 / 3, 4 / 3]], ["a", "b"])
        >>> emb.recentered("b").points.round(3)
        array([[ 1.667, -1.333],
               [ 1.   ,  0.   ]])
        """
        points = _frames.recenter(
            self.space.layout, self.mean if label is None else self[label], self.points
        )
        refuse_overflow(points, "choose a centre nearer to the mean")
        if (reach := _frames.reach(self.space.layout, points)) > ACCURATE_REACH:
            warn(
                f"points now lie up to {reach:.3g} radii from the origin, where float64 blurs the "
                "distances between near ones; measure those in the original embedding"
            )
        return Embedding(
            self.space, points, self.labels, self.metric, history=self.history, info=self.info
        ).with_model(self.model)

    def to_csv(
        self, path: FilePath, *, model: CoordinateModel | Literal["ambient", "tangent"] = "ambient"
    ) -> None:
        """Write a header, then each label with its coordinates, in UTF-8 and at full precision.

        The column ``H0_2`` is coordinate 2 of factor 0, which is hyperbolic. Any ``bias`` or
        ``horizon`` comes last. A label that a spreadsheet would run as a formula gets a leading
        apostrophe. The labels of a graph with two sides, such as ``("user", 7)``, take two columns,
        ``side`` and ``label``. Curvatures are not written.

        Parameters
        ----------
        path : str or Path
            A name that ends in ``.gz``, ``.bz2`` or ``.xz`` is compressed.
        model : {"ambient", "tangent", "poincare", "unit_poincare", "klein", "stereographic"}
            `points` as they are, `tangent_features`, or a model of `Space.to_coordinates`. For
            curvature K, the ball of ``"poincare"`` has radius 1/√−K. ``"unit_poincare"`` gives the
            unit ball that gensim and geoopt expect, whose distances are √−K times the true ones.
        """
        check_choice("model", model, ["ambient", "tangent", *COORDINATE_MODELS])
        check_writable(path)
        write_csv(path, *self.csv_rows(model))

    def csv_rows(self, model: Any = "ambient") -> tuple[list[str], Iterator[list[Any]]]:
        """Give the header and the rows. :meta private:"""
        if model == "ambient":
            table = self.points
        elif model == "tangent":
            table = self.tangent_features()
        else:
            table = self.space.to_coordinates(self.points, model)
        columns = [
            f"{factor.kind}{position}_{axis}"
            for position, factor in enumerate(self.space.factors)
            for axis in range(factor.ambient_dim if model == "ambient" else factor.dim)
        ]
        if self.model.column:
            columns, table = [*columns, self.model.column], np.c_[table, self.model.values]
        is_sided = are_sided(self.labels)
        keys: Any = self.labels if is_sided else zip(self.labels)
        rows = ([*key, *row.tolist()] for key, row in zip(keys, table, strict=True))
        return ["side"] * is_sided + ["label", *columns], rows

    def save(self, path: FilePath) -> None:
        """Write a file that `load` reads. An earlier file stays whole if this one fails."""
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        """:meta private:"""
        header = {
            "signature": self.space.signature,
            "metric": self.metric,
            "labels": encode_labels(self.labels),
            "info": self.info,
        }
        arrays = {
            "points": self.points,
            "curvatures": np.array(self.space.curvatures),
            "history": self.history,
        }
        return Archive("embedding", header, arrays | self.model.arrays())


def check_embedding(embedding: object) -> None:
    if not isinstance(embedding, Embedding):
        raise TypeError(
            f"embedding must be an Embedding, not a {type(embedding).__name__}; "
            "mc.Embedding(space, points) makes one, as does a construction's to_embedding()"
        )


def embedding_from_archive(archive: Archive) -> Embedding:
    header, arrays = archive.header, archive.arrays
    embedding = Embedding(
        Space(header["signature"], arrays["curvatures"]),
        arrays["points"],
        decode_labels(header["labels"]),
        header["metric"],
        history=arrays["history"],
        info=header["info"],
    )
    return embedding.with_model(embedding._read_model(arrays))
