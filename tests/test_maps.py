"""From rows of features to a picture."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mixcurv as mc
from mixcurv.cli import main
from mixcurv.graphs import _row_search

ROWS = np.random.default_rng(0).normal(size=(60, 4))
DIGITS, KINDS = (part[:700] for part in load_digits(return_X_y=True))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_edges_join_each_row_to_its_nearest(form, metric):
    true = cdist(ROWS, ROWS, metric.replace("manhattan", "cityblock")) * (1 - np.eye(60))
    is_near = true <= np.sort(true)[:, [5]]
    found = mc.neighbor_graph(form(ROWS), 5, metric=metric).adjacency.toarray()
    np.testing.assert_allclose(found, true * (is_near | is_near.T), atol=1e-9)


def test_the_index_for_large_tables_finds_nearly_the_same_edges(monkeypatch):
    exact = mc.neighbor_graph(DIGITS).adjacency != 0
    monkeypatch.setattr(_row_search, "_EXACT_ROWS", 100)
    assert ((mc.neighbor_graph(DIGITS, seed=0).adjacency != 0) * exact).nnz > 0.97 * exact.nnz


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_duplicates_constant_columns_and_far_clusters_make_one_sound_map(form):
    table = np.vstack([ROWS, ROWS + 1000, ROWS - 500, np.tile(ROWS[0], (40, 1))])
    table = np.c_[table, np.full(len(table), 7)]
    graph = mc.neighbor_graph(form(table), 5)
    assert connected_components(graph.adjacency)[0] == 1
    arcs = graph.adjacency.tocoo()
    np.testing.assert_allclose(arcs.data, cdist(table, table)[arcs.row, arcs.col], atol=1e-6)
    apart = mc.embed(graph, "H2", objective="map", seed=0).distances()
    assert apart[0, 180:].max() == 0
    assert np.sort(apart[:60, :60])[:, 10].max() < apart[:60, 60:180].min()


@pytest.mark.parametrize("table", [[[1.0]], [[1, 2]] * 5, [[0], [1]]])
def test_the_smallest_tables_get_points(table):
    assert len(mc.embed(mc.neighbor_graph(table), "H2", objective="map", seed=0)) == len(table)


@pytest.mark.parametrize("bad", [np.inf, "many"])
def test_a_bad_cell_is_named(bad):
    table = pd.DataFrame(ROWS[:3], ["a", "b", "c"], ["w", "x", "y", "z"]).astype(object)
    table.loc["b", "y"] = bad
    with pytest.raises(ValueError, match="row 'b', column 'y'"):
        mc.neighbor_graph(table)
    with pytest.raises(ValueError, match="row 1, column 2"):
        mc.neighbor_graph(table.to_numpy())


@pytest.mark.parametrize("signature", ["E2", "H2", "S2", "H2xS1", "auto"])
def test_a_map_keeps_both_neighbours_and_the_overall_shape(signature):
    emb = mc.embed(mc.neighbor_graph(DIGITS), signature, objective="map", seed=0)
    found, true = (np.argsort(d)[:, 1:11] for d in (emb.distances(), cdist(DIGITS, DIGITS)))
    assert (found[:, :, None] == true[:, None]).sum() / found.size > 0.65
    assert spearmanr(emb.distances()[np.triu_indices(700, 1)], pdist(DIGITS))[0] > 0.5


@pytest.mark.filterwarnings("ignore:the graph has")
@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(300),
        nx.disjoint_union_all([nx.complete_graph(6)] * 50),
        nx.disjoint_union_all([nx.grid_2d_graph(18, 18)] * 2 + [nx.empty_graph(5)]),
    ],
    ids=["chain", "cliques", "grids and strays"],
)
def test_chains_and_components_are_mapped(graph):
    assert mc.evaluate(mc.embed(graph, "H2", objective="map", seed=0), graph).map > 0.85


def test_new_nodes_join_a_map():
    old = mc.embed(mc.neighbor_graph(DIGITS[:600]), "E2", objective="map", seed=0)
    grown = mc.add_nodes(old, mc.neighbor_graph(DIGITS), objective="map", seed=0)
    voter = KNeighborsClassifier(10).fit(old.points, KINDS[:600])
    assert voter.score(grown.points[600:], KINDS[600:]) > 0.85


def test_a_file_of_features_gives_the_tables_graph(tmp_path):
    table = pd.DataFrame(ROWS, [f"cell {row}" for row in range(60)]).add_prefix("gene")
    table.assign(kind="b cell").to_csv(tmp_path / "cells.csv")
    with pytest.warns(mc.MixcurvWarning, match="left out.*'kind'"):
        graph = mc.read_graph(tmp_path / "cells.csv", format="features")
    assert graph.labels == list(table.index)
    np.testing.assert_allclose(graph.distances(), mc.neighbor_graph(table).distances())
    table.iloc[3, 1] = np.inf
    table.to_csv(tmp_path / "cells.csv")
    with pytest.raises(ValueError, match="line 5, column 'gene1'"):
        mc.read_graph(tmp_path / "cells.csv", format="features")


@pytest.mark.parametrize("options", [{}, {"index": False}, {"index": False, "header": False}])
def test_the_command_says_how_to_pass_features_and_then_maps_them(options, tmp_path, capsys):
    pd.DataFrame(ROWS).to_csv(path := tmp_path / "rows.csv", **options)
    assert main(["embed", str(path)]) == 1
    assert "--format features" in capsys.readouterr().err
    more = ["--format", "features", "--objective", "map", "--plot", str(tmp_path / "map.html")]
    assert main(["embed", str(path), *more]) == 0
    assert "): 60 nodes" in capsys.readouterr().out
    assert '"labels": ["0", "1", ' in (tmp_path / "map.html").read_text("utf-8")


@pytest.mark.parametrize("table", [ROWS, pd.DataFrame(ROWS)])
def test_features_passed_as_a_graph_are_told_the_way_in(table):
    with pytest.raises(ValueError, match="neighbor_graph"):
        mc.embed(table, "H2")


@parametrize_with_checks([mc.estimators.Embedder(steps=20)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_pipeline_places_new_rows_among_their_kind_and_moves_no_old_one():
    embedder = mc.estimators.Embedder("H3xS2", random_state=0)
    pipeline = make_pipeline(embedder, StandardScaler(), LogisticRegression())
    before = pipeline.fit(DIGITS[:600], KINDS[:600])[0].embedding_.tangent_features()
    assert pipeline.score(DIGITS[600:], KINDS[600:]) > 0.85
    np.testing.assert_allclose(embedder.transform(DIGITS[:600]), before, atol=1e-9)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_precomputed_distances_place_new_rows(is_sparse):
    true = cdist(DIGITS, DIGITS[:600])
    if is_sparse:
        true = sparse.csr_array(true * (true <= np.sort(true)[:, [12]]))
    embedder = mc.estimators.Embedder(metric="precomputed", random_state=0)
    voter = KNeighborsClassifier(10).fit(embedder.fit_transform(true[:600]), KINDS[:600])
    assert voter.score(embedder.transform(true[600:]), KINDS[600:]) > 0.85


def test_size_opacity_and_zoom_are_as_asked():
    tree = mc.graphs.tree()
    emb = mc.embed(tree, "H2", objective="map", seed=0)
    ax = mc.plot.embedding(emb, size=9, opacity=0.25, zoom=2, view="poincare").axes[0]
    np.testing.assert_allclose(ax.collections[0].get_sizes(), 9)
    np.testing.assert_allclose(ax.collections[0].get_facecolors()[:, 3], 0.25)
    np.testing.assert_allclose(ax.get_xlim(), [-0.525, 0.525])
    assert mc.plot.embedding(emb, tree, edge_opacity=0.1).axes[0].collections[0].get_alpha() == 0.1
    with pytest.raises(ValueError, match="opacity must be at most 1"):
        mc.plot.embedding(emb, opacity=50)


@pytest.mark.parametrize("scale", [0.01, 0.3, 0.5])
def test_a_nearly_flat_cloud_off_the_origin_fills_its_frame(scale):
    space = mc.Space("H2")
    cloud = mc.Embedding(space, [*space.random_points(200, scale=scale, seed=0), [5 / 3, 4 / 3, 0]])
    ax = mc.plot.embedding(mc.Embedding(space, cloud.recentered(200).points[:200])).axes[0]
    assert np.ptp(ax.collections[0].get_offsets(), axis=0).max() > 0.6 * np.ptp(ax.get_xlim())


@pytest.mark.filterwarnings("ignore:the graph has")
@pytest.mark.parametrize("signature", ["H2", "E2"])
def test_small_components_surround_the_largest_without_dwarfing_it(signature):
    parts = [nx.grid_2d_graph(12, 12), *[nx.path_graph(3)] * 40, nx.empty_graph(10)]
    emb = mc.embed(nx.disjoint_union_all(parts), signature, objective="map", seed=0)
    apart = emb.distances()
    assert apart.max() < 3 * apart[:144, :144].max()
    assert apart.mean(axis=1).argmin() < 144


def test_the_estimator_keeps_a_tables_index_as_labels():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), index=range(60, 0, -2))
    assert mc.estimators.Embedder(steps=5).fit(table).embedding_.labels == list(table.index)
