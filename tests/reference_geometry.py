"""The textbook formulas in mpmath, with enough digits that their cancellation does not matter.

A space is anything with ``factors``. Hyperbolic points and vectors are read by their spatial
parts, since float64 cannot hold a far point's time coordinate exactly.
"""

import numpy as np
from mpmath import mp

DIGITS = 700  # twice the decimal exponent of the largest product, and some to spare


def polar(radius, angle):
    """Give a point of the unit hyperboloid H²."""
    return np.array([np.cosh(radius), *np.sinh(radius) * np.array([np.cos(angle), np.sin(angle)])])


def _numbers(row):
    return np.array([mp.mpf(float(value)) for value in row])


def _form(kind, u, v):
    return u @ v - (2 * u[0] * v[0] if kind == "H" else 0)


def _point(kind, row):
    x = _numbers(row)
    if kind == "H":
        x[0] = mp.sqrt(1 + x[1:] @ x[1:])
    return x / mp.sqrt(x @ x) if kind == "S" else x


def _vector(kind, x, row):
    v = _numbers(row)
    if kind == "H":
        v[0] = x[1:] @ v[1:] / x[0]
    return v - (x @ v) * x if kind == "S" else v


def _distance(kind, x, y):
    if kind == "E" or (x == y).all():
        return mp.sqrt((x - y) @ (x - y))
    return mp.acosh(-_form(kind, x, y)) if kind == "H" else mp.acos(x @ y)


def _trigonometry(kind):
    return {"H": (mp.cosh, mp.sinh), "S": (mp.cos, mp.sin), "E": (lambda t: 1, lambda t: t)}[kind]


def _exp(kind, x, v):
    cos, sin = _trigonometry(kind)
    length = mp.sqrt(_form(kind, v, v))
    return x * cos(length) + v * (sin(length) / length) if length else x


def _log(kind, x, y):
    cos, sin = _trigonometry(kind)
    length = _distance(kind, x, y)
    return (y - x * cos(length)) * (length / sin(length)) if length else 0 * x


def _transport(kind, x, y, v):
    sign = {"H": -1, "S": 1, "E": 0}[kind]
    return v - (x + y) * (sign * _form(kind, y, v) / (1 + sign * _form(kind, x, y)))


def _by_factor(formula, space, points, vectors=()):
    """Apply a formula to each factor's columns. The vectors are tangent at the first point."""
    results, first = [], 0
    with mp.workdps(DIGITS):
        for factor in space.factors:
            part = slice(first, first := first + factor.dim + (factor.kind != "E"))
            exact = [_point(factor.kind, point[part]) for point in points]
            exact += [_vector(factor.kind, exact[0], vector[part]) for vector in vectors]
            results.append(np.array(formula(factor.kind, *exact), float))
    return np.hstack(results)


def _radii(space):
    return np.array([abs(factor.curvature or 1) ** -0.5 for factor in space.factors])


def distance(space, x, y, metric="l2"):
    parts = _radii(space) * _by_factor(_distance, space, [x, y])
    return {"l2": np.linalg.norm, "l1": np.sum, "min": np.min}[metric](parts)


def inner(space, x, u, v):
    return _radii(space) ** 2 @ _by_factor(lambda k, x, u, v: _form(k, u, v), space, [x], [u, v])


def exp(space, x, v):
    return _by_factor(_exp, space, [x], [v])


def log(space, x, y):
    return _by_factor(_log, space, [x, y])


def geodesic(space, x, y, t):
    return _by_factor(lambda kind, x, y: _exp(kind, x, _log(kind, x, y) * t), space, [x, y])


def transport(space, x, y, v):
    return _by_factor(_transport, space, [x, y], [v])
