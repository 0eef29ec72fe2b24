import numpy as np
import pytest

import mixcurv as mc
from mixcurv.cli import main

TEXT = "Cats chase mice.\nDogs chase cats!\n" * 50


@pytest.fixture(autouse=True)
def _text_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text(TEXT)


def test_the_command_saves_what_the_function_trains(tmp_path):
    options = "--signature H2xS2 --subsample 0 --window 2 --epochs 2 --seed 3 --threads 1"
    assert main(f"words text {options} --output a.npz --word2vec a.txt".split()) == 0
    expected = mc.words.train(
        "text", "H2xS2", subsample=None, window=2, epochs=2, seed=3, threads=1
    )
    assert np.array_equal(mc.load("a.npz").points, expected.points)
    assert (tmp_path / "a.txt").read_text().startswith("4 4\ncats ")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("text", "nothing would be kept"),
        ("text --word2vec text", "must be different files"),
        ("text --output a --word2vec a", "must be different files"),
        ("text --output missing/a", "cannot write"),
        ("text --output a --signature Q2", "cannot read 'Q2'"),
        ("missing --output a", "missing"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(command, message, capsys, tmp_path):
    assert main(["words", *command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.iterdir()] == [TEXT]


def test_evaluation_reports_coverage(corpus_path, data_folder, capsys):
    options = ["--max-tokens", "100000", "--epochs", "1", "--evaluate"]
    assert main(["words", str(corpus_path), *options]) == 0
    assert capsys.readouterr().out.rstrip().endswith("of 19,544")
