"""Telling a file's format by its extension, or else by how it opens."""

import re
from typing import NamedTuple

from mixcurv.graphs._files.request import Request


class _Signs(NamedTuple):
    extensions: str
    opening: str = ""  # no table opens like this, and read as one it would give nonsense


_XML = r"(?:<[?!][^>]*>\s*)*+"
_RECIPES = 'the chapter "Your own data" has a line of Python for it'
RAGGED_ADVICE = f"If it is an adjacency list or from METIS, {_RECIPES}"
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
    "features": _Signs(".h5ad"),
}
_NOT_READ = {
    "JSON Lines": _Signs(".jsonl .ndjson"),
    "Cytoscape JSON": _Signs(".cyjs"),
    "a JSON list": _Signs("", r"\[\s*[\[{]"),
    "JSON": _Signs("", r'\{\s*"[^"]*"\s*:'),
    "a multiline adjacency list": _Signs("", r"#.*\n# GMT .*\n#.*\n.*\n.* \{"),
    "an adjacency list": _Signs(".adjlist", r"#.*\n# GMT \w{3} \w{3} "),
    "METIS": _Signs(".metis"),
    "Graphviz DOT": _Signs(".dot .gv", r"(?://.*\n)*+(?:strict )?(?:di)?graph\b[^{\n]*\s*\{\s*$"),
    "graph6": _Signs(".g6", ">>graph6<<"),
    "sparse6": _Signs(".s6", ">>sparse6<<"),
    "LEDA": _Signs(".gw", r"(?:#.*\n)*+LEDA\.GRAPH"),
    "UCINET DL": _Signs("", r"dl[\s,]+n\w?\s*="),
    "LGL": _Signs(".lgl", r"(?:# \S+\n(?:[^\W\d]\S*(?: [\d.e+-]+)?$\n?)++){2}"),
    "Cytoscape SIF": _Signs(".sif", r"(?:\S+[ \t]+(?:pp|pd|interacts with)[ \t]+\S.*\n){2}"),
    "Trivial Graph Format": _Signs(
        ".tgf", r"[01](?:[ \t]+[^\W\d].*)?\n(?:\d+(?:[ \t]+[^\W\d].*)?\n)++#\n"
    ),
    "GDF": _Signs(".gdf", "nodedef>"),
    "TSPLIB": _Signs(".tsp .atsp", r"(?:\w+ *:.*\n)*?(?:EDGE_WEIGHT_TYPE *:|NODE_COORD_SECTION)"),
    "OWL or SKOS as Turtle": _Signs(".ttl", r"(?:(?:#.*)?\n)*+@prefix\b"),
}
# Named only once a file proves to be no text, since tables are also saved as .xls.
_BINARY = {
    "Parquet": _Signs(".parquet .pq"),
    "Arrow": _Signs(".arrow .feather"),
    "a workbook": _Signs(".xlsx .xlsm .xls .ods"),
    "a zip archive": _Signs(".zip"),
    "a NumPy archive": _Signs(".npz"),
}


def find_format(request: Request) -> str | None:
    """Give the name of a format that is read, or None for a plain table."""
    # Options for a table say that it is one, whatever else it may look like.
    is_table = request.columns or request.skip or request.delimiter or request.header is not None
    formats = _FORMATS if is_table else _FORMATS | _NOT_READ
    name = _by_extension(formats, request)
    if name is None:
        try:
            text = "" if request.skip else request.text.lstrip()
        except ValueError:
            if binary := _by_extension(_BINARY, request):
                raise ValueError(
                    f"this looks like {binary}, which is not read; {_RECIPES}"
                ) from None
            raise
        openings = {name: signs.opening for name, signs in formats.items() if signs.opening}
        name = next((at for at in openings if re.match(openings[at], text, re.I | re.M)), None)
    if name in _NOT_READ:
        advice = 'If it is a plain edge list, pass format="edges"'
        raise ValueError(f"this looks like {name}, which is not read; {_RECIPES}. {advice}")
    return name


def _by_extension(formats: dict[str, _Signs], request: Request) -> str | None:
    return next((at for at in formats if request.extension in formats[at].extensions.split()), None)
