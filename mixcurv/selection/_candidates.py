"""The products that a search considers. Flat factors need no entry: curved ones can go flat."""

from collections.abc import Iterator

from mixcurv.geometry._signature import format_signature

_EXHAUSTIVE_DIM = 10  # 66 products; two more dimensions would double that
_CIRCLE_DIM = 7  # up to here, every product is also tried with a circle in it
_FACTOR_COUNTS = 1, 2, 3, 4, 5, 6, 8, 12, 16, 25, 32, 50, 64

_Factors = tuple[tuple[str, int], ...]


def _all_products(dim: int, least: tuple[str, int] = ("H", 0)) -> Iterator[_Factors]:
    """List each set of curved factors of dimension 2 or more once, in sorted order."""
    if dim == 0:
        yield ()
    for kind in "HS":
        for size in range(2, dim + 1):
            if (kind, size) >= least:
                yield from (
                    ((kind, size), *rest) for rest in _all_products(dim - size, (kind, size))
                )


def _even_products(dim: int) -> Iterator[_Factors]:
    """List products of nearly equal factors, with none, one, half or all of them spherical."""
    for count in (count for count in _FACTOR_COUNTS if 2 * count <= dim):
        sizes = [(dim + place) // count for place in range(count)]
        for spheres in sorted({0, 1, count // 2, count}):
            yield tuple(("S" if place < spheres else "H", size) for place, size in enumerate(sizes))


def candidate_signatures(dim: int) -> list[str]:
    if dim == 1:
        return ["E1", "S1"]
    products = list(_all_products(dim) if dim <= _EXHAUSTIVE_DIM else _even_products(dim))
    rests = _all_products(dim - 1) if dim <= _CIRCLE_DIM else [(("H", dim - 1),)]
    products += [(*rest, ("S", 1)) for rest in rests]
    ordered = (sorted(product, key=lambda factor: (factor[0], -factor[1])) for product in products)
    return [format_signature(product) for product in ordered]
