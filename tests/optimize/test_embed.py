import networkx as nx
import numpy as np
import pytest
import reference_fit as reference
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import mixcurv as mc

OBJECTIVES = ["distortion", "squared_ratio", "stress", "balanced", "neighbors", "map"]
KARATE = nx.Graph(nx.karate_club_graph().edges)


def distortion(data, signature, **options):
    return mc.evaluate(mc.embed(data, signature, **{"seed": 0, **options}), data).distortion


@pytest.mark.parametrize(
    ("graph", "signature", "bound"),
    [(mc.graphs.cycle(40), "H2xS1", 0.01), (mc.graphs.tree(3, 3), "H3", 0.02)],
)
def test_no_seed_ends_in_a_local_minimum(graph, signature, bound):
    assert max(distortion(graph, signature, seed=seed) for seed in range(10)) <= bound


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("cycle", [0.1064, 0.1638, 0.0007, 0.1108]),
        ("tree", [0.1483, 0.0321, 0.1605, 0.0538]),
        ("ring-of-trees", [0.0997, 0.0774, 0.1106, 0.0616]),
    ],
)
def test_every_cell_of_table_1_is_beaten(name, published):
    found = [distortion(mc.datasets.load(name), space) for space in ["E3", "H3", "S3", "H2xS1"]]
    np.testing.assert_array_less(found, published)


@pytest.mark.usefixtures("data_folder")
def test_cs_phds_beats_the_published_figures():
    graph = mc.datasets.load("cs-phds")
    assert distortion(graph, "H5xS5") < 0.0357
    balanced = mc.evaluate(mc.embed(graph, "H2^5", objective="balanced", seed=0), graph)
    assert balanced.distortion < 0.0357
    assert balanced.map > 0.9694
    assert mc.evaluate(mc.embed(graph, "H5^2", objective="neighbors", seed=0), graph).map >= 0.998


@pytest.mark.parametrize("truth", [mc.Space("H3", [-4]), mc.Space("H2xS2", [-1, 0.25])], ids=str)
def test_the_curvatures_of_sampled_points_are_recovered(truth):
    matrix = truth.pairwise_distances(truth.random_points(120, scale=1.5, seed=0))
    learned = mc.embed(matrix, truth.signature, seed=0).space
    np.testing.assert_allclose(learned.curvatures, truth.curvatures, rtol=0.02)


@pytest.mark.parametrize("signature", ["H4", "S4", "H2xS2", "H1xS1xE2"])
def test_a_product_is_no_worse_than_flat_space_on_flat_data(signature):
    points = np.random.default_rng(0).normal(size=(80, 4))
    assert distortion(cdist(points, points), signature) < 0.001


def test_each_objective_wins_on_its_own_loss():
    true = nx.floyd_warshall_numpy(KARATE)
    fits = {name: mc.embed(KARATE, "E2", objective=name, seed=0) for name in reference.LOSSES}
    for name in fits:
        losses = {
            by: reference.loss(name, [("E", 2, 1)], fit.points, true) for by, fit in fits.items()
        }
        assert min(losses, key=losses.get) == name
        assert fits[name].history[-1] == pytest.approx(losses[name], rel=0.15)


@pytest.mark.parametrize("form", ["edges", "weighted", "matrix"])
def test_the_ranking_objectives_raise_map(form):
    graph, k = nx.barabasi_albert_graph(150, 2, seed=0), None
    if form != "edges":
        lengths = np.random.default_rng(0).uniform(1, 2, graph.number_of_edges())
        nx.set_edge_attributes(graph, dict(zip(graph.edges, lengths, strict=True)), "weight")
    data = mc.as_graph(graph, weights="length")
    if form == "matrix":
        data, k = data.distances(), 10
    plain, balanced, ranked = (
        mc.evaluate(mc.embed(data, "H3^2", objective=name, seed=0), data, neighbors=k)
        for name in ["distortion", "balanced", "neighbors"]
    )
    assert plain.map + 0.02 < balanced.map <= ranked.map
    assert max(plain.distortion, balanced.distortion) < ranked.distortion
    assert balanced.distortion < 1.2 * plain.distortion


@pytest.mark.parametrize("objective", ["distortion", "balanced", "map"])
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(objective):
    graph = nx.connected_watts_strogatz_graph(611, 4, 0.1, seed=0)
    one, two, five, other = (
        mc.embed(graph, "H2xS2xE1", objective=objective, steps=200, seed=seed, threads=threads)
        for seed, threads in [(7, 1), (7, 2), (7, 5), (8, 1)]
    )
    for same in (two, five):
        assert same.space == one.space
        np.testing.assert_array_equal(same.points, one.points)
        np.testing.assert_array_equal(same.history, one.history)
    assert not np.array_equal(other.points, one.points)


def test_the_recorded_seed_repeats_an_unseeded_fit():
    first = mc.embed(KARATE, "H2", steps=100)
    again = mc.embed(KARATE, "H2", steps=100, seed=first.info["seed"])
    np.testing.assert_array_equal(first.points, again.points)
    assert first.info["device"] == "cpu"


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_do_not_matter(scale):
    true = nx.floyd_warshall_numpy(KARATE)
    assert distortion(true * scale, "H2xS2") == pytest.approx(distortion(true, "H2xS2"), rel=0.02)


@pytest.mark.parametrize("objective", OBJECTIVES[:5])
@pytest.mark.parametrize("size", [2, 3])
def test_tiny_paths_are_placed_exactly(size, objective):
    assert distortion(nx.path_graph(size), "H5xS5", objective=objective) < 0.005


@pytest.mark.parametrize("objective", OBJECTIVES[:5])
def test_a_complete_graph_gives_finite_points(objective):
    emb = mc.embed(nx.complete_graph(20), "H2xS2", objective=objective, steps=300, seed=0)
    assert emb.points.shape == (20, 6)
    assert mc.evaluate(emb, nx.complete_graph(20)).distortion < 0.25


@pytest.mark.filterwarnings("ignore:the fit ended with a loss")
@pytest.mark.parametrize("optimizer", ["adam", "rsgd"])
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("rate", [1e-3, 1, 1e3])
def test_any_learning_rate_ends_on_the_manifold(rate, objective, optimizer):
    emb = mc.embed(
        KARATE, "H2xS2xE2", objective=objective, optimizer=optimizer, learning_rate=rate,
        steps=200, seed=0,
    )  # fmt: skip
    assert emb.space.contains(emb.points).all()
    assert np.isfinite(emb.history).all()


def test_a_fit_that_ends_in_ruins_says_so():
    with pytest.warns(mc.MixcurvWarning, match="lower learning_rate"):
        mc.embed(KARATE, "E2", optimizer="rsgd", learning_rate=1e8, steps=100, seed=0)


def test_training_from_antipodes_stays_finite():
    start = mc.Embedding(mc.Space("S2"), [[1, 0, 0], [-1, 0, 0], [0, 1, 0]])
    assert distortion(nx.path_graph([0, 2, 1]), None, init=start) < 0.01


def test_nodes_at_distance_zero_share_a_point():
    graph = nx.Graph()
    graph.add_weighted_edges_from([("a", "b", 0), ("b", "c", 2), ("c", "d", 1)])
    edges = mc.as_graph(graph, weights="length")
    for data in (edges, edges.distances()):
        points = mc.embed(data, "H2", seed=0).points
        np.testing.assert_array_equal(points[0], points[1])
        assert distortion(data, "H2") < 0.001


def test_lengths_that_span_many_orders_are_all_resolved():
    line = np.cumsum(10.0 ** np.random.default_rng(0).uniform(-5, 0, 60))[:, None]
    assert distortion(cdist(line, line), "E2") < 0.01
    assert distortion(cdist(line, line), "H2xS2") < 0.01


@pytest.mark.parametrize("objective", reference.LOSSES)
def test_rsgd_survives_a_very_near_pair(objective):
    points = np.random.default_rng(0).normal(size=(60, 3))
    points[1] = points[0] + [1e-3, 0, 0]
    assert distortion(cdist(points, points), "E3", optimizer="rsgd", objective=objective) < 0.03


def test_distances_that_break_the_triangle_inequality_are_embedded_as_given():
    emb = mc.embed(np.array([[0, 1, 10], [1, 0, 1], [10, 1, 0]]), "E2", objective="stress", seed=0)
    # Minimising 2(x − 1)² + (2x/10 − 1)² on a line gives x = 55/51.
    assert emb.distance(0, 2) == pytest.approx(110 / 51, rel=0.01)


@pytest.mark.parametrize("objective", ["distortion", "neighbors"])
def test_components_are_kept_apart(objective):
    graph = nx.disjoint_union_all([nx.path_graph(n) for n in [30, 8, 3, 2, 2, 1, 1]])
    with pytest.warns(mc.MixcurvWarning, match="largest_component") as caught:
        emb = mc.embed(graph, "H3xS2", objective=objective, seed=0)
    assert len(caught) == 1
    true = nx.floyd_warshall_numpy(graph)
    assert emb.distances()[np.isinf(true)].min() > emb.distances()[true == 1].max()
    assert abs(emb.distances()[true == 1] - 1).max() < 0.1


@pytest.mark.filterwarnings("ignore::mixcurv.MixcurvWarning")
@given(
    nodes=st.integers(1, 20),
    density=st.sampled_from([0, 0.1, 0.3, 1]),
    signature=st.sampled_from(["H1", "S1", "E1", "H2xS1", "S2^3xE2xH7"]),
    objective=st.sampled_from(OBJECTIVES),
    steps=st.integers(1, 40),
)
def test_any_small_graph_gets_a_point_for_every_node(nodes, density, signature, objective, steps):
    graph = nx.gnp_random_graph(nodes, density, seed=steps)
    emb = mc.embed(graph, signature, objective=objective, steps=steps, seed=0)
    assert emb.labels == list(graph)
    assert emb.space.signature == signature
    assert emb.space.contains(emb.points).all()


def test_a_graph_too_large_for_a_full_pool_fits_other_sources_as_well_as_its_own():
    tree = mc.graphs.tree(2, 12)
    emb = mc.embed(tree, "H3", steps=400, seed=0)
    unseen = mc.evaluate(emb, tree, sources=200).distortion
    assert unseen == pytest.approx(emb.history[-10:].mean(), rel=0.1)
    assert unseen < 0.1


def test_fixed_curvatures_stay_exactly_as_given():
    space = mc.Space("H2xS2", [-0.7, 0.1])
    emb = mc.embed(KARATE, space, learn_curvature=False, seed=0)
    assert emb.space == space
    assert mc.evaluate(emb, KARATE).distortion < 0.12


def test_a_callback_sees_the_fit_without_changing_it_and_can_stop_it():
    seen = []
    watched = mc.embed(KARATE, "H2", steps=100, seed=0, callback=seen.append, callback_every=30)
    assert [state.step for state in seen] == [30, 60, 90, 100]
    assert seen[-1].loss == watched.history[-1]
    np.testing.assert_array_equal(watched.points, mc.embed(KARATE, "H2", steps=100, seed=0).points)
    stopped = mc.embed(KARATE, "H2", steps=100, seed=0, callback=lambda state: state.step >= 30)
    np.testing.assert_array_equal(stopped.points, seen[0].embedding.points)


def test_a_progress_bar_appears_only_when_asked(capsys):
    mc.embed(KARATE, "H2", steps=10)
    assert capsys.readouterr().err == ""
    mc.embed(KARATE, "H2", steps=10, progress=True)
    assert "Embedding" in capsys.readouterr().err


def test_tqdm_disable_hides_a_terminals_bar_unless_it_is_asked_for(capsys, monkeypatch):
    def shows_bar(**options):
        mc.embed(KARATE, "H2", steps=10, **options)
        return "Embedding" in capsys.readouterr().err

    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("mixcurv._progress._QUIET_SECONDS", 0)
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    assert shows_bar()
    monkeypatch.setenv("TQDM_DISABLE", "1")
    assert not shows_bar()
    assert shows_bar(progress=True)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"objective": "mse"}, ValueError, "objective must be one of"),
        ({"optimizer": "sgd"}, ValueError, "optimizer must be one of"),
        ({"steps": 0}, ValueError, "steps must be at least 1"),
        ({"steps": 10**12}, ValueError, "steps must be at most"),
        ({"learning_rate": np.nan}, ValueError, "learning_rate"),
        ({"seed": -1}, ValueError, "seed"),
        ({"neighbors": 0, "objective": "balanced"}, ValueError, "neighbors must be"),
        ({"neighbors": 3, "objective": "stress"}, ValueError, "goes with objective"),
        ({"callback_every": 3}, ValueError, "goes with a callback"),
        ({"learn_curvature": "no"}, TypeError, "True or False"),
        ({"dim": 3}, ValueError, "has dimension 2"),
        ({"signature": 5}, TypeError, "signature must be"),
        ({"signature": mc.Space("H2", [-1e30])}, ValueError, "own units"),
        ({"init": np.zeros((34, 3))}, TypeError, "wrap points"),
        ({"init": mc.Embedding(mc.Space("E2"), [[0, 0]])}, ValueError, "init lies in E2"),
        (
            {"init": mc.Embedding(mc.Space("H2"), [[1, 0, 0]], ["x"])},
            ValueError,
            "no label in common",
        ),
        ({"callback": 3}, TypeError, "callback"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        mc.embed(KARATE, **{"signature": "H2", **options})
