"""Maps, searches and pictures that are easy to get wrong."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import rankdata
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline

import mixcurv as mc
from mixcurv.cli import main
from mixcurv.graphs import _row_search

BLOBS, KINDS = make_blobs(240, 10, centers=3, random_state=0)
DIGITS = load_digits().data[:900]


def mapped(data, signature=None, **options):
    return mc.embed(data, signature, objective="map", seed=0, **options)


@pytest.mark.parametrize("count", [2, 3, 7, 11, 30])
@pytest.mark.parametrize("kind", ["random", "one-hot"])
def test_a_few_rows_stay_apart(count, kind):
    rows = np.eye(count) if kind == "one-hot" else np.random.default_rng(0).normal(size=(count, 5))
    for data in mc.neighbor_graph(rows), squareform(pdist(rows)):
        nearest = np.sort(mapped(data).distances())[:, 1] / pdist(rows).mean()
        assert nearest.min() > 1e-4 and np.median(nearest) > 0.003


def test_a_grid_is_one_piece():
    grid = mc.as_graph(nx.grid_2d_graph(40, 40))
    lengths = mapped(grid).distances()[grid.adjacency.nonzero()]
    assert lengths.max() < 3 * np.median(lengths)


def test_a_long_path_is_a_line_and_a_circle_a_ring():
    spreads = np.linalg.svd(mapped(nx.path_graph(10_000)).tangent_features(), compute_uv=False)
    assert spreads[1] < 0.03 * spreads[0]
    angles = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    ring = mapped(mc.neighbor_graph(np.c_[np.cos(angles), np.sin(angles)], seed=0))
    radii = np.linalg.norm(ring.tangent_features(), axis=1)
    assert np.ptp(radii) < 0.05 * radii.mean()


@pytest.mark.filterwarnings("ignore:the graph has")
def test_separate_cliques_spread_over_the_disk():
    places = mc.plot.coordinates(mapped(nx.disjoint_union_all([nx.complete_graph(10)] * 100)))
    radii = np.linalg.norm(places, axis=1)
    assert radii.max() < 0.93 and np.mean(radii < 0.7 * radii.max()) > 0.2


def test_a_far_row_is_the_most_isolated_and_spoils_no_cluster():
    rows = np.vstack([BLOBS, np.full(10, 1e6)])
    apart = mapped(mc.neighbor_graph(rows)).distances()
    assert np.sort(apart)[:, 1].argmax() == len(BLOBS)
    assert silhouette_score(apart[:-1, :-1], KINDS, metric="precomputed") > 0.6


@pytest.mark.parametrize("signature", ["H2", "S2", "E2xS1"])
def test_a_coarse_start_keeps_clusters_whole_on_any_number_of_threads(signature):
    rows, kinds = make_blobs(9000, 20, centers=12, random_state=0)
    graphs = [mc.neighbor_graph(rows, seed=0, threads=threads) for threads in (1, 2)]
    assert (graphs[0].adjacency != graphs[1].adjacency).nnz == 0
    emb, other = (mapped(graphs[0], signature, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(emb.points, other.points)
    among = emb.space.pairwise_distances(emb.points[:1500])
    assert silhouette_score(among, kinds[:1500], metric="precomputed") > 0.55


@pytest.mark.filterwarnings("ignore:the graph has")
def test_a_large_network_with_strays_keeps_its_communities():
    graph = nx.random_partition_graph([300] * 8, 0.04, 0.0002, seed=0)
    graph.add_nodes_from(range(2400, 2500))
    apart = mapped(graph).distances()[:2400, :2400]
    assert silhouette_score(apart, np.arange(2400) // 300, metric="precomputed") > 0.5


def test_recall_and_the_torn_share_follow_their_definitions():
    rows = np.random.default_rng(0).normal(size=(400, 8))
    emb = mapped(graph := mc.neighbor_graph(rows, k=5))
    is_near = abs(rankdata(cdist(rows, rows), axis=1) - 6.5) < 5
    ranks = rankdata(emb.distances(), axis=1)[is_near] - 1
    scores = mc.evaluate(emb, graph)
    assert (scores.recall, scores.torn) == pytest.approx(
        (np.mean(ranks <= 10), np.mean(ranks > 20))
    )
    assert mc.evaluate(mc.Embedding(emb.space, emb.points), graph).recall is None


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        *(
            (name, np.array)
            for name in ["euclidean", "correlation", "manhattan", "chebyshev", "hamming"]
        ),
        *((name, sparse.csr_array) for name in ["euclidean", "cosine", "manhattan", "jaccard"]),
    ],
)
def test_the_search_by_cells_finds_the_nearest_at_their_exact_lengths(metric, form, monkeypatch):
    monkeypatch.setattr(_row_search, "_EXACT_ROWS", 100)
    rows = np.unique(DIGITS > 8, axis=0) if metric == "jaccard" else DIGITS
    true = cdist(rows, rows, metric.replace("manhattan", "cityblock"))
    arcs = mc.neighbor_graph(form(rows), 10, metric=metric, seed=0).adjacency.tocoo()
    np.testing.assert_allclose(arcs.data, true[arcs.coords], rtol=1e-9)
    is_near = true[arcs.coords] <= np.sort(true)[arcs.row, 10]
    assert np.minimum(np.bincount(arcs.row, is_near), 10).mean() > 9.7


def test_rows_at_tiny_angles_stay_distinct():
    rows = np.random.default_rng(0).random((30_001, 2))
    assert mc.neighbor_graph(rows, metric="cosine", seed=0).adjacency.data.all()


def test_thousands_of_clusters_are_joined_by_few_bridges():
    graph = mc.neighbor_graph(np.random.default_rng(0).normal(size=(30_000, 3)), k=1, seed=0)
    assert np.isfinite(graph.distances([0])).all() and graph.n_edges < 1.01 * graph.n_nodes


def test_a_masked_cell_is_named():
    with pytest.raises(ValueError, match="row 3, column 2"):
        mc.neighbor_graph(np.ma.masked_equal(BLOBS, BLOBS[3, 2]))


@pytest.mark.parametrize("offset", [1e4, 1.7e9])
def test_fitted_rows_keep_their_places_whatever_their_offset(offset):
    embedder, rows = mc.estimators.Embedder(random_state=0), BLOBS + np.eye(1, 10) * offset
    points, given = embedder.fit_transform(rows), rows.copy()
    rows *= 3
    for again in given, sparse.csr_array(given):
        np.testing.assert_allclose(embedder.transform(again), points, atol=1e-9)


def test_transform_refuses_what_fit_does():
    with pytest.raises(ValueError, match="row 0 is zero"):
        mc.estimators.Embedder(metric="cosine", steps=5).fit(BLOBS).transform(np.zeros((1, 10)))


def test_new_rows_of_a_fit_of_distances_keep_their_distances():
    rows = np.random.default_rng(0).normal(size=(330, 2))
    embedder = mc.estimators.Embedder("E2", objective="stress", random_state=0)
    found = cdist(embedder.fit_transform(rows[:300]), embedder.transform(rows[300:]))
    assert np.median(abs(found / cdist(rows[:300], rows[300:]) - 1)) < 0.04


def test_scikit_learns_graph_of_neighbours_draws_no_warning():
    embedder = mc.estimators.Embedder(metric="precomputed", random_state=0)
    points = make_pipeline(KNeighborsTransformer(n_neighbors=15), embedder).fit_transform(
        DIGITS[:300]
    )
    assert points.shape == (300, 2)


def test_a_table_squeezed_into_a_plane_points_to_maps():
    rows = np.random.default_rng(0).normal(size=(200, 20))
    with pytest.warns(mc.MixcurvWarning, match='ring.*objective="map"'):
        mc.embed(mc.neighbor_graph(rows), "H2", seed=0)


def test_a_map_fills_its_frame_at_the_coordinates_that_a_caller_gets():
    emb = mapped(mc.neighbor_graph(BLOBS))
    ax, places = mc.plot.embedding(emb).axes[0], mc.plot.coordinates(emb)
    np.testing.assert_allclose(ax.collections[0].get_offsets(), places)
    assert np.ptp(places, axis=0).max() > 0.9 * np.ptp(ax.get_xlim())


def test_new_rows_are_drawn_where_the_map_has_their_twins():
    embedder = mc.estimators.Embedder(random_state=0).fit(BLOBS)
    ax = mc.plot.embedding(embedder.place(BLOBS[:5]), over=embedder.embedding_).axes[0]
    new, old = (collection.get_offsets() for collection in ax.collections)
    np.testing.assert_allclose(old, mc.plot.coordinates(embedder.embedding_))
    np.testing.assert_allclose(new, old[:5])


def test_fifty_groups_get_colours_of_their_own_and_names_that_do_not_overlap():
    emb = mc.Embedding(mc.Space("E2"), np.random.default_rng(0).normal(size=(1000, 2)))
    figure = mc.plot.embedding(emb, color=[f"$kind_{x % 50}$" for x in emb], name_groups=True)
    figure.draw_without_rendering()
    colors = np.vstack([dots.get_facecolors() for dots in figure.axes[0].collections])
    assert pdist(np.unique(colors, axis=0)).min() > 0.1 and len(np.unique(colors, axis=0)) == 50
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts if text.get_visible()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 50


@pytest.mark.parametrize("source", ["kind", "kinds.csv", "kinds.txt"])
def test_the_command_colours_by_a_column_or_a_file(source, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(BLOBS, [f"cell{row}" for row in range(240)]).add_prefix("gene")
    kinds = pd.Series(KINDS + 70, table.index, name="kind")
    (table.assign(kind=kinds) if source == "kind" else table).to_csv("cells.csv")
    kinds[::-1].to_csv("kinds.csv"), kinds.to_csv("kinds.txt", index=False)
    line = f"embed cells.csv --format features --objective map --plot map.html --color {source}"
    assert main(line.split()) == 0
    assert "features: 'gene0' to 'gene9' (10)" in capsys.readouterr().out
    assert '"categories": ["70", "71", "72"]' in (tmp_path / "map.html").read_text("utf-8")
    assert main(line.replace(source, "nothing").split()) == 1
    assert "neither a file nor a column" in capsys.readouterr().err


@pytest.mark.parametrize("signature", ["H2", "E2", "S2"])
def test_a_large_map_is_not_dust(signature):
    """At four cells for each point, random points in a disk would fill 0.86 cells a point."""
    table = np.random.default_rng(0).normal(size=(16_000, 4))
    emb = mc.embed(mc.neighbor_graph(table, seed=0), signature, objective="map", seed=0)
    plane = emb.recentered().points[:, -2:]
    counts = np.histogram2d(*plane.T, bins=round(2 * len(table) ** 0.5))[0]
    assert np.count_nonzero(counts) > 0.55 * len(table)
