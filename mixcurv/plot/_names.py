"""Writing nodes' names beside them, where they cover no other name."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from mixcurv._types import FloatArray, Label
from mixcurv.plot._colors import LIGHTNESS, Coloring
from mixcurv.plot._figure import INK, PLAIN_TEXT

# Where a name may go, in order of preference: to either side of its node, and above or below.
_PLACES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_GAP = 6.0  # points from the node's centre
_MOST_COVERED = 2  # nodes that a name may hide, unless it is one of the leading few
_LEADING = 6
_WRAP, _LONGEST_WORD, _MOST_LINES = 26, 40, 5
_SPIRAL, _GROUP_SAMPLE = (
    4000,
    400,
)  # places tried for a group's name, and nodes that choose the first


class _Arranger(Artist):
    """Places names as the figure is drawn, since only then is their size on the page known."""

    zorder = 0

    def __init__(self, names: list[Annotation], nodes: FloatArray, n_required: int) -> None:
        super().__init__()
        self.names, self.nodes, self.n_required = names, nodes, n_required
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        gap = _GAP * self.axes.figure.dpi / 72
        page = self.axes.figure.bbox
        panel = Bbox.intersection(self.axes.bbox.padded(gap), page) or page
        nodes = self.axes.transData.transform(self.nodes)
        marks = [text for text in self.axes.texts if not isinstance(text, Annotation)]
        taken = [mark.get_window_extent(renderer) for mark in marks]
        for rank, name in enumerate(self.names):
            name.set_visible(True)
            width, height = name.get_window_extent(renderer).size
            x, y = self.axes.transData.transform(name.xy)
            options = []
            for across, up in _PLACES:
                shift = across * (gap + width / 2), up * (gap * (1 - abs(across) / 2) + height / 2)
                box = Bbox.from_bounds(
                    x + shift[0] - width / 2, y + shift[1] - height / 2, width, height
                )
                outside = not (panel.contains(*box.min) and panel.contains(*box.max))
                covered = box.padded(gap / 3).count_contains(nodes)
                options.append((box.count_overlaps(taken) + outside, covered, box, shift))
            clashes, covered, box, shift = min(options, key=lambda option: option[:2])
            name.xyann = shift[0] * _GAP / gap, shift[1] * _GAP / gap
            fits = not clashes and (covered <= _MOST_COVERED or rank < _LEADING)
            name.set_visible(fits or rank < self.n_required)
            if name.get_visible():
                taken += [box.padded(gap / 4), Bbox([[x, y], [x, y]]).padded(gap / 2)]


def write_names(
    ax: Axes, labels: Sequence[Label], places: FloatArray, nodes: FloatArray, n_required: int
) -> None:
    """Name nodes, most important first. After ``n_required`` of them, crowded ones are hidden."""
    names = [_annotate(ax, label, place) for label, place in zip(labels, places, strict=True)]
    ax.add_artist(_Arranger(names, nodes, n_required))


class _GroupArranger(Artist):
    """Moves each group's name to the nearest free place, and ties it back with a line."""

    zorder = 0

    def __init__(self, names: list[Annotation]) -> None:
        super().__init__()
        self.names = names
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        pixels, panel, taken = self.axes.figure.dpi / 72, self.axes.bbox, np.empty((0, 4))
        turns = np.arange(_SPIRAL)
        spiral = np.sqrt(turns / _SPIRAL) * np.exp(2.4j * turns) * max(panel.size)
        shifts = np.c_[spiral.real, spiral.imag]
        for name in self.names:
            name.set_visible(True)
            half = np.array(Text.get_window_extent(name, renderer).size) / 2 + 2 * pixels
            middles = self.axes.transData.transform(name.xy) + shifts
            boxes = np.c_[middles - half, middles + half]
            overlaps = (boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])
            is_inside = ((boxes[:, :2] >= panel.min) & (boxes[:, 2:] <= panel.max)).all(axis=1)
            best = (is_free := is_inside & ~overlaps.all(axis=2).any(axis=1)).argmax()
            name.xyann = tuple(shifts[best] / pixels)
            name.set_visible(bool(is_free[best]))
            taken = np.vstack([taken, boxes[[best]][: int(is_free[best])]])


def write_group_names(ax: Axes, coloring: Coloring, places: FloatArray) -> None:
    """Name each group on a tag of its colour, where its nodes lie thickest, the largest first."""
    names, groups, codes = [], coloring.categories, coloring.codes
    for code in np.argsort(-np.bincount(codes + 1, minlength=len(groups) + 1)[1:], kind="stable"):
        own = places[codes == code]
        own = own[:: 1 + len(own) // _GROUP_SAMPLE]
        if len(own):
            crowding = np.quantile(np.linalg.norm(own[:, None] - own, axis=2), 0.3, axis=1)
            line = {"arrowstyle": "-", "color": INK, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0}
            name = _annotate(ax, groups[code], own[crowding.argmin()], arrowprops=line)
            color = coloring.colors[(codes == code).argmax()]
            tag = {"boxstyle": "round,pad=0.2", "fc": color, "ec": "white", "linewidth": 0.5}
            ink = INK if color[:3] @ LIGHTNESS > 0.5 else "white"
            name.set(bbox=tag, color=ink, weight="bold", path_effects=[])
            names.append(name)
    ax.add_artist(_GroupArranger(names))


def _wrap(label: Label) -> str:
    words = str(label).split()
    width = min(max([_WRAP, *map(len, words)]), _LONGEST_WORD)
    return textwrap.fill(" ".join(words), width, max_lines=_MOST_LINES, placeholder="…")


def _annotate(ax: Axes, label: Label, place: FloatArray, **style: Any) -> Annotation:
    return ax.annotate(
        _wrap(label),
        tuple(place),
        (0, 0),
        textcoords="offset points",
        ha="center",
        va="center",
        color=INK,
        fontsize=8,
        linespacing=1.0,
        zorder=5,
        in_layout=False,
        path_effects=[withStroke(linewidth=2, foreground="white")],
        **PLAIN_TEXT,
        **style,
    )
