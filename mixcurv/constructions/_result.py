"""What a construction returns, and its saved form."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from mixcurv._archive import Archive, decode_labels, encode_labels, write_archive
from mixcurv._checks import check_choice, check_count, require_memory
from mixcurv._embedding import Embedding, embedding_from_archive
from mixcurv._kernels.backend import select_backend
from mixcurv._labels import LabelIndex
from mixcurv._result import Result
from mixcurv._tables import summary_html
from mixcurv._types import Device, FilePath, FloatArray, IntArray, Label, Metric
from mixcurv.constructions._forest import Forest
from mixcurv.geometry import Space

_METRICS: dict[str, Metric] = {"tree": "l2", "hanging_trees": "l1", "min_distance": "min"}
_SKETCHED_TREES = 4


@dataclass(frozen=True, eq=False, repr=False)
class Construction(Result):
    """Labelled points of a product space, stored so that no depth costs them their accuracy.

    Each node keeps the length and direction of the edge from its parent, and distances follow by
    hyperbolic trigonometry. `tree`, `hanging_trees` and `min_distance` make one; `mixcurv.evaluate`
    and `mixcurv.plot.embedding` take it.

    Attributes
    ----------
    labels : list
    method : {"tree", "hanging_trees", "min_distance"}
    epsilon : float
    bound : float
        What the worst-case distortion is guaranteed not to exceed.
    base : Embedding or None
        For `hanging_trees`, the points of the base.

    Examples
    --------
    >>> result = mc.constructions.tree(mc.graphs.tree(branching=2, depth=12))
    >>> result
    Construction(tree of 8,191 nodes in H2, worst-case distortion <= 1.1)
    >>> round(result.distance(8189, 8190), 3)  # two siblings among the leaves
    1.916
    """

    labels: list[Label]
    method: str
    epsilon: float
    bound: float
    _dim: int
    _forest: Forest
    base: Embedding | None = None
    _anchors: IntArray | None = None  # each label's row of the base

    def __repr__(self) -> str:
        return (
            f"Construction({self.method} of {len(self):,} nodes in {self.space.signature}, "
            f"worst-case distortion <= {self.bound:.6g})"
        )

    def _repr_html_(self) -> str:
        facts = {
            "method": self.method,
            "signature": self.space.signature,
            "metric": self.metric,
            "worst-case distortion": f"≤ {self.bound:.6g}",
        }
        return summary_html(f"Construction of {len(self):,} points", facts, self.labels)

    @property
    def metric(self) -> Metric:
        """How the trees' distances, and the base's, combine."""
        return _METRICS[self.method]

    @cached_property
    def space(self) -> Space:
        """The base's factors, then one for each tree. Its scale τ is 1/radius, or √−curvature."""
        return self._space(self._forest.scales, self._dim)

    def _space(self, scales: FloatArray, dim: int) -> Space:
        signature, curvatures = f"H{dim}^{len(scales)}", (-(scales**2)).tolist()
        if self.base is None:
            return Space(signature, curvatures)
        base = self.base.space
        return Space(f"{base.signature}x{signature}", [*base.curvatures, *curvatures])

    def distance(self, a: Label, b: Label) -> float:
        """Give the distance between two labels, in the data's units."""
        rows = self.index.rows([a, b])
        distance = self._forest.distance(*rows)
        if self.base is not None and self._anchors is not None:
            distance += self.base.distance(*(self.base.labels[row] for row in self._anchors[rows]))
        return distance

    def distance_rows(
        self, rows: IntArray, device: Device = "cpu", threads: int | None = None
    ) -> FloatArray:
        """:meta private:"""
        backend = select_backend(device, threads)
        tables = 1 if self.base is None else 2
        work = f"{len(rows):,} rows"
        require_memory(8.0 * tables * len(rows) * len(self), work, "pass fewer sources")
        out = self._forest.distances(backend, rows)
        if self.base is not None and self._anchors is not None:
            across = self.base.distance_rows(self._anchors[rows], device, threads)
            for row, between_anchors in zip(out, across, strict=True):
                row += between_anchors[self._anchors]
        return out

    def nearest(self, label: Label, k: int = 5) -> list[tuple[Label, float]]:
        """Give the ``k`` nearest other labels with their distances, nearest first."""
        (distances,), own = self.distances(labels=[label]), self.index[label]
        order = np.argsort(distances, kind="stable")
        kept = order[order != own][: check_count("k", k)]
        return [(self.labels[row], float(distances[row])) for row in kept]

    def to_embedding(self) -> Embedding:
        """Give ordinary coordinates, whose distances are these to one part in a million.

        Raises
        ------
        ValueError
            If float64 coordinates cannot be that accurate, as in most trees of more than a few
            levels, or if the base combines several factors by another metric than ℓ1.
        """
        base, trees = self.base, range(len(self._forest.scales))
        if base is not None and base.metric != "l1" and len(base.space.factors) > 1:
            raise ValueError(
                f"an Embedding has one metric, but the base's factors combine by {base.metric} and "
                'the trees add to that by l1; build on a base of one factor, such as base="H10"'
            )
        if reason := next(filter(None, map(self._forest.why_inaccurate, trees)), None):
            raise ValueError(
                f"{reason}. This construction's own distance and distances are accurate; a larger "
                "epsilon or dim brings the nodes nearer"
            )
        space = self.space
        require_memory(24.0 * len(self) * space.ambient_dim, "these points", "use a smaller dim")
        parts = [] if base is None else [base.points[self._anchors]]
        for points in map(self._forest.points, trees):
            parts.append(np.pad(points, ((0, 0), (0, self._dim + 1 - points.shape[1]))))
        info = {"method": self.method, "epsilon": self.epsilon}
        return Embedding(space, np.hstack(parts), self.labels, self.metric, info=info)

    def sketch(self) -> tuple[Space, list[FloatArray], list[tuple[IntArray, FloatArray, IntArray]]]:
        """Give a space to draw in, the base's points, and the first trees with shorter edges.

        :meta private:
        """
        forest = self._forest
        shares = [forest.visible_share(t) for t in range(len(forest.scales))[:_SKETCHED_TREES]]
        trees = [
            (forest.parents[tree], share * forest.lengths[tree], forest.places[tree])
            for tree, share in enumerate(shares)
        ]
        base = self.base
        parts = [] if base is None else base.space.split(base.points[self._anchors])
        return self._space(shares * forest.scales[: len(shares)], 2), list(parts), trees

    def save(self, path: FilePath) -> None:
        """Write a file that `mixcurv.load` reads. An earlier file stays whole if this one fails."""
        header = {
            "labels": encode_labels(self.labels),
            "method": self.method,
            "epsilon": self.epsilon,
            "dim": self._dim,
        }
        arrays = {field.name: getattr(self._forest, field.name) for field in fields(Forest)}
        arrays["bound"] = np.array(self.bound)  # may be infinite, which JSON cannot say
        if self.base is not None:
            base = self.base.to_archive()
            header["base"], arrays["anchors"] = base.header, self._anchors
            arrays |= {f"base_{name}": array for name, array in base.arrays.items()}
        write_archive(path, Archive("construction", header, arrays))


def construction_from_archive(archive: Archive) -> Construction:
    header, arrays = archive.header, archive.arrays
    labels = decode_labels(header["labels"])
    LabelIndex(labels)
    check_choice("method", header["method"], _METRICS)
    kinds = dict.fromkeys(("parents", "headings", "places"), "int32")
    kinds |= dict.fromkeys(("lengths", "directions", "scales"), "float64")
    forest = Forest(
        **{name: np.array(arrays[name], kind, order="C") for name, kind in kinds.items()}
    )
    forest.check(len(labels))
    dim = check_count("dim", header["dim"], forest.directions.shape[1])
    base = anchors = None
    if "base" in header:
        own = {name[5:]: arrays[name] for name in arrays if name.startswith("base_")}
        base = embedding_from_archive(Archive("embedding", header["base"], own))
        anchors = np.arange(len(base))[arrays["anchors"]].reshape(len(labels))
    epsilon, bound = float(header["epsilon"]), float(arrays["bound"])
    return Construction(labels, header["method"], epsilon, bound, dim, forest, base, anchors)
