"""Plain NumPy versions of the losses and of Algorithm 1. Nothing here imports mixcurv.

A space is a list of (kind, dimension, radius). Points are on the unit hyperboloids and spheres.
"""

import numpy as np

LOSSES = {
    "distortion": lambda ratio: abs(ratio - 1),
    "squared_ratio": lambda ratio: abs(ratio**2 - 1),
    "stress": lambda ratio: (ratio - 1) ** 2,
}


def split(space, points):
    return np.split(points, np.cumsum([dim + (kind != "E") for kind, dim, _ in space])[:-1], axis=1)


def signs(kind, width):
    return np.r_[-1.0 if kind == "H" else 1.0, np.ones(width - 1)]


def unit_distances(kind, x):
    gaps = x[:, None] - x
    chords = np.sqrt(np.maximum((gaps * gaps) @ signs(kind, x.shape[1]), 0))
    return chords if kind == "E" else 2 * (np.arcsinh if kind == "H" else np.arcsin)(chords / 2)


def distances(space, points):
    parts = zip(space, split(space, points), strict=True)
    return np.sqrt(sum((radius * unit_distances(kind, x)) ** 2 for (kind, _, radius), x in parts))


def loss(objective, space, points, true):
    apart = (true > 0) & np.isfinite(true)
    return LOSSES[objective](distances(space, points)[apart] / true[apart]).mean()


def exp(kind, x, v):
    if kind == "E":
        return x + v
    length = np.sqrt((v * v) @ signs(kind, x.shape[1]) + 1e-300)[:, None]
    cos, sin = (np.cosh, np.sinh) if kind == "H" else (np.cos, np.sin)
    return cos(length) * x + sin(length) / length * v


def move(space, points, vectors):
    parts = zip(space, split(space, points), split(space, vectors), strict=True)
    return np.hstack([exp(kind, x, v) for (kind, _, _), x, v in parts])


def algorithm_1(space, points, true, rate):
    """Take a step of R-SGD on loss (2), summed over pairs."""
    off_diagonal = 1 - np.eye(len(points))
    squared_true = true**2 + np.eye(len(points))
    slopes = off_diagonal * np.sign(distances(space, points) ** 2 - squared_true) / squared_true
    steps = []
    for (kind, _, radius), x in zip(space, split(space, points), strict=True):
        minkowski = signs(kind, x.shape[1])
        if kind == "E":
            gradient = 2 * (slopes.sum(axis=1, keepdims=True) * x - slopes @ x)
        else:
            arcs = unit_distances(kind, x) + np.eye(len(x))
            chain = arcs / (np.sinh if kind == "H" else np.sin)(arcs)
            ambient = -2 * radius**2 * (slopes * chain) @ (x * minkowski)
            raised = ambient * minkowski / radius**2
            normal = ((raised * x) @ minkowski)[:, None]
            gradient = raised + normal * x if kind == "H" else raised - normal * x
        steps.append(-rate * gradient)
    return move(space, points, np.hstack(steps))


def change_radius(space, points, index, log_change):
    """Change one radius. Points keep their distance from the origin; on a sphere, nearly."""
    kind, dim, radius = space[index]
    parts = split(space, points)
    sines = np.linalg.norm(parts[index][:, 1:], axis=1, keepdims=True)
    directions = parts[index][:, 1:] / sines
    if kind == "H":
        arcs = np.arcsinh(sines) * np.exp(-log_change)
        parts[index] = np.hstack([np.cosh(arcs), np.sinh(arcs) * directions])
    else:
        arcs = 2 * np.arctan(sines / (1 + parts[index][:, :1]) * np.exp(-log_change))
        parts[index] = np.hstack([np.cos(arcs), np.sin(arcs) * directions])
    changed = [*space[:index], (kind, dim, radius * np.exp(log_change)), *space[index + 1 :]]
    return changed, np.hstack(parts)
