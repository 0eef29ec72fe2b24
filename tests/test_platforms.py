"""What Windows does to files and to output, acted out on any system."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
import pytest

import mixcurv as mc
from mixcurv.cli import main
from mixcurv.cli._options import spell_as_options
from mixcurv.cli._rehearsal import rehearsing

FIT = ["embed", "cycle", "--signature", "S1", "--steps", "20"]


@pytest.fixture
def held(tmp_path, monkeypatch):
    """Give a path that cannot be replaced, as if another program had it open."""
    path, replace = tmp_path / "fit.npz", Path.replace

    def refusing(source, target):
        if Path(target).name == path.name:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    return path


def test_a_fit_whose_file_is_held_open_is_kept_under_another_name(held, capsys):
    held.write_text("earlier")
    assert main([*FIT, "--output", str(held)]) == 1
    assert "fit (2).npz instead" in capsys.readouterr().err
    assert (held.read_text(), len(mc.load(held.with_name("fit (2).npz")))) == ("earlier", 40)


def test_a_held_checkpoint_does_not_end_the_fit(held, monkeypatch):
    monkeypatch.setattr("mixcurv.optimize._checkpoint.Checkpoint.is_due", True)
    options = {"steps": 20, "seed": 0, "callback": lambda _: None, "callback_every": 5}
    with pytest.warns(mc.MixcurvWarning, match=r"goes on.*fit \(2\).npz") as caught:
        emb = mc.embed(mc.graphs.cycle(9), "S1", checkpoint=held, **options)
    assert len(caught) == 1 and [x.name for x in held.parent.iterdir()] == ["fit (2).npz"]
    again = mc.embed(mc.graphs.cycle(9), "S1", checkpoint=held.with_name("fit (2).npz"), **options)
    np.testing.assert_array_equal(again.points, emb.points)


def test_a_fit_whose_folder_has_gone_is_kept_among_the_temporary_files(
    tmp_path, monkeypatch, capsys
):
    (folder := tmp_path / "drive").mkdir()
    embed = mc.embed
    monkeypatch.setattr(mc, "embed", lambda *x, **y: folder.rmdir() or embed(*x, **y))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main([*FIT, "--output", str(folder / "fit.npz")]) == 1
    assert "fit (2).npz" in capsys.readouterr().err and len(mc.load(tmp_path / "fit (2).npz")) == 40


def test_results_print_in_any_code_page():
    graph = mc.graphs.tree()
    built = mc.constructions.tree(graph)
    results = [built, mc.curvature.gromov_delta(graph), mc.estimate_signature(graph, seed=0)]
    assert all(repr(x).isascii() for x in [*results, mc.evaluate(built, graph, sources=5)])


@pytest.mark.spawns
def test_redirected_output_keeps_every_label(tmp_path):
    (tmp_path / "a.csv").write_text("東京,b\nb,c\nc,d\nd,東京\n", "utf-8")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "mixcurv", "links", str(tmp_path / "a.csv")]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, check=True)
    assert "東京" in done.stdout.decode("utf-8")


def test_advice_is_quoted_for_the_users_shell(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert spell_as_options('pass delimiter="|"') == 'pass --delimiter "|"'


def test_a_first_run_goes_on_where_no_second_process_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with rehearsing():
        assert numba.njit(lambda x: x + 1)(1) == 2
