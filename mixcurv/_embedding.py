"""Labelled points in a space."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._archive import Archive, decode_labels, encode_labels, write_archive
from mixcurv._checks import as_floats, check_choice, check_count, require_memory
from mixcurv._kernels.manifold import METRIC_CODES
from mixcurv._labels import LabelIndex, as_label_list
from mixcurv._types import Device, FilePath, FloatArray, Label, Metric
from mixcurv.geometry import Space


class Embedding:
    """A point of a product space for each label.

    Parameters
    ----------
    space : Space
    points : array_like, shape (n, space.ambient_dim)
    labels : sequence, optional
        One for each row; 0 to n − 1 by default.
    metric : {"l2", "l1", "min"}
        How the factors' distances combine.
    history : array_like, optional
        The training loss over time.
    info : mapping, optional
        How the points were made. `embed` records its settings and the device that ran.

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
    ) -> None:
        if not isinstance(space, Space):
            raise TypeError(f'space must be a Space, such as mc.Space("H2"), not {space!r}')
        check_choice("metric", metric, METRIC_CODES)
        self.space = space
        self.points = space._points("points", points).copy()
        if self.points.ndim != 2:
            raise ValueError(f"points must have one row a label, not shape {self.points.shape}")
        self.labels = as_label_list(range(len(self.points)) if labels is None else labels)
        if len(self.labels) != len(self.points):
            raise ValueError(f"there are {len(self.labels)} labels for {len(self.points)} points")
        self.metric = metric
        self.history = as_floats("history", history)
        self.info = dict(info or {})
        self._index = LabelIndex(self.labels)

    def __repr__(self) -> str:
        metric = "" if self.metric == "l2" else f", metric={self.metric!r}"
        return f"Embedding({len(self):,} points in {self.space!r}{metric})"

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __contains__(self, label: Label) -> bool:
        return label in self._index

    def __getitem__(self, label: Label) -> FloatArray:
        """Give the point of one label."""
        return self.points[self._index[label]].copy()

    def distance(self, a: Label, b: Label) -> float:
        """Give the distance between two labels, in the data's units."""
        return float(self.space.distance(self[a], self[b], metric=self.metric))

    def distances(
        self,
        sources: Iterable[Label] | None = None,
        *,
        device: Device = "cpu",
        threads: int | None = None,
    ) -> FloatArray:
        """Give a row of distances to every point, for each source or for all of them.

        As in `Graph.distances`, an integer source is a row, and any other is a label.
        """
        rows = self._index.source_rows(sources)
        require_memory(8.0 * len(rows) * len(self), f"{len(rows):,} rows", "pass fewer sources")
        return self.space.pairwise_distances(
            self.points[rows], self.points, metric=self.metric, device=device, threads=threads
        )

    def nearest(self, label: Label, k: int = 5) -> list[tuple[Label, float]]:
        """Give the ``k`` nearest other labels with their distances, nearest first."""
        query = self._index[label]
        distances = self.distances([query])[0]
        order = np.argsort(distances, kind="stable")
        nearest = order[order != query][: check_count("k", k)]
        return [(self.labels[row], float(distances[row])) for row in nearest]

    def save(self, path: FilePath) -> None:
        """Write a file that `load` reads. An earlier file stays whole if this one fails."""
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
        write_archive(path, Archive("embedding", header, arrays))


def embedding_from_archive(archive: Archive) -> Embedding:
    header, arrays = archive.header, archive.arrays
    return Embedding(
        Space(header["signature"], arrays["curvatures"]),
        arrays["points"],
        decode_labels(header["labels"]),
        header["metric"],
        history=arrays["history"],
        info=header["info"],
    )
