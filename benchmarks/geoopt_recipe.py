"""Check the book's recipe for geoopt against geoopt's own distances.

Usage: python benchmarks/geoopt_recipe.py
"""

import geoopt
import numpy as np
import torch

import mixcurv as mc

torch.set_default_dtype(torch.float64)


def to_geoopt(emb):
    def manifold(factor):
        if factor.kind == "E":
            return geoopt.Euclidean(ndim=1)
        unit = geoopt.Lorentz() if factor.kind == "H" else geoopt.Sphere()
        return geoopt.Scaled(unit, factor.radius)

    parts = [(manifold(factor), factor.ambient_dim) for factor in emb.space.factors]
    return geoopt.ManifoldTensor(torch.tensor(emb.points), manifold=geoopt.ProductManifold(*parts))


def to_stereographic(emb):
    (factor,) = emb.space.factors
    coordinates = torch.tensor(emb.space.to_coordinates(emb.points, "stereographic"))
    return geoopt.ManifoldTensor(coordinates, manifold=geoopt.Stereographic(factor.curvature))


def main():
    print("| Space | Handed over as | Largest relative difference |\n|---|---|--:|")
    for signature, curvatures, convert in [
        ("H3xE2xS4", [-4, 0, 0.25], to_geoopt),
        ("H3", [-4], to_stereographic),
        ("S3", [0.25], to_stereographic),
    ]:
        space = mc.Space(signature, curvatures)
        emb = mc.Embedding(space, space.random_points(200, scale=0.7, seed=0))
        points, (first, second) = convert(emb), np.triu_indices(len(emb), 1)
        theirs = points.manifold.dist(points[first], points[second]).numpy()
        difference = np.abs(theirs / emb.distances()[first, second] - 1).max()
        print(f"| {space!r} | {type(points.manifold).__name__} | {difference:.1g} |")
        assert difference < 1e-6


if __name__ == "__main__":
    main()
