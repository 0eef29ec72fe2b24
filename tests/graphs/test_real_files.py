import json
import warnings
from functools import partial

import numpy as np
import pytest

import mixcurv as mc

pytestmark = pytest.mark.filterwarnings("ignore::mixcurv.MixcurvWarning")

# Nodes, and edges other than self-loops; None for a distance matrix.
COUNTS = {
    "formats/CA-GrQc.txt": (5242, 14484),
    "formats/foodweb-baydry.konect": (128, 2106),
    "formats/chesapeake.mtx": (39, 170),
    "formats/Ragusa16.mtx": (24, 58),
    "formats/dolphins.net": (62, 159),
    "formats/football.net": (35, 118),
    "formats/netscience.gml": (1589, 2742),
    "formats/quakers-network.graphml": (96, 162),
    "formats/Les Miserables.gexf": (77, 254),
    "formats/LesMiserables.gexf": (77, 254),
    "formats/got-edges.csv": (107, 352),
    "formats/phylipdist-36.out": (39, None),
    "formats/laurasiatherian.distances.ml.csv": (47, None),
    "formats/pythonidae.mle.newick": (64, 63),
    "formats/pythonidae.mle.weighted.pdm.csv": (33, None),
    "graphs/usca312.edges": (312, 48516),
    "graphs/usca312.txt": (312, None),
    "graphs/ca-CSphd.edges": (1025, 1043),
    "graphs/inf-power.edges": (4941, 6594),
    "graphs/facebook_combined.edges": (4039, 88234),
    "graphs/smalltree.edges": (40, 39),
    "graphs/cycle-tree.edges": (80, 80),
    "graphs/wordnet.edges": (74374, 75834),
    "graphs/wordnet_full.edges": (87943, 89089),
    "graphs/grqc.edges": (4158, 13422),
    "graphs/bio-diseasome.edges": (516, 1188),
    "graphs/phylo_tree.edges": (344, 343),
    "graphs/phylo_tree.nex": (1585, 1584),
    "graphs/phylo_tree_weighted.edges": (1585, 1584),
    "graphs/NY.gr.xz": (264346, 365050),
}


@pytest.mark.parametrize("name", COUNTS)
def test_published_files_read_with_their_counts_and_no_option(data_folder, name):
    graph = mc.read_graph(data_folder / name)
    assert (graph.n_nodes, None if graph.adjacency is None else graph.n_edges) == COUNTS[name]


def test_a_newick_trees_leaf_distances_match_its_published_matrix(data_folder):
    tree = mc.read_graph(data_folder / "formats/pythonidae.mle.newick")
    matrix = mc.read_graph(data_folder / "formats/pythonidae.mle.weighted.pdm.csv")
    leaves = [tree.labels.index(label) for label in matrix.labels]
    np.testing.assert_allclose(tree.distances(leaves)[:, leaves], matrix.distances(), rtol=1e-14)


@pytest.mark.parametrize(("name", "size"), [("CA-GrQc.txt", 4158), ("netscience.gml", 379)])
def test_largest_components_have_their_published_sizes(data_folder, name, size):
    assert mc.read_graph(data_folder / "formats" / name, largest_component=True).n_nodes == size


def test_a_matrix_that_is_no_metric_is_used_as_given(data_folder):
    path = data_folder / "graphs/usca312.txt"
    np.testing.assert_array_equal(mc.read_graph(path).distances(), np.loadtxt(path))


def test_the_layouts_that_were_once_misread(data_folder):
    for name, case in json.loads((data_folder / "cases/expected.json").read_text()).items():
        read = {
            "graph": partial(mc.read_graph, bipartite=True),
            "features": partial(mc.read_graph, format="features", scale=False),
            "hierarchy": mc.hierarchies.read,
        }[case["reader"]]
        with warnings.catch_warnings(action="ignore"):
            graph = read(data_folder / "cases" / name, **case["kwargs"])
        assert graph.n_nodes == case["nodes"] and case["edges"] in (None, graph.n_edges), name
        assert case["roots"] is None or len(graph.roots) == case["roots"], name
        assert case["columns"] is None or graph.source.features.table.shape[1] == case["columns"]
