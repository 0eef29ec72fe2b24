"""Time geoopt and mixcurv to the same distortion, on one thread each.

    python benchmarks/geoopt_peer.py [--cases cs-phds:H5xS5 ...] [--curves FILE.json]

Each side runs in a process of its own, is compiled and warm, and is timed from a graph in memory,
shortest paths included. Scoring is not timed. geoopt is tuned: learnable `Scaled` factors from
radius 3, float64, `RiemannianAdam` at 1.0 with cosine decay (0.01 for the scales), and batches of
65,536 pairs. mixcurv runs once with its defaults, and once for each of several numbers of steps.
"""

import argparse
import json
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import mixcurv as mc

CASES = ["cs-phds:H5xS5", "cs-phds:H2^5", "power:H5xS5"]
LADDER = [100, 150, 200, 300, 400, 500, 600, 700, 1000, 1500, 2000, 3000]
PAIRS = 65_536
SCORINGS = 20

Curve = list[tuple[float, float]]  # seconds, distortion


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_geoopt(name: str, signature: str, steps: int, loss_name: str) -> tuple[Curve, float]:
    import geoopt
    import torch
    from scipy.sparse.csgraph import shortest_path

    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    graph, space = mc.datasets.load(name), mc.Space(signature)
    models = {"H": geoopt.Lorentz, "S": geoopt.Sphere}
    scaled = [geoopt.Scaled(models[f.kind](), 3.0, learnable=True) for f in space.factors]
    product = geoopt.ProductManifold(
        *((model, factor.dim + 1) for model, factor in zip(scaled, space.factors, strict=True))
    )
    start = space.random_points(graph.n_nodes, scale=0.1, seed=0)
    points = geoopt.ManifoldParameter(torch.tensor(start), manifold=product)
    scales = [model.log_scale for model in scaled]
    optimizer = geoopt.optim.RiemannianAdam(
        [{"params": [points], "lr": 1.0}, {"params": scales, "lr": 0.01}], stabilize=1
    )
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)

    began = time.process_time()
    true = torch.from_numpy(shortest_path(graph.adjacency, unweighted=True))
    elapsed, curve = time.process_time() - began, []
    for step in range(1, steps + 1):
        began = time.process_time()
        first = torch.randint(graph.n_nodes, (PAIRS,))
        second = (first + torch.randint(1, graph.n_nodes, (PAIRS,))) % graph.n_nodes
        squared = product.dist2(points[first], points[second]) / true[first, second] ** 2
        ratio = squared if loss_name == "squared_ratio" else squared.sqrt()
        optimizer.zero_grad()
        (ratio - 1).abs().mean().backward()
        optimizer.step()
        decay.step()
        elapsed += time.process_time() - began
        if step % max(1, steps // SCORINGS) == 0 or step == steps:
            radii = np.array([model.scale.item() for model in scaled])
            learned = mc.Space(signature, np.array(space.curvatures) / radii**2)
            result = mc.Embedding(learned, space.project(points.detach().numpy()), graph.labels)
            curve.append((elapsed, mc.evaluate(result, graph, threads=1).distortion))
    return curve, peak_megabytes()


def run_mixcurv(name: str, signature: str) -> tuple[Curve, Curve, float]:
    """Give the default fit's progress, and the ends of fits of several lengths."""
    graph = mc.datasets.load(name)
    mc.embed(graph, signature, objective="distortion", steps=10, threads=1)

    def timed_fit(seed: int, **options: object) -> Curve:
        seen, began = [], time.process_time()
        mc.embed(
            graph, signature, objective="distortion", seed=seed, threads=1, **options,
            callback=lambda state: seen.append((time.process_time() - began, state.embedding)),
        )  # fmt: skip
        return [(at, mc.evaluate(emb, graph, threads=1).distortion) for at, emb in seen]

    def median_of_seeds(**options: object) -> Curve:
        return np.median([timed_fit(seed, **options) for seed in range(3)], axis=0).tolist()

    default = median_of_seeds()
    ladder = [median_of_seeds(steps=steps, callback_every=steps)[-1] for steps in LADDER]
    return default, ladder, peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="DATA:SIGNATURE")
    parser.add_argument("--peer-steps", type=int, default=1000)
    parser.add_argument(
        "--peer-loss", choices=["squared_ratio", "distortion"], default="squared_ratio"
    )
    parser.add_argument("--curves", type=Path, help="write distortion against time to this file")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    curves = {}
    for case in options.cases:
        name, signature = case.split(":")
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
            peer, peer_memory = apart.submit(
                run_geoopt, name, signature, options.peer_steps, options.peer_loss
            ).result()
            default, ladder, memory = apart.submit(run_mixcurv, name, signature).result()
        peer_seconds, goal = peer[-1]
        print(f"{name} in {signature}")
        print(f"  geoopt ends at {goal:.4f} after {peer_seconds:.1f} s, {peer_memory:.0f} MB")
        print(
            f"  mixcurv ends at {default[-1][1]:.4f} after {default[-1][0]:.2f} s, {memory:.0f} MB"
        )
        for title, curve in [("the default fit", default), ("the shortest fit", ladder)]:
            seconds = next((at for at, distortion in curve if distortion <= goal), np.inf)
            print(
                f"  {title} is there in {seconds:.3f} s: {peer_seconds / seconds:.0f} times sooner"
            )
        curves[case] = {"geoopt": peer, "mixcurv": default, "mixcurv, by steps": ladder}
    if options.curves:
        rounded = {
            case: {side: np.round(curve, 4).tolist() for side, curve in sides.items()}
            for case, sides in curves.items()
        }
        options.curves.write_text(json.dumps(rounded) + "\n")


if __name__ == "__main__":
    main()
