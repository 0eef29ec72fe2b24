"""Plain NumPy versions of the losses and optimisers. Nothing here imports mixcurv.

A space is a list of (kind, dimension, radius). Points are on the unit hyperboloids and spheres.
"""

from itertools import pairwise

import numpy as np
from scipy.integrate import quad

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


def ranking_costs(ratios, is_link, margin, fade, repulsion):
    """Give what each pair costs its first node, as book/objectives.md writes it."""

    def slope(y, linked):
        force = 1 + fade * max(y, 0) if linked else repulsion
        return np.clip(0.5 + y / (2 * margin), 0, 1) * force / (1 + (fade * y) ** 2)

    def cost(ratio, linked):
        excess = max(ratio - 1 if linked else 1 - ratio, -margin)
        corners = [-margin, min(excess, 0), min(excess, margin), excess]
        return sum(quad(slope, *ends, args=(linked,))[0] for ends in pairwise(corners))

    return np.vectorize(cost)(ratios, is_link) * (1 - np.eye(len(ratios)))


def ranking_loss(space, points, is_link, thresholds, weight, *shape):
    degrees, ratios = is_link.sum(axis=1), distances(space, points) / thresholds[:, None]
    costs = ranking_costs(ratios, is_link, *shape)
    return weight * np.sqrt(1 + degrees.mean()) * (costs.sum(axis=1) / degrees).sum()


def gradient(space, points, total):
    """Give the Riemannian gradient of a function of the points, by central differences."""
    found, column = np.zeros_like(points), 0
    for (kind, _, radius), x in zip(space, split(space, points), strict=True):
        width, minkowski = x.shape[1], signs(kind, x.shape[1])
        for node, axis in np.ndindex(x.shape):
            along = np.zeros_like(points)
            normal = {"H": -1, "S": 1, "E": 0}[kind] * minkowski[axis] * x[node, axis] * x[node]
            along[node, column : column + width] = np.eye(width)[axis] - normal
            ahead, behind = (total(move(space, points, by * along)) for by in (1e-6, -1e-6))
            found[node, column + axis] = minkowski[axis] * (ahead - behind) / 2e-6 / radius**2
        column += width
    return found


def adam(space, points, total, rate, steps):
    """Take steps of Riemannian Adam, with one second moment for each node."""
    metric = np.concatenate([r * r * signs(kind, dim + (kind != "E")) for kind, dim, r in space])
    momentum, moment = np.zeros_like(points), 0
    for step in range(1, steps + 1):
        slope = gradient(space, points, total)
        momentum = 0.8 * momentum + 0.2 * slope
        moment = 0.98 * moment + 0.02 * (slope * slope) @ metric
        moved = move(space, points, -rate * momentum / np.sqrt(moment / (1 - 0.98**step))[:, None])
        carried, parts = [], (split(space, table) for table in (points, moved, momentum))
        for (kind, _, _), x, y, m in zip(space, *parts, strict=True):
            minkowski, sign = signs(kind, x.shape[1]), {"H": -1, "S": 1, "E": 0}[kind]
            turn = sign * ((y * m) @ minkowski) / (1 + sign * ((x * y) @ minkowski))
            carried.append(m - turn[:, None] * (x + y))
        points, momentum = moved, np.hstack(carried)
    return points


def map_loss(space, points, links, normalizers, width, crowd_width, gravity, frame):
    """Give the sum over nodes of the map's loss, as book/objectives.md writes it."""
    apart = distances(space, points)
    chances, crowding = (
        1 / (1 + (apart / w) ** 2) / normalizers[:, None] for w in (width, crowd_width)
    )
    costs = crowding - links * np.log(chances) + gravity * np.maximum(apart - frame, 0) ** 2
    return (costs * (1 - np.eye(len(points)))).sum()


def logistic_loss(space, points, links, reaches, weights, steepness):
    """Give the loss of links and of hierarchies over ordered pairs, each node's at its weight."""
    odds = reaches - steepness * distances(space, points)
    return weights @ ((np.logaddexp(0, odds) - links * odds) * (1 - np.eye(len(points)))).sum(
        axis=1
    )
