import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixcurv as mc


def pairs(graph):
    labels, table = list(map(str, graph.labels)), graph.distances()
    found = np.argwhere(np.triu(np.isfinite(table), 1))
    return {" ".join(sorted([labels[a], labels[b]])): table[a, b] for a, b in found}


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


TABLES = {
    "n,a,b,c\na,,1,2\nb,3,,NA\nc,2,5,": {"a b": 2, "a c": 2, "b c": 5},
    "n,c,a,b\na,2,0,1\nb,,3,0\nc,0,2,5": {"a b": 2, "a c": 2, "b c": 5},
    "probe,x,y,z\np,1,,3\nq,4,5,": {"p x": 1, "p z": 3, "q x": 4, "q y": 5},
    "probe,x,y\np,1.5,2\nq,,4\nr,5,": {"p x": 1.5, "p y": 2, "q y": 4, "r x": 5},
    ",7,8\n1,2,3\n2,4,\n3,,5": {"1 7": 2, "1 8": 3, "2 7": 4, "3 8": 5},
    ",1,2,3\n1,,2,3\n2,4,,5\n3,3,5,": {"1 2": 3, "1 3": 3, "2 3": 5},
    ",V1,V2,V3\na,0,1,2\nb,3,0,5\nc,2,5,0": {"a b": 2, "a c": 2, "b c": 5},
}


@pytest.mark.parametrize("text", TABLES)
def test_a_labelled_table_of_any_shape_is_its_pairs(text, read):
    assert pairs(read(text, weights="measured")) == TABLES[text]
    for table in frame(text), frame(text, index_col=0):
        assert pairs(mc.as_graph(table, weights="measured")) == TABLES[text]


def test_the_directions_of_an_array_are_averaged():
    assert pairs(mc.as_graph(np.array([[0, 1], [3, 0]]), weights="measured")) == {"0 1": 2}


def test_a_row_with_no_column_is_a_node_if_measured_and_else_an_error(read):
    text = "n,a,b,c,d\nz,,1,2,3\nb,1,,4,5\nc,2,4,,6\nd,3,5,6,"
    for load in lambda **x: read(text, **x), lambda **x: mc.as_graph(frame(text), **x):
        with pytest.warns(mc.MixcurvWarning, match="no column, such as 'z'.*no row, such as 'a'"):
            assert load(weights="measured").labels == list("zbcda")
        with pytest.raises(ValueError, match=r"no column, such as 'z'.*measured"):
            load()
    assert read(text, skip=1).labels == list("zbcd")


def test_columns_in_the_spelling_of_r_find_their_rows(read):
    graph = read(",X1st,New.York,c\nNew York,1,0,2\n1st,0,1,3\nc,3,2,0")
    assert pairs(graph) == {"1st New York": 1, "1st c": 3, "New York c": 2}


def test_whole_numbers_that_may_be_nodes_or_distances_are_asked_about(read):
    text = "probe,x,y\np,1,2\nq,1,4"
    with pytest.raises(ValueError, match=r'columns=\(0, 1, 2\).*format="matrix"'):
        read(text, weights="measured")
    assert read(text, weights="measured", format="matrix").n_edges == 4
    assert mc.as_graph(frame(text, index_col=0), weights="measured").n_edges == 4
    assert read(text, weights="measured", columns=(0, 1, 2)).n_edges == 2


@pytest.mark.parametrize("ends", [(1, 2, 3), ("10.0.0.1", "10.0.0.2", "10.0.0.3")])
def test_numbered_pairs_stay_pairs(ends, read):
    text = "a,b,ms\n{0},{1},3.5\n{1},{2},4".format(*ends)
    assert read(text, weights="measured").n_edges == 2
    assert mc.as_graph(frame(text), weights="measured").n_edges == 2


@pytest.mark.parametrize(("row", "note"), [("a,9,1,2", "to itself"), ("a,0,0,2", "distance 0")])
def test_odd_cells_are_pointed_out(row, note, read):
    with pytest.warns(mc.MixcurvWarning, match=note):
        read(f",a,b,c\n{row}\nb,1,0,3\nc,2,3,0", weights="measured")


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "null", "-"])
def test_a_pair_with_no_value_is_left_out(gap, read):
    text, kept = f"source,target,ms\na,b,1\nb,c,{gap}\na,c,2", {"a b": 1, "a c": 2}
    assert pairs(read(text, weights="measured")) == kept
    for table in frame(text), frame(text).convert_dtypes():
        assert pairs(mc.as_graph(table, weights="measured")) == kept
    with pytest.raises(ValueError, match="line 3"):
        read(text, weights="length")


def test_an_edge_with_no_weight_is_no_measurement():
    network = nx.Graph([("a", "b", {"weight": 1}), ("b", "c"), ("a", "c", {"weight": 2})])
    for data in network, list(network.edges(data="weight")):
        assert pairs(mc.as_graph(data, weights="measured")) == {"a b": 1, "a c": 2}
