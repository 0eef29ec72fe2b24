"""A page on which an embedding or a hierarchy can be explored. Its parts are in ``page/``."""

import base64
import html
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, to_hex
from numpy.typing import ArrayLike

from mixcurv._archive import replace_atomically
from mixcurv._labels import column_values, is_table, table_columns
from mixcurv._types import FilePath, Label
from mixcurv.geometry._frames import unit_coordinates
from mixcurv.geometry._signature import SIGNS
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.plot._charts import Chart
from mixcurv.plot._colors import Coloring, values_by_row
from mixcurv.plot._scene import Scene
from mixcurv.plot._subject import Drawable, Subject, choose_subject
from mixcurv.plot._trees import REACH

_MOST_EDGES = 2_000_000  # 21 MB of the file
_MOST_CELLS = 20_000_000
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.*)";\n', re.MULTILINE)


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
            f'<iframe srcdoc="{html.escape(self._html)}" sandbox="allow-scripts allow-downloads" '
            'title="Embedding" style="width: 100%; height: 680px; border: 0"></iframe>'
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
    table: Any = None,
) -> Page:
    """Make a page on which the space itself can be dragged, with a map for each factor.

    Dragging applies an isometry, so whatever lay on the rim of a hyperbolic disk or behind a sphere
    can be brought to the middle. A chosen node's values and neighbours are listed beside the map.
    A lasso, a search or an entry of the legend selects nodes, which can be saved as CSV.

    Parameters
    ----------
    result, data, color, cmap, center, factors
        As in `embedding`.
    title : str
    table : DataFrame or dict of columns, optional
        Values to show and to save with each node. Its rows are found by pandas' index or by a
        column of labels; with neither, they are in the order of the points.

    Examples
    --------
    >>> tree = mc.graphs.tree()
    >>> mc.plot.interactive(mc.embed(tree, "H2", seed=0), tree).save("tree.html")
    """
    subject = choose_subject(result, data, center, wants_points=factors is not None)
    labels, count = subject.embedding.labels, len(subject.embedding.space.factors)
    coloring = subject.coloring(color, cmap)
    charts = Scene(subject, coloring, False).charts("auto", factors)
    shown = np.random.default_rng(0).permutation(len(subject.edges))[:_MOST_EDGES]
    notes = [subject.note] * bool(subject.note)
    if len(shown) < len(subject.edges):
        notes.append(f"a random {len(shown):,} of {len(subject.edges):,} edges")
    if factors is None and len(charts) < count:
        notes.append(f"the first {len(charts)} of {count} factors; choose others with factors=")
    columns = _read_table(table, labels)
    if len(coloring.values) and coloring.values not in columns.values():
        name = getattr(color, "name", None) or ("group" if coloring.categories else "value")
        columns = {f"{name} (colour)" if name in columns else str(name): coloring.values, **columns}
    order = subject.by_turns(np.argsort(-subject.importance, kind="stable"))
    ids = list(map(str, labels))
    content = {
        "title": str(title),
        "notes": notes,
        "labels": ids,
        "names": None if subject.names == ids else subject.names,
        "nameOrder": _encode(order[subject.has_name[order]], "<i4"),
        "center": subject.center,
        "isHierarchy": isinstance(subject.graph, Hierarchy),
        "isDirected": subject.is_directed,
        "isLaidOut": subject.is_laid_out,
        "edges": _encode(subject.edges[shown], "<i4"),
        "isExtra": _encode(subject.is_extra[shown], "u1"),
        "columns": [_column(name, values) for name, values in columns.items()],
        "colorColumn": next(
            (at for at, values in enumerate(columns.values()) if values == coloring.values), None
        ),
        "panels": [_panel(subject, index, chart) for index, chart in charts],
        **_key(coloring),
    }
    # Without a "<", no label can end the script or open a comment.
    return Page(_template().replace("{{content}}", json.dumps(content).replace("<", "\\u003c")))


def _part(name: str) -> str:
    return (resources.files(__package__) / "page" / name).read_text("utf-8")


def _template() -> str:
    """Join the modules into one script, each after those that it imports."""
    scripts: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in scripts:
            for imported in _IMPORT.findall(source := _part(name)):
                add(imported)
            scripts[name] = _IMPORT.sub("", source).replace("\nexport ", "\n")

    add("main.js")
    page = _part("page.html").replace("{{style}}", _part("page.css"))
    return page.replace("{{script}}", "\n".join(scripts.values()))


def _encode(array: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.asarray(array).astype(dtype).tobytes()).decode()


def _panel(subject: Subject, index: int, chart: Chart) -> dict[str, Any]:
    """Give a tree's edges, or else each point's direction and distance from the centre."""
    factor, embedding = chart.factor, subject.embedding
    name = chart.name + f" (a projection: {chart.kept:.0%} of the variance)" * (factor.dim > 2)
    panel: dict[str, Any] = {
        "name": "" if subject.is_laid_out else name,
        "sign": SIGNS[factor.kind],
        "isCircle": (factor.kind, factor.dim) == ("S", 1),
    }
    if tree := subject.trees.get(index):
        panel["tree"] = {
            "parents": _encode(tree.parents, "<i4"),
            "lengths": _encode(np.minimum(tree.lengths, REACH), "<f8"),
            "angles": _encode(tree.angles, "<f8"),
            "places": _encode(tree.places, "<i4"),
        }
        return panel
    points = embedding.space.split(embedding.points)[index]
    local = unit_coordinates(SIGNS[factor.kind], chart.center, points) @ chart.basis
    return panel | {"coordinates": _encode(np.pad(local, [(0, 0), (0, 2 - local.shape[1])]), "<f8")}


def _read_table(table: Any, labels: list[Label]) -> dict[str, Sequence[Any]]:
    if table is None:
        return {}
    if not (is_table(table) or isinstance(table, Mapping)):
        raise TypeError(
            f"table must be a DataFrame or a dict of columns, not a {type(table).__name__}"
        )
    if is_table(table):
        names, columns = table_columns(table)
        if len(table) * len(names) > _MOST_CELLS:
            raise ValueError(f"a page holds {_MOST_CELLS:,} values; pass fewer of table's columns")
        table = _by_label(table, dict(zip(names, map(column_values, columns), strict=True)), labels)
    for name, column in table.items():
        if isinstance(column, str) or not np.iterable(column):
            raise TypeError(f"table[{name!r}] must be a column of values, not {column!r}")
    return {str(name): values_by_row(f"table[{name!r}]", table[name], labels) for name in table}


def _by_label(table: Any, columns: dict[Label, list[Any]], labels: list[Label]) -> dict[Label, Any]:
    """Key the rows by the index or the first column that names most nodes, if any names one."""
    known, index = set(labels), list(table.index) if hasattr(table, "iloc") else []
    candidates = [index, *list(columns.values())[:1]]
    if index == list(range(len(table))):  # pandas' default, which loses a tie
        candidates.reverse()
    distinct = [keys for keys in candidates if len(set(map(str, keys))) == len(table)]
    keys = max(distinct, key=lambda keys: sum(map(known.__contains__, keys)), default=[])
    if known.isdisjoint(keys):
        if index and index != list(range(len(table))) and labels != list(range(len(table))):
            raise ValueError(
                f"table's index must hold labels, each once; they look like {labels[0]!r}"
            )
        return columns
    return {
        name: dict(zip(keys, values, strict=True))
        for name, values in columns.items()
        if values is not keys
    }


def _column(name: str, values: Sequence[Any]) -> dict[str, Any]:
    """Give each different text once, since most columns repeat themselves."""
    texts: dict[str, int] = {"": 0}
    codes = [texts.setdefault("" if x is None else str(x), len(texts)) for x in values]
    return {"name": name, "texts": list(texts), "codes": _encode(codes, "<i4")}


def _key(coloring: Coloring) -> dict[str, Any]:
    palette, entries = np.unique(
        np.round(255 * coloring.colors[:, :3]), axis=0, return_inverse=True
    )
    key: dict[str, Any] = {
        "palette": palette.astype(int).tolist(),
        "entries": _encode(entries, "<u2"),
        "markers": _encode(coloring.markers, "i1"),
        "categories": list(map(str, coloring.categories)),
        "codes": _encode(coloring.codes, "i1"),
    }
    if (scale := coloring.scale) is not None:
        ends = scale.get_clim()
        stops = [to_hex(color) for color in scale.to_rgba(np.linspace(*ends, 9))]
        key["scale"] = {"ends": [f"{end:.3g}" for end in ends], "stops": stops}
    return key
