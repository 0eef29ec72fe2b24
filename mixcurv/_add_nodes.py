"""Placing new nodes among the fixed points of an embedding."""

from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._types import Device, Seed
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._new_distances import graph_from_new_distances
from mixcurv.models import Horizons
from mixcurv.optimize._driver import fit
from mixcurv.optimize._job import prepare
from mixcurv.optimize._targets import require_fit_memory
from mixcurv.optimize.objectives import OBJECTIVES, ObjectiveName, for_growth
from mixcurv.optimize.objectives.links import LinkOdds

_STEPS = 1000  # fewer than a fit's, since the old points already give the shape


def add_nodes(
    embedding: Embedding,
    data: GraphLike | None = None,
    *,
    distances: Any = None,
    objective: ObjectiveName | None = None,
    neighbors: int | None = None,
    steps: int | None = None,
    seed: Seed = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    """Give a larger embedding, in which the old points and the curvatures are exactly as they were.

    Parameters
    ----------
    embedding : Embedding
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame, optional
        The graph after it has grown, old edges included. Its labels that have no point are new.
    distances : mapping or DataFrame, optional
        In place of ``data``: ``{new: {old: distance}}``, or a table with new labels down the side
        and old ones across the top. Pairs may be left out, NaN or infinite.
    objective, neighbors, steps, seed, device, threads, progress
        As in `embed`, but by default with 1,000 steps, and with the embedding's own objective and
        ``neighbors``. Measured pairs and ``distances`` take only a loss on distances.

    Returns
    -------
    Embedding
        The old labels, then the new ones.

    Examples
    --------
    >>> towers = mc.Embedding(mc.Space("E2"), [[0, 0], [6, 0], [0, 8]], ["a", "b", "c"])
    >>> mc.add_nodes(towers, distances={"x": {"a": 5, "b": 5, "c": 5}}, seed=0)["x"].round(2)
    array([3., 4.])
    """
    check_embedding(embedding)
    if embedding.metric != "l2":
        raise ValueError(f'nodes are fitted under the "l2" metric, not {embedding.metric!r}')
    if (data is None) == (distances is None):
        raise TypeError("pass either the grown graph as data, or distances")
    backend = select_backend(device, threads)
    if distances is not None:
        data = graph_from_new_distances(distances, embedding.index)
    if objective is None:
        objective, k = for_growth(embedding, data)
        neighbors = k if neighbors is None else neighbors
    if objective in OBJECTIVES:
        data = OBJECTIVES[objective].grown(embedding, data)
    job = prepare(
        data, objective, backend, seed, neighbors=neighbors, learn_curvature=False,
        steps=_STEPS if steps is None else steps, init=embedding, holds_init=True,
    )  # fmt: skip
    require_fit_memory(len(job.labels), embedding.space.ambient_dim)
    if isinstance(job.objective, LinkOdds):
        job.objective.new_nodes = np.flatnonzero(np.asarray(job.known) < 0)
    rng = np.random.default_rng([job.seed, 4])
    start = job.objective.start_new_nodes(job.targets, lambda: job.warm_start(embedding, rng))
    last = fit(job.targets, job.begin(start), description="Adding nodes", progress=progress)
    placed, known = job.placed(last), np.asarray(job.known)
    placed.points[known >= 0] = embedding.points[known[known >= 0]]  # exactly, for their twins
    if complaint := job.objective.check_growth(embedding, job.graph, placed):
        warn(complaint)
    else:
        job.check(last)

    new = np.flatnonzero([label not in embedding for label in job.labels])
    model = embedding.model.extended(placed.model.of_rows(job.rows[new]), len(new))
    grown = Embedding(
        embedding.space,
        np.vstack([embedding.points, placed.points[job.rows[new]]]),
        [*embedding.labels, *(job.labels[node] for node in new)],
        history=embedding.history,
        info=embedding.info,
    ).with_model(model)
    absent = [label for label in grown.labels if label not in job.data.index]
    if type(model) is not job.objective.model or not model.square_fields:
        return grown
    if absent and isinstance(model, Horizons):  # whose links are unknown
        return grown
    whole = job.data.with_nodes(absent)
    return grown.with_model(
        job.objective.completed(grown, whole.subgraph(whole.index.rows(grown.labels)))
    )
