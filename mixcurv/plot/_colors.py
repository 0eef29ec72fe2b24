"""Turning a value for each node into colours, markers and a key."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import (
    CenteredNorm,
    Colormap,
    Normalize,
    is_color_like,
    to_rgba,
    to_rgba_array,
)
from matplotlib.lines import Line2D

from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.plot._figure import PALETTE, PLAIN_TEXT, figure_of, plain_legend

MARKERS = "os^"  # past the palette's end, categories also differ in shape
_MOST_CATEGORIES = 100
_MOST_NUMBERED_CATEGORIES = 12
_MISSING, _OTHERS = "#b4bac1", "#7d858f"
_BLANK = "no value"
LEGEND_ROWS = 20
LIGHTNESS = (0.3, 0.59, 0.11)  # of red, green and blue


@dataclass
class Coloring:
    """Each node's RGBA colour and marker; a marker of −1 means that it has no value."""

    colors: FloatArray
    markers: IntArray
    categories: list[Any] = field(default_factory=list)
    scale: ScalarMappable | None = None
    codes: IntArray = field(default_factory=lambda: np.empty(0, int))  # each node's category, or −1
    values: Sequence[Any] = ()  # as they were given, with None for a blank

    @property
    def listed(self) -> IntArray:
        """The codes that a legend explains: those that some node has, with −1 last."""
        used = np.unique(self.codes)
        return np.r_[used[used >= 0], used[used < 0]]

    def add_key(self, axes: Sequence[Axes], title: str, *, owns_figure: bool) -> None:
        if self.scale is not None:
            shrink = 0.6 if len(axes) <= 3 else 0.35  # more panels than that take several rows
            bar = axes[0].figure.colorbar(self.scale, ax=axes, shrink=shrink, aspect=25, pad=0.03)
            blank = f" (grey: {_BLANK})" * bool((self.markers < 0).any())
            bar.set_label((title + blank).strip(), **PLAIN_TEXT)
            bar.ax.spines[:].set_visible(False)
            bar.ax.tick_params(labelsize=9)
        elif self.categories:
            colors, markers = _category_styles(self.listed)
            handles = [
                Line2D([], [], color=color, marker=MARKERS[max(marker, 0)], linestyle="")
                for color, marker in zip(colors, markers, strict=True)
            ]
            parent: Any = figure_of(axes[0]) if owns_figure else axes[-1]
            beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
            place: dict[str, Any] = {"loc": "outside right center"} if owns_figure else beside
            columns = -(-len(handles) // LEGEND_ROWS)
            names = [[*self.categories, _BLANK][code] for code in self.listed]
            legend = plain_legend(parent, handles, names, ncols=columns, **place)
            legend.set_title(title)
            legend.get_title().set(**PLAIN_TEXT)


def color_nodes(
    color: Any, labels: list[Label], cmap: str | Colormap | None, order: Sequence[Any] = ()
) -> Coloring:
    """Read the ``color`` argument of `embedding`. ``order`` lists its categories, if known."""
    if color is None or isinstance(color, str):
        if color is not None and not is_color_like(color):
            raise ValueError(
                f"{color!r} is no colour; to colour by an attribute, pass its values by label, as "
                f"from nx.get_node_attributes(network, {color!r})"
            )
        single = to_rgba(PALETTE[0] if color is None else color)
        return Coloring(np.tile(single, (len(labels), 1)), np.zeros(len(labels), int))
    if hasattr(color, "columns"):
        if len(color.columns) != 1:
            raise ValueError(f"color takes one column, and this table has {list(color.columns)}")
        color = color[color.columns[0]]
    if not np.iterable(color):
        raise TypeError(f"color must be a colour's name, a sequence or a mapping, not {color!r}")
    values = values_by_row("color", color, labels)
    try:
        counts = Counter(values)
    except TypeError:
        raise TypeError("color must hold one number or category for each point") from None
    present: list[Any] = [value for value in counts if value is not None]
    numeric = all(isinstance(value, Real) for value in present)
    numbered = all(isinstance(value, Integral) for value in present)
    is_few = numbered and len(present) <= _MOST_NUMBERED_CATEGORIES
    dtype: Any = getattr(color, "dtype", None)
    order = list(dtype.categories) if str(dtype) == "category" else order
    if numeric and (cmap is not None or not (is_few or order)):
        numbers = np.array(values, float)
        is_signed = bool(present) and min(present) < 0 < max(present)
        default = "coolwarm" if is_signed else "viridis"
        norm = CenteredNorm() if is_signed else Normalize()
        return replace(color_scale(numbers, norm, cmap or default), values=values)
    # An unused category keeps its colour, so that a part of the data looks as it does in the whole.
    order = order or sorted(present, key=_natural)
    common = set(sorted(order, key=lambda value: -counts[value])[:_MOST_CATEGORIES])
    names = [value for value in order if value in common]
    codes = {None: -1} | {name: code for code, name in enumerate(names)}
    found = np.array([codes.get(value, _MOST_CATEGORIES) for value in values])
    names += ["others"] * (len(present) > len(names))
    return Coloring(*_category_styles(found), names, codes=found, values=values)


def values_by_row(name: str, given: Any, labels: list[Label]) -> list[Any]:
    """Read values that come by label or in the order of the rows. Blanks become None."""
    if hasattr(given, "keys"):
        lookup = dict(given.items())
        if not any(label in lookup for label in labels):
            raise ValueError(f"no key of {name} is a label; the labels look like {labels[0]!r}")
        given = map(lookup.get, labels)
    values = [None if _is_missing(value) else value for value in given]
    if len(values) != len(labels):
        raise ValueError(f"{name} has {len(values):,} values for {len(labels):,} points")
    return values


def color_scale(values: FloatArray, norm: Normalize, cmap: str | Colormap) -> Coloring:
    known = np.isfinite(values)
    norm.autoscale_None(values[known] if known.any() else [0, 1])
    scale = ScalarMappable(norm, cmap)
    colors = np.where(known[:, None], scale.to_rgba(np.where(known, values, 0)), to_rgba(_MISSING))
    return Coloring(colors, np.where(known, 0, -1), scale=scale)


def _natural(value: Any) -> tuple[float, list[str | float], str]:
    """Sort numbers by value, and then text in any case, with "c2" before "c10"."""
    text = str(value)
    number = float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else np.inf
    parts = re.split(r"(\d+)", text.casefold())
    return number, [float(part) if at % 2 else part for at, part in enumerate(parts)], text


def _is_missing(value: Any) -> bool:
    if isinstance(value, Real):
        return not np.isfinite(float(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas' blanks


def _category_styles(codes: IntArray) -> tuple[FloatArray, IntArray]:
    known, markers = (codes >= 0) & (codes < _MOST_CATEGORIES), codes // len(PALETTE) % len(MARKERS)
    return _category_colors()[codes], np.where(known, markers, -1)


@functools.cache
def _category_colors() -> FloatArray:
    """Extend the palette, each time by the colour that looks least like any so far."""
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 16)] * 3), axis=-1).reshape(-1, 3)
    colors = np.vstack([to_rgba_array([_MISSING, _OTHERS, *PALETTE])[:, :3], grid])
    # Roughly perceptual: lightness, red against green, and yellow against blue.
    looks = colors @ np.array([LIGHTNESS, [0.6, -0.6, 0], [0.2, 0.2, -0.4]]).T
    chosen = list(range(2 + len(PALETTE)))
    gaps = np.linalg.norm(looks[:, None] - looks[chosen], axis=2).min(axis=1)
    gaps[(looks[:, 0] < 0.15) | (looks[:, 0] > 0.8)] = 0  # lost on paper, or like ink
    while len(chosen) < 2 + _MOST_CATEGORIES:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(looks - looks[chosen[-1]], axis=1))
    return to_rgba_array(colors[[*chosen[2:], 1, 0]])
