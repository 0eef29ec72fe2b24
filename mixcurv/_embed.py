"""The front door: from data and a signature to an embedding."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from mixcurv._checks import check_count, warn
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._progress import progress_bar
from mixcurv._types import Device, FilePath, FloatArray, Seed
from mixcurv.geometry import Space
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._derived import merge_coincident
from mixcurv.optimize._checkpoint import Checkpoint
from mixcurv.optimize._coordinates import default_radii, make_plan
from mixcurv.optimize._fit import Fit, Snapshot, first_snapshot, space_and_points
from mixcurv.optimize._problem import Problem
from mixcurv.optimize._request import check_neighbors, make_settings, require_fit_memory, whole_seed
from mixcurv.optimize._schedule import WARM_RATE, Objective, Optimizer, Settings, default_steps
from mixcurv.optimize._start import Race, extend, random_start
from mixcurv.optimize._warm import known_rows, radii_in_units, warm_start
from mixcurv.selection._search import DEFAULT_DIM, DEFAULT_TRIALS, candidate_spaces, search
from mixcurv.selection._trials import Job

_CALLBACKS = 20
_RESOLUTION = 1e-6  # of float32, on a few mean distances
_FEW_STEPS = 100  # nobody expects a shorter fit to have converged


@dataclass(frozen=True)
class FitState:
    """What `embed` hands to a callback.

    Attributes
    ----------
    step, steps : int
        How many steps are done, and of how many.
    loss : float
        The last entry of ``embedding.history``.
    embedding : Embedding
        The points and curvatures so far.
    """

    step: int
    steps: int
    loss: float
    embedding: Embedding


def embed(
    data: GraphLike,
    signature: str | Space | None = None,
    *,
    dim: int | None = None,
    objective: Objective = "distortion",
    neighbors: int | None = None,
    optimizer: Optimizer = "adam",
    steps: int | None = None,
    learning_rate: float | None = None,
    learn_curvature: bool = True,
    init: Embedding | Literal["random"] | None = None,
    seed: Seed = None,
    callback: Callable[[FitState], Any] | None = None,
    callback_every: int | None = None,
    checkpoint: FilePath | None = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    """Place each node in a product space, so that distances there match the data's.

    Below, d is an embedded distance and D the true one.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
        A dense square array holds distances.
    signature : str or Space, optional
        Such as ``"H5xS5"``. A `Space` also gives the starting curvatures. ``"auto"`` lets
        `select_signature` choose. Left out, it is the space of ``init``, or else ``"auto"``.
    dim : int, optional
        The dimension for ``"auto"``; 10 by default.
    objective : {"distortion", "squared_ratio", "stress", "balanced", "neighbors"}
        The first three are the means of abs(d/D − 1), abs((d/D)² − 1) and (d/D − 1)².
        ``"balanced"`` gives up a little distortion to rank each node's neighbours first, and
        ``"neighbors"`` gives up much more.
    neighbors : int, optional
        For those two, rank each node's nearest ``neighbors`` nodes in place of its edges. The
        default for a distance matrix or a complete graph is 10.
    optimizer : {"adam", "rsgd"}
        Riemannian Adam, or plain Riemannian SGD (Gu et al. 2019, Algorithm 1).
    steps : int, optional
        Each step moves every node. The default is 4,000: up to 12,000 for small graphs, and
        3,000 past 50,000 nodes.
    learning_rate : float, optional
        The first step's size, with lengths in units of the mean distance. It falls to zero.
    learn_curvature : bool
        If false, a `Space` keeps its curvatures, and a string gets radii of half the mean distance.
    init : Embedding or "random", optional
        Points to start from, matched by label; other nodes start near those. By default the start
        is the best of several short fits on a sample of the nodes.
    seed : int or Generator, optional
        On the CPU, a seed gives the same points with any number of threads.
    callback : callable, optional
        Called with a `FitState` as the fit goes on. If it returns True the fit stops there.
    callback_every : int, optional
        The steps between calls; a twentieth of the fit by default.
    checkpoint : path, optional
        A file for the fit's state, rewritten every few seconds. The same call resumes from it.
    device : {"cpu", "cuda", "auto"}
    threads : int, optional
    progress : bool, optional
        By default a bar appears in terminals and notebooks once a fit has taken a second.

    Returns
    -------
    Embedding
        ``history`` has the batch's loss on distances, every 1 to 4 steps. ``info`` records the
        settings, the seed and the device that ran.

    Examples
    --------
    >>> ring = mc.graphs.cycle(12)
    >>> emb = mc.embed(ring, "S1", seed=0)
    >>> round(emb.distance(0, 3), 2), round(2 * np.pi * emb.space.factors[0].radius, 2)
    (3.0, 12.0)
    """
    backend = select_backend(device, threads)
    spaces, has_radii = _read_signature(signature, dim, init)
    number, graph = whole_seed(seed), as_graph(data)
    settings = make_settings(
        graph.n_nodes, objective, optimizer, steps, learning_rate, learn_curvature
    )
    if isinstance(init, Embedding) and learning_rate is None:
        gentler = WARM_RATE * min(1, settings.steps / default_steps(graph.n_nodes))
        settings = replace(settings, learning_rate=gentler * settings.learning_rate)
    neighbors = check_neighbors(neighbors, settings)
    every = _read_callback(callback, callback_every, settings.steps)
    distinct, rows = merge_coincident(graph)
    require_fit_memory(graph.n_nodes, max(space.ambient_dim for space in spaces))

    saved = None
    if checkpoint is not None:
        call = {
            **asdict(settings),
            "steps": steps and settings.steps,
            "learning_rate": learning_rate and settings.learning_rate,
            "init": "embedding" if isinstance(init, Embedding) else init,
            "signature": spaces[0].signature if len(spaces) == 1 else f"auto {spaces[0].dim}",
            "curvatures": list(spaces[0].curvatures) if has_radii else None,
            "neighbors": neighbors,
            "seed": None if seed is None else number,
        }
        saved = Checkpoint(checkpoint, distinct, call)
        if saved.snapshot:
            number, settings = saved.seed, saved.settings
    job = Job(backend, distinct, settings, neighbors, number)

    def labelled(space: Space, points: FloatArray, history: FloatArray) -> Embedding:
        space = spaces[0] if has_radii and not settings.learn_curvature else space
        return Embedding(space, points[rows], graph.labels, history=history, info=job.info)

    def result(snapshot: Snapshot) -> Embedding:
        return labelled(*space_and_points(snapshot, job.problem.unit), snapshot.history)

    first = saved and saved.snapshot
    if len(spaces) > 1 and not first:
        best = search(job, spaces, DEFAULT_TRIALS, job.run_all, progress)[0]
        if not (callback or saved or init):
            _warn_of_ruin(best.history, job)
            return labelled(best.space, best.points, best.history)
        spaces = [best.space]
    with progress_bar(settings.steps, "Embedding", "step", progress) as bar:
        first = first or _begin(job.problem, settings, spaces[0], has_radii, init)
        fit = Fit(job.problem, settings, first)
        for step in fit.advance(every):
            bar.update(step - bar.n)
            if saved and (saved.is_due or step == settings.steps):
                saved.save(fit.snapshot(), number, settings)
            if callback and every and (step % every == 0 or step == settings.steps):
                so_far = result(fit.snapshot())
                answer = callback(FitState(step, settings.steps, float(so_far.history[-1]), so_far))
                if answer is True or answer is np.True_:
                    return so_far
        last = fit.snapshot()
    _warn_of_ruin(last.history, job)
    return result(last)


def _warn_of_ruin(history: FloatArray, job: Job) -> None:
    if history[-1] <= 1 or job.settings.steps < _FEW_STEPS:
        return
    advice = "try a lower learning_rate" + ', or optimizer="adam"' * (
        job.settings.optimizer != "adam"
    )
    if job.problem.shortest < _RESOLUTION:
        advice = (
            f"the shortest distance is {job.problem.shortest:.0e} of the mean, and a fit resolves "
            f"about {_RESOLUTION:.0e}; round such distances to 0, or use mc.constructions"
        )
    warn(f"the fit ended with a loss of {history[-1]:.3g}, worse than a single point; {advice}")


def _read_signature(
    signature: str | Space | None, dim: int | None, init: Any
) -> tuple[list[Space], bool]:
    """Give the spaces to choose from, and whether their curvatures were set by the caller."""
    is_warm = isinstance(init, Embedding)
    if not (is_warm or init is None or (isinstance(init, str) and init == "random")):
        raise TypeError(
            f'init must be an Embedding or "random", not this {type(init).__name__}; wrap points '
            "as mc.Embedding(space, points, labels)"
        )
    if signature is None:
        signature = init.space if is_warm else "auto"
    if not isinstance(signature, str | Space):
        raise TypeError(f'signature must be a string such as "H5xS5" or a Space, not {signature!r}')
    if isinstance(signature, str) and signature.strip().lower() == "auto":
        if is_warm:
            raise ValueError('signature="auto" cannot start from init, which has a space already')
        return candidate_spaces(DEFAULT_DIM if dim is None else dim), False
    space = signature if isinstance(signature, Space) else Space(signature)
    if dim is not None and dim != space.dim:
        raise ValueError(f'{space.signature} has dimension {space.dim}; dim={dim} goes with "auto"')
    if is_warm and init.space.signature != space.signature:
        raise ValueError(f"init lies in {init.space.signature}, not in {space.signature}")
    has_radii = isinstance(signature, Space)
    return [init.space if is_warm and not has_radii else space], has_radii or is_warm


def _read_callback(callback: Any, every: int | None, steps: int) -> int | None:
    if callback is None:
        if every is not None:
            raise ValueError("callback_every goes with a callback")
        return None
    if not callable(callback):
        raise TypeError(f"callback must be a function of one FitState, not {callback!r}")
    return -(-steps // _CALLBACKS) if every is None else check_count("callback_every", every)


def _begin(
    problem: Problem, settings: Settings, space: Space, has_radii: bool, init: Any
) -> Snapshot:
    graph, rng = problem.graph, np.random.default_rng([problem.seed, 4])
    plan = make_plan(space)
    radii = radii_in_units(space, problem.unit) if has_radii else default_radii(plan)
    if isinstance(init, Embedding):
        plan, start = warm_start(
            graph, problem.unit, space, init.points, known_rows(graph, init), rng
        )
    elif init == "random":
        start = random_start(plan, radii, graph.n_nodes, rng)
    else:
        given = radii if has_radii or not settings.learn_curvature else None
        race = Race(problem.landmarks, settings, problem.seed, space.ambient_dim)
        winner = race.winner(problem.backend, plan, given)
        start = extend(plan, winner, problem.landmarks, rng)
    return first_snapshot(problem, space, plan, start)
