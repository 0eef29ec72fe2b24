"""What each node is like: the ``features`` of a graph, as rows whose products are similarities."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._labels import LabelIndex, as_label_list, is_table
from mixcurv._types import BoolArray, IntArray, Label
from mixcurv.graphs._features import annotated_rows, as_feature_table
from mixcurv.graphs._graph import Graph, require_edges
from mixcurv.graphs._sources.features import squared_norms
from mixcurv.graphs._tables.features import filled_matrix, sort_columns
from mixcurv.graphs._tables.names import is_title_name
from mixcurv.graphs._tables.sheet import Frame, Sheet

_NAME_WORDS = 12  # longer texts are compared by words, and shorter ones by pieces of words
_SPARSE = 0.25  # the share of filled cells below which a table holds counts of things


def with_features(graph: Graph, given: Any) -> Graph:
    """Describe the nodes. A label that has features and no edge becomes one."""
    require_edges(graph, "features=")
    keys, rows = _keys_and_rows(given, graph)
    if keys is None:
        keys = _labels_in_order(graph, rows.shape[0])
    places, new = _match(graph, keys)
    is_blank = places < 0
    if is_blank.any() and not any(np.array_equal(is_blank, side) for side in _each_side(graph)):
        if graph.sides is not None and is_blank[graph.sides].all() != is_blank[~graph.sides].all():
            is_blank &= graph.sides != is_blank[graph.sides].all()
        raise ValueError(
            f"features has no row for {is_blank.sum():,} node(s), such as "
            f"{graph.labels[is_blank.argmax()]!r}; its own labels look like {keys[0]!r}"
        )
    described = graph.with_nodes(list(new.values())) if new else copy.copy(graph)
    order = np.r_[places, list(new)].astype(int)
    described.features = sparse.diags_array((order >= 0).astype(np.float32)) @ rows[order]
    if new and graph.sides is not None:
        described.sides = np.r_[graph.sides, _new_sides(described, graph.sides, places >= 0)]
    return described


def _each_side(graph: Graph) -> list[BoolArray]:
    return [] if graph.sides is None else [graph.sides, ~graph.sides]


def _labels_in_order(graph: Graph, count: int) -> list[Label]:
    groups = [np.ones(graph.n_nodes, bool), *_each_side(graph)]
    if len(fitting := [group for group in groups if group.sum() == count]) != 1:
        raise ValueError(
            f"features has {count:,} rows for {graph.n_nodes:,} nodes; give one for each label, in "
            "their order, or pass a DataFrame indexed by label"
        )
    return [graph.labels[row] for row in np.flatnonzero(fitting[0])]


def _match(graph: Graph, keys: list[Label]) -> tuple[IntArray, dict[int, Label]]:
    """Give each node's row or −1, and the new labels of the other rows. 7 matches "7"."""
    index, labels = LabelIndex(keys), graph.labels
    is_paired = graph.sides is not None and all(isinstance(label, tuple) for label in labels)
    side = None
    if is_paired and not isinstance(keys[0], tuple):
        side = _described_side(labels, set(map(str, keys)))
        labels = [own[1] if own[0] == side else None for own in graph.labels]  # type: ignore[index]
    as_text = {str(key): row for row, key in enumerate(keys)}
    places = np.array([index.get(label, as_text.get(str(label), -1)) for label in labels])
    is_text = all(isinstance(label, str | None) for label in labels)
    unused = np.setdiff1d(np.arange(len(keys)), places).tolist()
    new = {row: str(keys[row]) if is_text else keys[row] for row in unused}
    return places, new if side is None else {row: (side, label) for row, label in new.items()}


def _described_side(labels: list[Any], keys: set[str]) -> str:
    own: dict[str, set[str]] = {}
    for side, label in labels:
        own.setdefault(side, set()).add(str(label))
    # The side that the rows fit most closely; each may have rows to spare, or lack some.
    first, second = sorted(own, key=lambda side: len(own[side] ^ keys))
    if len(own[first] ^ keys) == len(own[second] ^ keys):
        raise ValueError(
            f"features may be of {first!r} or of {second!r}; key them by (side, label)"
        )
    return first


def _new_sides(graph: Graph, sides: BoolArray, is_described: BoolArray) -> BoolArray:
    """Give a new node the side that its label names, or else the one that it resembles more."""
    groups, new = [is_described & ~sides, is_described & sides], slice(len(sides), None)
    if all(isinstance(label, tuple) for label in graph.labels):
        names = np.array([str(label[0]) for label in graph.labels])  # type: ignore[index]
        return names[new] == names[sides.argmax()]
    if not (groups[0].any() and groups[1].any()):
        return np.full(graph.n_nodes - len(sides), groups[1].any())
    first, second = (graph.features[np.flatnonzero(group)].mean(axis=0) for group in groups)
    return graph.features[new] @ (second - first) > 0


def _keys_and_rows(given: Any, graph: Graph) -> tuple[list[Label] | None, Any]:
    if hasattr(given, "obs_names"):
        return as_label_list(given.obs_names), _from_numbers(
            as_feature_table(annotated_rows(given)[0])
        )
    if isinstance(given, Sheet) or is_table(given):
        return _from_sheet(Frame(given) if is_table(given) else given, graph)
    keys = None
    if hasattr(given, "keys") and not sparse.issparse(given):
        keys, given = as_label_list(given.keys()), [value for _, value in given.items()]
        if not keys:
            raise ValueError("features is empty")
    if not sparse.issparse(given) and not np.iterable(given):
        raise TypeError(
            "features must be a DataFrame, an array, a sparse matrix, a mapping from label to "
            f"text, or a file, not a {type(given).__name__}"
        )
    if not sparse.issparse(given) and any(isinstance(value, str) for value in given):
        return keys, from_texts(list(given), keys or range(len(given)))
    names = keys or (graph.labels if np.shape(given)[0] == graph.n_nodes else None)
    if np.ndim(given) == 1:
        given = np.reshape(given, (-1, 1))
    return keys, _from_numbers(as_feature_table(given, names))


def plain_labels(graph: Graph) -> set[str]:
    """Give the labels as a table would spell them, without their sides."""
    return {str(label[-1] if isinstance(label, tuple) else label) for label in graph.labels}


def titles_of(graph: Graph, given: Any) -> dict[Label, str]:
    """Give nodes' names, if a table of features has a column of titles beside the labels."""
    if not (isinstance(given, Sheet) and given.names):
        return {}
    _, ids, texts = sort_columns(given)
    keys, column = _find_keys(given, graph, ids + texts)
    named = [at for at in texts if at != column and is_title_name(given.names[at])]
    named = [at for at in named if not given.names[at].lower().endswith(("description", "label"))]
    if not (named and keys):
        return {}
    titles, places = given.columns(named[:1])[0], _match(graph, keys)[0].tolist()
    return {x: titles[row] for x, row in zip(graph.labels, places, strict=True) if row >= 0}


def _find_keys(
    sheet: Sheet, graph: Graph, named: list[int]
) -> tuple[list[Label] | None, int | None]:
    """Rows are found by pandas' index, or else by the column that holds the nodes' labels."""
    known = plain_labels(graph)
    keys, column = (sheet.index if isinstance(sheet, Frame) else None), None
    is_indexed = isinstance(sheet, Frame) and sheet.is_indexed
    if not (isinstance(sheet, Frame) and is_indexed and sheet.index_name):
        tried = list(dict.fromkeys([0] * (not is_indexed) + named)) if sheet.width > 1 else []
        for at, cells in zip(tried, sheet.columns(tried), strict=True):
            distinct = set(map(str, cells))
            if len(distinct) == len(cells) and 2 * len(distinct & known) > min(
                len(cells), len(known)
            ):
                keys, column = cells, at
                break
        if keys is None:
            keys, column = sheet.columns([0])[0], 0
        elif not is_indexed and known.isdisjoint(map(str, keys)):
            keys = None
    return keys, column


def _from_sheet(sheet: Sheet, graph: Graph) -> tuple[list[Label] | None, Any]:
    """Text and numbers count alike."""
    values, ids, texts = sort_columns(sheet)
    keys, column = _find_keys(sheet, graph, ids + texts)
    values, texts = ([at for at in kind if at != column] for kind in (values, texts))
    parts = []
    if texts:
        rows = zip(*sheet.columns(texts), strict=True)
        parts.append(from_texts([" ".join(map(str, row)) for row in rows], ()))
    if values:
        parts.append(_from_numbers(filled_matrix(sheet, values)))
    if not parts:
        raise ValueError("features has labels, and nothing beside them")
    return keys, _unit(sparse.hstack([*map(sparse.csr_array, parts)]).tocsr()) if parts[
        1:
    ] else parts[0]


def from_texts(texts: list[Any], keys: Sequence[Label]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    for key, text in zip(keys, texts, strict=False):
        if not isinstance(text, str):
            raise ValueError(f'the features of {key!r} are {text!r:.40}, and no text; "" is none')
    if not any(any(map(str.isalnum, text)) for text in texts):
        raise ValueError("features has no word")
    pieces: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (3, 4)}
    if np.median([len(text.split()) for text in texts]) > _NAME_WORDS:
        pieces = {"token_pattern": r"\w+"}
    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **pieces)
    return sparse.csr_array(vectorizer.fit_transform(texts))


def _from_numbers(table: Any) -> Any:
    """Weigh counts by TF-IDF. Put measurements in standard units, so that no column rules."""
    from sklearn.feature_extraction.text import TfidfTransformer

    if sparse.issparse(table) or np.count_nonzero(table) < _SPARSE * table.size:
        table = sparse.csr_array(table)
        table.eliminate_zeros()
        if (table.data > 0).all() and not (table.data % 1).any():
            table = sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(table))
        return _unit(table)
    table = table - table.mean(axis=0)
    spreads = table.std(axis=0)
    # With a constant beside them, the cosine of even one column falls with distance.
    return _unit(np.c_[table / np.where(spreads, spreads, 1), np.ones(len(table))])


def _unit(rows: Any) -> Any:
    norms = np.sqrt(squared_norms(rows))
    return (sparse.diags_array(1 / np.where(norms, norms, 1)) @ rows).astype(np.float32)
