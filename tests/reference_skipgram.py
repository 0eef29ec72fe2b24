"""Skip-gram with shared negatives in plain float64 NumPy, from the textbook formulas.

A factor is (curvature, dimension). Points are ambient, on the model of that curvature's radius.
"""

import numpy as np


def _inner(curvature, u, v):
    return u @ v - 2 * u[0] * v[0] * (curvature < 0)


def _distance_and_log(curvature, x, y):
    if curvature == 0:
        return np.linalg.norm(y - x), y - x
    cosine = curvature * _inner(curvature, x, y)
    angle = np.arccosh(max(cosine, 1)) if curvature < 0 else np.arccos(min(cosine, 1))
    sine = np.sinh(angle) if curvature < 0 else np.sin(angle)
    return angle / abs(curvature) ** 0.5, (y - cosine * x) * (angle / sine if angle else 0)


def _exp(curvature, x, v):
    angle = np.sqrt(abs(curvature * _inner(curvature, v, v)))
    if angle == 0:
        return x + v
    cos, sin = (np.cosh, np.sinh) if curvature < 0 else (np.cos, np.sin)
    return cos(angle) * x + sin(angle) / angle * v


def _score_and_gradient(score, theta, curvatures, xs, ys):
    """Give the score, and its Riemannian gradient at xs, factor by factor."""
    if score in ("dot", "probability"):
        return sum(x @ y for x, y in zip(xs, ys, strict=True)), ys
    distances, logs = zip(*map(_distance_and_log, curvatures, xs, ys), strict=True)
    if score == "cosh":
        whole = max(np.linalg.norm(distances), 1e-15)
        return theta - np.cosh(whole), [np.sinh(whole) / whole * log for log in logs]
    angles = np.sqrt(np.array(curvatures, complex)) * distances
    costs = (np.square(distances) / 2 * np.sinc(angles / 2 / np.pi) ** 2).real
    slopes = np.sinc(angles / np.pi).real
    return theta - 1 - costs.sum(), [slope * log for slope, log in zip(slopes, logs, strict=True)]


def _slope_and_loss(score, value, label):
    if score == "probability":
        likelihood = value if label > 0 else 1 - value
        return label / max(likelihood, 0.1) * (likelihood < 1), -np.log(np.clip(likelihood, 0.1, 1))
    return label / (1 + np.exp(label * value)), np.log1p(np.exp(-label * value))


def train(factors, unit_points, score, theta, offset, tokens, reaches, negatives, rates):
    """Give the points after the windows of one batch, the summed loss and the number of pairs."""
    curvatures = [curvature for curvature, _ in factors]
    widths = [dim + (curvature != 0) for curvature, dim in factors]
    radii = np.repeat([abs(curvature or 1) ** -0.5 for curvature in curvatures], widths)
    points, cuts = unit_points * radii, np.cumsum(widths)[:-1]
    sentences = np.cumsum(tokens < 0)
    loss, n_pairs = 0.0, 0
    for position in np.flatnonzero(tokens >= 0):
        gaps = np.abs(np.arange(len(tokens)) - position)
        near = (gaps > 0) & (gaps <= reaches[position]) & (sentences == sentences[position])
        centre = tokens[position]
        targets = [(centre, 1)] + [(draw, -1) for draw in negatives[position] if draw != centre]
        steps = np.zeros_like(points)
        for word in tokens[near & (tokens >= 0)]:
            n_pairs += 1
            for target, label in targets:
                for own, other in (word, target + offset), (target + offset, word):
                    parts = np.split(points[own], cuts), np.split(points[other], cuts)
                    value, gradient = _score_and_gradient(score, theta, curvatures, *parts)
                    slope, pair_loss = _slope_and_loss(score, value, label)
                    steps[own] += rates[position] * slope * np.concatenate(gradient)
                loss += pair_loss
        for row in np.flatnonzero(steps.any(axis=1)):
            parts = np.split(points[row], cuts), np.split(steps[row], cuts)
            points[row] = np.concatenate(list(map(_exp, curvatures, *parts)))
    return points / radii, loss, n_pairs
