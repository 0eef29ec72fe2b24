"""Reading graphs from files: the options, and the choice of a reader."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mixcurv._checks import check_choice, check_count
from mixcurv._types import FilePath
from mixcurv.graphs._edges import EdgeList, Weights
from mixcurv.graphs._files import (
    libraries,
    markup,
    matrix,
    newick,
    numbered,
    ontologies,
)
from mixcurv.graphs._files.edge_list import konect_kind, read_edge_list
from mixcurv.graphs._files.features import read_features
from mixcurv.graphs._files.formats import RAGGED_ADVICE, find_format
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.table import SPACES, Table, read_table
from mixcurv.graphs._files.taxonomy import read_taxonomy_table
from mixcurv.graphs._finish import Wishes, describe
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._hierarchy import Arrows, Hierarchy
from mixcurv.graphs._objects import edges_from_sparse, graph_from_array
from mixcurv.graphs._tables.features import looks_like_features
from mixcurv.graphs._tables.relations import Relations
from mixcurv.graphs._tables.sheet import Columns, check_columns

_TABLE_FORMATS = ("edges", "matrix", "adjacency", "phylip", "condensed", "features")
_READERS: dict[str, Callable[[Request], Reading]] = {
    "dimacs": numbered.read_dimacs,
    "gexf": markup.read_xml,
    "gml": markup.read_gml,
    "graphml": markup.read_xml,
    "mtx": libraries.read_matrix_market,
    "newick": newick.read_tree,
    "npy": libraries.read_npy,
    **dict.fromkeys(("obo", "obo-json", "owl"), ontologies.read_ontology),
    "pajek": numbered.read_pajek,
}
FORMATS = (*_TABLE_FORMATS, *_READERS)
_TABLE_OPTIONS = ("columns", "header", "delimiter", "comments")


def read_graph(
    path: FilePath,
    *,
    weights: Weights = None,
    largest_component: bool = False,
    format: str | None = None,
    columns: Sequence[str | int] | None = None,
    header: bool | None = None,
    skip: int = 0,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    encoding: str | None = None,
    leaves_only: bool = False,
    scale: bool | None = None,
    bipartite: bool | None = None,
    directed: bool | None = None,
    features: Any = None,
) -> Graph:
    """Read an edge list, a distance matrix, a tree or a network file.

    The extension or the opening line gives the format. Any other file is a plain table: a
    distance matrix if it is square or triangular with a zero diagonal, and else an edge list.
    Where a file could mean two things, an error or a warning names the option that settles it.

    Parameters
    ----------
    path : str or Path
        A name that ends in ``.gz``, ``.bz2`` or ``.xz`` is unpacked.
    weights : {"length", "strength", "measured", "ignore"}, optional
        What an edge's weight w means: length w, length 1/w, a measurement of its ends' distance,
        or nothing. Measured pairs are fitted and scored as they are, and no path is taken; they may
        be the cells of a labelled table of any shape. Left out,
        weights are lengths, and unequal ones draw a warning.
    largest_component : bool
        Keep only the largest connected component.
    format : str, optional
        For a table, ``"edges"``, ``"matrix"`` (of distances), ``"adjacency"``, ``"phylip"``,
        ``"condensed"``, or ``"features"`` for a row of numbers an item, through `neighbor_graph`.
        Otherwise ``"dimacs"``, ``"gexf"``, ``"gml"``, ``"graphml"``, ``"mtx"``,
        ``"newick"`` (NEXUS too), ``"npy"``, ``"obo"``, ``"obo-json"``, ``"owl"`` or ``"pajek"``.
    columns : sequence of str or int, optional
        The source, the target and perhaps the weight, by name or by position from 0. In GraphML,
        GEXF and GML only the third counts, and names an edge attribute. With ``format="features"``,
        the features.
    header : bool, optional
        Whether the first row names the columns. Left out, it does if it has known names, or text
        above a column of numbers.
    skip : int
        How many lines to pass over at the top of a table.
    delimiter : str, optional
        One character, where ``" "`` is any run of spaces and tabs. Left out, it is the first of
        tab, semicolon and comma that half the lines have, or else spaces.
    decimal : {".", ","}, optional
        The decimal mark. When it is given, the other may separate thousands.
    comments : str, optional
        The characters that start a comment line, by default ``"#%"``; ``""`` for none.
    encoding : str, optional
        By default UTF-8, or what an XML file declares.
    leaves_only : bool
        For a Newick tree, give the matrix of distances between its leaves.
    scale : bool, optional
        For rows of features, as in `neighbor_graph`.
    bipartite, directed, features
        As in `as_graph`.

    Returns
    -------
    Graph
        Its labels are text as typed, in the order of the file; 0 to n − 1 for a plain matrix.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("roads.csv").write_text("From;To;Length\\nnew york;boston;3,5\\nboston;salem;0,5")
    >>> graph = mc.read_graph("roads.csv", weights="length")
    >>> graph.labels, graph.distances(["new york"])
    (['new york', 'boston', 'salem'], array([[0. , 3.5, 4. ]]))
    """
    return read_file(
        path,
        Wishes(weights, largest_component, bipartite, directed, features),
        format=format,
        columns=columns,
        header=header,
        skip=skip,
        delimiter=delimiter,
        decimal=decimal,
        comments=comments,
        encoding=encoding,
        leaves_only=leaves_only,
        scale=scale,
    ).graph


def read_file(path: FilePath, wishes: Wishes, **options: Any) -> Reading:
    """Read a graph, and say how its file was understood."""
    request = Request(Path(path).expanduser(), wishes.weights, wishes.bipartite, **options)
    _check_options(request)
    if not request.path.exists() and str(path) == request.path.stem:
        raise FileNotFoundError(
            f"there is no file {str(path)!r}; a named data set comes from mixcurv.datasets.load"
        )
    try:
        found = _choose_reader(request)(request)
        graph = wishes.build(found.graph)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    is_listed = isinstance(found.graph, EdgeList)
    weights = found.graph.meaning(wishes.weights, wishes.bipartite) if is_listed else None
    return found._replace(graph=wishes.settle(graph, found.doubt), weights=weights)


def read_hierarchy(
    path: FilePath,
    *,
    arrows: Arrows = "up",
    names: bool = False,
    relations: Relations = None,
    columns: Columns = None,
    header: bool | None = None,
    skip: int = 0,
    delimiter: str | None = None,
    comments: str | None = None,
    encoding: str | None = None,
    features: Any = None,
) -> Hierarchy:
    """Read an ontology (OBO, OBO Graphs JSON, or OWL as RDF/XML), a Newick tree, or a table.

    A table may have children and their parents, paths from the root, a column for each level, or
    codes that extend each other. Its columns show which, by the rules in "Your own data".
    Obsolete terms are left out, and so is a link that a chain of others implies.

    Parameters
    ----------
    path : str or Path
    arrows : {"up", "down"}
        ``"down"`` if a table has the parent first. A header such as ``id,parent_id`` settles it.
        A parent that is empty, NA, NULL or the child itself marks a root.
    names : bool
        Label the terms by name, in place of their ids.
    relations : str or sequence of str, optional
        The kinds of link that lead to a parent, such as ``("is_a", "part_of")``. By default, is-a.
    columns : sequence of str or int, optional
        Two are the children and their parents, one has paths or codes, and more are levels.
    header, skip, delimiter, comments, encoding
        As in `read_graph`.
    features
        As in `as_graph`. By default, the terms' names.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("kinds.csv").write_text("id,parent\\nanimal,\\ndog,animal")
    >>> mc.hierarchies.read("kinds.csv").roots
    ['animal']
    """
    options = {"columns": columns, "header": header, "skip": skip, "delimiter": delimiter}
    found = read_hierarchy_file(
        path, arrows, **options, comments=comments, encoding=encoding, relations=relations
    ).graph
    found = describe(found, features)
    if names:
        found.label_by_name()
    return found


def read_hierarchy_file(path: FilePath, arrows: Arrows, **options: Any) -> Reading:
    request = Request(Path(path).expanduser(), **options)
    _check_options(request)
    check_choice("arrows", arrows, ("up", "down"))
    try:
        if (reader := _choose_reader(request)) is _read_table:
            return read_taxonomy_table(request, arrows)
        if reader is newick.read_tree:
            return newick.read_rooted_tree(request)
        if reader is not ontologies.read_ontology:
            raise ValueError("read this format with networkx, and pass the DiGraph to as_hierarchy")
        return reader(request)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _check_options(request: Request) -> None:
    check_count("skip", request.skip, 0)
    if request.format is not None:
        check_choice("format", request.format, FORMATS)
    if request.decimal is not None:
        check_choice("decimal", request.decimal, (".", ","))
    if not isinstance(request.header, bool | None):
        raise TypeError(f"header must be True or False, not {request.header!r}; see also skip")
    for name in ("delimiter", "comments", "encoding"):
        if not isinstance(getattr(request, name), str | None):
            raise TypeError(f"{name} must be a string, not {getattr(request, name)!r}")
    if request.delimiter is not None and not re.fullmatch(r'[^"\r\n]', request.delimiter):
        raise ValueError(f"delimiter must be one character, not {request.delimiter!r}")
    check_columns(request.columns)


def _choose_reader(request: Request) -> Callable[[Request], Reading]:
    name = request.format or find_format(request)
    if name in ("adjacency", "matrix", "condensed") and request.extension in (".npy", ".mtx"):
        name = request.extension[1:]
    given = [option for option in _TABLE_OPTIONS if getattr(request, option) is not None]
    given += ["skip"] * bool(request.skip)
    if request.leaves_only and name != "newick":
        raise ValueError("leaves_only is an option for Newick trees, and this is none")
    if name == "features":
        return read_features
    if request.scale is not None:
        raise ValueError('scale is an option for format="features"')
    if name not in _READERS:
        return _read_table
    if unused := [x for x in given if x != "columns" or name not in ("gexf", "gml", "graphml")]:
        raise ValueError(f"{unused[0]} is an option for plain tables, and this is read as {name}")
    return _READERS[name]


def _read_table(request: Request) -> Reading:
    table = read_table(request)
    if request.columns is not None and request.format not in (None, "edges"):
        raise ValueError(
            f'columns is an option for edges and features, not for format="{request.format}"'
        )
    is_marked = (konect_kind(table) or table.names) and not request.format
    if request.format == "edges" or request.columns or is_marked:
        return read_edge_list(table, request)
    if request.format == "condensed":
        distances = matrix.read_condensed(table, request)
        return Reading(graph_from_array(distances, None, request.weights), "condensed distances")
    is_measured = request.weights == "measured" and request.format in (None, "matrix")
    if request.format == "phylip" or (request.header is None and matrix.is_phylip(table)):
        table, shape = matrix.unwrap_phylip(table)
        layout = f"PHYLIP, {shape.describe()}"
    elif is_measured and (graph := matrix.read_measured(table, request)):
        return Reading(graph, "a labelled table of measurements")
    elif squared := matrix.square_by_labels(table, request):
        (table, shape), layout = squared, "a labelled matrix"
    elif found := matrix.find_shape(table, request):
        shape, layout = found, found.describe()
    elif request.format is None:
        return _read_unannounced_edges(table, request)
    else:
        raise ValueError(
            f"the table is no square or triangular matrix: it has {len(table.lines):,} rows, and "
            f"line {table.numbers[0]} has {len(table.split(table.lines[0])):,} cell(s)"
        )
    values, labels = matrix.read_matrix(table, shape, request)
    if request.format == "adjacency":
        return Reading(
            edges_from_sparse(values, labels, request.weights, request.bipartite),
            f"{layout} of weights",
        )
    try:
        return Reading(graph_from_array(values, labels, request.weights), layout)
    except ValueError as error:
        hint = '; if the table is an edge list, pass format="edges"' * (len(values) <= 3)
        raise ValueError(f"{error}{hint}") from None


def _read_unannounced_edges(table: Table, request: Request) -> Reading:
    """Read edges, and say what else the table may be if it is no edge list."""
    top, *rows = [cells for _, cells in table.sample] or [[]]
    if looks_like_features(top, rows):
        raise ValueError(
            'this looks like a row of features for each item: pass format="features". If it '
            'lists edges, pass format="edges", and if it holds distances from its rows to its '
            'columns, weights="measured"'
        )
    try:
        return read_edge_list(table, request)
    except ValueError as error:
        is_ragged = table.delimiter == SPACES and len({*map(len, [top, *rows])}) > 1
        if not (is_ragged or request.extension == ".graph"):
            raise
        raise ValueError(f"{error}. {RAGGED_ADVICE}") from None
