"""Pictures of a graph's curvature."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from mixcurv._checks import as_floats
from mixcurv._embed import embed
from mixcurv._labels import covering_rows
from mixcurv._types import Label, Seed
from mixcurv.curvature import SignatureEstimate, node_xi, sample_sectional
from mixcurv.curvature._estimate import estimate_signature
from mixcurv.geometry import Space
from mixcurv.geometry._space import as_space
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.plot._colors import color_scale
from mixcurv.plot._figure import PALETTE, chart_axes, figure_of, plain_legend, signed
from mixcurv.plot._scene import Scene
from mixcurv.plot._subject import Drawable, Subject, as_embedding

_SAMPLES = 100_000
_TAIL = 0.002  # the share of the samples that may fall off the axis
_EXACT_WORK = 2e9  # nodes × edges; a few seconds
_SAMPLES_A_NODE = 64
_SATURATED = 0.02  # the share of the nodes that may lie past the ends of the colour scale


def xi_histogram(
    data: Any,
    space: Space | str | None = None,
    *,
    seed: Seed = 0,
    progress: bool | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the distribution of a graph's ξ against that of a product's sectional curvature.

    Parameters
    ----------
    data : SignatureEstimate, graph or array of samples
        A graph is passed to `estimate_signature`, which measures lengths in mean edges.
    space : Space or signature, optional
        The default is the estimate; for bare samples, no model is drawn.
    seed : int or Generator
    progress : bool, optional
    ax : Axes, optional

    Examples
    --------
    >>> mc.plot.xi_histogram(mc.graphs.ring_of_trees()).savefig("xi.png")
    """
    rng, unit = np.random.default_rng(seed), 1.0
    if isinstance(data, np.ndarray | list) and np.ndim(data) == 1:
        samples = [as_floats("the samples", data)]
    else:
        if not isinstance(data, SignatureEstimate):
            data = estimate_signature(data, samples=_SAMPLES, seed=rng, progress=progress)
        samples, space, unit = [data.xi], space or data.space, data.unit
    if not len(samples[0]):
        raise ValueError("there are no samples of ξ to draw")
    names = ["ξ of the graph"]
    if space is not None:
        space = as_space(space)
        samples.append(sample_sectional(space, _SAMPLES, seed=rng) * unit**2)
        names.append(f"planes of {space.signature} ({', '.join(map(signed, space.curvatures))})")
    # A round width puts 0 and ±1, where ξ piles up, in the middle of their bins.
    reach = max(1.0, *(np.quantile(np.abs(values), 1 - _TAIL) for values in samples))
    width = np.ceil(reach / 1.5) / 10
    steps = np.ceil(reach / width)
    bins = (np.arange(-steps, steps + 2) - 0.5) * width
    ax = chart_axes(ax)
    styles: list[dict[str, Any]] = [{"fill": True, "alpha": 0.75}, {"linewidth": 2}]
    handles = [
        ax.stairs(np.histogram(values, bins)[0] / len(values), bins, color=color, **style)
        for values, color, style in zip(samples, PALETTE, styles, strict=False)
    ]
    ax.set(xlabel="curvature" + ", with lengths in mean edges" * (unit != 1), ylabel="share")
    ax.margins(y=0.25)  # room for the legend
    plain_legend(ax, handles, names, loc="upper left")
    return figure_of(ax)


def xi_graph(
    data: GraphLike,
    result: Drawable | None = None,
    *,
    labels: bool | Iterable[Label] | None = None,
    seed: Seed = 0,
    progress: bool | None = None,
    ax: Axes | Iterable[Axes] | None = None,
) -> Figure:
    """Draw a graph with each node coloured by its ξ: blue where it branches, red on cycles.

    Leaves have no ξ, and are grey. Large graphs take 64 samples a node in place of exact means.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    result : Embedding, optional
        Where to put the nodes. By default the graph is embedded in the plane.
    labels, ax
        As in `embedding`.
    seed : int or Generator
    progress : bool, optional

    Examples
    --------
    >>> space = mc.Space("H2")
    >>> layout = mc.Embedding(space, space.random_points(40, seed=0))
    >>> mc.plot.xi_graph(mc.graphs.ring_of_trees(), layout).savefig("xi.png")
    """
    graph = as_graph(data)
    is_large = graph.adjacency is not None and graph.n_nodes * graph.n_edges > _EXACT_WORK
    means = node_xi(graph, _SAMPLES_A_NODE if is_large else None, seed=seed, progress=progress)
    if result is None:
        result = embed(graph, "E2", objective="stress", seed=seed, progress=progress)
    points = as_embedding(result)
    values = np.full(len(points), np.nan)
    values[covering_rows(points.labels, graph.labels)] = means
    norm = CenteredNorm(halfrange=float(np.nanquantile(np.abs(means), 1 - _SATURATED)) or 1.0)
    scene = Scene(Subject(points, graph), color_scale(values, norm, "coolwarm"), labels)
    return scene.draw_figure("auto", None, "ξ", ax)
