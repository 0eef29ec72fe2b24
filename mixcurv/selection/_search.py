"""The search: many cheap trials, then fewer and longer ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mixcurv._checks import check_count
from mixcurv._kernels.backend import select_backend
from mixcurv._progress import progress_bar
from mixcurv._types import Device, Seed
from mixcurv.geometry import Space
from mixcurv.geometry._signature import MAX_DIM
from mixcurv.graphs._convert import GraphLike
from mixcurv.optimize._coordinates import scaled_space
from mixcurv.optimize._job import Job, prepare
from mixcurv.optimize._targets import require_fit_memory
from mixcurv.optimize.objectives import ObjectiveName
from mixcurv.selection._candidates import candidate_signatures
from mixcurv.selection._executors import Mapper, check_executor, mapper
from mixcurv.selection._flatten import flat_factors, flatten
from mixcurv.selection._result import Candidate, SignatureSearch
from mixcurv.selection._sample import try_on_sample
from mixcurv.selection._trials import Outcome, Trial, Worker, run_trial

DEFAULT_TRIALS = 4
_LARGE_NODES = 2500  # the sample takes less of a larger graph's budget of ten plain fits
_REFIT = 0.2
_FLAT_TOLERANCE = 0.01, 1e-4  # a flat factor wins if it costs no more than this share, plus this


def select_signature(
    data: GraphLike,
    dim: int = 10,
    *,
    objective: ObjectiveName | None = None,
    neighbors: int | None = None,
    candidates: Iterable[str] | None = None,
    trials: int | None = None,
    steps: int | None = None,
    seed: Seed = None,
    executor: Any = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> SignatureSearch:
    """Find the product of a given dimension that fits the data best, by trying them.

    Every candidate is fitted to a sample of the nodes, the best get a short fit of the whole
    graph, and the best of those a long one. Before that, a factor whose curvature does nothing
    becomes flat.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    dim : int
    objective, neighbors, steps, seed, device, threads, progress
        As in `embed`.
    candidates : iterable of str, optional
        The signatures to try, of any dimension. Up to dimension 10 the default is every product of
        curved factors of dimension 2 or more, and some with a circle; above it, even splits.
    trials : int, optional
        How many candidates are fitted to the whole graph; 4 by default.
    executor : distributed.Client or concurrent.futures.Executor, optional
        Runs the fits of the whole graph, each on ``threads`` threads, or by default on one.

    Examples
    --------
    >>> mc.select_signature(mc.graphs.tree(), dim=2, seed=0).space.signature
    'H2'
    """
    backend = select_backend(device, threads)
    check_executor(executor)
    trials = DEFAULT_TRIALS if trials is None else check_count("trials", trials)
    spaces = candidate_spaces(dim, candidates)
    job = prepare(data, objective, backend, seed, neighbors=neighbors, steps=steps)
    # Workers run side by side, so each takes one thread unless told otherwise.
    task = Worker(replace(job), device, threads or 1) if executor else partial(run_trial, job)
    with mapper(task, executor) as run:
        final, others = search(job, spaces, trials, progress, run, is_open=candidates is None)
        with progress_bar(1, "Embedding", "fit", progress):
            (winner,) = run([final])
    job.check(winner.last)
    best = job.result(winner.last)
    best.info["device"] = winner.device
    return SignatureSearch(best, (Candidate(best.space, winner.score, "final"), *others))


def candidate_spaces(dim: int, candidates: Iterable[str] | None = None) -> list[Space]:
    if candidates is None:
        if check_count("dim", dim) > MAX_DIM:
            raise ValueError(f"dim must be at most {MAX_DIM:,}, not {dim:,}")
        candidates = candidate_signatures(dim)
    elif isinstance(candidates, str):
        raise TypeError(f"candidates must be a list of signatures, such as [{candidates!r}]")
    spaces = list(dict.fromkeys(Space(getattr(entry, "signature", entry)) for entry in candidates))
    if not spaces:
        raise ValueError("candidates is empty")
    return spaces


def _simplify(job: Job, winner: Outcome) -> Outcome:
    """Make factors flat, one by one, for as long as that costs next to nothing."""
    allowed = winner.score * (1 + _FLAT_TOLERANCE[0]) + _FLAT_TOLERANCE[1]
    while flat := flat_factors(winner.embedding):
        flatter = run_trial(job, Trial(flatten(winner.embedding, flat[0]), _REFIT))
        if flatter.score > allowed:
            break
        winner = flatter
    return winner


def search(
    job: Job,
    spaces: Sequence[Space],
    n_trials: int,
    progress: bool | None,
    run: Mapper | None = None,
    is_open: bool = True,
) -> tuple[Trial, list[Candidate]]:
    """Give the final fit, yet to be run, and the rest of the leaderboard.

    An open search may add products to ``spaces``.
    """
    require_fit_memory(job.graph.n_nodes, max(space.ambient_dim for space in spaces))
    short_share, final_share = job.objective.search_shares[job.graph.n_nodes >= _LARGE_NODES]
    with progress_bar(min(n_trials, len(spaces)) + 2, "Choosing a space", "fit", progress) as bar:
        sampled, glanced = try_on_sample(job, spaces, n_trials, is_open)
        bar.update()
        entrants, short = job.objective.entrants(list(sampled))[:n_trials], {}
        trials = [Trial(sampled[space], short_share) for space in entrants]
        outcomes = run(trials) if run else map(partial(run_trial, job), trials)
        for space, outcome in zip(entrants, outcomes, strict=True):
            short[space] = outcome
            bar.update()
        chosen, *others = sorted(entrants, key=lambda space: short[space].score)
        simpler = _simplify(job, short[chosen])
    entries = {
        space: Candidate(short[space].embedding.space, short[space].score, "short")
        for space in [chosen, *others]
    }
    for stage, starts in [("sample", sampled), ("glance", glanced)]:
        for space, start in starts.items():
            learned = scaled_space(space, start.radii * job.targets.unit)
            entries.setdefault(space, Candidate(learned, float(start.loss), stage))
    final = Trial(simpler.embedding, final_share)
    if simpler is short[chosen] and job.objective.continues_winner:
        final = replace(final, rate_share=1.0)
    elif simpler is short[chosen]:
        final = Trial(sampled[chosen], final_share)
    return final, list(entries.values())[1:]
