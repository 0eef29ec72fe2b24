"""Telling a file's format by its extension, or else by how it opens."""

import re
from typing import NamedTuple

from mixcurv.graphs._files.request import Request


class _Signs(NamedTuple):
    extensions: str
    opening: str = ""  # no table opens like this, and read as one it would give nonsense
    way_in: str = ""  # for a format that is not read, the Python that gives its graph


_XML = r"(?:<[?!][^>]*>\s*)*+"
_METIS = "networkit.nxadapter.nk2nx(networkit.readGraph(path, networkit.Format.METIS))"
RAGGED_ADVICE = (
    "If it is an adjacency list, use mc.as_graph(networkx.read_adjlist(path)), or for METIS "
    f"mc.as_graph({_METIS})"
)
_FORMATS = {
    "mtx": _Signs(".mtx", r"%+ ?MatrixMarket"),
    "newick": _Signs(
        ".newick .nwk .nex .nexus .nhx .tre .treefile",
        r"#NEXUS|(?:\[[^\]]*\]\s*)?\((?:(?:[^;]*+|(?:[^;'\[]++|'[^']*'|\[[^\]]*\])*+);[ \t]*$"
        r"|(?!.*\)[ \t;]*\()(?=.*,).*\)[^()\s]*\s*\Z)",  # or one line with no semicolon
    ),
    "dimacs": _Signs("", r"(?:(?:c|c[ \t].*|[#%].*)?\n)*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*$"),
    "pajek": _Signs("", r"(?:[ \t]*(?:%.*)?\n)*+\*(?:vertices|network|description|title)\b"),
    "obo": _Signs(".obo", r"(?:(?:!.*|[\w-]+: .*)?\n)*?(?:format-version:|\[Term\][ \t]*$)"),
    "obo-json": _Signs("", r'\{\s*(?:"[@\w]+"\s*:\s*"[^"]*",\s*)*"graphs"\s*:'),
    "owl": _Signs(".owl .rdf", r"(?:<[?!](?:[^>\[]|\[[^\]]*\])*+>\s*)*+<rdf:RDF\b"),
    "gml": _Signs(".gml", r"(?:(?:(?:creator|version|#).*)?\n)*+graph\s*\["),
    "graphml": _Signs(".graphml .xml", rf"(?=<[?!]){_XML}<(?!gexf)|<graphml\b"),
    "gexf": _Signs(".gexf", rf"{_XML}<gexf\b"),
    "npy": _Signs(".npy"),
    "JSON Lines": _Signs(".jsonl .ndjson", "", "pandas.read_json(path, lines=True)"),
    "Cytoscape JSON": _Signs(".cyjs", "", "networkx.cytoscape_graph(json.load(open(path)))"),
    "a JSON list": _Signs("", r"\[\s*[\[{]", "pandas.read_json(path)"),
    "JSON": _Signs(
        "",
        r'\{\s*"[^"]*"\s*:',
        'networkx.node_link_graph(data := json.load(open(path)), edges="links" if "links" in data '
        'else "edges")',
    ),
    "a multiline adjacency list": _Signs(
        "", r"#.*\n# GMT .*\n#.*\n.*\n.* \{", "networkx.read_multiline_adjlist(path)"
    ),
    "an adjacency list": _Signs(
        ".adjlist", r"#.*\n# GMT \w{3} \w{3} ", "networkx.read_adjlist(path)"
    ),
    "METIS": _Signs(".metis", "", _METIS),
    "Graphviz DOT": _Signs(
        ".dot .gv",
        r"(?://.*\n)*+(?:strict )?(?:di)?graph\b[^{\n]*\s*\{\s*$",
        "networkx.nx_pydot.read_dot(path)",
    ),
    "graph6": _Signs(".g6", ">>graph6<<", "networkx.read_graph6(path)"),
    "sparse6": _Signs(".s6", ">>sparse6<<", "networkx.read_sparse6(path)"),
    "LEDA": _Signs(".gw", r"(?:#.*\n)*+LEDA\.GRAPH", "networkx.read_leda(path)"),
    "UCINET DL": _Signs("", r"dl[\s,]+n\w?\s*=", "igraph.Graph.Read_DL(path)"),
    "LGL": _Signs(
        ".lgl",
        r"(?:# \S+\n(?:[^\W\d]\S*(?: [\d.e+-]+)?$\n?)++){2}",
        "igraph.Graph.Read_Lgl(path, directed=False)",
    ),
    "Cytoscape SIF": _Signs(
        ".sif",
        r"(?:\S+[ \t]+(?:pp|pd|interacts with)[ \t]+\S.*\n){2}",
        r'[(row[0], end) for line in open(path) for row in [line.strip().split("\t" if "\t" in '
        "line else None)] for end in row[2:]]",
    ),
    "Trivial Graph Format": _Signs(
        ".tgf",
        r"[01](?:[ \t]+[^\W\d].*)?\n(?:\d+(?:[ \t]+[^\W\d].*)?\n)++#\n",
        r'[row.split()[:2] for row in open(path).read().split("\n#")[1].strip().splitlines()]',
    ),
    "GDF": _Signs(
        ".gdf",
        "nodedef>",
        'pandas.read_csv(io.StringIO(open(path).read().split("edgedef>")[1]))'
        ".rename(columns=lambda name: name.split()[0])",
    ),
    "TSPLIB": _Signs(
        ".tsp .atsp",
        r"(?:\w+ *:.*\n)*?(?:EDGE_WEIGHT_TYPE *:|NODE_COORD_SECTION)",
        "tsplib95.load(path).get_graph()",
    ),
}
# Named only once a file proves to be no text, since tables are also saved as .xls.
_BINARY_FORMATS = {
    "Parquet": _Signs(".parquet .pq", way_in="pandas.read_parquet(path)"),
    "Arrow": _Signs(".arrow .feather", way_in="pandas.read_feather(path)"),
    "a workbook": _Signs(".xlsx .xlsm .xls .ods", way_in="pandas.read_excel(path)"),
    "a zip archive": _Signs(".zip", way_in="pandas.read_csv(path)"),
    "a NumPy archive": _Signs(".npz", way_in="scipy.sparse.load_npz(path)"),
    "AnnData": _Signs(".h5ad", way_in="mc.neighbor_graph(anndata.read_h5ad(path).X)"),
}


def find_format(request: Request) -> str | None:
    """Give the name of a format that is read, or None for a plain table."""
    # Options for a table say that it is one, whatever else it may look like.
    is_table = request.columns or request.skip or request.delimiter or request.header is not None
    formats = {name: signs for name, signs in _FORMATS.items() if not (is_table and signs.way_in)}
    name = _by_extension(formats, request)
    if name is None:
        try:
            text = "" if request.skip else request.text.lstrip()
        except ValueError:
            if binary := _by_extension(_BINARY_FORMATS, request):
                raise ValueError(_not_read(binary, _BINARY_FORMATS[binary])) from None
            raise
        openings = {name: signs.opening for name, signs in formats.items() if signs.opening}
        name = next((at for at in openings if re.match(openings[at], text, re.I | re.M)), None)
    if name and formats[name].way_in:
        advice = 'If it is a plain edge list, pass format="edges"'
        raise ValueError(f"{_not_read(name, formats[name])}. {advice}")
    return name


def _by_extension(formats: dict[str, _Signs], request: Request) -> str | None:
    return next((at for at in formats if request.extension in formats[at].extensions.split()), None)


def _not_read(name: str, signs: _Signs) -> str:
    return f"this looks like {name}, which is not read; in Python, use mc.as_graph({signs.way_in})"
