"""Geometry row by row. An argument with a single row is broadcast against the others."""

import math

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.compile import kernel
from mixcurv._kernels.manifold import (
    HYPERBOLIC,
    SPHERICAL,
    Layout,
    dot,
    product_distance,
    product_exp,
    product_gradient,
    row,
    settle,
    unit_geodesic,
    unit_inner,
    unit_log,
    unit_tangent,
    unit_transport,
)
from mixcurv._types import FloatArray

_TASK_COORDINATES = 2**18


@kernel
def measure_strays(layout: Layout, x: FloatArray, out: FloatArray) -> None:
    """Write how far each point is from the manifold, relative to its size."""
    for index in range(len(x)):
        out[index] = 0.0
        for factor in range(len(layout.kinds)):
            point = x[index, layout.starts[factor] : layout.starts[factor + 1]]
            if layout.kinds[factor] == HYPERBOLIC:
                out[index] = max(
                    out[index], abs(point[0] / math.sqrt(1 + dot(point, point, 1)) - 1)
                )
            elif layout.kinds[factor] == SPHERICAL:
                out[index] = max(out[index], abs(math.sqrt(dot(point, point, 0)) - 1))


@kernel
def settle_rows(layout: Layout, x: FloatArray) -> None:
    for index in range(len(x)):
        for factor in range(len(layout.kinds)):
            settle(
                layout.kinds[factor], x[index, layout.starts[factor] : layout.starts[factor + 1]]
            )


@kernel
def distances(layout: Layout, metric: int, x: FloatArray, y: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        out[index] = product_distance(layout, metric, x[row(x, index)], y[row(y, index)])


@kernel
def inners(layout: Layout, x: FloatArray, u: FloatArray, v: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        out[index] = 0.0
        for factor in range(len(layout.kinds)):
            part = slice(layout.starts[factor], layout.starts[factor + 1])
            out[index] += layout.radii[factor] ** 2 * unit_inner(
                layout.kinds[factor],
                x[row(x, index), part],
                u[row(u, index), part],
                v[row(v, index), part],
            )


@kernel
def logs(layout: Layout, x: FloatArray, y: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        for factor in range(len(layout.kinds)):
            part = slice(layout.starts[factor], layout.starts[factor + 1])
            unit_log(
                layout.kinds[factor],
                x[row(x, index), part],
                y[row(y, index), part],
                out[index, part],
            )


@kernel
def geodesics(layout: Layout, x: FloatArray, y: FloatArray, t: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        for factor in range(len(layout.kinds)):
            part = slice(layout.starts[factor], layout.starts[factor + 1])
            start, end = x[row(x, index), part], y[row(y, index), part]
            unit_geodesic(layout.kinds[factor], start, end, t[row(t, index), 0], out[index, part])


@kernel
def transports(
    layout: Layout, x: FloatArray, y: FloatArray, v: FloatArray, out: FloatArray
) -> None:
    for index in range(len(out)):
        for factor in range(len(layout.kinds)):
            part = slice(layout.starts[factor], layout.starts[factor + 1])
            start, end = x[row(x, index), part], y[row(y, index), part]
            unit_transport(
                layout.kinds[factor], start, end, v[row(v, index), part], out[index, part]
            )


@kernel
def tangents(layout: Layout, x: FloatArray, v: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        for factor in range(len(layout.kinds)):
            part = slice(layout.starts[factor], layout.starts[factor + 1])
            point, vector = x[row(x, index), part], v[row(v, index), part]
            unit_tangent(layout.kinds[factor], point, vector, 1.0, out[index, part])


@kernel
def gradients(layout: Layout, x: FloatArray, ambient: FloatArray, out: FloatArray) -> None:
    for index in range(len(out)):
        product_gradient(layout, x[row(x, index)], ambient[row(ambient, index)], out[index])


@kernel
def _exps(
    layout: Layout, x: FloatArray, v: FloatArray, scale: float, is_gradient: bool, out: FloatArray
) -> None:
    for index in range(len(out)):
        vector = v[row(v, index)]
        if is_gradient:
            product_gradient(layout, x[row(x, index)], vector, out[index])
            vector = out[index]
        product_exp(layout, x[row(x, index)], vector, scale, out[index])


def exp(
    backend: Backend,
    layout: Layout,
    x: FloatArray,
    v: FloatArray,
    scale: float,
    is_gradient: bool,
    out: FloatArray,
) -> None:
    """Write Exp_x(scale·v), where v is a tangent vector or an ambient gradient."""

    def run(rows: slice) -> None:
        points, vectors = (table[rows] if len(table) > 1 else table for table in (x, v))
        _exps(layout, points, vectors, scale, is_gradient, out[rows])

    backend.map(run, spans(len(out), _TASK_COORDINATES // out.shape[1]))
