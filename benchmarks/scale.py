"""Time and peak memory of default fits, from a thousand nodes to ten million.

    python benchmarks/scale.py [PART ...] [--peer CHECKOUT] [--save FOLDER]

Each fit runs in a fresh process with compiled kernels. Large graphs are scored on sources drawn
apart from the fit's own. The peer is another checkout of mixcurv, whose default fit is timed on the
same data. "florida" is graphs/FLA.gr.xz under $MIXCURV_DATA. All parts take about half an hour.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from quality import header, row
from scipy.sparse import coo_array

import mixcurv as mc

HERE = Path(__file__).resolve().parent
MILLION = "1000000"
# The data, the signature and the objective.
PARTS = {
    "pages": [("facebook-pages", "H5xS5", "balanced"), ("facebook-pages", "H5xS5", "neighbors"),
              ("facebook-pages", "H8xS8", "links")],
    "wordnet": [("wordnet", "H2^5", "distortion"), ("wordnet", "H2^5", "balanced"),
                ("wordnet", "H2^5", "neighbors"), ("wordnet", "H8xS8", "links"),
                ("wordnet_nouns", "H4xH3^2", "hierarchy")],
    "florida": [("florida", "H2^5", "balanced"), ("florida", "H2^5", "neighbors")],
    "million": [(MILLION, "H2^5", "balanced"), (MILLION, "H8xS8", "links")],
    "huge": [("10000000", "H2^5", "distortion")],
}  # fmt: skip
PEER_SPACES = {"H4xH3^2": "H10"}  # the one that its guide advises
THREADED = [("cs-phds", "H5xS5"), ("facebook", "H5xS5"), ("power", "H5xS5"), ("wordnet", "H2^5")]
FIRST_COMMAND = "embed ring-of-trees --signature H2xS1 --plot ring.png"
SCORED_PAIRS = 256 * 2**21


def load(name: str) -> mc.Graph:
    """Load a data set or, given a number, grow a random tree of that size with 10% more edges."""
    if name == "florida":
        return mc.read_graph(Path(os.environ["MIXCURV_DATA"], "graphs", "FLA.gr.xz"))
    if name == "facebook-pages":
        return mc.read_graph(Path(os.environ["MIXCURV_DATA"], "labelled", f"{name}.edges.gz"))
    if name == "wordnet_nouns":
        return mc.hierarchies.read(
            Path(os.environ["MIXCURV_DATA"], "hierarchies", f"{name}.tsv.gz")
        )
    if not name.isdigit():
        return mc.datasets.load(name)
    size, rng = int(name), np.random.default_rng(0)
    tails = np.r_[np.arange(1, size), rng.integers(1, size, size // 10)]
    edges = coo_array((np.ones(len(tails)), (tails, rng.integers(tails))), (size, size))
    return mc.as_graph((edges + edges.T).sign())


def measure(name: str, signature: str, objective: str, folder: str | None = None) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    graph = load(name)
    mc.embed(
        mc.hierarchies.as_hierarchy([(x, x // 3) for x in range(40)]),
        signature,
        objective=objective,
        steps=10,
    )
    if graph.n_nodes > 150_000:  # whose table has a kernel of its own
        mc.embed(load("150001"), "E1", objective=objective, steps=1)
    seconds = []
    while sum(seconds) < 8:  # the best of several, where fits are short
        began = time.perf_counter()
        emb = mc.embed(graph, signature, objective=objective, seed=0, threads=2)
        seconds.append(time.perf_counter() - began)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    if folder:
        emb.save(Path(folder, f"{name}-{objective}.npz"))
    sources = min(1024, SCORED_PAIRS // graph.n_nodes) if graph.n_nodes > 10_000 else None
    scores = mc.evaluate(emb, graph, sources=sources)
    return {**vars(scores), "seconds": min(seconds), "megabytes": megabytes}


def python(checkout: Path, *arguments: str, **environment: str) -> str:
    environment = {**os.environ, "PYTHONPATH": f"{checkout}{os.pathsep}{HERE}", **environment}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def measure_apart(checkout: Path, case: tuple[Any, ...]) -> dict[str, Any]:
    code = f"import json, scale; print(json.dumps(scale.measure(*{case!r})))"
    return json.loads(python(checkout, "-c", code))


def time_threads(name: str, signature: str) -> list[Any]:
    """Give the best of five fits on one thread and on two, which take turns."""
    graph, seconds, points = load(name), np.full(2, np.inf), set()
    for threads in [1, 2] * 5:
        began = time.perf_counter()
        emb = mc.embed(
            graph, signature, objective="distortion", seed=0, threads=threads, progress=False
        )
        seconds[threads - 1] = min(seconds[threads - 1], time.perf_counter() - began)
        points.add(emb.points.tobytes())
    return [*(f"{value:.2f}" for value in [*seconds, seconds[0] / seconds[1]]), len(points) == 1]


def time_first_command(checkout: Path) -> np.ndarray:
    """Run the README's command twice, with a cache of kernels that is empty at first."""
    with tempfile.TemporaryDirectory() as cache:
        marks = [time.perf_counter()]
        for _ in range(2):
            python(checkout, "-m", "mixcurv", *FIRST_COMMAND.split(), NUMBA_CACHE_DIR=cache)
            marks.append(time.perf_counter())
    return np.diff(marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every_part = [*PARTS, "threads", "first"]
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(every_part))
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--save", type=os.path.abspath, help="keep the fits, for after_fit.py")
    options = parser.parse_args()
    parts, peer = options.parts or every_part, options.peer and options.peer.resolve()
    header(
        "data", "space", "objective", "seconds", "MB", "distortion", "worst case", "mAP",
        "the peer's time, distortion, mAP",
    )  # fmt: skip
    for case in (case for part in parts for case in PARTS.get(part, [])):
        ours, theirs = measure_apart(HERE.parent, (*case, options.save)), ""
        if peer and (ours["n_nodes"] < 100_000 or case == PARTS["florida"][-1]):
            found = measure_apart(peer, (case[0], PEER_SPACES.get(case[1], case[1]), case[2]))
            ratio = found["seconds"] / ours["seconds"]
            theirs = f"{ratio:.1f}×, {found['distortion']:.4f}, {found['map']:.3f}"
        row(
            *case, f"{ours['seconds']:.2f}", f"{ours['megabytes']:,.0f}",
            f"{ours['distortion']:.4f}", f"{ours['worst_case_distortion']:.2g}",
            f"{ours['map']:.3f}", theirs,
        )  # fmt: skip
    if "threads" in parts:
        header("seconds", "space", "one thread", "two", "speed-up", "equal bits")
        for case in THREADED:
            row(*case, *time_threads(*case))
    if "first" in parts:
        header("the README's command, seconds", "first run", "second run")
        checkouts = [HERE.parent, peer][: 1 + bool(peer)]
        turns = [[time_first_command(checkout) for checkout in checkouts] for _ in range(3)]
        for name, best in zip(["mixcurv", "the peer"], np.min(turns, axis=0), strict=False):
            row(name, *(f"{seconds:.1f}" for seconds in best))


if __name__ == "__main__":
    main()
