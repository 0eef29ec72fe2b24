from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

import mixcurv as mc

TEXT = "x,y,cell\n0,0,a\n3,4,b\n6,8,c\n12,16,d\n"


def test_the_labels_may_be_in_any_column(read):
    graph = read(TEXT, format="features")
    assert graph.labels == list("abcd")
    assert graph.distances(["a"])[0] == pytest.approx([0, 5, 10, 20])


def test_a_row_of_totals_is_pointed_out(read):
    with pytest.warns(mc.MixcurvWarning, match="line 6 is the sum"):
        read(TEXT + "21,28,Total", format="features")


def test_a_title_is_refused_with_the_option_that_passes_over_it(read):
    with pytest.raises(ValueError, match="skip=1"):
        read("Cells,,\n" + TEXT, format="features")


@pytest.mark.parametrize(
    "text",
    [
        "cell,UMAP_1,UMAP_2\na,1,2\nb,3,4\nc,5,6",
        "town,x,y\na,1,2\nb,3,4\nc,5,6",
        "x1,x2\n0.5,1.25\n2.5,3.75\n4.5,0.125",
        "name,score1,score2\na,0.5,1.25\nb,2.5,3.75\nc,4.5,0.125",
    ],
)
def test_coordinates_are_not_read_as_edges(read, text):
    with pytest.raises(ValueError, match='format="features"'):
        read(text)


VALUES = np.random.default_rng(0).uniform(1, 9, (12, 3)).round(2)
FRAME = pd.DataFrame(VALUES, columns=["ph", "salt", "acid"])
NAMES = [f"plot {row}" for row in range(12)]
IDS = np.arange(12) * 7 + 1000
TABLES = {
    "an id": FRAME.assign(sampleID=IDS),
    "an id beside names": FRAME.assign(name=NAMES, id=IDS),
    "a count of rows": FRAME.assign(n=range(1, 13)),
    "years": FRAME.set_axis([2019, 2020, 2022], axis=1).assign(region=NAMES),
}


def assert_distances(graph, values):
    np.testing.assert_allclose(graph.distances(), squareform(pdist(values)))


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_labels_are_no_features(table, read):
    assert_distances(mc.neighbor_graph(table), VALUES)
    assert_distances(read(table.to_csv(index=False), format="features"), VALUES)


def test_a_header_may_be_a_comment_or_missing(read):
    text = FRAME.set_axis(IDS).to_csv(sep="\t", index_label="#OTU ID")
    assert read("# from biom\n" + text, format="features").labels == list(map(str, IDS))
    assert_distances(read(FRAME.to_csv(header=False), format="features"), VALUES)


def test_true_and_false_are_one_and_zero_but_letters_are_text(read):
    table = FRAME.assign(wet=VALUES[:, 0] > 4, sex=list("FFFFFFFFFMMM"))
    for graph in (
        lambda: mc.neighbor_graph(table),
        lambda: read(table.to_csv(), format="features"),
    ):
        with pytest.warns(mc.MixcurvWarning, match="text column.* 'sex'"):
            assert_distances(graph(), np.c_[VALUES, table.wet])


def test_spaces_may_separate_thousands(read):
    text = "x;y\n1\xa0000,5;2 000\n500;1 500\n7;8"
    assert_distances(read(text, format="features"), [[1000.5, 2000], [500, 1500], [7, 8]])


def test_columns_choose_the_features(read, tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    assert_distances(
        mc.read_graph(tmp_path / "a.npy", format="features", columns=[0, 2]), VALUES[:, ::2]
    )
    assert_distances(read(FRAME.to_csv(), format="features", columns=["ph"]), VALUES[:, :1])
    assert_distances(mc.neighbor_graph(FRAME, columns=["salt", "acid"]), VALUES[:, 1:])


def test_a_column_that_decides_alone_is_named_and_can_be_scaled():
    table = FRAME.assign(income=VALUES[::-1, 0] * 1e4)
    with pytest.warns(mc.MixcurvWarning, match="'income' has 100.0%.*scale=True"):
        mc.neighbor_graph(table)
    assert_distances(mc.neighbor_graph(table, scale=False), table)
    for rows in (table, csr_array(table)):
        assert_distances(mc.neighbor_graph(rows, scale=True), zscore(table))


@pytest.mark.extra
def test_anndata_gives_its_components_or_its_values(tmp_path):
    cells = pytest.importorskip("anndata").AnnData(FRAME.set_axis(NAMES))
    assert mc.neighbor_graph(cells).labels == NAMES
    cells.obsm["X_pca"] = VALUES[:, :2]
    cells.write_h5ad(tmp_path / "a.h5ad")
    assert_distances(mc.read_graph(tmp_path / "a.h5ad"), VALUES[:, :2])
    assert_distances(mc.neighbor_graph(cells, columns=["acid"]), VALUES[:, 2:])


def test_a_file_of_descriptions_is_matched_by_the_column_that_holds_the_labels(tmp_path):
    edges, table = list(pairwise(NAMES)), FRAME.assign(id=IDS, name=NAMES)
    table[::-1].to_csv(tmp_path / "a.csv", index=False)
    found, true = (mc.as_graph(edges, features=x).features for x in (tmp_path / "a.csv", VALUES))
    np.testing.assert_allclose(found, true, atol=1e-6)


def test_a_table_with_no_header_keeps_its_first_row_and_column(read):
    rows = [[0, 0], [3, 4], [3, 5], [9, 5]]
    assert_distances(mc.neighbor_graph(pd.DataFrame(rows)), rows)
    assert read("David,1.5,3\nAnn,2,4.5\nBo,1,1.5", format="features").labels[0] == "David"


def test_a_shuffled_frame_of_descriptions_goes_by_its_ids():
    table = FRAME.assign(id=range(11, -1, -1)).sample(frac=1, random_state=0)
    found, true = (
        mc.as_graph(list(pairwise(range(12))), features=x) for x in (table, VALUES[::-1])
    )
    np.testing.assert_allclose(found.features, true.features, atol=1e-6)


@pytest.mark.parametrize("gap", ["", "NA", "?"])
def test_a_gap_takes_the_median_and_is_counted(gap, read):
    table = FRAME.copy()
    table.iloc[0], table.iloc[5, 1] = np.nan, np.nan
    table, filled = table.assign(name=NAMES), table.fillna(table.median())
    note = r"4 empty cell\(s\) in 2 of 12 rows.*: 2 under 'salt'.* 1 row\(s\), such as"
    with pytest.warns(mc.MixcurvWarning, match=note):
        assert_distances(read(table.to_csv(index=False, na_rep=gap), format="features"), filled)
    with pytest.warns(mc.MixcurvWarning, match=note):
        assert_distances(mc.neighbor_graph(table), filled)


def test_infinity_and_an_empty_column_are_not_filled(read):
    with pytest.raises(ValueError, match="line 6, column 'y': inf"):
        read(TEXT + "1,inf,e", format="features")
    with pytest.raises(ValueError, match="'none' has no number"):
        mc.neighbor_graph(FRAME.assign(none=np.nan), columns=["ph", "none"])


def test_a_few_repeated_names_are_numbered_and_many_are_no_labels():
    with pytest.warns(mc.MixcurvWarning, match="1 of the 12 labels under 'title'"):
        graph = mc.neighbor_graph(FRAME.assign(title=["a", "a (2)", "a", *NAMES[3:]]))
    assert graph.labels[:3] == ["a", "a (2)", "a (3)"]
    with pytest.warns(mc.MixcurvWarning, match="many repeats"):
        assert mc.neighbor_graph(FRAME.assign(kind=list("ab") * 6)).labels == list(range(12))


@pytest.mark.parametrize(
    ("top", "new"),
    [
        ("package,section,blurb", []),
        ("pkg,section,description", []),
        ("cut,text,knife", ["cut"]),
        ("cut,tools,takes the columns of a file", ["cut"]),
        ("cut,tools,knife", None),
    ],
)
def test_a_header_of_descriptions_is_no_node(top, new, read, tmp_path):
    (path := tmp_path / "about.csv").write_text(f"{top}\nvim,text,editor\nsh,shells,a shell\n")
    options = {"header": True, "features": path}
    if new is None:
        with pytest.raises(ValueError, match="line 1 may be a header"):
            read("package,depends\nvim,sh", **options)
    else:
        assert read("package,depends\nvim,sh", **options).labels == ["vim", "sh", *new]
