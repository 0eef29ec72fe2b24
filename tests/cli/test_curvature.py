import os
import shlex

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mixcurv as mc
from mixcurv.cli import main


@pytest.fixture
def report(tmp_path, capsys):
    """Run ``mixcurv curvature``, for its lines by their heading."""

    def report(data, *options):
        if isinstance(data, nx.Graph):
            path = tmp_path / "graph.edges"
            nx.write_edgelist(nx.convert_node_labels_to_integers(data), path, data=False)
        elif isinstance(data, np.ndarray):
            np.save(path := tmp_path / "distances.npy", data)
        else:
            path = data
        assert main(["curvature", str(path), "--samples", "2000", *options]) == 0
        lines = capsys.readouterr().out.splitlines()[1:]
        return {line[:12].strip(): line[13:] for line in lines}

    return report


SHAPES = {
    "binary tree": (nx.balanced_tree(2, 8), "tree-like"),
    "ternary tree": ("tree", "tree-like"),
    "small star": (nx.star_graph(3), "tree-like"),
    "large star": (nx.star_graph(400), "tree-like"),
    "pentagon": (nx.cycle_graph(5), "cyclic"),
    "long cycle": (nx.cycle_graph(500), "cyclic"),
    "dodecahedron": (nx.dodecahedral_graph(), "cyclic"),
    "three in a row": (nx.path_graph(3), "flat"),
    "path": (nx.path_graph(50), "flat"),
    "square grid": (nx.grid_2d_graph(20, 20), "flat"),
    "triangular grid": (nx.triangular_lattice_graph(15, 30), "flat"),
    "points in the plane": (pdist(np.random.default_rng(0).random((100, 2))), "flat"),
    "ring of trees": ("ring-of-trees", "mixed"),
    "ring of deep trees": (nx.Graph(mc.graphs.ring_of_trees(20, 2, 3).adjacency), "mixed"),
}


@pytest.mark.parametrize(("data", "word"), SHAPES.values(), ids=SHAPES)
def test_the_verdict_names_the_shape(report, data, word):
    assert report(data)["verdict"].startswith(f"{word}: ")


@pytest.mark.skipif(not os.environ.get("MIXCURV_DATA"), reason="needs MIXCURV_DATA")
@pytest.mark.parametrize(
    ("name", "word"),
    [("cities", "flat"), ("mammals", "tree-like"), ("power", "mixed"), ("facebook", "mixed")],
)
def test_the_verdict_agrees_with_full_fits_of_real_data(report, name, word):
    assert report(name)["verdict"].startswith(f"{word}: ")


def test_the_verdict_comes_after_the_measurements(report):
    assert list(report("cycle")) == [
        "estimate", "other root", "xi", "Gromov delta", "distortion", "verdict", "try",
    ]  # fmt: skip


@pytest.mark.parametrize(("name", "signature"), [("tree", "H5"), ("ring-of-trees", "auto")])
def test_the_advice_is_a_command_that_runs(report, name, signature):
    _, *command = shlex.split(report(name, "--dim", "5")["try"].replace("DATA", name))
    assert command[command.index("--signature") + 1] == signature
    assert main([*command, "--steps", "20"]) == 0


def test_the_largest_component_decides_the_verdict(report):
    graph = nx.disjoint_union(nx.star_graph(5), nx.cycle_graph(30))
    assert report(graph)["verdict"].startswith("cyclic: ")


def test_a_sample_that_cannot_be_fitted_still_leaves_the_measurements(report, monkeypatch):
    def refuse(*arguments, **options):
        raise ValueError("no two nodes are at a distance")

    monkeypatch.setattr(mc, "embed", refuse)
    lines = report("cycle")
    assert "estimate" in lines
    assert lines["verdict"].startswith("none, ")


@pytest.mark.parametrize("option", ["--directed", "--features=a.csv"])
def test_options_for_fits_are_refused(option):
    with pytest.raises(SystemExit, match="2"):
        main(["curvature", "karate", option])
