"""The front door: from data and a signature to an embedding."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from mixcurv._checks import check_count, warn
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._kernels.notice import announcing
from mixcurv._types import Device, FilePath, Seed
from mixcurv.geometry import Space
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._sources import Rows
from mixcurv.optimize._checkpoint import Checkpoint, fingerprint
from mixcurv.optimize._coordinates import default_radii
from mixcurv.optimize._diagnostics import warn_of_ring
from mixcurv.optimize._driver import fit
from mixcurv.optimize._init import radii_in_units, random_start
from mixcurv.optimize._job import Job, prepare
from mixcurv.optimize._settings import Optimizer
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import require_fit_memory
from mixcurv.optimize.objectives import ObjectiveName
from mixcurv.optimize.objectives.distances import DISTORTION
from mixcurv.selection._search import DEFAULT_TRIALS, candidate_spaces, search

_CALLBACKS = 20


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
    objective: ObjectiveName | None = None,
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
        `select_signature` choose. Left out, it is the space of ``init``; or H2 for a map,
        H8xS8 for links and H4xH3^2 for a hierarchy; or else ``"auto"``.
    dim : int, optional
        The dimension, if no signature gives it. For ``"auto"`` the default is 10, but 2 for a map,
        and 2 to 10 for measured pairs, by their number.
    objective : str, optional
        By default ``"balanced"`` for data with edges, and otherwise ``"distortion"``.
        ``"distortion"``, ``"squared_ratio"`` and ``"stress"`` are
        the means of abs(d/D − 1), abs((d/D)² − 1) and (d/D − 1)².
        ``"balanced"`` gives up a little distortion to rank each node's neighbours first, and
        ``"neighbors"`` gives up much more. ``"map"`` makes a picture, as t-SNE does, and keeps
        the curvatures as they begin. ``"links"`` is a likelihood of the edges, with a ``bias``.
        ``"hierarchy"`` takes what `hierarchies.as_hierarchy` or `hierarchies.read` does, and puts
        each node's ancestors nearest to it.
    neighbors : int, optional
        For ``"balanced"``, ``"neighbors"`` and ``"map"``,
        take each node's nearest ``neighbors`` nodes in place of its edges. The
        default for a distance matrix or a complete graph is 10.
    optimizer : {"adam", "rsgd"}
        Riemannian Adam, or plain Riemannian SGD (Gu et al. 2019, Algorithm 1).
    steps : int, optional
        Each step moves every node. The default is 4,000, and up to 12,000 for small graphs. Past
        16,384 nodes a sample is fitted first, and the default falls with size, to 500. A map takes
        800, and links 200 to 600.
    learning_rate : float, optional
        The first step's size, with lengths in units of the mean distance. It falls to zero.
    learn_curvature : bool
        If false, a `Space` keeps its curvatures, and a string gets radii of half the mean distance.
    init : Embedding or "random", optional
        Points to start from, matched by label, with all else that this objective learned of them.
        Other nodes start near those. By default the start is the best of several short fits on a
        sample of the nodes.
    seed : int or Generator, optional
        On the CPU, a seed gives the same points with any number of threads.
    callback : callable, optional
        Called with a `FitState` as the fit goes on. If it returns True the fit stops there. With
        ``"auto"`` it sees the final fit, in the chosen space.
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
        ``history`` has the objective's loss on a step's pairs, every 1 to 4 steps. ``info`` records
        the settings, the seed and the device that ran.

    Examples
    --------
    >>> ring = mc.graphs.cycle(12)
    >>> emb = mc.embed(ring, "S1", seed=0)
    >>> round(emb.distance(0, 3), 2), round(2 * np.pi * emb.space.factors[0].radius, 2)
    (3.0, 12.0)
    """
    _check_call(signature, init, callback, callback_every)
    job = prepare(
        data, objective, select_backend(device, threads), seed, neighbors=neighbors, steps=steps,
        optimizer=optimizer, learning_rate=learning_rate, learn_curvature=learn_curvature,
        init=init,
    )  # fmt: skip
    spaces, has_radii = _read_signature(job, signature, dim, init)
    require_fit_memory(len(job.labels), max(space.ambient_dim for space in spaces))

    saved = None
    if checkpoint is not None:
        contents = "".join(fingerprint(*arrays) for arrays in job.objective.contents(job.graph))
        call = {
            **asdict(job.settings),
            "steps": steps and job.settings.steps,
            "learning_rate": learning_rate and job.settings.learning_rate,
            "init": "embedding" if isinstance(init, Embedding) else init,
            "init points": None,
            "signature": spaces[0].signature if len(spaces) == 1 else f"auto {spaces[0].dim}",
            "curvatures": list(spaces[0].curvatures) if has_radii else None,
            "neighbors": job.neighbors,
            "seed": None if seed is None else job.seed,
            "data": f"{job.graph.n_nodes}:{contents}",
        }
        former = {} if objective else {"objective": DISTORTION.name}
        if isinstance(init, Embedding) and job.known is not None:
            call["init points"] = fingerprint(init.points[job.known], job.known < 0)
        elif signature is None:
            former["signature"] = f"auto {dim or job.objective.search_dim(job.graph)}"
        saved = Checkpoint(checkpoint, job.graph.n_nodes, call, former, job.seed, job.settings)
        job = replace(job, seed=saved.seed, settings=saved.settings)
    with announcing(progress):
        if saved and saved.snapshot:
            first = saved.snapshot if saved.version > 2 else saved.snapshot.resumed(job.targets)
        else:
            first = _begin(job, spaces, has_radii, init, progress)

    def result(snapshot: Snapshot) -> Embedding:
        found = job.result(snapshot)
        if has_radii and not job.settings.learn_curvature:
            found.space = spaces[0]  # exactly, and not as float32 held it
        return found

    def watch(now: Snapshot) -> bool:
        state = FitState(now.step, now.settings.steps, float(now.history[-1]), result(now))
        answer = callback and callback(state)
        return answer is True or answer is np.True_

    every = (callback_every or -(-first.settings.steps // _CALLBACKS)) if callback else None
    last = fit(job.targets, first, progress=progress, checkpoint=saved, callback=watch, every=every)
    job.check(last)
    if isinstance(job.graph.source, Rows) and job.objective.model.keeps_distances:
        warn_of_ring(last, job.graph.source.features.table.shape[1])
    return result(last)


def _check_call(signature: Any, init: Any, callback: Any, every: int | None) -> None:
    if not isinstance(signature, str | Space | None):
        raise TypeError(f'signature must be a string such as "H5xS5" or a Space, not {signature!r}')
    if not (isinstance(init, Embedding | None) or (isinstance(init, str) and init == "random")):
        raise TypeError(
            f'init must be an Embedding or "random", not this {type(init).__name__}; wrap points '
            "as mc.Embedding(space, points, labels)"
        )
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be a function of one FitState, not {callback!r}")
    if every is not None and check_count("callback_every", every) and callback is None:
        raise ValueError("callback_every goes with a callback")


def _read_signature(
    job: Job, signature: str | Space | None, dim: int | None, init: Any
) -> tuple[list[Space], bool]:
    """Give the spaces to choose from, and whether their curvatures were set by the caller."""
    is_warm, dim = isinstance(init, Embedding), None if dim is None else check_count("dim", dim)
    if signature is None:
        signature = init.space if is_warm else job.objective.signature(dim)
    if isinstance(signature, str) and signature.strip().lower() == "auto":
        if is_warm:
            raise ValueError('signature="auto" cannot start from init, which has a space already')
        return candidate_spaces(dim or job.objective.search_dim(job.graph)), False
    space = signature if isinstance(signature, Space) else Space(signature)
    if dim is not None and dim != space.dim:
        raise ValueError(f'{space.signature} has dimension {space.dim}; dim={dim} goes with "auto"')
    if is_warm and init.space.signature != space.signature:
        raise ValueError(f"init lies in {init.space.signature}, not in {space.signature}")
    if is_warm and init.metric != "l2" and len(space.factors) > 1:
        warn(
            f'init has the metric {init.metric!r}, but a fit and its result have "l2", under which '
            "the same points lie at other distances; they serve only as a start"
        )
    has_radii = isinstance(signature, Space)
    return [init.space if is_warm and not has_radii else space], has_radii or is_warm


def _begin(
    job: Job, spaces: list[Space], has_radii: bool, init: Any, progress: bool | None
) -> Snapshot:
    targets, objective, space = job.targets, job.objective, spaces[0]
    if len(spaces) > 1:
        chosen = search(job, spaces, DEFAULT_TRIALS, progress)[0].first_snapshot(job)
        if init is None:
            return chosen
        space = chosen.space
    rng = np.random.default_rng([job.seed, 4])
    radii = (
        radii_in_units(space, targets.unit) if has_radii else default_radii(space, objective.radii)
    )
    if init is None:
        return job.begin(objective.start(targets, job.settings, space, radii, has_radii))
    if init == "random":
        return job.begin(random_start(space, radii, job.graph.n_nodes, rng))
    moved = Embedding(space, init.points).with_model(init.model)  # to the caller's curvatures
    return job.begin(job.warm_start(moved, rng))
