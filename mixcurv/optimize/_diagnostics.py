"""Telling the caller that a fit went wrong, and what to do about it."""

import numpy as np

from mixcurv._checks import warn
from mixcurv._embedding import Embedding
from mixcurv._kernels.manifold import HYPERBOLIC
from mixcurv._types import BoolArray, FloatArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.optimize._loss import FINE
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

_AT_LIMIT, _MANY_AT_LIMIT = 0.05, 0.1  # within this many radii of it, and this share of the nodes
_SOURCES, _SAMPLED_PAIRS = 32, 2**18
_NOTICEABLE, _POOR = 0.01, 0.05  # distortions; a tree or a clique may fit well at the limit


def _fine_errors(targets: Targets, space: Space, points: FloatArray, is_free: BoolArray) -> float:
    """Estimate how much the shortest pairs add to the distortion, from a few of their nodes."""
    if targets.listed is None:
        return 0.0
    nodes = np.unique(targets.listed.partners[targets.listed.values[:, 0] > 1 / FINE])
    if not len(nodes := nodes[is_free[nodes]]):
        return 0.0
    sources = nodes[:: -(-len(nodes) // _SOURCES)]
    true = targets.graph.distance_rows(sources, targets.backend.threads) / targets.unit
    rows, partners = ((true > 0) & (true < FINE)).nonzero()
    ratios = space.distance(points[sources[rows]], points[partners]) / true[rows, partners]
    return (
        abs(ratios - 1).sum() / len(sources) * len(nodes) / (len(points) * targets.listed.n_sources)
    )


def warn_of_trouble(targets: Targets, last: Snapshot) -> None:
    settings, (space, points) = last.settings, last.as_start().in_units()
    times = points[:, space.layout.starts[:-1][space.layout.kinds == HYPERBOLIC]]
    is_free = last.state.mobility > 0
    is_held = is_free & (times > np.cosh(last.reach - _AT_LIMIT)).any(axis=1)
    if (fine_errors := _fine_errors(targets, space, points, is_free)) > _NOTICEABLE:
        shortest = targets.graph.source.shortest() / targets.unit
        warn(
            f"the lengths span more than this fit resolves: the shortest is {shortest:.0e} "
            f"of the mean, and the pairs under {FINE:.0e} of it add {fine_errors:.2g} to the "
            "distortion; round such distances to 0, take a root of the lengths, or for a tree use "
            "mc.constructions"
        )
    elif is_held.sum() > _MANY_AT_LIMIT * is_free.sum() and last.error > _POOR:
        remedy = (
            "add dimensions" if settings.learn_curvature else "learn the curvature or weaken it"
        )
        warn(
            f"{is_held.sum() / is_free.sum():.0%} of the nodes are held at the radius limit, "
            f"{last.reach:.3g} radii from the origin of a hyperbolic factor, so their distances "
            f"are too short; {remedy}, or for a tree use mc.constructions"
        )
    elif last.error > 1:
        warn(
            f"the fit ended with a loss of {last.error:.3g}, worse than a single point; try "
            "a lower learning_rate" + ', or optimizer="adam"' * (settings.optimizer != "adam")
        )


def warn_of_ring(last: Snapshot, n_columns: int) -> None:
    """Warn of a table's distances that were squeezed into a picture's few dimensions."""
    if last.space.dim <= 3 < n_columns and last.error > _POOR:
        warn(
            f"the distances among rows of {n_columns:,} features do not fit in "
            f"{last.space.signature}, and look like a ring or a shell that the data lack; for a "
            'picture, pass objective="map"'
        )


def other_units(old: Embedding, grown: Graph, placed: Embedding, usual: float) -> str | None:
    """Compare distances between old nodes, or new measurements, with an error of ``usual``."""
    is_old = np.array([label in old for label in grown.labels])
    nodes, n_old = np.flatnonzero(is_old), max(is_old.sum(), 1)
    sources = nodes[:: -(-n_old // np.clip(_SAMPLED_PAIRS // n_old, 2, _SOURCES))]
    true, found = grown.distance_rows(sources), placed.distance_rows(sources)
    is_apart, advice = (true > 0) & (true < np.inf), "if they are in other units, convert them"
    if (are_old := is_apart & is_old & (found > 0)).any():
        ratio = np.median(true[are_old] / found[are_old])
        if max(ratio, 1 / ratio) > max(1.3, 1 + 2 * usual):
            return f"distances between old nodes are {ratio:.3g} times the embedding's; {advice}"
    elif is_apart.any():
        miss, spread = abs(found - true)[is_apart].mean(), found[:, nodes].sum() / len(sources)
        # Other units miss by about as much as the old points are apart, however far the new node.
        if 0 < max(0.15, 2 * usual) * spread / max(n_old - 1, 1) < miss:
            return f"the new distances miss the placed ones by {miss:.3g} on average; {advice}"
    return None
