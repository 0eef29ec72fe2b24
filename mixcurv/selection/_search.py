"""The search: many cheap trials, then fewer and longer ones."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from tqdm.std import tqdm

from mixcurv._checks import check_count
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._progress import progress_bar
from mixcurv._types import Device, Seed
from mixcurv.geometry import Space
from mixcurv.geometry._signature import MAX_DIM
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._derived import merge_coincident
from mixcurv.optimize._coordinates import default_radii, make_plan, scaled_space
from mixcurv.optimize._request import make_settings, require_fit_memory, whole_seed
from mixcurv.optimize._schedule import Objective
from mixcurv.optimize._start import Race, Start
from mixcurv.selection._candidates import candidate_signatures
from mixcurv.selection._flatten import flatten, flattest_factor
from mixcurv.selection._result import Candidate, SignatureSearch
from mixcurv.selection._trials import Job, Outcome, Runner, Trial, check_executor, trial_runner

DEFAULT_DIM = 10
DEFAULT_TRIALS = 8
# On the sample: the share of candidates that take part, their new starts, and the steps for each.
_HEATS = (1.0, (1, 4), 120), (0.3, (2, 5), 300)
_SHORT_FIT = 4  # a short fit has the steps of a full one, divided by this
_FINALISTS = 3  # and one in this many short fits gets a full one
_FLAT_TOLERANCE = 0.01, 1e-4  # a flat factor wins if it costs no more than this share, plus this


def select_signature(
    data: GraphLike,
    dim: int = DEFAULT_DIM,
    *,
    objective: Objective = "distortion",
    neighbors: int | None = None,
    candidates: Iterable[str] | None = None,
    trials: int = DEFAULT_TRIALS,
    steps: int | None = None,
    seed: Seed = None,
    executor: Any = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> SignatureSearch:
    """Find the product of a given dimension that fits the data best, by trying them.

    Every candidate is fitted to a sample of the nodes, the best get a short fit of the whole
    graph, and the best of those a full one. A factor whose curvature does nothing becomes flat.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    dim : int
    objective, neighbors, steps, seed, device, threads, progress
        As in `embed`.
    candidates : iterable of str, optional
        The signatures to try, of any dimension. Up to dimension 10 the default is every product of
        curved factors of dimension 2 or more, and some with a circle; above it, even splits.
    trials : int
        How many candidates are fitted to the whole graph.
    executor : distributed.Client or concurrent.futures.Executor, optional
        Runs the fits of the whole graph, each on ``threads`` threads, or by default on one.

    Examples
    --------
    >>> mc.select_signature(mc.graphs.tree(), dim=2, seed=0).space.signature
    'H2'
    """
    backend = select_backend(device, threads)
    check_executor(executor)
    check_count("trials", trials)
    neighbors = None if neighbors is None else check_count("neighbors", neighbors)
    spaces, graph = candidate_spaces(dim, candidates), as_graph(data)
    settings = make_settings(graph.n_nodes, objective, steps=steps)
    distinct, rows = merge_coincident(graph)
    job = Job(backend, distinct, settings, neighbors, whole_seed(seed))
    with trial_runner(job, executor, threads) as runner:
        best, leaderboard = search(job, spaces, trials, runner, progress)
    info = {**asdict(settings), "seed": job.seed, "device": backend.device}
    whole = Embedding(best.space, best.points[rows], graph.labels, history=best.history, info=info)
    return SignatureSearch(whole, leaderboard)


def candidate_spaces(dim: int, candidates: Iterable[str] | None = None) -> list[Space]:
    if candidates is None:
        if check_count("dim", dim) > MAX_DIM:
            raise ValueError(f"dim must be at most {MAX_DIM:,}, not {dim:,}")
        candidates = candidate_signatures(dim)
    elif isinstance(candidates, str):
        raise TypeError(f"candidates must be a list of signatures, such as [{candidates!r}]")
    spaces = list(dict.fromkeys(Space(signature) for signature in candidates))
    if not spaces:
        raise ValueError("candidates is empty")
    return spaces


def _try_on_sample(job: Job, spaces: Sequence[Space], least: int) -> dict[Space, Start]:
    """Give each candidate's best fit of the landmarks, those that lasted longest first."""
    axes = max(space.ambient_dim for space in spaces)
    race = Race(job.problem.landmarks, job.settings, job.seed, axes)
    best: dict[Space, Start] = {}
    field = list(spaces)
    for share, numbers, steps in _HEATS:

        def run(space: Space, numbers: Iterable[int] = numbers, steps: int = steps) -> Start:
            plan = make_plan(space)
            radii = None if job.settings.learn_curvature else default_radii(plan)
            starts = [race.runner(plan, radii, number) for number in numbers]
            starts += [best[space]] if space in best else []
            return min((race.run(plan, start, steps) for start in starts), key=lambda run: run.loss)

        going_on = _varied(field, max(least, round(share * len(spaces))))
        best.update(zip(going_on, job.backend.map(run, going_on), strict=True))
        field.sort(key=lambda space: (space not in going_on, best[space].loss))
    return {space: best[space] for space in field}


def _varied(ranked: Sequence[Space], count: int) -> list[Space]:
    """Pick the best, but include the best of each number of factors: a sample misjudges that."""
    leaders = {len(space.factors): space for space in reversed(ranked)}
    first = [space for space in ranked if space in leaders.values()][: count // 2 + 1]
    return list(dict.fromkeys([*first, *ranked]))[:count]


def _stage(runner: Runner, trials: Sequence[Trial], bar: tqdm) -> dict[Space, Outcome]:
    outcomes = {}
    for trial, outcome in zip(trials, runner(trials), strict=True):
        outcomes[trial.space] = outcome
        bar.update()
    return dict(sorted(outcomes.items(), key=lambda item: item[1].score))


def _simplify(job: Job, winner: Outcome, steps: int) -> Outcome:
    """Make factors flat, one by one, for as long as that costs next to nothing."""
    allowed = winner.score * (1 + _FLAT_TOLERANCE[0]) + _FLAT_TOLERANCE[1]
    while (index := flattest_factor(winner.embedding)) is not None:
        flatter = job.run(Trial(*flatten(winner.embedding, index), steps))
        if flatter.score > allowed:
            break
        winner = flatter
    return winner


def search(
    job: Job, spaces: Sequence[Space], n_trials: int, runner: Runner, progress: bool | None
) -> tuple[Embedding, tuple[Candidate, ...]]:
    """Give the best fit of the job's graph, unlabelled, and the leaderboard."""
    require_fit_memory(job.graph.n_nodes, max(space.ambient_dim for space in spaces))
    n_trials, steps = min(n_trials, len(spaces)), job.settings.steps
    n_finalists, few_steps = -(-n_trials // _FINALISTS), -(-steps // _SHORT_FIT)
    with progress_bar(n_trials + n_finalists, "Choosing a space", "fit", progress) as bar:
        starts = _try_on_sample(job, spaces, n_trials)
        entrants = _varied(list(starts), n_trials)
        short = _stage(runner, [Trial(space, starts[space], few_steps) for space in entrants], bar)
        finalists = list(short)[:n_finalists]
        final = _stage(runner, [Trial(space, starts[space], steps) for space in finalists], bar)
        first = next(iter(final))
        final[first] = _simplify(job, final[first], few_steps)

    entries: dict[Space, Candidate] = {}
    for stage, outcomes in [("final", final), ("short", short)]:
        for space, outcome in outcomes.items():
            entries.setdefault(space, Candidate(outcome.embedding.space, outcome.score, stage))
    for space, start in starts.items():
        sampled = scaled_space(space, start.radii * job.problem.unit)
        entries.setdefault(space, Candidate(sampled, float(start.loss), "sample"))
    return final[first].embedding, tuple(entries.values())
