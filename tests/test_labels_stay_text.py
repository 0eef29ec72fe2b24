import dendropy
import networkx as nx
import pytest

import mixcurv as mc
from mixcurv.cli import main

ODD = ["=1+1", "a_b", "it's", "tab\there", "\x1b[31mred", "leaf1", "x:y;(z)", "[note]", "é"]


def test_newick_labels_read_back(tmp_path):
    line = mc.Embedding(mc.Space("E1"), [[at**2] for at in range(len(ODD))], ODD)
    text = mc.hierarchies.to_newick(line)
    tree = dendropy.Tree.get(data=text, schema="newick")
    assert {leaf.taxon.label for leaf in tree.leaf_node_iter()} == set(ODD)
    (tmp_path / "tree.nwk").write_text(text, "utf-8")
    assert set(mc.read_graph(tmp_path / "tree.nwk", leaves_only=True).labels) == set(ODD)


def test_a_terminal_gets_no_tab_or_escape_code_from_a_label(tmp_path, capsys):
    edges = nx.relabel_nodes(nx.wheel_graph(len(ODD)), dict(enumerate(ODD))).edges
    (path := tmp_path / "odd.csv").write_text("".join(f'"{a}","{b}"\n' for a, b in edges), "utf-8")
    assert main(["links", str(path), "--delimiter", ",", "--no-header"]) == 0
    printed = capsys.readouterr().out
    assert "\x1b" not in printed and r"\x1b[31mred" in printed
    assert {line.count("\t") for line in printed.splitlines()[3:]} == {2}


@pytest.mark.parametrize("labels", [None, True])
def test_only_labels_that_a_reader_made_up_are_hidden(labels, tmp_path):
    def names(emb, data):
        return {
            text.get_text() for text in mc.plot.embedding(emb, data, labels=labels).axes[0].texts
        }

    own = nx.path_graph(["node 1", "node 2", "ann"])
    assert names(mc.embed(own, "E2", steps=50, seed=0), own) == set(own)
    (tmp_path / "tree.nwk").write_text("((a:1,b:1):1,'node 9':1);")
    tree = mc.read_graph(tmp_path / "tree.nwk")
    mc.embed(tree, "E2", steps=50, seed=0).save(tmp_path / "tree.npz")
    assert names(mc.load(tmp_path / "tree.npz"), tree) == {"a", "b", "node 9"}
