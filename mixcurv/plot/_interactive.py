"""A page on which an embedding can be moved, zoomed and searched."""

import base64
import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, to_hex
from numpy.typing import ArrayLike

from mixcurv._archive import replace_atomically
from mixcurv._types import FilePath, FloatArray, Label
from mixcurv.geometry._frames import unit_coordinates
from mixcurv.geometry._signature import SIGNS
from mixcurv.graphs._convert import GraphLike
from mixcurv.plot._charts import Chart
from mixcurv.plot._colors import Coloring, color_nodes
from mixcurv.plot._embedding import Drawable, Scene, points_to_draw, root_of


@dataclass(frozen=True)
class Page:
    """What `interactive` gives. A notebook shows it as a cell's last value."""

    _html: str = field(repr=False)

    def save(self, path: FilePath) -> None:
        """Write one HTML file, which needs no network."""
        if Path(path).suffix.lower() not in ("", ".html", ".htm"):
            raise ValueError(f"{path} must end in .html; for a picture, use plot.embedding")
        with replace_atomically(path) as file:
            file.write(self._html.encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self._html)}" sandbox="allow-scripts" title="Embedding" '
            'style="width: 100%; height: 640px; border: 0"></iframe>'
        )


def interactive(
    result: Drawable,
    data: GraphLike | None = None,
    *,
    color: Any = None,
    cmap: str | Colormap | None = None,
    center: Label | None = None,
    factors: int | Iterable[int] | None = None,
    title: str = "",
) -> Page:
    """Make a page with a panel for each factor, on which the space itself can be dragged.

    Dragging applies an isometry, so whatever lay on the rim of a hyperbolic disk or behind a sphere
    can be brought to the middle. The wheel zooms. A click, a box drawn with Shift, a search or an
    entry of the legend selects nodes in all panels at once.

    Parameters
    ----------
    result, data, color, cmap, center, factors
        As in `embedding`.
    title : str

    Examples
    --------
    >>> tree = mc.graphs.tree()
    >>> mc.plot.interactive(mc.embed(tree, "H2", seed=0), tree).save("tree.html")
    """
    center = root_of(result, data) if center is None else center
    embedding = points_to_draw(result, center)
    coloring = color_nodes(color, embedding.labels, cmap)
    scene, parts = (
        Scene(embedding, data, coloring, False, center),
        embedding.space.split(embedding.points),
    )
    content = {
        "title": str(title),
        "note": scene.note.strip(),
        "labels": list(map(str, embedding.labels)),
        "colors": _encode(np.round(255 * coloring.colors), "u1"),
        "edges": _encode(scene.edges, "<i4"),
        "panels": [_panel(chart, parts[index]) for index, chart in scene.charts("auto", factors)],
        **_key(coloring),
    }
    template = resources.files(__package__).joinpath("interactive.html").read_text("utf-8")
    # Without a "<", no label can end the script or open a comment.
    return Page(template.replace("{{content}}", json.dumps(content).replace("<", "\\u003c")))


def _encode(array: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.asarray(array).astype(dtype).tobytes()).decode()


def _panel(chart: Chart, points: FloatArray) -> dict[str, Any]:
    """Give each point's direction and distance from the centre, in radii."""
    factor = chart.factor
    local = unit_coordinates(SIGNS[factor.kind], chart.center, points) @ chart.basis
    return {
        "name": chart.name
        + f" (a projection: {chart.kept:.0%} of the variance)" * (factor.dim > 2),
        "sign": SIGNS[factor.kind],
        "isCircle": (factor.kind, factor.dim) == ("S", 1),
        "coordinates": _encode(np.pad(local, [(0, 0), (0, 2 - local.shape[1])]), "<f8"),
    }


def _key(coloring: Coloring) -> dict[str, Any]:
    key: dict[str, Any] = {"categories": list(map(str, coloring.categories))}
    key["codes"] = _encode(coloring.codes, "i1")
    if (scale := coloring.scale) is not None:
        ends = scale.get_clim()
        stops = [to_hex(color) for color in scale.to_rgba(np.linspace(*ends, 9))]
        key["scale"] = {"ends": [f"{end:.3g}" for end in ends], "stops": stops}
    return key
