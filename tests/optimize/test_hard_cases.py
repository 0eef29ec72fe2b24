"""Fits that are easy to get wrong: each must come out right, or say that it has not."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mixcurv as mc
from mixcurv.graphs._paths import PathSearch

TREE = nx.balanced_tree(2, 3)
HUBS = nx.powerlaw_cluster_graph(600, 3, 0.6, seed=0)


def side_by_side(parts):
    with pytest.warns(mc.MixcurvWarning, match="components"):
        return mc.as_graph(nx.disjoint_union_all(parts))


def least_gap(emb, parts):
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return emb.distances()[owners[:, None] != owners].min()


@pytest.mark.filterwarnings("ignore:.*radius limit")
@pytest.mark.parametrize("signature", ["E1", "S1", "E2", "H2", "S2", "H3", "H2xS1", "E6"])
def test_map_rises_from_distortion_to_balanced_to_neighbors(signature):
    found = [
        mc.evaluate(mc.embed(HUBS, signature, objective=name, seed=0), HUBS).map
        for name in ["distortion", "balanced", "neighbors"]
    ]
    assert np.diff(found).min() > -0.02  # on a circle the last two tie, and seeds differ by that
    assert found[2] > found[0] + 0.1


@pytest.mark.parametrize(
    ("part", "count", "signature"),
    [
        (nx.path_graph(2), 1000, "E2"),
        (nx.path_graph(3), 30, "E1"),
        (nx.path_graph(3), 30, "S2xE1"),
        (TREE, 200, "H2"),
        (TREE, 20, "H2xS1"),
        (nx.grid_2d_graph(17, 17), 3, "E2"),
    ],
    ids=str,
)
def test_components_fit_as_well_as_alone_and_do_not_overlap(part, count, signature):
    graph = side_by_side([part] * count)
    together = mc.embed(graph, signature, seed=0)
    alone = mc.evaluate(mc.embed(part, signature, seed=0), part).distortion
    assert mc.evaluate(together, graph).distortion < 1.5 * alone + 0.01
    assert least_gap(together, [part] * count) > 1.5


@pytest.mark.parametrize("signature", ["H2xS1", "H2xS2"])
def test_small_trees_unfold_beside_a_sphere_from_any_seed(signature):
    forest = side_by_side([TREE] * 20)
    in_plane = mc.evaluate(mc.embed(TREE, "H2", seed=0), TREE).distortion
    for seed in range(5):
        assert (
            mc.evaluate(mc.embed(forest, signature, seed=seed), forest).distortion < 1.3 * in_plane
        )


def test_a_matrix_with_infinities_is_fitted_like_its_graph():
    parts = [TREE, nx.path_graph(5), nx.path_graph(1)]
    graph = side_by_side(parts)
    with pytest.warns(mc.MixcurvWarning, match="components"):
        emb = mc.embed(graph.distances(), "H3", seed=0)
    assert mc.evaluate(emb, graph).distortion < 0.03
    assert least_gap(emb, parts) > 1.5


def test_new_components_go_beside_the_old_ones():
    old = mc.embed(side_by_side([TREE] * 2), "E2", seed=0)
    grown = mc.add_nodes(old, side_by_side([TREE] * 5), seed=0)
    np.testing.assert_array_equal(grown.points[: len(old)], old.points)
    assert least_gap(grown, [TREE] * 5) > 1.5


@pytest.mark.parametrize(
    ("graph", "signature"),
    [
        (nx.grid_2d_graph(16, 16, periodic=True), "S1xS1"),
        (mc.graphs.ring_of_trees(), "H2xS1"),
        (mc.graphs.ring_of_trees(8, 3, 2), "H2xS1"),
    ],
    ids=["torus", "ring", "ring of deeper trees"],
)
def test_at_most_one_seed_in_twenty_sticks(graph, signature):
    fits = [mc.embed(graph, signature, seed=seed) for seed in range(20)]
    found = np.array([mc.evaluate(fit, graph).distortion for fit in fits])
    assert (found > 1.2 * found.min()).sum() <= 1


def test_nodes_held_at_the_radius_limit_draw_a_warning():
    with pytest.warns(mc.MixcurvWarning, match=r"4\d% .* radius limit.*learn the curvature"):
        mc.embed(nx.path_graph(61), mc.Space("H2", [-1]), learn_curvature=False, seed=0)


@pytest.mark.parametrize("signature", ["E2", "auto"])
def test_lengths_beyond_a_fits_resolution_draw_a_warning(signature):
    path = nx.Graph((at, at + 1, {"weight": 10.0 ** (at / 2 - 6)}) for at in range(25))
    with pytest.warns(mc.MixcurvWarning, match="span more than.*round such distances"):
        mc.embed(mc.as_graph(path, weights="length"), signature, dim=2, seed=0)


@pytest.mark.parametrize("gap", [1e-4, 1e-5])
def test_near_duplicates_do_not_shake_a_fit_of_stress(gap):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 3))
    points = np.vstack([points, points[:50] + gap * rng.normal(size=(50, 3))])
    true = cdist(points, points)
    assert mc.evaluate(mc.embed(true, "E3", objective="stress", seed=0), true).distortion < 0.005


@pytest.mark.parametrize("graph", [TREE, nx.grid_2d_graph(1, 9)], ids=["curved", "flattened"])
def test_watching_or_resuming_does_not_change_auto(graph, tmp_path):
    call, seen = {"data": graph, "dim": 3, "steps": 400, "seed": 0}, []
    plain, path = mc.embed(**call), tmp_path / "fit.npz"
    mc.embed(**call, checkpoint=path, callback=lambda state: True)
    for other in (
        mc.embed(**call, callback=seen.append),
        mc.embed(**call, checkpoint=path),
        mc.select_signature(**call).embedding,
        seen[-1].embedding,
    ):
        assert (other.space, other.info) == (plain.space, plain.info)
        np.testing.assert_array_equal(other.points, plain.points)


def test_a_checkpoint_refuses_another_init(tmp_path):
    first = mc.embed(TREE, "H2", steps=10, seed=0)
    other, path = first.recentered(3), tmp_path / "fit.npz"
    mc.embed(TREE, init=first, steps=10, checkpoint=path)
    with pytest.raises(ValueError, match="different init points"):
        mc.embed(TREE, init=other, steps=10, checkpoint=path)


def test_an_init_with_another_metric_draws_a_warning():
    taxicab = mc.Embedding(mc.Space("E1xE1"), [[0, 0], [1, 0], [1, 1]], metric="l1")
    with pytest.warns(mc.MixcurvWarning, match="metric 'l1'"):
        mc.embed(nx.path_graph(3), init=taxicab, seed=0)


@pytest.mark.parametrize("factor", [1e-3, 0.5, 2, 1e3])
@pytest.mark.parametrize("form", ["data", "distances"])
def test_new_distances_in_other_units_draw_a_warning(form, factor):
    points = np.random.default_rng(0).normal(size=(21, 2))
    old, true = mc.Embedding(mc.Space("E2"), points[:20]), factor * cdist(points, points)
    given = true if form == "data" else {"new": dict(enumerate(true[20, :20]))}
    with pytest.warns(mc.MixcurvWarning, match="other units"):
        mc.add_nodes(old, **{form: given}, seed=0)


def test_neighbors_on_a_sparse_graph_need_no_row_for_every_node(monkeypatch):
    graph, rows, fill = mc.graphs.cycle(20_000), [], PathSearch.fill

    def counted(self, backend, sources, *rest):
        rows.append(len(sources))
        fill(self, backend, sources, *rest)

    monkeypatch.setattr(PathSearch, "fill", counted)
    mc.embed(graph, "S1", objective="balanced", neighbors=4, steps=5, seed=0)
    assert sum(rows) < 3000


@pytest.mark.parametrize("kind", ["graph", "embedding", "construction"])
def test_an_integer_source_that_is_another_nodes_label_draws_a_warning(kind):
    path = mc.as_graph(nx.path_graph([2, 0, 1]))
    line = mc.Embedding(mc.Space("E1"), [[0], [1], [2]], path.labels)
    result = {"graph": path, "embedding": line, "construction": mc.constructions.tree(path)}[kind]
    np.testing.assert_allclose(result.distances(labels=[0]), [[1, 0, 1]], rtol=0.1)
    with pytest.warns(mc.MixcurvWarning, match="also the label of row 1"):
        np.testing.assert_allclose(result.distances([0]), [[0, 1, 2]], rtol=0.1)
    with pytest.raises(TypeError, match="not both"):
        result.distances([0], labels=[0])


def test_the_packages_own_rows_draw_no_such_warning():
    graph = mc.as_graph(nx.relabel_nodes(nx.lollipop_graph(5, 5), lambda node: 9 - node))
    built = mc.constructions.hanging_trees(graph)
    assert mc.evaluate(built, graph).distortion < 1
    assert mc.plot.distances(built, graph).axes
    assert mc.curvature.gromov_delta(graph).diameter == 6
