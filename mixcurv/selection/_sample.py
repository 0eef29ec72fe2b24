"""The first stages of a search, on the landmarks alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mixcurv._kernels.manifold import SPHERICAL
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import default_radii, make_plan
from mixcurv.optimize._schedule import USUAL_STEPS, WARM_RATE
from mixcurv.optimize._start import Race, Start, melt
from mixcurv.selection._lift import roomy_spaces, squeeze, widen, wrap_flat_factors
from mixcurv.selection._trials import Job

# Steps, as shares of a plain fit's. A hurried fit favours products of few factors, so glances only
# compare like with like.
_GLANCE, _PROPER_FIT = 0.03, 0.35
_FIRST_RUNNERS, _MORE_RUNNERS, _ROOMY_RUNNER = (1,), (2, 4), 3
_SURVIVORS, _LEAST_SURVIVORS = 0.2, 2  # of the products with each number of factors
_TIGHT_SPHERE = 0.15  # a sphere that starts too small grows to fit; one too large goes flat
_MENDED = 2  # how many leaders get another chance to change their factors
_ROOMY_DIM = 24  # above this, roomy fits would cost more than all the rest


def by_size(ranked: Iterable[Space]) -> list[list[Space]]:
    """Group products by their number of factors, keeping their order."""
    groups: dict[int, list[Space]] = {}
    for space in ranked:
        groups.setdefault(len(space.factors), []).append(space)
    return list(groups.values())


def try_on_sample(
    job: Job, spaces: Sequence[Space], least: int, is_open: bool
) -> tuple[dict[Space, Start], dict[Space, Start]]:
    """Give the proper fits of at least ``least`` products, and glances at all, best first."""
    # Small graphs take more steps because theirs are cheap, but the sample's are no cheaper.
    settings = replace(job.settings, steps=min(job.settings.steps, USUAL_STEPS))
    dim, is_free = spaces[0].dim, settings.learn_curvature
    roomy = roomy_spaces(dim) if is_open and is_free and dim <= _ROOMY_DIM else []
    axes = max(space.ambient_dim for space in [*spaces, *roomy])
    landmarks = job.problem.landmarks
    race = Race(landmarks, settings, job.seed, axes)

    def glance(space: Space, numbers: Iterable[int], *others: Start) -> Start:
        plan = make_plan(space)
        radii = None if is_free else default_radii(plan)
        runs = [race.run(plan, race.runner(plan, radii, number), _GLANCE) for number in numbers]
        return min([*runs, *others], key=lambda run: run.loss)

    def fit_properly(space: Space, start: Start) -> Start:
        plan = make_plan(space)
        return race.run(plan, melt(plan, start) if is_free else start, _PROPER_FIT)

    def from_glances(space: Space) -> tuple[Space, Start]:
        return space, fit_properly(space, glance(space, _MORE_RUNNERS, glances[space]))

    def through(roomy: Space, start: Start) -> tuple[Space, Start]:
        space, squeezed = squeeze(roomy, fit_properly(roomy, start), dim)
        return space, fit_properly(space, squeezed)

    def from_roomy(space: Space) -> tuple[Space, Start]:
        radii = np.where(space._layout.kinds == SPHERICAL, _TIGHT_SPHERE, 1.0)
        return through(space, race.runner(make_plan(space), radii, _ROOMY_RUNNER))

    def mend(leader: tuple[Space, Start]) -> list[tuple[Space, Start]]:
        fits = [through(*widen(*leader, np.random.default_rng([job.seed, 5])))]
        if wrapped := wrap_flat_factors(*leader, landmarks.distances):
            space, start = wrapped
            fits.append((space, race.run(make_plan(space), start, _PROPER_FIT, WARM_RATE)))
        return fits

    glances = _ranking(
        job.backend.map(lambda space: (space, glance(space, _FIRST_RUNNERS)), spaces)
    )
    survivors = [
        space
        for group in by_size(glances)
        for space in group[: max(_LEAST_SURVIVORS, round(_SURVIVORS * len(group)))]
    ]
    proper = job.backend.map(from_glances, dict.fromkeys([*survivors, *list(glances)[:least]]))
    if roomy:
        proper += job.backend.map(from_roomy, roomy)
        for mended in job.backend.map(mend, list(_ranking(proper).items())[:_MENDED]):
            proper += mended
    return _ranking(proper), glances


def _ranking(fits: Iterable[tuple[Space, Start]]) -> dict[Space, Start]:
    """Keep each product's best fit, best first."""
    best: dict[Space, Start] = {}
    for space, fit in sorted(fits, key=lambda pair: pair[1].loss):
        best.setdefault(space, fit)
    return best
