"""Letting the data choose each factor's dimension.

A product with room to spare has few local minima: points can turn into place through the extra
dimensions. Its fit is then cut down to the axes that the points really use, in whichever factors.
"""

import math

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.geometry._signature import format_signature
from mixcurv.optimize._coordinates import factor_columns, lengths, make_plan, to_positions
from mixcurv.optimize._init import displaced
from mixcurv.optimize._multistart import principal_coordinates
from mixcurv.optimize._state import Start
from mixcurv.selection._flatten import factor_embedding, flat_factors

_KINDS = "HS", "HH", "SS", "HHS", "HSS", "HHH", "HHSS"
_SPARE_DIMS = 1
_WIDER, _STIR = 2, 0.05  # dimensions added to each factor of a fit, and the noise that fills them


def roomy_spaces(dim: int) -> list[Space]:
    """List products in which any one factor can hold all that the others leave of ``dim``."""
    return [
        Space(format_signature((kind, dim - 2 * (len(kinds) - 1) + _SPARE_DIMS) for kind in kinds))
        for kinds in _KINDS
        if 2 * len(kinds) <= dim
    ]


def _principal_axes(part: Embedding) -> tuple[FloatArray, FloatArray]:
    """Give one factor's points along their principal axes, and the spread in each dimension."""
    factor = part.space.factors[0]
    # A sphere may have no centre, so there the first axis becomes the pole.
    is_sphere = factor.kind == "S"
    rows = factor.radius * part.points if is_sphere else part.tangent_features()
    spreads, axes = np.linalg.eigh(np.einsum("ni,nj->ij", rows, rows))
    turned = np.einsum("ni,ij->nj", rows, axes[:, ::-1]) / factor.radius
    turned[:, 0] *= np.copysign(1, turned[:, 0].sum())
    return turned, spreads[::-1][int(is_sphere) :]


def squeeze(fit: Start, dim: int) -> Start:
    """Keep the ``dim`` axes of a fit along which its points spread furthest."""
    roomy, whole = fit.space, Embedding(*fit.in_units())
    axes = [_principal_axes(factor_embedding(whole, index)) for index in range(len(roomy.factors))]
    owners = np.concatenate(
        [np.full(len(spreads), index) for index, (_, spreads) in enumerate(axes)]
    )
    widest = np.argsort(-np.concatenate([spreads for _, spreads in axes]), kind="stable")[:dim]
    dims = np.bincount(owners[widest], minlength=len(axes))
    kept = sorted(np.flatnonzero(dims), key=lambda index: (roomy.factors[index].kind, -dims[index]))
    parts = []
    for index in kept:
        if roomy.factors[index].kind == "S":
            part = axes[index][0][:, : dims[index] + 1] + 1e-9
            parts.append(part / lengths(part))
        else:
            arcs = lengths(part := axes[index][0][:, : dims[index]])
            parts += [np.cosh(arcs), np.sinh(arcs) / arcs * part]
    space = Space(format_signature((roomy.factors[index].kind, dims[index]) for index in kept))
    return Start(space, to_positions(make_plan(space), space, np.hstack(parts), 1), fit.radii[kept])


def widen(fit: Start, rng: np.random.Generator) -> Start:
    """Give every factor of a fit room to spare."""
    factors = fit.space.factors
    wider = Space(format_signature((factor.kind, factor.dim + _WIDER) for factor in factors))
    parts = [fit.positions[:, columns] for _, columns in factor_columns(fit.plan)]
    positions = np.hstack([np.pad(part, [(0, 0), (0, _WIDER)]) for part in parts])
    noise = rng.normal(scale=_STIR, size=positions.shape)
    return displaced(Start(wider, positions, fit.radii), noise)


def wrap_flat_factors(fit: Start, true: FloatArray) -> Start | None:
    """Replace the factors that went flat by one sphere, fitted to what the others leave over.

    Beside larger factors, a sphere is easily mistaken for flat space.
    """
    plan, shapes = fit.plan, [(factor.kind, factor.dim) for factor in fit.space.factors]
    whole = Embedding(*fit.in_units())
    kept = np.setdiff1d(np.arange(len(shapes)), flat_factors(whole))
    if len(kept) == len(shapes):
        return None
    explained = sum(factor_embedding(whole, index).distances(threads=1) ** 2 for index in kept)
    dim = fit.space.dim - sum(shapes[index][1] for index in kept)
    rest = principal_coordinates(np.sqrt(np.maximum(true**2 - explained, 0)), dim + 1) + 1e-9
    # Arcs are longer than chords, so the points lie outside the true sphere.
    radius = max(float(lengths(rest).mean()) * 2 / math.pi, _STIR)
    parts = [fit.positions[:, plan.starts[index] : plan.starts[index + 1]] for index in kept]
    space = Space(format_signature([*(shapes[index] for index in kept), ("S", dim)]))
    positions = np.hstack([*parts, rest / lengths(rest)])
    return Start(space, positions, np.append(fit.radii[kept], radius))
