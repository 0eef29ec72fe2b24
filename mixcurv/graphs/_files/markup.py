"""GraphML, GEXF and GML.

networkx reads these too, but holds all of an XML file in memory, drops nested graphs and some
default weights, reads GML's 1e-05 as 1, and refuses files for attributes that play no part here.
"""

import html
import re
from typing import Any
from xml.etree.ElementTree import ParseError, XMLParser

from mixcurv.graphs._attributes import Network
from mixcurv.graphs._files.request import Reading, Request, unexpected

_BYTES_PER_XML_BYTE = 12  # at the peak, for the tersest files
_SEVERAL_GRAPHS = "the file holds several graphs; save each on its own"
_GML_TOKEN = re.compile(r'#.*|"[^"]*"|[^\s\[\]"]+|\S')
_ENTITY = re.compile(r"&#?\w+;")


def _note(attributes: dict[str, str], key: str, value: str) -> None:
    """Set an attribute. One that has several values keeps them all, and so is no weight."""
    if attributes.setdefault(key, value) != value:
        attributes[key] += f" {value}"


class _XmlElements:
    """Takes the elements of GraphML or GEXF as they stream past."""

    def __init__(self) -> None:
        self.network, self.layout = Network(), ""
        self._open: list[tuple[str, dict[str, str]]] = []
        self._items: list[dict[str, str]] = []  # the attributes of each open node and edge
        self._titles: dict[tuple[str, str], str] = {}  # by what they are for, and their id
        self._text: list[str] = []
        self._n_graphs = 0

    def start(self, tag: str, given: dict[str, str]) -> None:
        name = tag.rpartition("}")[2]
        if not self._open:
            if name not in ("graphml", "gexf"):
                raise ValueError(f"of XML, only GraphML and GEXF are read, and this is {name!r}")
            self.layout = "GEXF" if name == "gexf" else "GraphML"
        elif name == "graph" and len(self._open) == 1:
            self._n_graphs += 1
            self.network.is_directed = "directed" in map(
                given.get, ("edgedefault", "defaultedgetype")
            )
            if self._n_graphs > 1:
                raise ValueError(_SEVERAL_GRAPHS)
        elif name == "hyperedge":
            raise ValueError("a hyperedge is not read; replace it with edges")
        elif name in ("node", "edge"):
            self._items.append({key: given[key] for key in ("label", "weight") if key in given})
            if name == "node":  # now, to come before the nodes within it
                self.network.add_node(given["id"], {})
        self._open.append((name, given))
        self._text.clear()

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, _: str) -> None:
        name, given = self._open.pop()
        parent, above = self._open[-1] if self._open else ("", {})
        text = "".join(self._text)
        if name == "node":
            self.network.add_node(given["id"], self._items.pop())
        elif name == "edge":
            self.network.add_edge(given["source"], given["target"], self._items.pop())
        elif name == "data" and parent in ("node", "edge") and text.strip():
            _note(self._items[-1], self._title(parent, given["key"]), text)
        elif name == "attvalue" and self._items:
            key = given.get("for") or given["id"]
            _note(self._items[-1], self._title(self._open[-2][0], key), given["value"])
        elif name in ("NodeLabel", "EdgeLabel") and self._items and text.strip():  # from yEd
            self._items[-1].setdefault("label", text)
        elif name == "default" and parent in ("key", "attribute"):
            above["default"] = text
        elif name in ("key", "attribute"):
            domain = given.get("for") or above.get("class", "all")
            title = given.get("attr.name") or given.get("title") or given["id"]
            self._titles[domain, given["id"]] = title
            if domain in ("edge", "all") and given.get("default", "").strip():
                self.network.defaults[title] = given["default"]

    def _title(self, domain: str, key: str) -> str:
        return self._titles.get((domain, key)) or self._titles.get(("all", key), key)


def read_xml(request: Request) -> Reading:
    parser = XMLParser(target=(elements := _XmlElements()))
    # XML declares its own encoding, and the parser overlooks that when it is given text.
    blocks: Any = [request.text] if request.encoding else request.blocks(_BYTES_PER_XML_BYTE, 0)
    try:
        for block in blocks:
            parser.feed(block)
        parser.close()
    except (LookupError, ParseError) as error:
        cause = f"an element lacks its {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"cannot be read as {elements.layout or 'XML'}: {cause}") from None
    if elements.layout == "GEXF" and "weight" in elements.network.attributes:
        elements.network.defaults.setdefault("weight", 1)  # which Gephi therefore leaves out
    return _finish(elements.network, elements.layout, request)


def read_gml(request: Request) -> Reading:
    network, declared, n_graphs = Network(), set(), 0
    path: list[str] = []
    item: dict[str, str] = {}
    key = ""
    for found in _GML_TOKEN.finditer(request.text):
        if (token := found[0])[0] == "#":
            continue
        if not key and token[0].isidentifier():
            key = token
            continue
        if key and token == "[":
            path.append(key.lower())
            if (n_graphs := n_graphs + (path == ["graph"])) > 1:
                raise ValueError(_SEVERAL_GRAPHS)
        elif key and token not in ']"':
            network.is_directed |= (path, key, token) == (["graph"], "directed", "1")
            if len(path) == 2:
                _note(item, key, _ENTITY.sub(lambda code: html.unescape(code[0]), token.strip('"')))
        elif key or token != "]" or not path:
            raise unexpected(found, "GML")
        else:
            if path == ["graph", "node"]:
                if "id" not in item or item["id"] in declared:
                    raise unexpected(found, "GML, since the node before it has no id of its own")
                declared.add(item["id"])
                network.add_node(item["id"], item)
            elif path == ["graph", "edge"]:
                if not item.keys() >= {"source", "target"}:
                    raise unexpected(found, "GML, since the edge before it lacks an end")
                network.add_edge(item.pop("source"), item.pop("target"), item)
            path.pop()
            item = item if len(path) > 1 else {}
        key = ""
    if path:
        raise ValueError("the GML's brackets are not all closed; is the file cut short?")
    if unknown := network.rows.keys() - declared:
        raise ValueError(f"an edge ends at {min(map(str, unknown))!r}, and no node has that id")
    return _finish(network, "GML", request)


def _finish(network: Network, layout: str, request: Request) -> Reading:
    weight = network.find_weight(request.weights, request.columns)
    graph = network.edges(weight, request.weights)
    return Reading(graph, f"{layout}, with weights from {weight!r}" if weight else layout)
