"""Pictures of how well a fit went."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from mixcurv._checks import as_floats, check_count
from mixcurv._labels import covering_rows
from mixcurv._result import ResultLike, as_result
from mixcurv._types import FloatArray, Seed
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.plot._figure import INK, PALETTE, chart_axes, figure_of, plain_legend

_SOURCES = 128  # at a time; each costs a search of the graph
_FEW_VALUES = 200  # of the true distance; dots would pile up on so few
_DASHES = ("-", "--", ":", "-.")


def distances(
    result: ResultLike,
    data: GraphLike,
    samples: int = 20_000,
    *,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Figure:
    """Plot embedded against true distance. A perfect embedding lies on the diagonal.

    Parameters
    ----------
    result : Embedding, a construction, or anything with ``labels`` and ``distances(sources)``
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    samples : int
        The most pairs to draw. If there are more, the title says that these are a sample: they
        start from 128 random nodes, or as many more as it takes.
    seed : int or Generator
    ax : Axes, optional

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [2]])
    >>> mc.plot.distances(line, mc.graphs.cycle(3)).axes[0].get_title()
    '3 pairs, distortion 0.333'
    """
    points, graph, rng = as_result(result, data), as_graph(data), np.random.default_rng(seed)
    rows, order = covering_rows(result.labels, graph.labels), rng.permutation(graph.n_nodes)
    samples, turns, found = check_count("samples", samples), np.argsort(order), np.empty((2, 0))
    for start in range(0, graph.n_nodes, _SOURCES):
        sources = order[start : start + _SOURCES]
        true = graph.distance_rows(sources)
        is_pair = (turns > turns[sources, None]) & (true > 0) & (true < np.inf)
        pairs = np.flatnonzero(is_pair)
        pairs = rng.choice(pairs, min(samples + 1, len(pairs)), replace=False)
        at, targets = np.divmod(pairs, graph.n_nodes)
        embedded = points.distance_rows(rows[sources])[at, rows[targets]]
        found = np.hstack([found, [true[at, targets], embedded]])
        if found.shape[1] > samples:
            break
    if not (count := found.shape[1]):
        raise ValueError("there is nothing to draw: no two nodes are a positive distance apart")
    x, y = found[:, rng.choice(count, min(samples, count), replace=False)]
    ax = chart_axes(ax)
    drawn = "sampled pairs" if count > samples else "pairs"
    ax.set_title(f"{len(x):,} {drawn}, distortion {np.abs(y / x - 1).mean():.3g}", fontsize=11)
    ax.set(xlabel="true distance", ylabel="embedded distance")
    if 1 < len(values := np.unique(x)) <= min(_FEW_VALUES, len(x) / 4):
        x = x + np.diff(values).min() * rng.uniform(-0.25, 0.25, len(x))
        ax.set_xlabel("true distance (equal ones spread sideways)")
    opacity = float(np.clip(15 / np.sqrt(len(x)), 0.05, 0.8))
    ax.scatter(x, y, s=4 + 16 * opacity, c=PALETTE[0], alpha=opacity, lw=0, rasterized=True)
    ax.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    ax.set(xlim=0, ylim=0)
    return figure_of(ax)


def history(results: Any, *, ax: Axes | None = None) -> Figure:
    """Plot the training loss of one fit, or of several.

    Parameters
    ----------
    results : Embedding, list of them, or mapping from names to them
        A list's curves are named by signature. An array of losses may stand for an embedding.
    ax : Axes, optional

    Examples
    --------
    >>> figure = mc.plot.history({"fast": [1, 0.2, 0.1], "slow": [1, 0.7, 0.5]})
    >>> len(figure.axes[0].lines)
    2
    """
    named: list[tuple[Any, Any]] = [(None, results)]
    if isinstance(results, Mapping):
        named = list(results.items())
    elif isinstance(results, list | tuple) and all(hasattr(fit, "space") for fit in results):
        named = [(fit.space.signature, fit) for fit in results]
    curves = [_losses(fit) for _, fit in named]
    if not curves:
        raise ValueError("there is no fit to draw")
    ax = chart_axes(ax)
    lines = []
    for index, losses in enumerate(curves):
        lap, hue = divmod(index, len(PALETTE))
        progress = np.linspace(0, 1, len(losses))
        lines += ax.plot(progress, losses, _DASHES[lap % len(_DASHES)], color=PALETTE[hue])
    ax.set(xlabel="share of the run", ylabel="loss", xlim=(0, 1))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    least, most = min(map(np.min, curves)), max(map(np.max, curves))
    if 0 < 10 * least < most:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
    if named[0][0] is not None:
        plain_legend(ax, lines, [name for name, _ in named])
    return figure_of(ax)


def _losses(fit: Any) -> FloatArray:
    losses = as_floats("a history", getattr(fit, "history", fit))
    if losses.ndim != 1 or not len(losses):
        raise ValueError(
            f"a history is a row of losses, but this has shape {losses.shape}; only a trained "
            "embedding has one"
        )
    return losses
