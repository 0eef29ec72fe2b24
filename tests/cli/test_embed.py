import csv
import gzip
import shlex
import subprocess
import sys

import numba
import numpy as np
import pytest

import mixcurv as mc
from mixcurv._kernels.notice import say_compiling
from mixcurv.cli import main

QUICK = "--signature H2xS1 --steps 40"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run ``mixcurv embed`` beside ring.csv, for its status and its lines of output and errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ring.csv").write_text("From,To,Weight\na,b,1\nb,c,2\nc,d,4\nd,a,2\n")

    def run(line):
        try:
            status = main(["embed", *shlex.split(line)])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out.splitlines(), [s for s in err.splitlines() if "compiling" not in s]

    return run


def test_the_command_prints_and_saves_what_the_library_gives(run):
    status, out, err = run(f"karate {QUICK} --objective stress --seed 3 --threads 1 --output k.npz")
    graph = mc.datasets.load("karate")
    expected = mc.embed(graph, "H2xS1", steps=40, objective="stress", seed=3)
    assert (status, err) == (0, [])
    assert out == [
        "Read karate (a data set): 34 nodes, 78 edges",
        str(expected.space),
        str(mc.evaluate(expected, graph)),
        "Wrote k.npz",
    ]
    np.testing.assert_array_equal(mc.load("k.npz").points, expected.points)


def test_a_file_is_described_in_one_line_and_gives_a_table_and_a_picture(run, tmp_path):
    status, out, err = run(f"ring.csv {QUICK} --weights strength --output r.CSV --plot r.png")
    assert (status, err) == (0, [])
    assert out[0] == (
        "Read ring.csv (an edge list; source: 'From'; target: 'To'; weight: 'Weight'): "
        "4 nodes, 4 edges of strength 1 to 4"
    )
    rows = list(csv.reader((tmp_path / "r.CSV").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[1:]] == list("abcd")
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


def test_a_table_is_compressed_if_its_name_says_so(run, tmp_path):
    assert run(f"ring.csv {QUICK} --weights length --output r.csv.gz")[0] == 0
    assert gzip.decompress((tmp_path / "r.csv.gz").read_bytes()).startswith(b"label,")


def test_reading_options_reach_the_reader(run, tmp_path):
    (tmp_path / "odd").write_bytes("Title\nx|y|z\n!é\n1.500|é|b\n2,5|b|c\n1|d|e".encode("cp1252"))
    status, out, _ = run(
        f"odd {QUICK} --format edges --skip 1 --header --columns y,2,X --delimiter '|' --decimal , "
        "--comments '!' --encoding cp1252 --weights length --largest-component"
    )
    assert status == 0
    assert out[0].endswith("3 nodes, 2 edges of length 2.5 to 1.5e+03")


def test_a_warning_is_one_line_that_advises_options(run):
    status, _, err = run(f"ring.csv {QUICK}")
    assert (status, len(err)) == (0, 1)
    assert err[0].startswith("mixcurv: warning: the edge weights were read as lengths")
    assert "Pass --weights strength if it means closer" in err[0]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Title\na,b\nb,c", "--skip 1"),
        ("a,b,x\nb,c,y", "--columns 0,1"),
        ("source,target", "--no-header"),
        ("#a,#b\n#b,#c", "--comments ''"),
        ("a|b\nb|c", "--delimiter '|'"),
        ("a b\t1\nb c\t1", r"--delimiter '\t'"),
        ("from,to,cost (€),length\na,b,1,2", "--columns 'from,to,cost (€)'"),
    ],
)
def test_the_option_that_an_error_advises_can_be_pasted(run, tmp_path, text, advice):
    (tmp_path / "odd").write_text(text, "utf-8")
    status, _, err = run(f"odd {QUICK}")
    assert (status, len(err)) == (1, 1)
    assert (advice.replace("'", '"') if sys.platform == "win32" else advice) in err[0]
    assert run(f"odd {QUICK} {advice}")[0] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.csv", "neither a file nor a data set"),
        ("men", "not a graph"),
        ("karate --skip 1", "--skip is an option for files"),
        ("karate --signature Q2", "signature"),
        ("karate --signature H2 --dim 3", "H2 has dimension 2"),
        ("karate --output nowhere/k.npz", "cannot write nowhere/k.npz"),
        ("karate --checkpoint nowhere/k.npz", "cannot write nowhere/k.npz"),
        ("karate --output .", "is a folder"),
        ("karate --plot k.docx", "a plot must end in .png"),
        ("karate --output k.tsv", "--output does not write .tsv"),
        ("karate --output k.png", "use --plot"),
        ("karate --output k.npz --checkpoint ./k.npz", "--checkpoint would overwrite --output"),
        ("ring.csv --output ring.csv", "--output would overwrite DATA"),
        ("karate --steps many", "--steps: invalid int value"),
        ("", "required: DATA"),
    ],
)
def test_an_error_is_one_line_before_any_work(run, tmp_path, line, message):
    status, out, err = run(line)
    assert (status in (1, 2), out, len(err)) == (True, [], 1)
    assert err[0].startswith("mixcurv: error: ")
    assert message in err[0]
    assert [path.name for path in tmp_path.iterdir()] == ["ring.csv"]


@pytest.mark.parametrize(
    ("options", "signature", "dim"),
    [("", None, None), ("--dim 4", None, 4), ("--signature H2 --dim 2", "H2", 2)],
)
def test_the_space_is_left_to_the_library_and_ctrl_c_is_one_line(
    run, monkeypatch, options, signature, dim
):
    calls = []

    def interrupted(graph, signature, *, dim, **_):
        calls.append((signature, dim))
        raise KeyboardInterrupt

    monkeypatch.setattr(mc, "embed", interrupted)
    status, _, err = run(f"tree {options}")
    assert (calls, status, err) == ([(signature, dim)], 130, ["mixcurv: error: interrupted"])


def test_a_checkpoint_gives_the_same_result_again(run, tmp_path):
    first = run(f"tree {QUICK} --checkpoint state.npz")
    assert (first[0], (tmp_path / "state.npz").exists()) == (0, True)
    assert run(f"tree {QUICK} --checkpoint state.npz") == first


@pytest.mark.filterwarnings("default:Glyph")
def test_characters_that_the_font_lacks_draw_one_warning(run, tmp_path):
    (tmp_path / "cities.csv").write_text("from,to\n北京,上海\n上海,广州\n", "utf-8")
    status, _, err = run(f"cities.csv {QUICK} --plot c.png")
    assert (status, len(err)) == (0, 1)
    assert "font.family" in err[0]


def test_it_says_once_that_kernels_are_compiled(capsys, monkeypatch):
    def compile_twice(*_, **__):
        for _ in range(2):
            numba.njit(lambda: 1)()
        raise KeyboardInterrupt

    monkeypatch.setattr(mc, "embed", compile_twice)
    say_compiling.cache_clear()
    main(["embed", "tree"])
    assert capsys.readouterr().err.count("compiling") == 1


def test_the_second_process_compiles_all_that_scores_and_a_picture_need():
    script = """
import runpy, sys
from numba.core.dispatcher import Dispatcher
import mixcurv as mc

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("mixcurv.")]
    kernels = [value for module in modules for value in vars(module).values()]
    return {(k.__name__, s) for k in kernels if isinstance(k, Dispatcher) for s in k.signatures}

graph = mc.datasets.load("ring-of-trees")
emb = mc.embed(graph, "H2xS1", seed=0)
runpy.run_module("mixcurv.cli._rehearsal", run_name="__main__")
before = compiled()
mc.evaluate(emb, graph), mc.plot.embedding(emb, graph)
print(compiled() - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_help_compiles_nothing_and_loads_no_heavy_library():
    script = """
import runpy, sys
from numba.core import event
sys.argv = ["mixcurv", "--help"]
with event.install_recorder("numba:compile") as compiled:
    try:
        runpy.run_module("mixcurv", run_name="__main__")
    except SystemExit as stop:
        heavy = {"dendropy", "matplotlib", "networkx", "numba.cuda", "pandas", "pooch"}
        print(stop.code, len(compiled.buffer), sorted(heavy & set(sys.modules)))
"""
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert out.startswith("usage: mixcurv")
    assert out.endswith("\n0 0 []\n")


def test_a_map_has_its_drawn_places_and_other_pictures_of_rows_suggest_one(run, tmp_path):
    np.savetxt(tmp_path / "rows.csv", np.random.default_rng(0).normal(size=(30, 3)), delimiter=",")
    line = "rows.csv --format features --steps 40"
    for name in "m.csv", "m.npz":
        assert run(f"{line} --objective map --output {name}")[0] == 0
    header, *rows = csv.reader((tmp_path / "m.csv").read_text("utf-8").splitlines())
    assert header[-2:] == ["x", "y"]
    drawn = mc.plot.coordinates(mc.load("m.npz"))
    np.testing.assert_allclose(np.array(rows, float)[:, -2:], drawn)
    assert "--objective map" in run(f"{line} --plot p.html")[2][0]
