"""Finding the factors of a fit whose curvature does nothing."""

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv.geometry import Space
from mixcurv.geometry._signature import format_signature

# Points that span less than this many radii hardly feel the curvature; a refit decides.
_FLAT_SPREAD = 1.0
_SAMPLE = 256


def factor_embedding(embedding: Embedding, index: int, rows: slice = slice(None)) -> Embedding:
    factor = embedding.space.factors[index]
    space = Space(f"{factor.kind}{factor.dim}", [factor.curvature])
    return Embedding(space, embedding.space.split(embedding.points[rows])[index])


def flat_factors(embedding: Embedding) -> list[int]:
    """List the curved factors whose points span few radii, flattest first."""
    sample = slice(None, None, max(1, len(embedding) // _SAMPLE))
    spreads = {
        index: np.quantile(factor_embedding(embedding, index, sample).distances(threads=1), 0.9)
        / (factor.radius * (np.pi if factor.dim == 1 else 1))  # half a circle is exactly flat
        for index, factor in enumerate(embedding.space.factors)
        if factor.kind != "E"
    }
    return sorted(
        (index for index in spreads if spreads[index] < _FLAT_SPREAD), key=spreads.__getitem__
    )


def flatten(embedding: Embedding, index: int) -> Embedding:
    """Replace a factor by its tangent space. Flat factors become one, which comes last."""
    factors, parts = embedding.space.factors, embedding.space.split(embedding.points)
    parts[index] = factor_embedding(embedding, index).tangent_features()
    flat = [place for place, factor in enumerate(factors) if place == index or factor.kind == "E"]
    curved = [place for place in range(len(factors)) if place not in flat]
    shapes = [(factors[place].kind, factors[place].dim) for place in curved]
    signature = format_signature([*shapes, ("E", sum(factors[place].dim for place in flat))])
    space = Space(signature, [*(factors[place].curvature for place in curved), 0])
    return Embedding(space, np.hstack([parts[place] for place in curved + flat])).with_model(
        embedding.model
    )
