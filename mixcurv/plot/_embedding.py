"""Still pictures of embeddings and of hierarchies."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from mixcurv._checks import check_count, check_positive, check_up_to
from mixcurv._embedding import Embedding
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._convert import GraphLike
from mixcurv.plot._charts import View
from mixcurv.plot._colors import color_nodes
from mixcurv.plot._scene import Scene
from mixcurv.plot._subject import Drawable, Subject, as_embedding, choose_subject, read_edges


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
    result : Embedding, Hierarchy, or anything with ``to_embedding()``
        A `Hierarchy` needs no fit: it is laid out from its links, and a tree's edges never cross.
        So is a ``"hierarchy"`` fit with its data, unless ``view`` or ``factors`` asks for its
        points. A construction's own curvature would hide all but the nearest nodes, so its trees
        (the first four) are sketched at a weaker one.
    data : Graph, path, networkx graph or sparse matrix, optional
        Its edges are drawn, and nodes with more of them are larger. Up to 500 arrows get heads.
        Where edges would run solid, a random share is drawn, and the caption says so.
    color : str, sequence or mapping, optional
        One colour, a value for each point, or values by label. Text, booleans and up to 12
        different integers are categories; other numbers get a scale. Nodes without one are grey.
        Categories are sorted, or keep the order of a pandas ``Categorical``. By default, the two
        sides of a graph that was read with them.
    cmap : str or Colormap, optional
        The scale for numbers. By default it diverges from 0 if they have both signs.
    legend : bool or str
        Whether to explain the colours, or the title to do so under.
    labels : bool or list of labels, optional
        Whom to name. True names as many as fit, best connected first. The default tries all
        of up to 60 nodes and otherwise 40, but no bare numbers beyond 40 nodes. The terms of a
        hierarchy that has names are written by name.
    center : label, optional
        The node to put in the middle. For a hierarchy the default is its root.
    view : {"auto", "poincare", "equidistant"}
        An equidistant map shows each point at its true distance and direction from the centre, and
        shrinks distances around it in H. ``"auto"`` takes that where a Poincaré disk would show a
        rim, where a disk or a globe would show a speck, and for projections. For a hierarchy's
        layout it takes a disk whose rim is drawn inward.
    factors : int or list of int, optional
        Which to draw, counting from 0. The default is the first 12.
    ax : Axes, or one for each factor drawn, optional
    size : float, optional
        A typical node's area in square points, as in matplotlib's ``scatter``.
    opacity, edge_opacity : float, optional
        From 0 to 1. These and ``size`` by default suit the number of nodes and edges. With an
        ``edge_opacity``, crowded edges are not thinned, short of 200,000.
    zoom : float
        Magnifies the middle of each panel, where ``center`` is. At 1, a map fills its frame.
    name_groups : bool
        Write each category of ``color`` on its nodes and in their colour, in place of a legend.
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
    subject = _subject(result, data, center, over, view != "auto" or factors is not None)
    coloring = subject.coloring(color, cmap)
    scene = Scene(subject, coloring, False if name_groups and labels is None else labels, over)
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
    subject = _subject(result, data, center, over, view != "auto" or factor != 0)
    scene = Scene(subject, color_nodes(None, subject.embedding.labels, None), False, over)
    ((index, chart),) = scene.charts(view, check_count("factor", factor, 0))
    return chart.place(scene.embedding.space.split(scene.embedding.points)[index])[:, :2]


def _subject(
    result: Drawable,
    data: GraphLike | None,
    center: Label | None,
    over: Embedding | None,
    wants_points: bool,
) -> Subject:
    if over is None:
        return choose_subject(result, data, center, wants_points=wants_points)
    if as_embedding(result).space != as_embedding(over).space:
        raise ValueError(f"over must lie in the same space as the result, not in {over.space!r}")
    if center is not None:
        raise ValueError("center does not go with over, which sets the view")
    return Subject(as_embedding(result), read_edges(data))
