"""Drawing edges, nodes and names with matplotlib, a panel for each factor."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mixcurv._checks import check_choice, check_count
from mixcurv._embedding import Embedding
from mixcurv._types import BoolArray, FloatArray, IntArray, Label
from mixcurv.geometry import Space
from mixcurv.geometry._frames import reach
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.models import Normalizers
from mixcurv.plot._charts import VIEWS, Chart, View, choose_chart, layout_chart
from mixcurv.plot._colors import LEGEND_ROWS, MARKERS, Coloring
from mixcurv.plot._figure import ACCENT, INK, MUTED, figure_of, given_axes, new_figure
from mixcurv.plot._names import write_group_names, write_names
from mixcurv.plot._subject import Subject
from mixcurv.plot._trees import REACH

_MOST_PANELS = 12
_MANY_EDGES = 100_000  # of twice as many, every second is drawn, and so on
_INK = 200  # the edges' length times their opacity, in radii of the cloud, that is still a veil
_CURVE_POINTS = 500_000  # shared among a panel's edges
_MOST_ARROWS = 500
_MOST_PATHS = 1024  # matplotlib's cost is mostly per path, so many edges share one
_DEFAULT_NAMES = 40
_LAYOUT_NAMES = 150
_LAYOUT_SIDE = 8.0  # inches
_SMALL_LAYOUT = 0.7  # of the disk's radius
_WIDE_FAN = 40  # children
_LAYOUT_INK = 0.55  # the opacity of an edge that has room
_ALL_NAMED = 60  # so few that a node left nameless would look like a fault
_MOST_NAMES = 500
_CROWD = 2000  # nodes or edges; beyond this they lose their outlines and become pixels
_HIDDEN = -0.05  # the height at which a point is round the back of a globe
_PALE, _BACKDROP = 0.3, "#cdd2d8"
_CROWDED_EDGES = "#a3acb7"  # a mass of edges turns solid, and must stay lighter than the nodes
_ANTIPODAL = np.pi - 1e-6


class Scene:
    """What every panel of a picture shares: the edges, and each node's colour, size and name."""

    size: float | None = None
    opacity: float | None = None
    edge_opacity: float | None = None
    zoom = 1.0
    names_groups = False

    def __init__(
        self,
        subject: Subject,
        coloring: Coloring,
        labels: bool | Iterable[Label] | None,
        backdrop: Embedding | None = None,
    ) -> None:
        self.subject, self.coloring, self.backdrop = subject, coloring, backdrop
        self.embedding, self.center = subject.embedding, subject.center
        self.edge_order = np.random.default_rng(0).permutation(len(subject.edges))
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
        if self.subject.is_laid_out:
            return [(i, layout_chart(space.factors[i], parts[i], view)) for i in chosen]
        # A tree's furthest nodes may have been pulled in, which only a disk's rim hides.
        is_deep = reach(space.layout, self.embedding.points) > REACH - 0.01
        if view == "auto" and self.subject.trees and is_deep:
            view = "poincare"
        charts = [choose_chart(space.factors[i], parts[i], self.center, view) for i in chosen]
        return list(zip(chosen, charts, strict=True))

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
            if self.subject.is_laid_out:
                panel.set_title("")
                places = chart.place(parts[index])
                if self.zoom == 1 and abs(places).max() < _SMALL_LAYOUT:
                    chart.close_in(panel, 1.25 * places)  # with a margin for names
        self.add_key(axes, legend, owns_figure=ax is None)
        if ax is None and factors is None and len(charts) < len(parts):
            note = f"the first {len(charts)} of {len(parts)} factors; choose others with factors="
            figure_of(axes[0]).suptitle(note, fontsize=10, color=MUTED)
        return figure_of(axes[0])

    def new_panels(self, count: int, legend: bool | str) -> list[Axes]:
        columns = {1: 1, 2: 2, 4: 2}.get(count, 3 if count <= 9 else 4)
        rows, side = -(-count // columns), {1: 5.2, 2: 4.2}.get(columns, 3.3)
        if self.subject.is_laid_out and len(self.embedding) > _DEFAULT_NAMES:
            side = _LAYOUT_SIDE
        has_key = legend and (self.coloring.categories or self.coloring.scale)
        key_width = 1.1 * (1 + max(len(self.coloring.listed) - 1, 0) // LEGEND_ROWS)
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
        places, count = chart.place(points), len(self.edge_order)
        stride = self._edge_stride(places[:, :2])
        notes = self.subject.note, f"a random 1 in {stride:,} of {count:,} edges" * (stride > 1)
        chart.draw_titles(ax, "".join(f"\n{note}" for note in notes if note))
        shown = self.edge_order[: -(-count // stride)]
        edges, is_extra = self.subject.edges[shown], self.subject.is_extra[shown]
        if self.subject.is_laid_out:
            self._draw_links(ax, chart, points, edges, is_extra)
        else:
            self._draw_edges(ax, chart, points, edges)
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
            write_group_names(ax, self.coloring, places[:, :2])
        if len(self.named):
            labels = [self.subject.names[row] for row in self.named]
            others = places[:: -(-len(places) // _CROWD), :2]
            if self.subject.is_laid_out:  # all but its leading nodes may be written over
                others = places[self.named[:_DEFAULT_NAMES], :2]
            write_names(ax, labels, places[self.named, :2], others, self.n_required)

    @property
    def _edge_ink(self) -> float:
        """The opacity of an edge."""
        count = max(len(self.edge_order), 1)
        density = max(count / len(self.embedding), 1)
        usual = float(np.clip(2.4 / count**0.25 / np.sqrt(density), 0.05, 0.75))
        return self.edge_opacity or (_LAYOUT_INK if self.subject.is_laid_out else usual)

    def _edge_stride(self, places: FloatArray) -> int:
        """Say of how many edges to draw one: long ones run solid, however faint each is."""
        excess = len(self.edge_order) / _MANY_EDGES
        radius = np.sqrt(places.var(axis=0).sum()) * self.zoom
        if radius and self.edge_opacity is None and not self.subject.is_laid_out:
            tails, heads = places[self.subject.edges.T]
            length = np.hypot(*(tails - heads).T).sum() / radius
            degree = self.subject.importance.mean()  # under 2 in a tree, which so stays whole
            excess = max(excess, min(length * self._edge_ink / _INK, degree))
        return max(int(excess), 1)

    def _draw_backdrop(self, ax: Axes, places: FloatArray) -> None:
        # Wider than the dots on top, which lie just where they would hide it.
        area, is_crowded = (np.sqrt(_usual_area(len(places))) + 2) ** 2, len(places) > _CROWD
        x, y, _ = places.T
        ax.scatter(x, y, s=area, c=_BACKDROP, lw=0, zorder=0.8, rasterized=is_crowded)

    def _draw_links(
        self, ax: Axes, chart: Chart, points: FloatArray, edges: IntArray, is_extra: BoolArray
    ) -> None:
        """Fade a layout's edges where their ends have little room, or they would run solid."""
        room = np.minimum(_room(points)[edges].min(axis=1) * self.zoom, 1)
        fans = np.bincount(edges[:, 1])[edges[:, 1]]
        own = np.clip(1.3 * np.sqrt(room), 0.08, _LAYOUT_INK) / np.sqrt(1 + fans / _WIDE_FAN)
        self._draw_edges(ax, chart, points, edges[~is_extra], own[~is_extra])
        further = 0.3 * room[is_extra] ** 0.75
        self._draw_edges(ax, chart, points, edges[is_extra], further, linestyle=(0, (3, 3)))
        if self.center is not None:
            way_up = self._way_up(self.center)
            self._draw_edges(ax, chart, points, way_up, color=ACCENT, linewidth=1.6, alpha=0.9)

    def _way_up(self, row: int) -> IntArray:
        """Give a node's edges to its parents, and those by which it hangs from the root."""
        edges, rows = self.subject.edges, [row]
        parent_of = dict(edges[~self.subject.is_extra].tolist())
        while rows[-1] in parent_of:
            rows.append(parent_of[rows[-1]])
        return edges[np.isin(edges[:, 0], rows) & ~self.subject.is_extra | (edges[:, 0] == row)]

    def _draw_edges(
        self,
        ax: Axes,
        chart: Chart,
        points: FloatArray,
        edges: IntArray,
        inks: FloatArray | None = None,
        **style: Any,
    ) -> None:
        """``inks`` gives each edge an opacity of its own."""
        if inks is not None:  # edges that share a path share its opacity
            edges, inks = edges[np.argsort(inks)], np.sort(inks)
        unit = Space(f"{chart.factor.kind}{chart.factor.dim}")
        tails, heads = points[edges.T]
        if chart.factor.kind == "S":  # no one geodesic joins antipodes
            joined = unit.distance(tails, heads) < _ANTIPODAL
            tails, heads = tails[joined], heads[joined]
        if not len(tails) or self.edge_opacity == 0:
            return
        along = np.linspace(0, 1, np.clip(_CURVE_POINTS // len(tails), 5, 49))
        curves = np.stack([chart.place(unit.geodesic(tails, heads, t)) for t in along], axis=1)
        chart.bow(curves)
        is_few = len(curves) <= _MOST_ARROWS and not isinstance(self.subject.graph, Hierarchy)
        if self.subject.is_directed and is_few:
            _draw_arrowheads(ax, curves)
        curves = np.pad(curves, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        opacity, behind = self._edge_ink, curves[..., 2:] < _HIDDEN
        for shown, alpha in [(~behind, opacity), (behind, opacity * _PALE)]:
            if shown.any():
                lines = np.where(shown, curves[..., :2], np.nan)
                paths = np.array_split(lines, min(len(lines), _MOST_PATHS))
                collection = LineCollection(
                    [path.reshape(-1, 2) for path in paths],
                    color=_CROWDED_EDGES if len(self.edge_order) > 5 * _CROWD else MUTED,
                    alpha=alpha,
                    linewidth=0.4 + 0.7 * opacity,
                    zorder=1,
                    rasterized=len(curves) > _CROWD,
                )
                if inks is not None:
                    means = np.array([part.mean() for part in np.array_split(inks, len(paths))])
                    collection.set(color=MUTED, alpha=np.minimum(means * alpha / _LAYOUT_INK, 1))
                collection.set(**style)
                ax.add_collection(collection)

    def _draw_nodes(self, ax: Axes, places: FloatArray) -> None:
        count, markers = len(places), self.coloring.markers
        importance = self.subject.importance
        prominence = np.sqrt((importance + 1) / (importance.mean() + 1))
        areas = (self.size or _usual_area(count)) * np.minimum(prominence, 4)
        if self.subject.is_laid_out:
            room = _room(self.embedding.points)  # the head of a large branch takes more than that
            room = np.minimum(room * np.sqrt(importance + 1), np.sqrt(room))
            areas = (self.size or _usual_area(1)) * (0.01 + room)
        areas[markers < 0] *= 0.4
        colors = self.coloring.colors.copy()
        usual = np.interp(count * (not self.subject.is_laid_out), (_CROWD, 50 * _CROWD), (1, 0.5))
        colors[:, 3] *= usual if self.opacity is None else self.opacity
        colors[places[:, 2] < _HIDDEN, 3] *= _PALE
        order = np.lexsort((importance, places[:, 2] >= _HIDDEN))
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
            is_numbered = all(name.isdigit() for name in self.subject.names)
            count = _ALL_NAMED if len(self.embedding) <= _ALL_NAMED else _DEFAULT_NAMES
            count *= not (is_numbered and len(self.embedding) > _DEFAULT_NAMES)
        is_named, rank = self.subject.has_name, -self.subject.importance.astype(float)
        if self.subject.is_laid_out:
            count = _LAYOUT_NAMES if labels is None else count
            rank, edges = (rank - 1) * _room(self.embedding.points) ** 2, self.subject.edges
            roots = np.setdiff1d(np.arange(len(rank)), edges[:, 0])
            below = roots if self.center is None else edges[edges[:, 1] == self.center, 0]
            rank[below] -= len(rank)
            rank[edges[edges[:, 0] == self.center, 1]] -= 3 * len(rank)
        rows = np.argsort(rank, kind="stable")
        rows = self.subject.by_turns(rows[is_named[rows]])[:count]
        if self.center is None or labels is False or not is_named[self.center]:
            return rows, 0
        return np.array([self.center, *rows[rows != self.center]]), 1


def _draw_arrowheads(ax: Axes, curves: FloatArray) -> None:
    at = 2 * curves.shape[1] // 3
    curves = curves[curves[:, at, 2] >= _HIDDEN, :, :2]
    ahead = (curves[:, at + 1] - curves[:, at]) @ [1, 1j]
    ahead /= abs(ahead) + 1e-300
    head: dict[str, Any] = {
        "headwidth": 4,
        "headlength": 6,
        "headaxislength": 5,
        "width": 0.012,
        "scale": 14,
    }
    ax.quiver(
        *curves[:, at].T, ahead.real, ahead.imag, color=MUTED, units="inches", scale_units="inches",
        pivot="mid", zorder=1, **head,
    )  # fmt: skip


def _room(points: FloatArray) -> FloatArray:
    """Give the Poincaré disk's scale at each point: 1 in the middle, and 0 on the rim."""
    return 2 / (1 + points[:, 0])


def _usual_area(count: int) -> float:
    return float(np.clip(450 / count**0.62, 0.3, 44))
