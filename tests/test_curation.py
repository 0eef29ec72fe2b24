"""Missing and mistaken parents, from a link model of a hierarchy with its names."""

import csv
from itertools import product

import pytest

import mixcurv as mc
from mixcurv.cli import main

SHADES, BEASTS = ["red", "black", "white", "golden"], ["fox", "bear", "heron", "trout", "moth"]
LINKS = [
    *[(tree, "tree") for tree in ("oak", "elm", "ash", "yew")],
    *[(beast, "animal") for beast in BEASTS],
    *[(f"{shade} animal", "animal") for shade in SHADES],
    *[(f"{a} {b}", parent) for a, b in product(SHADES, BEASTS) for parent in (f"{a} animal", b)],
]
LOST, WRONG = ("black heron", "black animal"), ("golden fox", "tree")
SPOILED = [link for link in LINKS if link != LOST] + [WRONG]


def named(links, *more):
    names = {term: term for link in [*links, more] for term in link}
    return mc.hierarchies.as_hierarchy(links, features=names)


def test_a_lost_parent_and_a_wrong_one_lead_their_lists():
    terms = named(SPOILED)
    emb = mc.embed(terms, objective="links", seed=0)
    assert mc.statistics.predict_links(emb, terms, 1, source=LOST[0])[0][:2] == LOST
    assert mc.statistics.doubtful_links(emb, terms, 1)[0][:2] == WRONG
    for child, parent, _ in mc.statistics.predict_links(emb, terms, 10**4):
        assert parent not in [child, *terms.ancestors(child), *terms.descendants(child)]


def test_a_term_filed_under_one_wrong_parent_is_doubted():
    terms = named([link for link in LINKS if link[0] != WRONG[0]] + [WRONG])
    emb = mc.embed(terms, objective="links", seed=0)
    assert WRONG in [link[:2] for link in mc.statistics.doubtful_links(emb, terms, 5)]


def test_a_new_term_goes_beside_its_namesakes_and_not_under_them():
    fit = mc.embed(named(LINKS), objective="links", seed=0)
    terms = named(LINKS, "grey heron", "pale grey heron")
    grown = mc.add_nodes(fit, terms, seed=0)
    assert mc.statistics.predict_links(grown, terms, 1, source="grey heron")[0][1] == "heron"


def test_a_new_term_is_placed_by_its_name_after_saving(tmp_path):
    mc.embed(named(LINKS), objective="links", seed=0).save(tmp_path / "fit.npz")
    terms = named(LINKS, "little golden moth")
    grown = mc.add_nodes(mc.load(tmp_path / "fit.npz"), terms, seed=0)
    found = mc.statistics.predict_links(grown, terms, 1, source="little golden moth")
    assert found[0][1] == "golden moth"


@pytest.fixture
def ontology(tmp_path):
    ids = {term: f"Z:{row}" for row, term in enumerate(named(SPOILED).labels)}
    stanzas = [
        f"[Term]\nid: {ids[term]}\nname: {term}\n"
        + "".join(f"is_a: {ids[parent]}\n" for child, parent in SPOILED if child == term)
        for term in ids
    ]
    (tmp_path / "zoo.obo").write_text("\n".join(stanzas))
    return str(tmp_path / "zoo.obo")


def test_the_command_lists_both_kinds_by_name(ontology, tmp_path, capsys):
    assert main(["links", ontology, "--top", "5"]) == 0
    missing, doubtful = capsys.readouterr().out.split("Doubtful links")
    assert "\tblack animal (Z:" in missing and "\ttree (Z:" in doubtful
    output = tmp_path / "out.csv"
    assert main(["links", ontology, "--source", LOST[0], "--output", str(output)]) == 0
    first = next(csv.DictReader(output.read_text("utf-8-sig").splitlines()))
    assert (first["link"], first["child_name"], first["parent_name"]) == ("missing", *LOST)
