"""The first stages of a search, on the landmarks alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mixcurv._kernels.manifold import SPHERICAL
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import default_radii
from mixcurv.optimize._job import Job
from mixcurv.optimize._multistart import MultiStart, relax_curvature
from mixcurv.optimize._settings import USUAL_STEPS, WARM_RATE
from mixcurv.optimize._state import Start
from mixcurv.selection._lift import roomy_spaces, squeeze, widen, wrap_flat_factors

# Steps, as shares of a plain fit's. A hurried fit favours products of few factors, so glances only
# compare like with like.
_GLANCE, _PROPER_FIT = 0.03, 0.35
_FIRST_GUESSES, _MORE_GUESSES, _ROOMY_GUESS = (1,), (2, 4), 3
_SURVIVORS, _LEAST_SURVIVORS = 0.2, 2  # of the products with each number of factors
_TIGHT_SPHERE = 0.15  # a sphere that starts too small grows to fit; one too large goes flat
_MENDED = 2  # how many leaders get another chance to change their factors
_ROOMY_DIM = 24  # above this, roomy fits would cost more than all the rest


def _by_size(ranked: Iterable[Space]) -> list[list[Space]]:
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
    settings = job.objective.shaping(job.targets, job.settings)
    settings = replace(settings, steps=min(settings.steps, USUAL_STEPS))
    dim, is_free = spaces[0].dim, settings.learn_curvature
    roomy = roomy_spaces(dim) if is_open and is_free and dim <= _ROOMY_DIM else []
    axes = max(space.ambient_dim for space in [*spaces, *roomy])
    trials = MultiStart(job.targets, settings, axes)

    def glance(space: Space, numbers: Iterable[int] = _FIRST_GUESSES, *others: Start) -> Start:
        radii = None if is_free else default_radii(space, job.objective.radii)
        runs = [trials.run(trials.guess(space, radii, number), _GLANCE) for number in numbers]
        return min([*runs, *others], key=lambda run: run.loss)

    def fit_properly(start: Start) -> Start:
        return trials.run(relax_curvature(start) if is_free else start, _PROPER_FIT)

    def from_glances(space: Space) -> Start:
        return fit_properly(glance(space, _MORE_GUESSES, glances[space]))

    def through(roomy: Start) -> Start:
        return fit_properly(squeeze(fit_properly(roomy), dim))

    def from_roomy(space: Space) -> Start:
        radii = np.where(space.layout.kinds == SPHERICAL, _TIGHT_SPHERE, 1.0)
        return through(trials.guess(space, radii, _ROOMY_GUESS))

    def mend(leader: Start) -> list[Start]:
        fits = [through(widen(leader, np.random.default_rng([job.seed, 5])))]
        if wrapped := wrap_flat_factors(leader, job.targets.landmarks.distances[0]):
            fits.append(trials.run(replace(wrapped, rate_share=WARM_RATE), _PROPER_FIT))
        return fits

    glances = _ranking(job.backend.map(glance, spaces))
    survivors = [
        space
        for group in _by_size(glances)
        for space in group[: max(_LEAST_SURVIVORS, round(_SURVIVORS * len(group)))]
    ]
    proper = job.backend.map(from_glances, dict.fromkeys([*survivors, *list(glances)[:least]]))
    if roomy:
        proper += job.backend.map(from_roomy, roomy)
        for mended in job.backend.map(mend, list(_ranking(proper).values())[:_MENDED]):
            proper += mended
    return _ranking(proper), glances


def _ranking(fits: Iterable[Start]) -> dict[Space, Start]:
    """Keep each product's best fit, best first."""
    best: dict[Space, Start] = {}
    for fit in sorted(fits, key=lambda fit: fit.loss):
        best.setdefault(fit.space, fit)
    return best
