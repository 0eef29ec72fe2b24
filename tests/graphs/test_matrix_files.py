import io

import numpy as np
import pandas as pd
import pytest
from graph_views import edges_of
from scipy.spatial.distance import pdist, squareform

import mixcurv as mc

NAMES = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "jay", "koi", "owl", "pig"]


def distances(n):
    return squareform(pdist(np.random.default_rng(n).normal(size=(n, 3)))).round(4)


def rows_of(matrix, part):
    n = len(matrix)
    spans = {
        "square": lambda i: slice(n),
        "lower": lambda i: slice(i + 1),
        "strictly lower": lambda i: slice(i),
        "upper": lambda i: slice(i, n),
        "strictly upper": lambda i: slice(i + 1, n),
    }
    return [[f"{value:.4f}" for value in row[spans[part](i)]] for i, row in enumerate(matrix)]


@pytest.mark.parametrize("n", [2, 3, 4, 12])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("style", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"sep": " "}])
def test_pandas_matrices_are_read_with_their_labels(read, n, header, index, style):
    frame = pd.DataFrame(distances(n), NAMES[:n], NAMES[:n])
    graph = read(frame.to_csv(header=header, index=index, **style))
    assert graph.labels == (NAMES[:n] if header or index else list(range(n)))
    np.testing.assert_array_equal(graph.distances(), distances(n))


@pytest.mark.parametrize("n", [3, 4, 12])
@pytest.mark.parametrize(("header", "index"), [(True, True), (True, False), (False, True)])
def test_row_numbers_are_labels_and_not_distances(read, n, header, index):
    graph = read(pd.DataFrame(distances(n)).to_csv(header=header, index=index))
    assert graph.labels == list(map(str, range(n)))
    np.testing.assert_array_equal(graph.distances(), distances(n))


@pytest.mark.parametrize("n", [3, 12])
@pytest.mark.parametrize("part", ["square", "lower", "strictly lower", "upper", "strictly upper"])
@pytest.mark.parametrize("style", ["table", "phylip", "wrapped", "strict names"])
def test_triangles_and_phylip_give_the_whole_matrix(read, n, part, style):
    names, rows = NAMES[:n], rows_of(distances(n), part)
    if style == "strict names":
        names = ["Mus muscul", "Seq 2", *names[2:]]
        lines = [f"{name:10}{' '.join(row)}" for name, row in zip(names, rows, strict=True)]
    else:
        gaps = ["\n  " if style == "wrapped" and at % 4 == 2 else " " for at in range(n)]
        pairs = zip(names, rows, strict=True)
        lines = [name + "".join(map(str.__add__, gaps, row)) for name, row in pairs]
    graph = read("\n".join(lines if style == "table" else [f"  {n}", *lines]))
    assert graph.labels == names
    np.testing.assert_array_equal(graph.distances(), distances(n))


@pytest.mark.parametrize("keep", [np.tril, np.triu])
@pytest.mark.parametrize("offset", [0, 1])
def test_a_spreadsheet_may_leave_one_half_blank(read, keep, offset):
    filled = keep(np.ones((5, 5), bool), offset if keep is np.triu else -offset)
    frame = pd.DataFrame(np.where(filled, distances(5), np.nan), NAMES[:5], NAMES[:5])
    np.testing.assert_array_equal(read(frame.to_csv()).distances(), distances(5))


@pytest.mark.parametrize("n", [3, 5, 12])
@pytest.mark.parametrize("labels", [NAMES, range(1, 13)])
@pytest.mark.parametrize("is_lower", [False, True])
@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_triangle_may_leave_out_its_empty_row_and_column(read, n, labels, is_lower, blank):
    lower = np.where(np.tri(n, k=-1), distances(n), np.nan)
    frame = pd.DataFrame(lower, labels[:n], labels[:n]).iloc[1:, :-1]
    graph = read((frame if is_lower else frame.T).to_csv(na_rep=blank))
    assert graph.labels == list(map(str, labels[:n]))
    np.testing.assert_array_equal(graph.distances(), distances(n))


@pytest.mark.parametrize("place", [0, 2, 12])
@pytest.mark.parametrize("value", ["treated", 7])
def test_a_column_that_names_no_row_is_left_out_with_a_warning(read, place, value):
    frame = pd.DataFrame(distances(12), NAMES, NAMES)
    frame.insert(place, "group", value)
    for text in (frame.to_csv(), frame.reset_index(names="name").to_csv()):
        with pytest.warns(mc.MixcurvWarning, match="left out .*'group'"):
            np.testing.assert_array_equal(read(text).distances(), distances(12))


def test_the_labels_may_be_the_last_column(read):
    text = pd.DataFrame(distances(5), columns=NAMES[:5]).assign(name=NAMES[:5]).to_csv(index=False)
    np.testing.assert_array_equal(read(text).distances(), distances(5))


def test_a_row_that_names_no_column_is_refused(read):
    text = pd.DataFrame(distances(5), NAMES[:5], NAMES[:5]).to_csv() + "Total,1,2,3,4,5"
    with pytest.raises(ValueError, match="line 7: the row 'Total' has no column"):
        read(text)


def test_words_that_could_name_an_edge_lists_columns_may_label_a_matrix(read):
    words = ["from", "to", "weight"]
    assert read(pd.DataFrame(distances(3), words, words).to_csv()).labels == words


def test_columns_in_another_order_are_matched_by_label(read):
    frame = pd.DataFrame(distances(5), NAMES[:5], NAMES[:5])
    graph = read(frame[NAMES[4::-1]].to_csv(index_label="species"))
    np.testing.assert_array_equal(graph.distances(), distances(5))


@pytest.mark.parametrize("array", [distances(5), squareform(distances(5))])
def test_npy_files_hold_square_or_condensed_distances(read, array):
    np.save(buffer := io.BytesIO(), array)
    np.testing.assert_array_equal(read(buffer.getvalue(), "a.npy").distances(), distances(5))


def test_an_npy_file_is_never_unpickled_and_its_header_claims_no_memory(read):
    np.save(pickled := io.BytesIO(), np.array([[None]]))
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 10**5)}
    np.lib.format.write_array_header_1_0(boast := io.BytesIO(), header)
    for buffer in (pickled, boast):
        with pytest.raises(ValueError, match=r"cannot be read as .*npy"):
            read(buffer.getvalue(), "a.npy")


def test_a_list_of_numbers_is_condensed_distances_only_when_asked(read):
    text = "\n".join(map(str, squareform(distances(5))))
    with pytest.raises(ValueError, match='format="condensed"'):
        read(text)
    np.testing.assert_array_equal(read(text, format="condensed").distances(), distances(5))


def test_an_unlabelled_square_table_is_a_matrix_only_with_a_zero_diagonal(read):
    assert read("0 1 2\n1 0 3\n2 3 0").adjacency is None
    graph = read("0 1 2\n1 2 3\n2 3 4", weights="length")
    assert edges_of(graph) == {("0", "1"): 2, ("1", "2"): 3, ("2", "3"): 4}
    assert read("1 2\n0 1\n2 0").n_edges == 3


@pytest.mark.parametrize("text", ["0 1 0\n1 0 1\n0 1 0", ",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0"])
def test_an_adjacency_matrix_is_refused_with_the_option_that_reads_it(read, text):
    with pytest.raises(ValueError, match=r'looks like an adjacency.*format="adjacency"'):
        read(text)
    assert read(text, format="adjacency").distances()[0].tolist() == [0, 1, 2]


SQUARE = "0 5 2 7\n5 0 4 5\n2 4 0 6\n7 5 6 0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 .5 .2\n.5 1 .3\n.2 .3 1", "not 0; does the matrix hold similarities"),
        (",a,b\na,1,.5\nb,.5,1", "not 0; does the matrix hold similarities"),
        (",a,b\na,0,1\nb,2,0", "from 'a' to 'b' is 1.0 and .* from 'b' to 'a' is 2.0"),
        (SQUARE.replace("4 5\n", "4\n"), "line 2 has 3 distance"),
        (SQUARE.replace("0 6", "0 six"), "line 3: 'six' is not a number"),
        (SQUARE.replace("6", "-6"), "from 2 to 3 is -6"),
        ("9" + SQUARE[1:], "zero diagonal"),
        ("n/a" + SQUARE[1:], "line 1 has both text and numbers"),
        (",s1,s2,s3,s4\nx,1,2,3,4\ny,2,3,4,5", "it has 3 rows of 5 cells"),
        (SQUARE.partition("\n")[2], "it has 3 rows of 4 cells"),
        (SQUARE.rpartition("\n")[0], "it has 3 rows of 4 cells"),
        ("Distances\n" + SQUARE, "skip=1"),
        ("a 0 1 2\nb 1 0 3\na 2 3 0", "'a' appears more than once"),
        ("3\na 0 1 2\nb 1 0 3", "announces a PHYLIP matrix of 3"),
        ("1000000000\na 0 1\nb 1 0", "announces a PHYLIP matrix of 1,000,000,000"),
    ],
)
def test_a_damaged_matrix_is_not_read_as_something_else(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_strengths_are_refused_for_a_distance_matrix(read):
    with pytest.raises(ValueError, match="used as given"):
        read(SQUARE, weights="strength")
