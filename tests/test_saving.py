import copy
import errno
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import mixcurv as mc
from mixcurv._archive import replace_atomically

SAVED = Path(__file__).parent / "saved"
SPACE = mc.Space("H2xE1xS2", [-4, 0, 0.25])
LABELS = ["new york", "10", 10, 2.5, 10**30, ("a", (1, 2.0)), (), "é\0\n\udc80", "", False]


def make(kind):
    if kind == "embedding":
        points = SPACE.random_points(len(LABELS), seed=0)
        return mc.Embedding(SPACE, points, LABELS, "l1", history=[3, 2], info={"seed": 0})
    graph = nx.path_graph(LABELS[:6]) if kind == "tree" else nx.cycle_graph(LABELS[:6])
    graph.add_edges_from((10, leaf) for leaf in LABELS[6:])
    return getattr(mc.constructions, kind)(graph, epsilon=0.5, dim=3)


@pytest.fixture(params=["embedding", "tree", "hanging_trees", "min_distance"])
def result(request):
    return make(request.param)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.npz"


def assert_same(copied, original):
    assert type(copied) is type(original) and repr(copied) == repr(original)
    assert repr(copied.labels) == repr(original.labels)
    assert (copied.space, copied.metric) == (original.space, original.metric)
    np.testing.assert_array_equal(copied.distances(), original.distances())


def rewrite(path, **changes):
    with np.load(path) as members:
        arrays = {**members, **changes}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def test_a_saved_result_comes_back_with_its_labels_types(result, path):
    result.save(path)
    assert_same(mc.load(path), result)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))]
)
def test_copies_and_pickles_are_the_same_before_and_after_use(result, duplicate):
    assert_same(duplicate(result), result)
    assert_same(duplicate(result), result)


def test_an_embedding_keeps_its_history_and_info_even_of_numpy_values(path):
    info = {"seed": np.int64(3), "rates": np.array([0.5])}
    mc.Embedding(mc.Space("E1"), [[0]], history=[3, 2], info=info).save(path)
    loaded = mc.load(path)
    assert (loaded.history.tolist(), loaded.info) == ([3, 2], {"seed": 3, "rates": [0.5]})


def test_a_file_is_plain_arrays_under_exactly_the_name_given(result, tmp_path):
    result.save(tmp_path / "no suffix")
    with np.load(tmp_path / "no suffix", allow_pickle=False) as members:
        assert members["format_version"] == 3
        assert json.loads(members["header"].tobytes())["labels"][:3] == LABELS[:3]
        assert all(members[name].dtype != object for name in members)


@pytest.mark.parametrize("label", [None, b"bytes", frozenset([1]), (1, None)])
def test_a_label_that_would_not_come_back_is_refused_before_writing(label, path):
    with pytest.raises(TypeError, match="cannot save the label"):
        mc.Embedding(mc.Space("E1"), [[0]], [label]).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk is full")])
@pytest.mark.parametrize(("module", "step"), [(np.lib.format, "write_array"), (os, "fsync")])
def test_a_failed_save_leaves_the_earlier_file_whole(path, monkeypatch, failure, module, step):
    def fail(*_, **__):
        raise failure

    path.write_bytes(b"earlier")
    monkeypatch.setattr(module, step, fail)
    with pytest.raises(type(failure)):
        make("embedding").save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"earlier"


needs_posix = pytest.mark.skipif(
    os.name != "posix", reason="needs POSIX signals, links and devices"
)


@needs_posix
@pytest.mark.spawns
def test_the_next_save_removes_what_a_killed_one_left(path):
    program = (
        "import os, sys, mixcurv as mc; os.fsync = lambda _: os.kill(os.getpid(), 9); "
        "mc.Embedding(mc.Space('E1'), [[0]]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert [left.suffix for left in path.parent.iterdir()] == [".part"]
    make("embedding").save(path)
    assert list(path.parent.iterdir()) == [path]


@needs_posix
def test_overlapping_saves_all_succeed_and_leave_whole_files(path):
    other = path.with_name("other")
    with replace_atomically(path) as slow, replace_atomically(other) as unrelated:
        slow.write(b"slow"), unrelated.write(b"unrelated")
        with replace_atomically(path) as quick:
            quick.write(b"quick")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {
        path: b"quick",
        other: b"unrelated",
    }


@needs_posix
def test_a_save_whose_file_is_swept_away_says_so(path):
    path.touch()
    with pytest.raises(FileNotFoundError), replace_atomically(path):
        next(path.parent.glob(".*.part")).unlink()


@needs_posix
def test_a_pipe_is_written_to_and_stays_a_pipe(path):
    pipe, saved = path.with_name("pipe"), make("embedding")
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(saved.save, pipe)
        path.write_bytes(pipe.read_bytes())
        writing.result()
    assert pipe.is_fifo()
    assert_same(mc.load(path), saved)


@needs_posix
def test_an_open_file_is_continued_and_not_replaced(path):
    line = mc.Embedding(mc.Space("E1"), [[0]])
    with path.open("ab", buffering=0) as log:
        log.write(b"before\n")
        line.to_csv(f"/dev/fd/{log.fileno()}")
        log.write(b"after\n")
    assert path.read_bytes() == b"before\nlabel,E0_0\r\n0,0.0\r\nafter\n"
    with path.open("rb") as source, pytest.raises(OSError, match="cannot write"):
        line.to_csv(f"/dev/fd/{source.fileno()}")


@needs_posix
@pytest.mark.spawns
def test_the_command_writes_its_output_alone_to_stdout(path):
    options = ["--signature", "H2", "--steps", "10", "--output", "/dev/stdout"]
    command = ["-m", "mixcurv", "embed", "karate", *options]
    with path.open("ab") as file:
        done = subprocess.run([sys.executable, *command], stdout=file, stderr=subprocess.PIPE)
        assert os.path.samestat(os.fstat(file.fileno()), path.stat())
    assert done.returncode == 0 and b"Scores(" in done.stderr
    assert path.read_bytes().startswith(b"PK") and len(mc.load(path)) == 34


@needs_posix
def test_saving_through_a_link_keeps_the_link_and_the_files_permissions(path):
    path.touch(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    make("embedding").save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert len(mc.load(path)) == len(LABELS)


@pytest.mark.parametrize("method", ["save", "to_csv"])
def test_a_folder_or_a_missing_one_is_named(method, tmp_path):
    write = getattr(make("embedding"), method)
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        write(tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        write(tmp_path / "absent" / "file")


def test_a_file_cut_anywhere_is_called_truncated(result, path):
    result.save(path)
    whole = path.read_bytes()
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"result\.npz is truncated"):
            mc.load(path)


def test_a_changed_byte_is_caught_or_harmless(result, path):
    result.save(path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 23):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = mc.load(path)
        except ValueError as error:
            assert "result.npz" in str(error)
        else:
            assert_same(loaded, result)


def replace_member(path, name, change):
    with zipfile.ZipFile(path) as file:
        members = {member: file.read(member) for member in file.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for member, contents in (members | {name: change(members.get(name))}).items():
            file.writestr(member, contents)


@pytest.mark.parametrize(
    "shape", [b"((2,)", b"(1,)", b"(3,)", b"(%d,)" % 10**15, b"(%d,)" % 10**30]
)
def test_an_array_with_a_damaged_shape_is_refused(shape, path):
    make("embedding").save(path)
    replace_member(
        path, "history.npy", lambda old: old.replace(b"(2,), }".ljust(40), (shape + b"}").ljust(40))
    )
    with pytest.raises(ValueError, match="damaged"):
        mc.load(path)


def test_an_optional_array_is_not_lost_to_a_damaged_name(path):
    mc.Embedding(mc.Space("E1"), [[0]], bias=[1]).save(path)
    path.write_bytes(b"bios".join(path.read_bytes().rsplit(b"bias", 1)))
    with pytest.raises(ValueError, match="damaged"):
        mc.load(path)


def test_a_member_that_is_not_needed_is_not_unpacked(result, path):
    result.save(path)
    replace_member(path, "extra.npy", lambda _: written_by(np.save, np.zeros(2**21)))
    mc.load(path)
    tracemalloc.start()
    loaded = mc.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21
    assert_same(loaded, result)


def test_a_sound_file_that_is_too_large_is_not_called_damaged(path, monkeypatch):
    mc.Embedding(mc.Space("E1"), [[0]], history=np.zeros(2**22)).save(path)
    monkeypatch.setattr("mixcurv._checks.available_memory", lambda: 2**25)
    with pytest.raises(MemoryError, match=r"history from .*result\.npz would need"):
        mc.load(path)


def written_by(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "contents",
    [
        b"a b\nb c\n",
        pickle.dumps([1]),
        written_by(np.save, np.eye(2)),
        written_by(np.savez, points=np.eye(2)),
        written_by(np.savez, format_version=1, header=np.array([{}])),
    ],
    ids=["text", "pickle", "npy", "npz", "objects"],
)
def test_a_foreign_file_is_refused(contents, path):
    path.write_bytes(contents)
    with pytest.raises(ValueError, match="not saved by mixcurv"):
        mc.load(path)


@pytest.mark.parametrize("change", [{"format_version": 4, "header": None}, {"kind": "atlas"}])
def test_a_file_from_a_later_release_asks_for_that_release(change, path):
    make("embedding").save(path)
    rewrite(path, **change)
    with pytest.raises(ValueError, match=r"(upgrade|newer) mixcurv"):
        mc.load(path)


@pytest.mark.parametrize(
    "name", ["parents", "headings", "places", "anchors", "directions", "base_points"]
)
def test_a_construction_whose_tables_disagree_is_refused(name, path):
    make("hanging_trees").save(path)
    with np.load(path) as members:
        table = members[name]
    for wrong in (table + 100, table[:-1]):
        rewrite(path, **{name: wrong})
        with pytest.raises(ValueError, match="damaged"):
            mc.load(path)


# Users keep such files for good, so these are never written again.
def test_an_embedding_of_format_1_opens():
    emb = mc.load(SAVED / "embedding-1.npz")
    assert (emb.labels, emb.space, emb.metric) == (["a", 7, ("b", 2.5)], SPACE, "l1")
    assert (emb.history.tolist(), emb.info) == ([3, 2], {"seed": 0})
    assert emb.distance("a", 7) == pytest.approx(np.log(3) / 2 + 1 + np.pi)


@pytest.mark.parametrize(
    ("method", "signature", "graph"),
    [
        ("tree", "H3", nx.star_graph("abcde")),
        ("hanging_trees", "S1xH3", nx.Graph(["ab", "bc", "ca", "ad", "de"])),
        ("min_distance", "H3^4", nx.Graph(["ab", "bc", "ca", "ad", "de"])),
    ],
)
def test_a_construction_of_format_1_opens(method, signature, graph):
    result = mc.load(SAVED / f"{method}-1.npz")
    assert (result.method, result.space.signature, result.bound) == (method, signature, 1.5)
    assert result.labels == list("abcde")
    true, found = nx.floyd_warshall_numpy(graph), result.distances()
    assert (found <= true + 1e-12).all() and (found * 1.5 >= true).all()
    np.testing.assert_allclose(result.to_embedding().distances(), found)


TWO_CLIQUES = nx.restricted_view(nx.barbell_graph(4, 0), [], [(0, 1)])


def test_a_map_of_format_2_opens():
    emb = mc.load(SAVED / "map-2.npz")
    assert (emb.info["objective"], emb.bias) == ("map", None)
    assert {label for label, _ in emb.nearest(7, 3)} == set(TWO_CLIQUES[7])


def test_a_model_of_links_of_format_2_opens_with_its_bias():
    emb = mc.load(SAVED / "links-2.npz")
    ((a, b, score),) = mc.statistics.predict_links(emb, TWO_CLIQUES, k=1)
    assert {a, b} == {0, 1} and set(emb.bias.argsort()[-2:]) == {3, 4}
    assert score == pytest.approx(emb.bias[0] + emb.bias[1] - emb.distance(0, 1))


def test_a_hierarchy_of_format_2_opens_and_answers_queries():
    emb = mc.load(SAVED / "hierarchy-2.npz")
    assert dict(zip(emb.labels, mc.hierarchies.parents(emb), strict=True)) == {
        "dog": "mammal", "cat": "mammal", "mammal": "animal", "fish": "animal", "animal": None,
    }  # fmt: skip
    assert (
        mc.hierarchies.is_a(emb, [("cat", "animal")])
        > 0
        > mc.hierarchies.is_a(emb, [("cat", "fish")])
    )


def test_a_checkpoint_of_format_2_resumes(path):
    path.write_bytes((SAVED / "checkpoint-2.npz").read_bytes())
    seen, call = [], {"objective": "links", "seed": 0, "steps": 200, "checkpoint": path}
    emb = mc.embed(TWO_CLIQUES, "H2xS2", callback=seen.append, callback_every=10, **call)
    assert seen[0].step == 20
    assert set(mc.statistics.predict_links(emb, TWO_CLIQUES, k=1)[0][:2]) == {0, 1}


def test_a_constructions_labels_stay_text_in_a_notebook():
    page = mc.constructions.tree(nx.path_graph(["<b>x</b>", "$a_$"]))._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>" not in page
