"""Making figures, and the look that they share."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

INK, MUTED, FAINT, PAPER = "#22262b", "#5f6873", "#d5dae0", "#f7f9fb"
ACCENT = "#d55e00"
# Okabe and Ito's colours, less the faint yellow, which colour-blind readers can tell apart; then
# five more, since in a dense map a marker's shape is too small to see.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#262626",
    "#6a3d9a", "#a6c22e", "#8c510a", "#b2003c", "#7fe0c9",
)  # fmt: skip
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
CHART_SIZE = (5.6, 3.8)
_LONGEST_LABEL = 32


class Picture(Figure):
    """A figure that a notebook shows once, whether or not it is a cell's last value."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, bytes]:
        if _is_inline():
            release(self)
            return {}
        image = io.BytesIO()
        self.savefig(image, format="png")
        return {"image/png": image.getvalue()}

    def show(self, warn: bool = True) -> None:
        """Hand the figure to pyplot, and show it."""
        if self.canvas.manager is None:
            pyplot.figure(FigureClass=lambda *_, **__: self)  # type: ignore[arg-type]
        pyplot.show()


def _is_inline() -> bool:
    # Reading the setting in the usual way would choose a backend, and perhaps open a display.
    return "inline" in str(matplotlib.rcParams._get("backend"))


def new_figure(width: float, height: float) -> Figure:
    """Leave the figure to pyplot only in a notebook, which closes it at the end of the cell."""
    # A plain constrained layout pushes the titles of square panels off the page.
    if _is_inline():
        return pyplot.figure(figsize=(width, height), layout="compressed", FigureClass=Picture)
    return Picture(figsize=(width, height), layout="compressed")


def release(figure: Figure) -> None:
    """Keep a notebook from showing the figure when the cell ends."""
    if figure.canvas.manager is not None:
        pyplot.close(figure)


def given_axes(ax: Axes | Iterable[Axes], count: int) -> list[Axes]:
    axes = list(np.ravel(np.array(ax, object)))
    if not all(isinstance(one, Axes) for one in axes):
        raise TypeError(f"ax must be matplotlib axes, not {ax!r}")
    if len(axes) != count:
        raise ValueError(
            f"there are {count} panel(s) to draw, but ax holds {len(axes)}"
            + "; pass axes for each factor, or choose one with factors=" * (count > 1)
        )
    return axes


def chart_axes(ax: Axes | None) -> Axes:
    """Give the axes of a picture that has one panel and ordinary scales."""
    ax = new_figure(*CHART_SIZE).add_subplot() if ax is None else given_axes(ax, 1)[0]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure  # a subfigure's root, and a figure's self


def shorten(label: object) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def signed(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}".replace("-", "−")


def plain_legend(
    parent: Any, handles: Sequence[Artist], names: Sequence[object], **options: Any
) -> Legend:
    """Make a legend whose names stay text, even with dollar signs or a leading underscore."""
    legend = parent.legend(handles, ["x"] * len(handles), frameon=False, fontsize=9, **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shorten(name), **PLAIN_TEXT)
    return legend
