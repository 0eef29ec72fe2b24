"""What a picture is of: points that were fitted, a construction's sketch, or a hierarchy."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from matplotlib.colors import Colormap

from mixcurv._embedding import Embedding
from mixcurv._labels import MadeUpLabel, covering_rows
from mixcurv._types import BoolArray, IntArray, Label
from mixcurv.constructions import Construction
from mixcurv.geometry import Space
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._edges import SIDES, Weights
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.edges import edge_list
from mixcurv.models import Horizons
from mixcurv.plot._colors import Coloring, color_nodes
from mixcurv.plot._trees import PlaneTree, fan_evenly, lay_out


class Convertible(Protocol):
    def to_embedding(self) -> Embedding: ...


Drawable: TypeAlias = Embedding | Hierarchy | Convertible


@dataclass
class Subject:
    embedding: Embedding
    graph: Graph | None = None
    center: int | None = None  # a row
    note: str = ""
    trees: dict[int, PlaneTree] = field(default_factory=dict)  # behind some of the factors' points
    is_laid_out: bool = False

    @property
    def is_directed(self) -> bool:
        return self.graph is not None and self.graph.arrows is not None

    @cached_property
    def sides(self) -> dict[Label, Label]:
        """Each node's side by name, if the caller said that there are two."""
        if self.graph is None or not self.graph.has_declared_sides or self.graph.sides is None:
            return {}
        pairs = zip(self.graph.labels, self.graph.sides.tolist(), strict=True)
        return {label: _kind(label) or SIDES[side] for label, side in pairs}

    def coloring(self, color: Any, cmap: str | Colormap | None) -> Coloring:
        if color is None and self.sides:
            order = list(dict.fromkeys(self.sides.values()))
            return color_nodes(self.sides, self.embedding.labels, cmap, order)
        return color_nodes(color, self.embedding.labels, cmap)

    def by_turns(self, rows: IntArray) -> IntArray:
        """Let two sides take turns in a ranking, which the better connected one would fill."""
        kinds = [self.sides.get(label) or _kind(label) for label in self.embedding.labels]
        is_first = np.array([kind == kinds[0] for kind in kinds])[rows]
        turns = np.where(is_first, is_first.cumsum(), (~is_first).cumsum())
        return rows[np.argsort(turns, kind="stable")] if len(set(kinds)) == 2 else rows

    @cached_property
    def edges(self) -> IntArray:
        """Each edge as two rows of the embedding; an arrow's tail comes first."""
        if (graph := self.graph) is None or graph.adjacency is None:
            return np.empty((0, 2), np.int64)
        ends = edge_list(graph.adjacency)[:2]
        if self.is_directed:
            ends = graph.arrows.tocoo().coords
        return covering_rows(self.embedding.labels, graph.labels)[np.column_stack(ends)]

    @cached_property
    def importance(self) -> IntArray:
        """Each node's number of edges, or in a layout, of descendants."""
        if self.is_laid_out and isinstance(self.graph, Hierarchy):
            return self.graph.ancestor_links.sum(axis=0)
        return np.bincount(self.edges.ravel(), minlength=len(self.embedding))

    @cached_property
    def is_extra(self) -> BoolArray:
        """Which edges a layout did not follow, since they lead to a further parent."""
        if not self.is_laid_out:
            return np.zeros(len(self.edges), bool)
        lower, upper = self.trees[0].places[self.edges.T]
        return self.trees[0].parents[lower] != upper

    @cached_property
    def names(self) -> list[str]:
        """What to write for each node: its name in a hierarchy that has some, or else its label."""
        given = _names_by_label(self.graph)
        return [str(given.get(label) or _written(label)) for label in self.embedding.labels]

    @cached_property
    def has_name(self) -> BoolArray:
        """False for a Newick tree's nameless nodes, whose labels look like any other once saved."""
        labelled = [*self.embedding.labels, *(self.graph.labels if self.graph else [])]
        nameless = {label for label in labelled if isinstance(label, MadeUpLabel)}
        found = np.array([label not in nameless for label in self.embedding.labels])
        return found | (not found.any())


def choose_subject(
    result: Drawable, data: GraphLike | None, center: Label | None, *, wants_points: bool
) -> Subject:
    if isinstance(result, str | os.PathLike):
        result = as_hierarchy(result)
    if isinstance(result, Hierarchy):
        if data is not None and data is not result:
            raise ValueError("a hierarchy is drawn from its own links; pass no data with it")
        return _laid_out(result, result.labels, center)
    is_ancestry = isinstance(getattr(result, "model", None), Horizons)
    graph = (
        as_hierarchy(data)
        if is_ancestry and isinstance(data, str | os.PathLike)
        else read_edges(data)
    )
    if isinstance(result, Construction):
        return _sketched(result, graph, _root(graph) if center is None else center)
    embedding = as_embedding(result)
    if isinstance(embedding.model, Horizons):
        if graph is None and not wants_points:
            graph = embedding.model.known(embedding)
        # Such a fit answers questions, and no projection of it can be read.
        if isinstance(graph, Hierarchy) and graph.n_nodes == len(embedding) and not wants_points:
            return _laid_out(graph, embedding.labels, center)
        if center is None and not isinstance(graph, Hierarchy):
            center = embedding.labels[embedding.model.root_row(embedding)]
    center = _root(graph) if center is None else center
    return Subject(embedding, graph, None if center is None else embedding.index[center])


def _kind(label: Any) -> str:
    """Give the side that a label such as ("film", 7) names, or nothing."""
    is_pair = isinstance(label, tuple) and len(label) == 2 and isinstance(label[0], str)
    return label[0] if is_pair else ""


def _written(label: Any) -> str:
    return f"{label[0]} {label[1]}" if _kind(label) else str(label)


def _names_by_label(graph: Graph | None) -> dict[Label, str]:
    if not isinstance(graph, Hierarchy) or graph.names is None:
        return {}
    return dict(zip(graph.labels, graph.names, strict=True))


def _root(graph: Graph | None) -> Label | None:
    if not isinstance(graph, Hierarchy):
        return None
    return graph.labels[graph.ancestor_links.sum(axis=0).argmax()]


def _laid_out(hierarchy: Hierarchy, labels: list[Label], center: Label | None) -> Subject:
    if labels != hierarchy.labels:  # colours come in the order of the result's rows
        rows, names = covering_rows(labels, hierarchy.labels), _names_by_label(hierarchy)
        hierarchy = Hierarchy(labels, *rows[np.array(hierarchy.parent_links.tocoo().coords)])
        hierarchy.names = [names.get(label, "") for label in labels]
    tree = lay_out(hierarchy)
    roots = np.flatnonzero(tree.places == 0).tolist()
    row = next(iter(roots), None) if center is None else hierarchy.index[center]
    embedding = Embedding(Space("H2"), tree.points(row), labels)
    note = "laid out from the links; lengths mean nothing"
    return Subject(embedding, hierarchy, row, note, {0: tree}, is_laid_out=True)


def _sketched(result: Construction, graph: Graph | None, center: Label | None) -> Subject:
    row = None if center is None else result.index[center]
    space, parts, sketches = result.sketch()
    trees = {at: fan_evenly(*sketch) for at, sketch in enumerate(sketches, len(parts))}
    points = np.hstack([*parts, *(tree.points(row) for tree in trees.values())])
    embedding = Embedding(space, points, result.labels, result.metric)
    note = "trees are sketched in the plane, at a weaker curvature"
    if len(space.factors) < len(result.space.factors):
        note += f"; the first {len(trees)} of {len(result.space.factors) - len(parts):,}"
    return Subject(embedding, graph, row, note, trees)


def as_embedding(result: Drawable) -> Embedding:
    if hasattr(result, "to_embedding"):
        result = result.to_embedding()
    if not isinstance(result, Embedding):
        raise TypeError(
            f"expected an Embedding, or something with to_embedding(), not {type(result).__name__}"
            + "; pass its .embedding" * hasattr(result, "embedding")
        )
    if not len(result):
        raise ValueError("the embedding has no points to draw")
    return result


def read_edges(data: GraphLike | None) -> Graph | None:
    weights: Weights = None
    if data is not None and hasattr(data, "is_multigraph"):
        weights = "ignore"
    return None if data is None else as_graph(data, weights=weights)
