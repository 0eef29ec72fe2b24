"""OBO, OBO Graphs JSON and OWL."""

import json

import pytest

import mixcurv as mc

ANIMAL = "[Term]\nid: X:1\nname: animal\n"
DOG = "[Term]\nid: X:2\nname: dog\n"


def read(tmp_path, text, name="terms.obo", **options):
    (tmp_path / name).write_text(text)
    terms = mc.hierarchies.read(tmp_path / name, **options)
    return {label: terms.parents(label) for label in terms.labels}


@pytest.mark.parametrize(
    "text",
    [
        f"{ANIMAL}{DOG}is_a: X:1!animal",
        f"! a comment\n{ANIMAL}\n{DOG}is_a:   X:1 \t  ! animal\n",
        f'{ANIMAL}\n{DOG}is_a: X:1 {{source="y"}}\nis_a: X:9 {{gci_relation="part_of"}}\n',
        f"{ANIMAL}alt_id: X:7\n\n{DOG}is_a: X:7\n",
        f"{ANIMAL}\n{DOG}is_a: X:7\n\n[Term]\nid: X:7\nis_obsolete: true\nreplaced_by: X:1\n",
        f"{ANIMAL}\n{DOG}is_a: X:1\n\n[Typedef]\nid: has\nis_a: owns\n",
    ],
)
@pytest.mark.parametrize("name", ["terms.obo", "terms.txt"])
def test_obo_as_it_is_written(text, name, tmp_path):
    assert read(tmp_path, text, name, names=True) == {"animal": [], "dog": ["animal"]}


def test_escapes_and_shared_names(tmp_path):
    text = f"{ANIMAL}\n{DOG}is_a: X:1\n[Term]\nid: X:3\nname: dog\n[Term]\nid: X:4\nname: a\\, b\\!"
    assert list(read(tmp_path, text, names=True)) == ["animal", "dog (X:2)", "dog (X:3)", "a, b!"]


def test_an_undeclared_parent_keeps_its_id(tmp_path):
    with pytest.warns(mc.MixcurvWarning, match="'Y:5'.*kept under their ids"):
        assert read(tmp_path, f"{DOG}is_a: Y:5", names=True) == {"dog": ["Y:5"], "Y:5": []}


def test_relations_are_chosen(tmp_path):
    text = f"{ANIMAL}\n{DOG}is_a: X:1\n\n[Term]\nid: X:3\nrelationship: part_of X:2 ! dog\n"
    assert read(tmp_path, text, relations=("is_a", "part_of"))["X:3"] == ["X:2"]
    with pytest.warns(mc.MixcurvWarning, match="stand alone.*part_of"):
        assert read(tmp_path, text)["X:3"] == []


def test_json_and_owl_give_the_same_links(tmp_path):
    one, two = (f"http://purl.obolibrary.org/obo/X_{x}" for x in (1, 2))
    graph = {
        "nodes": [{"id": one}, {"id": two}],
        "edges": [{"sub": two, "pred": "is_a", "obj": one}],
    }
    owl = f"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
<owl:Class rdf:about="{one}"/>
<owl:Class rdf:about="{two}"><rdfs:subClassOf rdf:resource="{one}"/></owl:Class></rdf:RDF>"""
    for text, name in [(json.dumps({"graphs": [graph]}), "a.json"), (owl, "a.owl")]:
        assert read(tmp_path, text, name) == {"X:1": [], "X:2": ["X:1"]}


def test_the_go_slim_is_read_as_obonet_reads_it(data_folder):
    import obonet

    path = data_folder / "hierarchies/goslim_generic.obo.gz"
    network, terms = obonet.read_obo(path), mc.hierarchies.read(path)
    true = mc.hierarchies.as_hierarchy([x[:2] for x in network.edges if x[2] == "is_a"])
    assert set(terms.labels) == set(network)
    assert all(set(terms.parents(x)) == set(true.parents(x)) for x in true.labels)
