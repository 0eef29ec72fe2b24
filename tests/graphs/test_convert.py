import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from graph_views import edges_of
from scipy import sparse
from scipy.spatial.distance import squareform

import mixcurv as mc

DISTANCES = np.array([[0.0, 1, 9], [1, 0, 2], [9, 2, 0]])  # no metric
ADJACENCY = np.array([[0, 2, 0], [2, 0, 4], [0, 4, 0]])


def test_networkx_labels_keep_their_type_and_order():
    graph = mc.as_graph(nx.path_graph([10, (0, "a"), "2", np.int64(1)]))
    assert graph.labels == [10, (0, "a"), "2", 1]
    assert type(graph.labels[3]) is int


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_arcs_and_parallel_edges_become_the_shortest_edge_and_say_so_once(kind):
    network = kind()
    network.add_weighted_edges_from([("a", "b", 1), ("b", "a", 3), ("b", "b", 7)])
    with pytest.warns(mc.MixcurvWarning, match="1 self-loop.*1 repeated") as caught:
        assert edges_of(mc.as_graph(network)) == {("a", "b"): 1}
    assert len(caught) == 1
    with pytest.warns(mc.MixcurvWarning):
        assert edges_of(mc.as_graph(network, weights="strength")) == {("a", "b"): 1 / 3}


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "far", None, [1], 1j, 10**400])
def test_a_bad_networkx_weight_names_its_edge(weight):
    network = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {"weight": weight})])
    with pytest.raises(ValueError, match="between 'b' and 'c'"):
        mc.as_graph(network)
    assert mc.as_graph(network, weights="ignore").n_edges == 2


def test_isolated_nodes_are_kept_with_one_warning():
    network = nx.Graph([("a", "b")])
    network.add_node("alone")
    with pytest.warns(mc.MixcurvWarning, match="2 connected.*largest_component") as caught:
        graph = mc.as_graph(network)
    assert len(caught) == 1
    assert graph.distances(["alone"]).tolist() == [[np.inf, np.inf, 0]]
    assert mc.as_graph(graph) is graph
    assert mc.as_graph(graph, largest_component=True).labels == ["a", "b"]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_every_sparse_layout_is_an_adjacency_matrix(layout, kind):
    for dense in (ADJACENCY, np.triu(ADJACENCY)):
        matrix = kind(dense).tobsr((3, 3)) if layout == "bsr" else kind(dense).asformat(layout)
        assert edges_of(mc.as_graph(matrix, weights="length")) == {(0, 1): 2, (1, 2): 4}


def test_repeated_sparse_entries_add_up_as_in_scipy():
    matrix = sparse.coo_array(([1, 2], ([0, 0], [1, 1])), shape=(2, 2))
    assert edges_of(mc.as_graph(matrix)) == {(0, 1): matrix.toarray()[0, 1]}


def test_a_stored_zero_is_an_edge_but_not_in_silence():
    matrix = sparse.coo_array(([0.0, 2, 2], ([0, 0, 1], [1, 2, 2])), shape=(3, 3)).tocsr()
    assert mc.as_graph(matrix, weights="length").distances()[0, 1] == 0
    assert mc.as_graph(matrix, weights="strength").n_edges == 2
    with pytest.warns(mc.MixcurvWarning, match="eliminate_zeros"):
        mc.as_graph(matrix, weights="ignore")
    assert matrix.nnz == 3


@pytest.mark.parametrize(
    "convert",
    [np.float32, np.int16, np.asfortranarray, np.ndarray.tolist, squareform, pd.DataFrame],
)
def test_dense_distances_are_used_as_given(convert):
    graph = mc.as_graph(convert(DISTANCES))
    assert (graph.labels, graph.n_edges, graph.adjacency) == ([0, 1, 2], 3, None)
    np.testing.assert_array_equal(graph.distances(), DISTANCES)


def test_rounding_is_forgiven_and_the_input_is_not_touched():
    matrix = np.array([[1e-17, 1], [1 + 1e-15, 0]])
    matrix.flags.writeable = False
    assert mc.as_graph(matrix).distances().tolist() == [[0, 1], [1, 0]]


def test_identical_rows_are_distances_and_not_adjacency():
    assert mc.as_graph([[0, 0, 2], [0, 0, 2], [2, 2, 0]]).distances()[0, 1] == 0


def test_an_infinite_distance_separates_components():
    matrix = [[0, 1, np.inf], [1, 0, np.inf], [np.inf, np.inf, 0]]
    assert mc.as_graph(matrix, largest_component=True).labels == [0, 1]


@pytest.mark.parametrize(
    ("index", "columns", "labels"),
    [
        (list("abc"), list("abc"), list("abc")),
        (None, list("abc"), list("abc")),
        (None, ["s1", "s2", "x"], ["s1", "s2", "x"]),
        (None, ["0", "1", "2"], [0, 1, 2]),
        (list("abc"), None, list("abc")),
        ([7, 8, 9], ["7", "8", "9"], [7, 8, 9]),
        (["from", "to", "by"], ["from", "to", "by"], ["from", "to", "by"]),
    ],
)
def test_a_dataframe_gives_its_labels(index, columns, labels):
    assert mc.as_graph(pd.DataFrame(DISTANCES, index, columns)).labels == labels


def test_a_dataframes_columns_are_matched_to_its_rows():
    frame = pd.DataFrame(DISTANCES, list("abc"), list("abc"))[list("cab")]
    np.testing.assert_array_equal(mc.as_graph(frame).distances(), DISTANCES)


def test_a_dataframe_with_named_endpoints_holds_edges():
    frame = pd.DataFrame({"Weight": [2, 4, 8], "To": [2, 1, 0], "From": [10, 2, 1]})
    graph = mc.as_graph(frame, weights="length")
    assert graph.labels == [10, 2, 1, 0]
    assert edges_of(graph) == {(2, 10): 2, (1, 2): 4, (0, 1): 8}


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (nx.to_numpy_array(nx.path_graph(4)), ValueError, "adjacency.*csr_array"),
        (nx.to_numpy_array(nx.karate_club_graph()), ValueError, "adjacency.*csr_array"),
        ([[0, 1], [2, 0]], ValueError, "from 0 to 1 is 1.0 and .* from 1 to 0 is 2.0"),
        ([[0, -1], [-1, 0]], ValueError, "from 0 to 1 is -1"),
        ([[1, 0.5], [0.5, 1]], ValueError, "similarities"),
        ([[0, 1], [1]], ValueError, "rows differ in length"),
        (np.array([["a", "b"], ["b", "c"]]), ValueError, "must hold numbers"),
        (np.ones((5, 2)), ValueError, r"square.*\(5, 2\)"),
        (np.ones(4), ValueError, "condensed"),
        (DISTANCES * 1j, TypeError, "complex"),
        (np.ma.masked_equal(DISTANCES, 9), ValueError, "masked"),
        (np.broadcast_to(1.0, (60_000, 60_000)), ValueError, "limit of 50,000"),
        (np.broadcast_to(1.0, 60_000 * 59_999 // 2), ValueError, "limit of 50,000"),
        (sparse.coo_array((10**9, 10**9)), ValueError, "limit of 50,000,000"),
        (sparse.csr_array((2, 3)), ValueError, "must be square"),
        (sparse.csr_array(-ADJACENCY), ValueError, "between 0 and 1 has weight -2"),
        (nx.Graph(), ValueError, "no nodes"),
        (pd.DataFrame(DISTANCES, list("abc"), list("abx")), ValueError, "same labels.*'c'"),
        (pd.DataFrame(DISTANCES, list("aab"), list("aab")), ValueError, "more than once"),
        (pd.DataFrame(np.ones((2, 4))), ValueError, "columns=.*neighbor_graph"),
        (pd.DataFrame(np.arange(10).reshape(5, 2) / 7), ValueError, "neighbor_graph"),
        (pd.DataFrame([[1, 0.5, 0.2], [0.5, 1, 0.3], [0.2, 0.3, 1]]), ValueError, "similarities"),
        (pd.DataFrame({"x": [1, 2, 3], "y": [2, 5, 7]}, list("abc")), ValueError, "neighbor_graph"),
        ([(0.5, 0.25), (1.5, 2.5), (3.5, 1)], ValueError, "neighbor_graph"),
        ([("a", "b", 2), ("b", "c")], ValueError, "'b' and 'c' has no weight"),
        ([("a", "b"), ("b", None)], ValueError, "row 1: an endpoint is empty"),
        (pd.DataFrame({"u": [1, 2], "v": [2, 3], "w": [1, None]}), ValueError, "row 1: .* missing"),
        (pd.DataFrame({"source": ["a", None], "target": "b"}), ValueError, "row 1: an endpoint"),
        (None, TypeError, "not NoneType"),
        ({"a": "b"}, TypeError, "not dict"),
    ],
)
def test_bad_data_is_refused_with_the_cause(data, error, message):
    with pytest.raises(error, match=message):
        mc.as_graph(data)


def test_weights_are_refused_for_distances():
    for data in (DISTANCES, mc.as_graph(DISTANCES)):
        with pytest.raises(ValueError, match="used as given"):
            mc.as_graph(data, weights="strength")


@pytest.mark.parametrize(("there", "back"), [(2e-16, 2e-16), (-2e-16, 0), (0, 3e-8), (1e-8, 3e-8)])
def test_equal_points_that_rounding_has_parted_share_one_point(there, back):
    line = np.array([0.0, 0, 1, 3, 7])
    exact = np.abs(line[:, None] - line)
    matrix = exact.copy()
    matrix[0, 1], matrix[1, 0] = there, back
    with pytest.warns(mc.MixcurvWarning, match="read as 0") as caught:
        graph = mc.as_graph(matrix)
    assert len(caught) == 1
    np.testing.assert_array_equal(graph.distances(), exact)


def test_parallel_vectors_share_a_point_under_float32_cosine_distances():
    vectors = np.random.default_rng(0).normal(size=(40, 5)).astype(np.float32)
    vectors = np.vstack([vectors, 3 * vectors[:10]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with pytest.warns(mc.MixcurvWarning, match="read as 0"):
        emb = mc.embed(1 - vectors @ vectors.T, "S4", steps=20, seed=0)
    np.testing.assert_array_equal(emb.points[:10], emb.points[40:])


def test_a_remote_outlier_does_not_make_rounding_of_the_other_distances():
    line = np.array([0.0, 1, 3, 7, 1e12])
    matrix = np.abs(line[:, None] - line)
    np.testing.assert_array_equal(mc.as_graph(matrix).distances(), matrix)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("data", [DISTANCES, sparse.csr_array(ADJACENCY)])
def test_units_whose_squares_leave_float64_are_refused(data, unit):
    with pytest.raises(ValueError, match=r"longest length is .*e.200.*other units"):
        mc.as_graph(data * unit)


def test_the_warning_about_weights_names_the_functions_that_take_them():
    with pytest.warns(mc.MixcurvWarning, match='weights="strength" to read_graph or as_graph'):
        mc.as_graph(nx.karate_club_graph())


@pytest.mark.parametrize(
    ("name", "weights"), [("length", None), ("Weight", "strength"), ("minutes", None)]
)
def test_networkx_weights_under_another_name_are_not_dropped_in_silence(name, weights):
    network = nx.Graph([("a", "b", {name: 2}), ("b", "c", {name: 5})])
    with pytest.warns(mc.MixcurvWarning, match=f"given length 1.*'{name}'"):
        assert mc.as_graph(network, weights=weights).distances()[0, 2] == 2
    assert mc.as_graph(network, weights="ignore").n_edges == 2
    assert mc.as_graph(network, weights="length", columns=(0, 1, name)).distances()[0, 2] == 7
    assert mc.as_graph(nx.Graph([("a", "b", {"color": "red"})])).n_edges == 1


def test_endpoint_columns_of_numbers_and_of_text_do_not_split_a_node_in_silence():
    frame = pd.DataFrame({"source": [1, 1, 2], "target": ["2", "x", "x"]})
    with pytest.warns(mc.MixcurvWarning, match="2 and '2' became two nodes"):
        mc.as_graph(frame)


def test_a_data_sets_name_in_place_of_a_path_points_to_the_loader():
    with pytest.raises(FileNotFoundError, match=r"no file 'karate'.*datasets\.load"):
        mc.as_graph("karate")


def test_networkx_weights_on_only_some_edges_are_pointed_out():
    with pytest.warns(mc.MixcurvWarning, match="1 edge.* given weight 1"):
        graph = mc.as_graph(nx.Graph([("a", "b", {"weight": 2}), ("b", "c")]), weights="length")
    assert edges_of(graph) == {("a", "b"): 2, ("b", "c"): 1}


TRIPLES = [("a", "b", 2), ("b", "c", 0.5), ("c", "d", 3)]
MULTIGRAPH = nx.MultiGraph([(a, b, {"weight": weight}) for a, b, weight in TRIPLES])


@pytest.mark.parametrize(
    "make",
    [
        lambda: TRIPLES,
        lambda: list(map(list, TRIPLES)),
        lambda: iter(TRIPLES),
        lambda: set(TRIPLES),
        lambda: MULTIGRAPH.edges,
        lambda: MULTIGRAPH.edges(data=True),
        lambda: igraph.Graph.TupleList(TRIPLES, weights=True),
        lambda: igraph.Graph.TupleList(TRIPLES, edge_attrs="miles"),
    ],
)
def test_lists_of_edges_and_igraph_graphs_give_their_edges(make):
    assert edges_of(mc.as_graph(make(), weights="length")) == {(a, b): w for a, b, w in TRIPLES}


def test_an_igraph_graph_keeps_lone_vertices_and_arrows():
    with pytest.warns(mc.MixcurvWarning, match="2 connected components"):
        assert mc.as_graph(igraph.Graph(3, [(2, 0)])).labels == [0, 1, 2]
    arrows = igraph.Graph.TupleList([("dog", "animal"), ("cat", "animal")], directed=True)
    assert np.argwhere(mc.as_graph(arrows).arrows.toarray()).tolist() == [[0, 1], [2, 1]]
    assert mc.hierarchies.as_hierarchy(arrows).roots == ["animal"]


@pytest.mark.parametrize(
    ("rows", "has_edges"),
    [
        ([(0, 1), (1, 2)], True),
        ([(0, 1), (2, 0)], True),
        ([[0, 1, 2], [1, 2, 3], [2, 3, 4]], True),
        ([(0, 1), (1, 0)], False),
        ([(0, 1, 2), (1, 0, 3), (2, 3, 0)], False),
    ],
)
def test_a_square_list_holds_distances_only_with_a_zero_diagonal(rows, has_edges):
    assert (mc.as_graph(rows, weights="length").adjacency is not None) == has_edges


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
class TestTables:
    @pytest.mark.parametrize(
        "names",
        [
            "node1 node2 weight",
            "gene_a gene_b years",
            "who whom years",
            "kind Weight TO from",
            "index i j score",
        ],
    )
    def test_columns_are_found_as_in_a_file(self, kind, names, read):
        rows = [("x", w, b, a) if "TO" in names else (a, b, w) for a, b, w in TRIPLES]
        rows = [(at, *row) for at, row in enumerate(rows)] if "index" in names else rows
        columns = pd.DataFrame(rows, columns=names.split()).to_dict("list")
        in_memory = mc.as_graph(kind(columns), weights="length")
        on_disk = read(pd.DataFrame(columns).to_csv(index=False), weights="length")
        assert edges_of(in_memory) == edges_of(on_disk) == {(a, b): w for a, b, w in TRIPLES}

    def test_numbers_under_an_unknown_name_are_pointed_out_and_can_be_chosen(self, kind):
        table = kind({"from": [1, 2], "to": [2, 3], "km": [4, 5], "lanes": [1, 2]})
        with pytest.warns(mc.MixcurvWarning, match="'km', 'lanes' were left out"):
            mc.as_graph(table)
        graph = mc.as_graph(table, weights="length", columns=("from", "to", "km"))
        assert edges_of(graph) == {(1, 2): 4, (2, 3): 5}

    @pytest.mark.parametrize("gap", [None, -1])
    def test_a_gap_among_parents_marks_a_root(self, kind, gap):
        table = kind({"id": [1, 2, 3], "name": list("abc"), "parent_id": [gap, 1, 1]})
        assert repr(mc.as_graph(table).labels) == "[1, 2, 3]"
        assert mc.hierarchies.as_hierarchy(table).roots == [1]

    def test_a_word_for_no_value_is_no_parent_and_is_pointed_out_elsewhere(self, kind):
        assert mc.as_graph(kind({"child": ["a", "b"], "parent": ["NA", "a"]})).labels == ["a", "b"]
        with pytest.warns(mc.MixcurvWarning, match="'NA' .* missing value"):
            mc.as_graph(kind({"from": ["a", "b"], "to": ["NA", "a"]}))

    def test_two_rows_of_pairs_are_not_taken_for_two_columns(self, kind):
        table = kind({"kind": ["dog", "cat"], "of": ["animal", "animal"]})
        assert mc.hierarchies.as_hierarchy(table).roots == ["animal"]

    @pytest.mark.parametrize("first", [{}, {"name": list("abc")}])
    def test_a_square_of_numbers_holds_distances(self, kind, first):
        graph = mc.as_graph(kind(first | dict(zip("abc", DISTANCES, strict=True))))
        assert (graph.labels, graph.distances().tolist()) == (list("abc"), DISTANCES.tolist())
