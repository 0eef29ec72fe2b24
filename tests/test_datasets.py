import dataclasses
import gzip
import hashlib
import http.server
import io
import threading
import zipfile

import pytest
from graph_views import edges_of

import mixcurv as mc
from mixcurv import datasets

EDGES = b"a b\nb c\n"
BUILT_IN = {
    "cycle": (40, 40),
    "tree": (40, 39),
    "ring-of-trees": (40, 40),
    "karate": (34, 78),
    "les-miserables": (77, 254),
}
GRAPHS = {
    "cities": (312, 48516),
    "cs-phds": (1025, 1043),
    "power": (4941, 6594),
    "facebook": (4039, 88234),
    "grqc": (4158, 13422),
    "diseasome": (516, 1188),
    "phylogeny": (1585, 1584),
    "mammals": (47, 1081),
    "game-of-thrones": (107, 352),
}


@pytest.fixture(scope="module")
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(404 if server.content is None else 200)
            self.end_headers()
            self.wfile.write(server.content or b"")

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def serve(server, monkeypatch, tmp_path):
    """Point every address at the loopback server, and give a way to publish a file there."""
    address = f"http://127.0.0.1:{server.server_port}"
    files = {n: dataclasses.replace(f, folder_url=address) for n, f in datasets._FILES.items()}
    monkeypatch.setattr(datasets, "_FILES", files)
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.requests, server.content = [], None

    def serve(name, content):
        monkeypatch.setenv("MIXCURV_DATA", str(tmp_path / "data"))
        files[name] = dataclasses.replace(files[name], sha256=hashlib.sha256(content).hexdigest())
        server.content = content

    return serve


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_graphs_need_no_download(server, name):
    graph = datasets.load(name)
    assert (graph.n_nodes, graph.n_edges) == BUILT_IN[name]
    assert set(edges_of(graph).values()) == {1}
    assert server.requests == []


@pytest.mark.parametrize("name", GRAPHS)
def test_published_graphs_load_with_their_counts_and_no_warning(data_folder, name):
    graph = datasets.load(name)
    assert (graph.n_nodes, graph.n_edges) == GRAPHS[name]


def test_weights_have_their_published_meaning(data_folder):
    assert edges_of(datasets.load("game-of-thrones"))["Aemon", "Grenn"] == 1 / 5
    assert edges_of(datasets.load("game-of-thrones", weights="ignore"))["Aemon", "Grenn"] == 1
    assert max(edges_of(datasets.load("phylogeny")).values()) == pytest.approx(0.416, abs=1e-3)
    assert datasets.load("cities").distances([0])[0, 1] == 1167


def test_pinned_checksums_are_those_of_the_published_files(data_folder):
    # The local copies of the last three are rounded or sorted.
    absent = "text8", "fashion-images", "fashion-labels"
    for name in set(datasets.names()) - {*BUILT_IN, *absent, "blood-cells", "planetlab", "emails"}:
        content = datasets.path(name).read_bytes()
        digest = hashlib.sha256(
            gzip.decompress(content) if name == "go-slim" else content
        ).hexdigest()
        assert digest == datasets._FILES[name].sha256


def test_a_file_is_downloaded_once(server, serve):
    serve("power", EDGES)
    assert datasets.load("power").labels == datasets.load("power").labels == ["a", "b", "c"]
    assert server.requests == ["/inf-power.edges"]


def test_a_damaged_copy_is_downloaded_again(serve):
    serve("power", EDGES)
    datasets.path("power").write_bytes(EDGES[:4])
    assert datasets.path("power").read_bytes() == EDGES


@pytest.mark.parametrize(("content", "cause"), [(b"x y\n", "SHA256"), (None, "404")])
def test_a_failed_download_says_why_and_leaves_nothing(server, serve, tmp_path, content, cause):
    serve("power", EDGES)
    server.content = content
    with pytest.raises(OSError, match=rf"{cause}.*MIXCURV_DATA/graphs/inf-power\.edges"):
        datasets.load("power")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_local_file_comes_before_a_download(server, serve, tmp_path):
    serve("power", EDGES)
    (tmp_path / "data/graphs").mkdir(parents=True)
    (tmp_path / "data/graphs/inf-power.edges").write_text("x y")
    assert (datasets.load("power").labels, server.requests) == (["x", "y"], [])


def test_the_corpus_is_the_chosen_file_or_else_text8_unpacked(serve, monkeypatch, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("text8", "anarchism originated")
    serve("text8", packed.getvalue())
    monkeypatch.delenv("MIXCURV_CORPUS", raising=False)
    assert datasets.corpus().read_text() == "anarchism originated"
    monkeypatch.setenv("MIXCURV_CORPUS", str(tmp_path / "own.txt"))
    with pytest.raises(FileNotFoundError, match="MIXCURV_CORPUS"):
        datasets.corpus()
    (tmp_path / "own.txt").touch()
    assert datasets.corpus() == tmp_path / "own.txt"


def test_a_wrong_name_is_refused_with_the_right_call():
    with pytest.raises(ValueError, match=r"'karate'.*not 'karat'"):
        mc.datasets.load("karat")
    with pytest.raises(ValueError, match=r"datasets\.path\('men'\)"):
        mc.datasets.load("men")
    with pytest.raises(ValueError, match=r"datasets\.load\('tree'\)"):
        mc.datasets.path("tree")
