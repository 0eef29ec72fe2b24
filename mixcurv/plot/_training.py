"""Pictures of an embedding as it is trained."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from mixcurv._checks import check_positive
from mixcurv.graphs._convert import GraphLike
from mixcurv.plot._charts import View
from mixcurv.plot._colors import color_nodes
from mixcurv.plot._figure import INK, figure_of, new_figure, release
from mixcurv.plot._scene import Scene
from mixcurv.plot._subject import Subject, as_embedding, read_edges

_MOST_STILLS = 8
_STILL_INCHES = 2.7


class _Film:
    """Moments of one fit, drawn on the last one's charts so that only the points move."""

    def __init__(
        self,
        states: Iterable[Any],
        data: GraphLike | None,
        color: Any,
        cmap: str | Colormap | None,
        view: View,
        factors: int | Iterable[int] | None,
    ) -> None:
        states = list(states)
        if not states:
            raise ValueError("there are no states; collect them with embed(callback=states.append)")
        self.frames = [as_embedding(getattr(state, "embedding", state)) for state in states]
        self.captions = [
            f"step {state.step:,}" if hasattr(state, "step") else f"{place + 1} of {len(states)}"
            for place, state in enumerate(states)
        ]
        last = self.frames[-1]
        if any(
            (frame.labels, frame.space.signature) != (last.labels, last.space.signature)
            for frame in self.frames
        ):
            raise ValueError("the states must come from one fit, with one signature and labels")
        subject = Subject(last, read_edges(data))
        self.scene = Scene(subject, color_nodes(color, last.labels, cmap), False)
        self.charts = self.scene.charts(view, factors)
        self.corners = []
        for index, chart in self.charts:
            places = np.vstack(
                [
                    replace(chart, factor=frame.space.factors[index]).place(
                        frame.space.split(frame.points)[index]
                    )[:, :2]
                    for frame in self.frames
                ]
            )
            chart.reach = np.hypot(*places.T).max()
            self.corners.append([places.min(axis=0), places.max(axis=0)])

    def draw(self, axes: Sequence[Axes], moment: int) -> None:
        frame = self.frames[moment]
        parts = frame.space.split(frame.points)
        for ax, (index, chart), corners in zip(axes, self.charts, self.corners, strict=True):
            ax.clear()
            ax.update_datalim(corners)
            self.scene.draw(ax, replace(chart, factor=frame.space.factors[index]), parts[index])


class _Animation(FuncAnimation):
    def _repr_html_(self) -> str:
        return self.to_jshtml(default_mode="once")


def stills(
    states: Iterable[Any],
    data: GraphLike | None = None,
    *,
    color: Any = None,
    cmap: str | Colormap | None = None,
    legend: bool | str = True,
    view: View = "auto",
    factors: int | Iterable[int] | None = None,
) -> Figure:
    """Draw moments of a fit side by side: a column for each, and a row for each factor.

    Parameters
    ----------
    states : list
        What `embed` passed to its callback, or embeddings. Of more than eight, eight evenly spaced
        ones are drawn.
    data, color, cmap, legend, view, factors
        As in `embedding`.

    Examples
    --------
    >>> space = mc.Space("H2xS1")
    >>> growing = [mc.Embedding(space, space.random_points(9, scale=s, seed=0)) for s in (1, 2, 3)]
    >>> len(mc.plot.stills(growing).axes)
    6
    """
    states = list(states)
    moments = np.linspace(0, len(states) - 1, min(len(states), _MOST_STILLS)).round().astype(int)
    film = _Film([states[moment] for moment in moments], data, color, cmap, view, factors)
    rows, columns = len(film.charts), len(moments)
    figure = new_figure(columns * _STILL_INCHES, rows * (_STILL_INCHES + 0.6))
    grid = figure.subplots(rows, columns, squeeze=False)
    for moment, axes in enumerate(grid.T):
        film.draw(axes, moment)
        axes[0].set_title(f"{film.captions[moment]}\n{axes[0].get_title()}", fontsize=11, color=INK)
    film.scene.add_key(list(grid.flat), legend, owns_figure=True)
    return figure


def animation(
    states: Iterable[Any],
    data: GraphLike | None = None,
    *,
    color: Any = None,
    cmap: str | Colormap | None = None,
    legend: bool | str = True,
    view: View = "auto",
    factors: int | Iterable[int] | None = None,
    fps: float = 8,
) -> FuncAnimation:
    """Animate a fit. The result plays in a notebook, and ``save("fit.gif")`` writes it.

    Parameters
    ----------
    states : list
        What `embed` passed to its callback, or embeddings: a frame for each.
    data, color, cmap, legend, view, factors
        As in `embedding`.
    fps : float
        Frames a second.

    Examples
    --------
    >>> space = mc.Space("H2")
    >>> growing = [mc.Embedding(space, space.random_points(9, scale=s, seed=0)) for s in (1, 2)]
    >>> mc.plot.animation(growing).save("growing.gif", writer="pillow")
    """
    interval = 1000 / check_positive("fps", fps)
    film = _Film(states, data, color, cmap, view, factors)
    axes = film.scene.new_panels(len(film.charts), legend)
    film.scene.add_key(axes, legend, owns_figure=True)
    figure = figure_of(axes[0])
    release(figure)

    def draw(moment: int) -> list[Axes]:
        film.draw(axes, moment)
        figure.suptitle(film.captions[moment], color=INK)
        return axes

    draw(-1)
    figure.draw_without_rendering()
    figure.set_layout_engine(None)  # or the panels would jitter as their titles change
    return _Animation(figure, draw, len(film.frames), interval=interval)
