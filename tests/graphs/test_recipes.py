"""Each line that the book gives for a format that is not read, on a file of that format."""

import io
import json
import re
from pathlib import Path

import igraph
import networkx
import pandas
import pytest
import rdflib
import scipy

import mixcurv as mc

CHAPTER = (Path(__file__).parents[2] / "book/own-data.md").read_text("utf-8")
SECTION = CHAPTER.split("## Other formats")[1].split("\n## ")[0]
RECIPES = dict(re.findall(r"^\| ([^,|]+)[^|]* \| `(.*\(.*)` \|$", SECTION, re.M))
PATH = networkx.path_graph(4)
ADJACENCY = networkx.adjacency_matrix(PATH)
TABLE = pandas.DataFrame(PATH.edges, columns=["source", "target"])
# A path of four nodes: the file's name, and its text or what writes it.
FILES = {
    "Parquet": ("a.parquet", TABLE.to_parquet),
    "Arrow": ("a.feather", TABLE.to_feather),
    "a workbook": ("a.xlsx", lambda path: TABLE.to_excel(path, index=False)),
    "a zip archive": ("a.zip", lambda path: TABLE.to_csv(path, index=False)),
    "a NumPy archive": ("a.npz", lambda path: scipy.sparse.save_npz(path, ADJACENCY)),
    "JSON Lines": ("a.jsonl", TABLE.to_json(orient="records", lines=True)),
    "a JSON list": ("a.json", TABLE.to_json(orient="records")),
    "JSON": ("a.json", json.dumps(networkx.node_link_data(PATH, edges="links"))),
    "Cytoscape JSON": ("a.cyjs", json.dumps(networkx.cytoscape_data(PATH))),
    "Cytoscape SIF": ("a.sif", "b pp a c\nc pp d\n"),
    "an adjacency list": ("a.adjlist", lambda path: networkx.write_adjlist(PATH, path)),
    "a multiline adjacency list": ("a.txt", lambda x: networkx.write_multiline_adjlist(PATH, x)),
    "METIS": ("a.metis", "% a path\n4 3\n2\n1 3\n2 4\n3\n"),
    "Graphviz DOT": ("a.dot", "graph {\na -- b;\nb -- c;\nc -- d;\n}\n"),
    "graph6": ("a.g6", lambda path: networkx.write_graph6(PATH, path)),
    "sparse6": ("a.s6", lambda path: networkx.write_sparse6(PATH, path)),
    "LEDA": ("a.gw", "LEDA.GRAPH\nstring\nint\n-2\n4\n|{a}|\n|{b}|\n|{c}|\n|{d}|\n3\n"
             "1 2 0 |{1}|\n2 3 0 |{1}|\n3 4 0 |{1}|\n"),
    "UCINET DL": ("a.dl", "DL n=4\nformat = edgelist1\ndata:\n1 2\n2 3\n3 4\n"),
    "LGL": ("a.lgl", "# b\na\nc\n# c\nd\n"),
    "Trivial Graph Format": ("a.tgf", "1 a\n2 b\n3 c\n4 d\n#\n1 2\n2 3 x\n3 4\n"),
    "GDF": ("a.gdf", "nodedef>name VARCHAR\na\nedgedef>node1 VARCHAR,node2 VARCHAR\na,b\nb,c\nc,d"),
    "TSPLIB": ("a.tsp", "NAME: a\nNODE_COORD_SECTION\n1 0 0\n2 0 1\n3 0 2\n4 0 3\nEOF"),
    "OWL or SKOS as Turtle": ("a.ttl", f"@prefix r: <{rdflib.RDFS}> .\n" + "".join(
        f"<x:{a}> r:subClassOf <x:{b}> .\n" for a, b in PATH.edges)),
}  # fmt: skip


@pytest.mark.parametrize("kind", sorted({*RECIPES, *FILES}))
def test_a_refused_file_is_read_by_its_line(kind, tmp_path):
    name, content = FILES[kind]
    path = str(tmp_path / name)
    content(path) if callable(content) else Path(path).write_text(content)
    with pytest.raises(ValueError, match=f"looks like {kind}, which is not read.*Your own data"):
        mc.read_graph(path)
    known = {x.__name__: x for x in (igraph, io, json, networkx, pandas, rdflib, scipy, Path)}
    data = eval(RECIPES[kind], known | {"mc": mc, "path": path})
    graph = mc.as_graph(data, weights=None if kind == "TSPLIB" else "ignore")
    assert sorted(graph.distances().sum(axis=1)) == [4, 4, 6, 6]
