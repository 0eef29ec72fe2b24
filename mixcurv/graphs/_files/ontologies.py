"""Ontologies: OBO, OBO Graphs JSON, and OWL as RDF/XML.

obonet reads OBO too, but drops the qualifiers that make a link conditional, and misreads comments.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from mixcurv._checks import warn
from mixcurv.graphs._files.formats import find_format
from mixcurv.graphs._files.libraries import parsing
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._tables.relations import relation_name, wanted_relations

_TAG = re.compile(
    r"^[ \t]*(?:\[(\w+)\]|(id|alt_id|name|is_a|relationship|is_obsolete|replaced_by):"
    r"[ \t]*((?:\\.|[^!\\\n])*))",
    re.M,
)
_ESCAPE = re.compile(r"\\(.)")
_PURL = re.compile(r"https?://purl\.obolibrary\.org/obo/([A-Za-z]+)_(.+)")
_RDF, _OWL = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}", "{http://www.w3.org/2002/07/owl#}"
_RDFS = "{http://www.w3.org/2000/01/rdf-schema#}"


@dataclass
class _Term:
    id: str
    name: str = ""
    is_obsolete: bool = False
    links: list[tuple[str, str]] = field(default_factory=list)  # each a relation and a parent
    other_ids: list[str] = field(default_factory=list)
    successor: str = ""


def _obo_terms(request: Request) -> Iterator[_Term]:
    term = None
    for found in _TAG.finditer(request.text):
        if found[1]:
            if (term := _Term("") if found[1] == "Term" else None) is not None:
                yield term  # and its lines follow
            continue
        tag, words = found[2], re.split(r"(?<!\\)\{", found[3])[0].split()
        if term is None or not words:
            continue
        if tag == "name":
            name = re.sub(r'\s\{[^{}]*="[^{}]*\}\s*$', "", found[3]).strip()
            term.name = _ESCAPE.sub(lambda code: " " if code[1] in "ntW" else code[1], name)
        elif tag in ("is_a", "relationship"):
            if "gci_relation" not in found[3]:  # such a link holds only under its condition
                term.links.append(("is_a" if tag == "is_a" else words[0], words[-1]))
        elif tag == "alt_id":
            term.other_ids.append(words[0])
        elif tag == "is_obsolete":
            term.is_obsolete = words[0] == "true"
        else:
            setattr(term, "id" if tag == "id" else "successor", words[0])


def _short(address: str) -> str:
    return ":".join(found.groups()) if (found := _PURL.fullmatch(address)) else address


def _json_terms(request: Request) -> Iterator[_Term]:
    for graph in json.loads(request.text)["graphs"]:
        for node in graph.get("nodes", []):
            if node.get("type", "CLASS") == "CLASS":
                is_obsolete = bool(node.get("meta", {}).get("deprecated"))
                yield _Term(_short(node["id"]), node.get("lbl", ""), is_obsolete)
        for edge in graph.get("edges", []):
            if edge["pred"] not in ("subPropertyOf", "inverseOf", "type"):
                yield _Term(
                    _short(edge["sub"]), links=[(_short(edge["pred"]), _short(edge["obj"]))]
                )


def _owl_terms(request: Request) -> Iterator[_Term]:
    """Read the links that are stated. Those that only a reasoner would find are not."""

    def address(element: Any) -> str:
        given = next(filter(None, map(element.get, (f"{_RDF}about", f"{_RDF}resource"))), "")
        own = element.get(f"{_RDF}ID") and "#" + element.get(f"{_RDF}ID")
        return _short(given or own or (address(element[0]) if len(element) else ""))

    for element in ElementTree.fromstring(b"".join(request.blocks(30, 0))):
        is_class = element.tag in (f"{_OWL}Class", f"{_RDFS}Class")
        is_class |= any(address(x).endswith("#Class") for x in element.findall(f"{_RDF}type"))
        if not (is_class and (element.get(f"{_RDF}about") or element.get(f"{_RDF}ID"))):
            continue
        is_obsolete = element.findtext(f"{_OWL}deprecated") == "true"
        term = _Term(address(element), element.findtext(f"{_RDFS}label", ""), is_obsolete)
        for above in element.findall(f"{_RDFS}subClassOf"):
            if (rule := above.find(f"{_OWL}Restriction")) is None:
                term.links.append(("is_a", address(above)))
            elif (target := rule.find(f"{_OWL}someValuesFrom")) is not None:
                term.links.append((address(rule.find(f"{_OWL}onProperty")), address(target)))
        term.links = [link for link in term.links if link[1] and not link[1].endswith("owl#Thing")]
        yield term


_FORMATS = {
    "obo": ("OBO", _obo_terms),
    "obo-json": ("OBO Graphs JSON", _json_terms),
    "owl": ("OWL", _owl_terms),
}


def read_ontology(request: Request) -> Reading:
    """Read the links between terms that are not obsolete."""
    layout, parse = _FORMATS[str(request.format or find_format(request))]
    with parsing(layout):
        terms = [term for term in list(parse(request)) if term.id]
    obsolete = {term.id for term in terms if term.is_obsolete}
    living = [term for term in terms if term.id not in obsolete]
    names = dict.fromkeys((term.id for term in living), "") | {
        x.id: x.name for x in living if x.name
    }
    current = {term.id: term.successor for term in terms if term.id in obsolete}
    current |= {other: term.id for term in living for other in term.other_ids}
    wanted, links, unread = wanted_relations(request.relations), [], defaultdict(list)
    for term in living:
        for relation, parent in term.links:
            if relation_name(relation) in wanted:
                links.append(
                    (term.id, parent if parent in names else current.get(parent) or parent)
                )
            else:
                unread[relation_name(relation)].append(term.id)
    if not links:
        raise ValueError(
            f"cannot be read as {layout}: no term has a link by {' or '.join(sorted(wanted))}"
            + f"; relations= can choose among {list(unread)[:8]}" * bool(unread)
        )
    _point_out_gaps(names, links, unread)
    names |= {parent: "" for _, parent in links if parent not in names}
    index = {term: row for row, term in enumerate(names)}
    hierarchy = Hierarchy(list(names), [index[a] for a, _ in links], [index[b] for _, b in links])
    hierarchy.names = list(names.values()) if any(names.values()) else None
    return Reading(hierarchy, f"{layout}, by {' and '.join(sorted(wanted))}")


def _point_out_gaps(
    terms: Collection[str], links: list[tuple[str, str]], unread: dict[str, list[str]]
) -> None:
    if outside := sorted({parent for _, parent in links if parent not in terms}):
        warn(
            f"{len(outside):,} parent(s), such as {outside[0]!r}, are obsolete or not in the file, "
            "and were kept under their ids"
        )
    linked = {end for link in links for end in link}
    lone = {relation: len(set(own) - linked) for relation, own in unread.items()}
    if any(lone.values()):
        relation = max(lone, key=lone.__getitem__)
        warn(
            f"{lone[relation]:,} term(s) stand alone, since their links are by {relation}; to read "
            f"those too, pass relations={('is_a', relation)}"
        )
