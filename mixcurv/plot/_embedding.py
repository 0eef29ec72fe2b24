"""Drawing an embedding, a panel for each factor."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from mixcurv._checks import check_choice, check_count, check_positive, check_up_to
from mixcurv._embedding import Embedding
from mixcurv._labels import MadeUpLabel, covering_rows
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.constructions import Construction
from mixcurv.constructions._forest import SKETCH_REACH
from mixcurv.geometry import Space
from mixcurv.geometry._frames import reach
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._build import Weights
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.edges import edge_list
from mixcurv.models import Horizons, Normalizers
from mixcurv.plot._charts import VIEWS, Chart, View, choose_chart
from mixcurv.plot._colors import LEGEND_ROWS, MARKERS, Coloring, color_nodes
from mixcurv.plot._figure import INK, MUTED, figure_of, given_axes, new_figure
from mixcurv.plot._names import write_group_names, write_names

_MOST_PANELS = 12
_MOST_EDGES = 100_000  # more would only darken a picture that is already solid
_CURVE_POINTS = 500_000  # shared among a panel's edges
_MOST_PATHS = 1024  # matplotlib's cost is mostly per path, so many edges share one
_DEFAULT_NAMES = 40
_ALL_NAMED = 60  # so few that a node left nameless would look like a fault
_MOST_NAMES = 500
_CROWD = 2000  # nodes or edges; beyond this they lose their outlines and become pixels
_HIDDEN = -0.05  # the height at which a point is round the back of a globe
_PALE, _BACKDROP = 0.3, "#cdd2d8"
_CROWDED_EDGES = "#a3acb7"  # a mass of edges turns solid, and must stay lighter than the nodes
_ANTIPODAL = np.pi - 1e-6


class Convertible(Protocol):
    def to_embedding(self) -> Embedding: ...


Drawable: TypeAlias = Embedding | Convertible


def embedding(
    result: Drawable,
    data: GraphLike | None = None,
    *,
    color: Any = None,
    cmap: str | Colormap | None = None,
    legend: bool | str = True,
    labels: bool | Iterable[Label] | None = None,
    center: Label | None = None,
    view: View = "auto",
    factors: int | Iterable[int] | None = None,
    ax: Axes | Iterable[Axes] | None = None,
    size: float | None = None,
    opacity: float | None = None,
    edge_opacity: float | None = None,
    zoom: float = 1.0,
    name_groups: bool = False,
    over: Embedding | None = None,
) -> Figure:
    """Draw each factor of an embedding, with the graph's edges as geodesics.

    A caption under each panel says how it is drawn. Above two dimensions, that is a projection on
    the two main directions of the tangent space at the centre. An edge is drawn through 49 points
    of its geodesic, or as few as 5 in a large graph.

    Parameters
    ----------
    result : Embedding, or anything with ``to_embedding()``
        A construction's own curvature would hide all but the nearest nodes, so its trees (the first
        four) are laid out around ``center`` at a weaker one.
    data : Graph, path, networkx graph or sparse matrix, optional
        Its edges are drawn, and nodes with more of them are larger.
    color : str, sequence or mapping, optional
        One colour, a value for each point, or values by label. Text, booleans and up to 12
        different integers are categories; other numbers get a scale. Nodes without one are grey.
    cmap : str or Colormap, optional
        The scale for numbers. By default it diverges from 0 if they have both signs.
    legend : bool or str
        Whether to explain the colours, or the title to do so under.
    labels : bool or list of labels, optional
        Whom to name. True names as many as fit, best connected first. The default tries all
        of up to 60 nodes and otherwise 40, but no bare numbers beyond 40 nodes.
    center : label, optional
        The node to put in the middle. For a hierarchy the default is its root.
    view : {"auto", "poincare", "equidistant"}
        An equidistant map shows each point at its true distance and direction from the centre, and
        shrinks distances around it in H. ``"auto"`` takes that where a Poincaré disk would show a
        rim, where a disk or a globe would show a speck, and for projections.
    factors : int or list of int, optional
        Which to draw, counting from 0. The default is the first 12.
    ax : Axes, or one for each factor drawn, optional
    size : float, optional
        A typical node's area in square points, as in matplotlib's ``scatter``.
    opacity, edge_opacity : float, optional
        From 0 to 1. These and ``size`` by default suit the number of nodes and edges.
    zoom : float
        Magnifies the middle of each panel, where ``center`` is. At 1, a map fills its frame.
    name_groups : bool
        Write each category of ``color`` on its nodes, in place of a legend.
    over : Embedding, optional
        A map in the same space, drawn pale underneath. It sets the view, so that new rows lie
        where they would in its own picture.

    Examples
    --------
    >>> space = mc.Space("H2xS1")
    >>> emb = mc.Embedding(space, space.random_points(40, seed=0))
    >>> figure = mc.plot.embedding(emb, mc.graphs.tree(), center=0)
    >>> [ax.get_title() for ax in figure.axes]
    ['H2, curvature −1', 'S1, curvature 1']
    >>> figure.savefig("tree.png")
    """
    scene, view = _scene(
        result,
        data,
        center,
        view,
        over,
        color,
        cmap,
        False if name_groups and labels is None else labels,
    )
    scene.names_groups = bool(name_groups)
    if name_groups and not scene.coloring.categories:
        raise ValueError("name_groups needs a color that gives each node a category")
    legend = False if name_groups and legend is True else legend
    scene.size = None if size is None else check_positive("size", size)
    scene.opacity, scene.edge_opacity = (
        value and check_up_to(name, value, 1)
        for name, value in [("opacity", opacity), ("edge_opacity", edge_opacity)]
    )
    scene.zoom = check_positive("zoom", zoom)
    return scene.draw_figure(view, factors, legend, ax)


def coordinates(
    result: Drawable,
    data: GraphLike | None = None,
    *,
    factor: int = 0,
    center: Label | None = None,
    view: View = "auto",
    over: Embedding | None = None,
) -> FloatArray:
    """Give the x and y at which `embedding`, with the same arguments, draws each point of a factor.

    Examples
    --------
    >>> disk = mc.Embedding(mc.Space("H2"), [[1, 0, 0], [5 / 3, 4 / 3, 0]])
    >>> mc.plot.coordinates(disk, center=0, view="poincare").round(3)
    array([[0. , 0. ],
           [0.5, 0. ]])
    """
    scene, view = _scene(result, data, center, view, over)
    ((index, chart),) = scene.charts(view, check_count("factor", factor, 0))
    return chart.place(scene.embedding.space.split(scene.embedding.points)[index])[:, :2]


def _scene(
    result: Drawable,
    data: GraphLike | None,
    center: Label | None,
    view: View,
    over: Embedding | None,
    color: Any = None,
    cmap: str | Colormap | None = None,
    labels: bool | Iterable[Label] | None = False,
) -> tuple["Scene", View]:
    if over is not None and as_embedding(result).space != as_embedding(over).space:
        raise ValueError(f"over must lie in the same space as the result, not in {over.space!r}")
    if over is not None and center is not None:
        raise ValueError("center does not go with over, which sets the view")
    center = root_of(result, data) if center is None and over is None else center
    points = points_to_draw(result, center)
    scene = Scene(points, data, color_nodes(color, points.labels, cmap), labels, center)
    scene.backdrop = over
    if isinstance(result, Construction):
        scene.note += "\ntrees are sketched at a weaker curvature"
        if view == "auto" and reach(points.space.layout, points.points) > SKETCH_REACH - 0.01:
            view = "poincare"  # the furthest nodes were pulled in, which only a disk's rim hides
    return scene, view


def root_of(result: Drawable, data: GraphLike | None) -> Label | None:
    """Give the root with most descendants, if the data or the points are a hierarchy's."""
    if isinstance(data, Hierarchy):
        return data.labels[data.ancestor_links.sum(axis=0).argmax()]
    if isinstance(result, Embedding) and isinstance(result.model, Horizons):
        return result.labels[result.model.root_row(result)]
    return None


def points_to_draw(result: Drawable, center: Label | None) -> Embedding:
    return result.sketch(center) if isinstance(result, Construction) else as_embedding(result)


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


class Scene:
    """What every panel of a picture shares: the edges, and each node's colour, size and name."""

    size: float | None = None
    opacity: float | None = None
    edge_opacity: float | None = None
    zoom = 1.0
    backdrop: Embedding | None = None
    names_groups = False

    def __init__(
        self,
        embedding: Embedding,
        data: GraphLike | None,
        coloring: Coloring,
        labels: bool | Iterable[Label] | None,
        center: Label | None,
    ) -> None:
        self.embedding, self.coloring = embedding, coloring
        self.center = None if center is None else embedding.index[center]
        graph = _read_edges(data)
        self.edges = _edge_rows(embedding, graph)
        # A Newick tree's nameless inner nodes. In a saved result their labels look like any other.
        labelled = [*embedding.labels, *(graph.labels if graph else [])]
        self._nameless = {label for label in labelled if isinstance(label, MadeUpLabel)}
        self.degrees = np.bincount(self.edges.ravel(), minlength=len(embedding))
        self.note = ""
        if len(self.edges) > _MOST_EDGES:
            self.note = f"\na random {_MOST_EDGES:,} of {len(self.edges):,} edges"
        self.edges = np.random.default_rng(0).permutation(self.edges)[:_MOST_EDGES]
        self.named, self.n_required = self._choose_names(labels)

    def charts(self, view: View, factors: int | Iterable[int] | None) -> list[tuple[int, Chart]]:
        check_choice("view", view, VIEWS)
        space = self.embedding.space
        if factors is None:
            factors = range(min(len(space.factors), _MOST_PANELS))
        chosen = list(factors) if isinstance(factors, Iterable) else [factors]
        if not chosen or max(check_count("factors", i, 0) for i in chosen) >= len(space.factors):
            raise ValueError(
                f"factors must be positions in {space.signature}, from 0 to "
                f"{len(space.factors) - 1}, not {factors!r}"
            )
        parts = space.split((self.backdrop or self.embedding).points)
        return [(i, choose_chart(space.factors[i], parts[i], self.center, view)) for i in chosen]

    def draw_figure(
        self,
        view: View,
        factors: int | Iterable[int] | None,
        legend: bool | str,
        ax: Axes | Iterable[Axes] | None,
    ) -> Figure:
        charts = self.charts(view, factors)
        axes = self.new_panels(len(charts), legend) if ax is None else given_axes(ax, len(charts))
        parts = self.embedding.space.split(self.embedding.points)
        framed = self.backdrop or self.embedding
        shown = framed.space.split(framed.points)
        for panel, (index, chart) in zip(axes, charts, strict=True):
            self.draw(panel, chart, parts[index])
            if self.backdrop is not None:
                self._draw_backdrop(panel, chart.place(shown[index]))
            if isinstance(framed.model, Normalizers) and self.zoom == 1 and self.center is None:
                chart.close_in(panel, chart.place(np.vstack([shown[index], parts[index]])))
        self.add_key(axes, legend, owns_figure=ax is None)
        if ax is None and factors is None and len(charts) < len(parts):
            note = f"the first {len(charts)} of {len(parts)} factors; choose others with factors="
            figure_of(axes[0]).suptitle(note, fontsize=10, color=MUTED)
        return figure_of(axes[0])

    def new_panels(self, count: int, legend: bool | str) -> list[Axes]:
        columns = {1: 1, 2: 2, 4: 2}.get(count, 3 if count <= 9 else 4)
        rows, side = -(-count // columns), {1: 5.2, 2: 4.2}.get(columns, 3.3)
        has_key = legend and (self.coloring.categories or self.coloring.scale)
        key_width = 1.1 * (1 + max(len(self.coloring.categories) - 1, 0) // LEGEND_ROWS)
        figure = new_figure(
            columns * side + key_width * bool(has_key), rows * (side + 0.55) + 0.3 * bool(has_key)
        )
        return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]

    def add_key(self, axes: Sequence[Axes], legend: bool | str, *, owns_figure: bool) -> None:
        if legend:
            title = legend if isinstance(legend, str) else ""
            self.coloring.add_key(axes, title, owns_figure=owns_figure)

    def draw(self, ax: Axes, chart: Chart, points: FloatArray) -> None:
        """Draw one factor's columns of the points."""
        chart.draw_frame(ax)
        chart.draw_titles(ax, self.note)
        places = chart.place(points)
        self._draw_edges(ax, chart, points)
        self._draw_nodes(ax, places)
        if self.zoom != 1:
            ax.autoscale_view()
            limits = np.array([ax.get_xlim(), ax.get_ylim()])
            middle = limits.mean(axis=1) if self.center is None else places[self.center, :2]
            half = np.ptp(limits, axis=1).max() / 2 / self.zoom
            ax.set_adjustable("box")
            ax.set(
                xlim=middle[0] + np.array([-half, half]), ylim=middle[1] + np.array([-half, half])
            )
        if self.names_groups:
            write_group_names(ax, self.coloring.categories, self.coloring.codes, places[:, :2])
        if len(self.named):
            labels = [self.embedding.labels[row] for row in self.named]
            others = places[:: -(-len(places) // _CROWD), :2]
            write_names(ax, labels, places[self.named, :2], others, self.n_required)

    def _draw_backdrop(self, ax: Axes, places: FloatArray) -> None:
        area, is_crowded = _usual_area(len(places)), len(places) > _CROWD
        x, y, _ = places.T
        ax.scatter(x, y, s=area, c=_BACKDROP, lw=0, zorder=0.8, rasterized=is_crowded)

    def _draw_edges(self, ax: Axes, chart: Chart, points: FloatArray) -> None:
        unit = Space(f"{chart.factor.kind}{chart.factor.dim}")
        tails, heads = points[self.edges.T]
        if chart.factor.kind == "S":  # no one geodesic joins antipodes
            joined = unit.distance(tails, heads) < _ANTIPODAL
            tails, heads = tails[joined], heads[joined]
        if not len(tails) or self.edge_opacity == 0:
            return
        along = np.linspace(0, 1, np.clip(_CURVE_POINTS // len(tails), 5, 49))
        curves = np.stack([chart.place(unit.geodesic(tails, heads, t)) for t in along], axis=1)
        chart.bow(curves)
        curves = np.pad(curves, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        density = max(len(curves) / len(points), 1)
        opacity = float(np.clip(2.4 / len(curves) ** 0.25 / np.sqrt(density), 0.05, 0.75))
        opacity = self.edge_opacity or opacity
        behind = curves[..., 2:] < _HIDDEN
        for shown, alpha in [(~behind, opacity), (behind, opacity * _PALE)]:
            if shown.any():
                lines = np.where(shown, curves[..., :2], np.nan)
                paths = np.array_split(lines, min(len(lines), _MOST_PATHS))
                collection = LineCollection(
                    [path.reshape(-1, 2) for path in paths],
                    color=_CROWDED_EDGES if len(curves) > 5 * _CROWD else MUTED,
                    alpha=alpha,
                    linewidth=0.4 + 0.7 * opacity,
                    zorder=1,
                    rasterized=len(curves) > _CROWD,
                )
                ax.add_collection(collection)

    def _draw_nodes(self, ax: Axes, places: FloatArray) -> None:
        count, markers = len(places), self.coloring.markers
        prominence = np.sqrt((self.degrees + 1) / (self.degrees.mean() + 1))
        areas = (self.size or _usual_area(count)) * np.minimum(prominence, 4)
        areas[markers < 0] *= 0.4
        colors = self.coloring.colors.copy()
        usual = np.interp(count, (_CROWD, 50 * _CROWD), (1, 0.5))
        colors[:, 3] *= usual if self.opacity is None else self.opacity
        colors[places[:, 2] < _HIDDEN, 3] *= _PALE
        order = np.lexsort((self.degrees, places[:, 2] >= _HIDDEN))
        for marker in np.unique(markers):
            rows = order[markers[order] == marker]
            ax.scatter(
                places[rows, 0],
                places[rows, 1],
                s=areas[rows],
                c=colors[rows],
                marker=MARKERS[max(marker, 0)],
                edgecolors="white",
                linewidths=0.5 * (count < _CROWD / 4),
                zorder=2,
                rasterized=count > _CROWD,
            )
        if self.center is not None:
            x, y = places[self.center, :2]
            ax.scatter(x, y, s=85, facecolors="none", edgecolors=INK, zorder=3)

    def _choose_names(self, labels: bool | Iterable[Label] | None) -> tuple[IntArray, int]:
        """Give the rows to name, most important first, and how many of them must appear."""
        if isinstance(labels, str):
            raise TypeError(f"labels must be True, False or a list, such as [{labels!r}]")
        if isinstance(labels, Mapping) or not isinstance(labels, Iterable | bool | np.bool_ | None):
            raise TypeError(
                f"labels must be True, False or a list of whom to name, not a "
                f"{type(labels).__name__}; to rename, make mc.Embedding(space, points, names)"
            )
        if isinstance(labels, Iterable):
            rows = self.embedding.index.rows(labels)
            if len(rows) > _MOST_NAMES:
                raise ValueError(f"a panel holds at most {_MOST_NAMES} names, not {len(rows):,}")
            return rows, len(rows)
        count = _MOST_NAMES * bool(labels)
        if labels is None:
            is_numbered = all(str(label).isdigit() for label in self.embedding.labels)
            count = _ALL_NAMED if len(self.embedding) <= _ALL_NAMED else _DEFAULT_NAMES
            count *= not (is_numbered and len(self.embedding) > _DEFAULT_NAMES)
        is_named = np.array([name not in self._nameless for name in self.embedding.labels])
        is_named |= not is_named.any()
        rows = np.argsort(-self.degrees, kind="stable")
        rows = rows[is_named[rows]][:count]
        if self.center is None or labels is False or not is_named[self.center]:
            return rows, 0
        return np.array([self.center, *rows[rows != self.center]]), 1


def _usual_area(count: int) -> float:
    return float(np.clip(450 / count**0.62, 0.3, 44))


def _read_edges(data: GraphLike | None) -> Graph | None:
    weights: Weights = None
    if data is not None and hasattr(data, "is_multigraph"):  # neither weights nor arrows are drawn
        data, weights = data.to_undirected(as_view=True), "ignore"
    return None if data is None else as_graph(data, weights=weights)


def _edge_rows(embedding: Embedding, graph: Graph | None) -> IntArray:
    """Give each edge as two rows of the embedding."""
    if graph is None or graph.adjacency is None:
        return np.empty((0, 2), np.int64)
    return covering_rows(embedding.labels, graph.labels)[
        np.column_stack(edge_list(graph.adjacency)[:2])
    ]
