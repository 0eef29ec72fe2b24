"""Reading hierarchies, fitting them, and questioning the points."""

import io
from itertools import compress, product

import dendropy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import average_precision_score

import mixcurv as mc
from mixcurv.cli import main

hierarchies = mc.hierarchies
TREE = nx.gn_graph(200, seed=0)  # its arcs lead to the parents
DAG = nx.compose(TREE, nx.DiGraph((node, node // 7) for node in range(150, 200, 3)))
LINKS = {("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")}
OBO = """format-version: 1.2

[Term]
id: X:1
name: animal

[Term]
id: X:2
name: dog
is_a: X:1 ! animal
relationship: part_of X:3

[Term]
id: X:3
name: pack
is_a: X:1

[Term]
id: X:4
is_obsolete: true
"""


def links_of(hierarchy):
    return {(child, parent) for child in hierarchy.labels for parent in hierarchy.parents(child)}


def fit(data, signature, **options):
    return mc.embed(data, signature, objective="hierarchy", seed=0, **options)


def test_a_closure_gives_the_direct_links_and_every_ancestor():
    found = hierarchies.as_hierarchy(nx.transitive_closure_dag(DAG))
    assert links_of(found) == set(nx.transitive_reduction(DAG).edges)
    assert all(set(found.ancestors(node)) == nx.descendants(DAG, node) for node in DAG)
    assert found.roots == [0]


@pytest.mark.parametrize(
    "text",
    [
        "dog\tmammal\ncat\tmammal\nmammal\tanimal\nbee\tanimal",
        "child,parent\nanimal,\ndog,mammal\ncat,mammal\nmammal,animal\nbee,animal",
        "parent_id;n;id\nNULL;1;animal\nmammal;2;dog\nmammal;2;cat\nanimal;2;mammal\nanimal;9;bee",
        "animal NA\ndog mammal\ncat mammal\nmammal animal\nbee animal\ndog animal",
        "((dog,cat)mammal,bee)animal;",
        "#parent\tchild\nmammal\tdog\nmammal\tcat\nanimal\tmammal\nanimal\tbee",
        "Kinds\n\nname,parent\nanimal\ndog,mammal\ncat,mammal\nmammal,animal\nbee,animal",
    ],
)
def test_files_as_people_write_them(text, tmp_path):
    (tmp_path / "kinds.txt").write_text(text)
    found = hierarchies.read(tmp_path / "kinds.txt")
    assert (links_of(found), found.roots, found.n_nodes) == (LINKS, ["animal"], 5)


def test_numbered_parents_that_pandas_made_floats_are_the_same_nodes(tmp_path):
    table = pd.DataFrame({"id": [1, 2, 3], "parent": [None, 1, 1]})
    table.to_csv(tmp_path / "kinds.csv")
    assert links_of(hierarchies.read(tmp_path / "kinds.csv")) == {("2", "1"), ("3", "1")}
    assert repr(hierarchies.as_hierarchy(table).labels) == "[1, 2, 3]"


def test_obo_gives_the_is_a_links_of_living_terms(tmp_path, capsys):
    (path := tmp_path / "go.obo").write_text(OBO)
    assert links_of(hierarchies.read(path, names=True)) == {("dog", "animal"), ("pack", "animal")}
    assert mc.read_graph(path).labels == ["X:1", "X:2", "X:3"]
    assert main(["embed", str(path), "--objective", "hierarchy", "--dim", "2"]) == 0
    assert "map=1.0, f1=1.0" in capsys.readouterr().out


def test_a_linkage_matrix_keeps_its_heights():
    merges = linkage(np.random.default_rng(0).normal(size=(12, 2)), "average")
    found = hierarchies.as_hierarchy(merges)
    assert found.roots == [22]
    np.testing.assert_allclose(found.distances()[:12, :12], 2 * squareform(cophenet(merges)))


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_a_distance_matrix_is_not_taken_for_a_linkage_matrix(convert):
    with pytest.raises(ValueError, match=r"distance matrix has no parents; .*linkage\("):
        fit(convert(squareform([1.0, 2, 3, 4, 5, 6])), "H2")


def test_a_line_with_another_delimiter_is_pointed_out(tmp_path):
    (tmp_path / "a.csv").write_text("dog,animal\ncat;animal\nbee,animal")
    with pytest.warns(mc.MixcurvWarning, match="neither a parent nor a child.*'cat;animal'"):
        hierarchies.read(tmp_path / "a.csv")


def test_a_hybrid_node_has_two_parents(tmp_path):
    (tmp_path / "a.nwk").write_text("((a,(b)x#H1)p,(#H1,c)q)root;")
    assert set(hierarchies.read(tmp_path / "a.nwk").parents("x#H1")) == {"p", "q"}


def test_what_is_no_hierarchy_is_named():
    with pytest.raises(ValueError, match="'b' → 'c' → 'b'"):
        hierarchies.as_hierarchy([("a", "b"), ("b", "c"), ("c", "b")])
    with pytest.raises(ValueError, match="needs direction"):
        fit(nx.path_graph(3), "H2")
    with pytest.raises(ValueError, match='objective="hierarchy"'):
        hierarchies.is_a(mc.embed(nx.path_graph(3), "E1", steps=5), [(0, 1)])
    with pytest.warns(mc.MixcurvWarning, match='wrong way.*arrows="down"'):
        hierarchies.as_hierarchy(TREE.reverse())
    assert hierarchies.as_hierarchy(TREE.reverse(), arrows="down").roots == [0]


def test_ranks_and_precision_are_those_of_the_definitions():
    space = mc.Space("H2")
    emb = mc.Embedding(space, space.random_points(200, seed=0))
    ranks, precisions = [], []
    for node, apart in enumerate(emb.distances()):
        is_above, is_other = (
            np.isin(range(200), list(nx.descendants(DAG, node))),
            np.arange(200) != node,
        )
        ranks += [1 + (apart[is_other & ~is_above] < far).sum() for far in apart[is_above]]
        if is_above.any():
            precisions.append(average_precision_score(is_above[is_other], -apart[is_other]))
    scores = hierarchies.evaluate(emb, DAG)
    assert (scores.mean_rank, scores.map) == pytest.approx((np.mean(ranks), np.mean(precisions)))


@pytest.mark.parametrize(
    ("graph", "signature"),
    [
        (TREE, "H5"),
        (DAG, "H3xH2xS2"),
        (nx.disjoint_union_all([nx.gn_graph(10, seed=seed) for seed in range(20)]), "H5"),
        (nx.DiGraph((leaf, 0) for leaf in range(1, 200)), "H5"),
    ],
    ids=["tree", "several parents", "forest", "star"],
)
def test_the_points_alone_keep_the_ancestors(graph, signature):
    emb = fit(graph, signature)
    bare = mc.Embedding(emb.space, emb.points, emb.labels, horizons=emb.horizons)
    true, pairs = set(nx.transitive_closure_dag(graph).edges), list(product(graph, graph))
    claims = set(compress(pairs, hierarchies.is_a(bare, pairs) > 0))
    guesses = zip(emb.labels, hierarchies.parents(bare), strict=True)
    right = np.mean([parent in (graph[node] or [None]) for node, parent in guesses])
    scores = hierarchies.evaluate(emb, graph)
    assert scores.f1 == pytest.approx(2 * len(claims & true) / (len(claims) + len(true)))
    assert scores.parent_accuracy == pytest.approx(right, abs=0.01)
    assert (right > 0.9, scores.map > 0.97, scores.f1 > 0.97, emb.bias) == (True, True, True, None)


@pytest.mark.filterwarnings("ignore:.*too little room")
def test_a_bad_fit_scores_badly_though_it_keeps_the_links():
    scores = hierarchies.evaluate(fit(DAG, "H10", steps=1), DAG)
    assert scores.f1 < 0.7 and scores.map < 0.7


def assert_exact(emb, graph):
    rng, nodes = np.random.default_rng(0), list(graph)
    asked = [nodes[x] for x in rng.integers(len(nodes), size=20)]
    pairs = list(product(asked, nodes))
    above = {node: nx.descendants(graph, node) for node in asked}
    assert (hierarchies.is_a(emb, pairs) > 0).tolist() == [b in above[a] for a, b in pairs]
    depths = {
        x: at for at, row in enumerate(nx.topological_generations(graph.reverse())) for x in row
    }
    assert hierarchies.depths(emb).tolist() == [depths[node] for node in emb.labels]
    for node, parent in zip(emb.labels, hierarchies.parents(emb), strict=True):
        assert parent in (graph[node] or [None])
        assert depths.get(parent, -1) == depths[node] - 1


@pytest.mark.filterwarnings("ignore:.*too little room")
@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(100, nx.DiGraph),
        nx.DiGraph((leaf, 0) for leaf in range(1, 20_000)),
        nx.DiGraph((x, x * k // 7 // 2) for x in range(1, 300) for k in (3, 7, 11)),
        nx.DiGraph((x, x - k) for x in range(2, 1000) for k in (1, 2)),
        nx.transitive_closure_dag(nx.path_graph(200, nx.DiGraph)),
    ],
    ids=["chain", "star", "three parents", "dense closure", "closure of a chain"],
)
def test_answers_are_exact_however_poor_the_points(graph, tmp_path):
    fit(graph, "H3", steps=3).save(tmp_path / "fit.npz")
    assert_exact(mc.load(tmp_path / "fit.npz").recentered(), graph)


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize(
    "links", [[(f"new {x}", x) for x in range(100, 200)], [(0, "top")]], ids=["leaves", "root"]
)
def test_answers_stay_exact_when_nodes_are_added(links, is_whole):
    emb, graph = fit(TREE, "H10", steps=300), nx.compose(TREE, nx.DiGraph(links))
    grown = mc.add_nodes(emb, graph if is_whole else links, seed=0, steps=100)
    np.testing.assert_array_equal(grown.points[:200], emb.points)
    assert_exact(grown, graph)


def test_a_new_node_is_placed_by_its_ancestors():
    grown = mc.add_nodes(fit(TREE, "H10"), [("new", 3)], seed=0)
    above = {3, *nx.descendants(TREE, 3)}
    assert {label for label, _ in grown.nearest("new", len(above))} == above


def test_relatives_are_those_that_networkx_finds():
    terms = hierarchies.as_hierarchy(DAG)
    for node in (0, 3, 21, 153):
        assert set(terms.descendants(node)) == nx.ancestors(DAG, node)
        assert set(terms.children(node)) == set(nx.transitive_reduction(DAG).predecessors(node))
        line = {node, *nx.descendants(DAG, node)}
        assert terms.depth(node) == nx.dag_longest_path_length(DAG.subgraph(line))
        assert set(terms.common_ancestors(node, 156)) == line & nx.descendants(DAG, 156)
    with pytest.raises(KeyError, match="did you mean 'mammal'"):
        hierarchies.as_hierarchy(LINKS).children("Mamal")


def test_similar_gives_lins_similarity():
    information = {x: np.log(200 / (1 + len(nx.ancestors(DAG, x)))) for x in DAG}
    lines = {x: {x, *nx.descendants(DAG, x)} for x in DAG}
    for other, score in hierarchies.similar(DAG, 153, k=199):
        shared = max(information[x] for x in lines[153] & lines[other])
        assert score == pytest.approx(2 * shared / (information[153] + information[other]))


def test_a_path_stands_for_its_hierarchy(tmp_path):
    (path := tmp_path / "go.obo").write_text(OBO)
    assert hierarchies.evaluate(fit(path, "H2"), path).f1 == 1
    assert hierarchies.similar(path, "X:2", k=2) == [("X:1", 0), ("X:3", 0)]


def test_a_phylogenys_leaves_give_back_its_tree_with_any_labels(tmp_path):
    text = "(('a''s (x)':1,b_c:2):1,('d e':1,'f:;,[1]':3):2,g:1);"
    (tmp_path / "tree.nwk").write_text(text)
    leaves = mc.read_graph(tmp_path / "tree.nwk", leaves_only=True)
    assert leaves.labels == ["a's (x)", "b_c", "d e", "f:;,[1]", "g"]
    assert leaves.distances([0]).tolist() == [[0, 3, 5, 7, 3]]
    tree = dendropy.Tree.get(data=hierarchies.to_newick(leaves), schema="newick")
    taxa, found = (
        map(tree.taxon_namespace.get_taxon, leaves.labels),
        tree.phylogenetic_distance_matrix(),
    )
    taxa = list(taxa)
    np.testing.assert_allclose([[found(a, b) for a in taxa] for b in taxa], leaves.distances())

    whole = mc.read_graph(tmp_path / "tree.nwk")
    built = mc.constructions.tree(whole)
    assert [label for label, _ in built.nearest("b_c", 1)] == ["node 1"]
    names = {text.get_text() for text in mc.plot.embedding(built, whole).axes[0].texts}
    assert "g" in names and "node 1" not in names


def test_a_space_with_too_little_room_draws_a_warning():
    with pytest.warns(mc.MixcurvWarning, match="E1 has too little room"):
        fit(DAG, "E1")


KINDS = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("fish", "animal")]


def test_a_header_of_unknown_names_draws_a_warning(tmp_path):
    (path := tmp_path / "kinds.csv").write_text("Word,Above\npear,fruit\nfruit,food\nleek,food\n")
    with pytest.warns(mc.MixcurvWarning, match="only in line 1; if it is a header"):
        mc.hierarchies.read(path)
    assert mc.hierarchies.read(path, header=True).roots == ["food"]


def test_columns_name_the_child_and_the_parent(tmp_path):
    (path := tmp_path / "staff.csv").write_text(
        "Site,Lead,Post\nN,,head\nN,head,clerk\nS,head,cook\n"
    )
    staff = mc.hierarchies.read(path, columns=("Post", "Lead"))
    assert (staff.roots, staff.parents("cook")) == (["head"], ["head"])


def test_queries_read_a_table_by_its_header_and_name_swapped_arguments():
    emb = mc.embed(KINDS, "H10", objective="hierarchy", seed=0)
    assert mc.hierarchies.is_a(emb, pd.DataFrame({"parent": ["mammal"], "child": ["dog"]})) > 0
    with pytest.raises(TypeError, match="embedding first"):
        mc.hierarchies.evaluate(mc.hierarchies.as_hierarchy(KINDS), emb)


def test_neighbour_joining_builds_dendropys_tree():
    emb = mc.Embedding(mc.Space("E4"), np.random.default_rng(0).normal(size=(40, 4)))
    table = pd.DataFrame(emb.distances()).to_csv()
    theirs = dendropy.PhylogeneticDistanceMatrix.from_csv(io.StringIO(table)).nj_tree()
    for edge in theirs.edges():
        edge.length = edge.length and max(edge.length, 0.0)
    taxa = theirs.taxon_namespace
    ours = dendropy.Tree.get(data=hierarchies.to_newick(emb), schema="newick", taxon_namespace=taxa)
    found, true = (tree.phylogenetic_distance_matrix() for tree in (ours, theirs))
    for a, b in product(taxa, taxa):
        assert found(a, b) == pytest.approx(true(a, b))
