"""A fit on the GPU beside the CPU on all cores, and beside the same steps in PyTorch on that GPU.

    python benchmarks/gpu.py [power wordnet 1000000]
    NUMBA_ENABLE_CUDASIM=1 python benchmarks/gpu.py 12 --steps 8    # a toy run, without a GPU

The step loop is timed with the rows resident and the kernels compiled. The whole fit is timed from
a graph in memory, shortest paths included.
"""

import argparse
import time

import numpy as np
import torch
from numba import config
from quality import header, row
from scale import load

import mixcurv as mc
from mixcurv._kernels.backend import select_backend
from mixcurv.optimize._coordinates import default_radii
from mixcurv.optimize._init import random_start
from mixcurv.optimize._job import prepare
from mixcurv.optimize._schedule import make_schedule
from mixcurv.optimize._settings import DEFAULT_RATES, Settings
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

FACTORS, DIM = 5, 2
SPACE = mc.Space(f"H{DIM}^{FACTORS}")
LOOP_STEPS, TORCH_STEPS = 2000, 50
TORCH_DEVICE = "cpu" if config.ENABLE_CUDASIM else "cuda"


def filled_targets(graph: mc.Graph, device: str) -> Targets:
    targets = prepare(graph, "distortion", select_backend(device), 0).targets
    targets.renew(0)
    return targets


def loop_rate(targets: Targets, steps: int) -> float:
    """Give the pairs a second of mixcurv's steps."""
    n_nodes, rng = targets.graph.n_nodes, np.random.default_rng(0)
    settings = Settings("distortion", "adam", steps, DEFAULT_RATES["adam"], True)
    start = random_start(SPACE, default_radii(SPACE), n_nodes, rng)
    first = Snapshot.first(targets, settings, start)
    kernels = targets.backend.kernels("training")
    fit = kernels.Trainer(targets.backend, start.plan, first.state, targets.table)
    batches = targets.batches(rng, steps)
    schedule = make_schedule(targets, first, np.arange(steps))
    fit.run(0, batches[:2], schedule._replace(table=schedule.table[:2]))
    fit.take_totals()  # which waits for the device
    began = time.perf_counter()
    fit.run(2, batches, schedule)
    fit.take_totals()
    return batches[:, 0].size * n_nodes / (time.perf_counter() - began)


def minkowski(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return (x[..., 1:] * y[..., 1:]).sum(-1, keepdim=True) - x[..., :1] * y[..., :1]


def single_precision(rows: np.ndarray) -> np.ndarray:
    return (rows.astype(np.uint32) << 16).view(np.float32) if rows.dtype == np.uint16 else rows


def torch_rate(targets: Targets, steps: int) -> float:
    """Give the same for PyTorch: autograd, and Riemannian Adam on hyperboloids.

    It has float64 for the inner products, which need it, and float32 for all that follows.
    """
    n_nodes, rng = targets.graph.n_nodes, np.random.default_rng(0)
    table, nodes, batches, start = (
        torch.tensor(array, device=TORCH_DEVICE)
        for array in (
            single_precision(targets.table.rows[:, :n_nodes]),
            targets.table.sources[:, 0].astype(np.int64),
            targets.batches(rng, steps + 2)[:, 0],
            SPACE.random_points(n_nodes, scale=0.1, seed=0),
        )
    )
    points = start.view(n_nodes, FACTORS, DIM + 1).transpose(0, 1).contiguous().requires_grad_()
    log_radii = torch.zeros(FACTORS, 1, 1, device=TORCH_DEVICE, requires_grad=True)
    radius_optimizer = torch.optim.Adam([log_radii], 0.01)
    momentum, moment = torch.zeros_like(points), torch.zeros_like(points[:1, :, :1])
    flip = torch.tensor([-1.0] + [1.0] * DIM, device=TORCH_DEVICE)
    for step, batch in enumerate(batches):
        if step == 2:
            log_radii.sum().item()  # waits for the device
            began = time.perf_counter()
        cosh = (-(points.detach()[:, nodes[batch]] * flip) @ points.transpose(1, 2)).float()
        distances = (log_radii.exp() * cosh.clamp(min=1 + 1e-6).acosh()).square().sum(0).sqrt()
        inverses = table[batch]
        loss = torch.nn.functional.smooth_l1_loss(
            distances * inverses, (inverses > 0).float(), beta=0.05
        )
        points.grad = log_radii.grad = None
        (loss * n_nodes).backward()
        radius_optimizer.step()
        with torch.no_grad():
            radii, raised = log_radii.exp(), points.grad * flip
            gradient = (raised + minkowski(raised, points) * points) / radii
            momentum.lerp_(gradient, 0.2)
            moment.lerp_(minkowski(gradient, gradient).sum(0, keepdim=True), 0.02)
            move = -0.02 * momentum / (radii * (moment + 1e-12).sqrt())
            length = minkowski(move, move).clamp(min=1e-20).sqrt()
            moved = length.cosh() * points + length.sinh() / length * move
            momentum += (
                minkowski(moved, momentum) / (1 - minkowski(points, moved)) * (points + moved)
            )
            points.copy_(moved)
            points[..., 0] = (1 + moved[..., 1:].square().sum(-1)).sqrt()
    if not points.isfinite().all():
        raise RuntimeError("the PyTorch steps diverged")
    return batches[2:].numel() * n_nodes / (time.perf_counter() - began)


def whole_fit(graph: mc.Graph, device: str, steps: int | None) -> tuple[float, float]:
    began = time.perf_counter()
    emb = mc.embed(
        graph, SPACE.signature, objective="distortion", steps=steps, seed=0, device=device
    )
    seconds = time.perf_counter() - began
    distortion = mc.evaluate(emb, graph, device=device).distortion
    np.testing.assert_allclose(distortion, mc.evaluate(emb, graph).distortion, rtol=1e-9)
    return seconds, distortion


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "graphs", nargs="*", default=["power", "wordnet", "1000000"], help="names, or sizes"
    )
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()
    header(
        "graph", "GPU, 10⁹ pairs/s", "over CPU", "over PyTorch", "GPU fit, s", "CPU fit, s",
        "GPU distortion", "CPU distortion", "difference",
    )  # fmt: skip
    for name in options.graphs:
        graph = load(name)
        on_cpu, on_gpu = (filled_targets(graph, device) for device in ("cpu", "cuda"))
        gpu = loop_rate(on_gpu, options.steps or LOOP_STEPS)
        cpu = loop_rate(on_cpu, options.steps or LOOP_STEPS)
        peer = torch_rate(on_cpu, options.steps or TORCH_STEPS)
        del on_cpu, on_gpu
        seconds, distortions = zip(
            *(whole_fit(graph, device, options.steps) for device in ("cuda", "cpu")), strict=True
        )
        row(
            name, f"{gpu / 1e9:.3g}", f"{gpu / cpu:.3g}", f"{gpu / peer:.3g}",
            *(f"{value:.2f}" for value in seconds), *(f"{value:.4f}" for value in distortions),
            f"{distortions[0] / distortions[1] - 1:+.1%}",
        )  # fmt: skip


if __name__ == "__main__":
    main()
