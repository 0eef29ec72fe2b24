"""Reading and writing the trainer's tables, so that one routine serves both devices.

A GPU thread works on one node and one partner, and its tables are 1-D: a number in each row. The
CPU works on a block of sixteen nodes, in tables of shape (rows, 16), and on a tile of four
partners for each of them, in tables of shape (rows, 4, 16). Four at once keep the processor busy
through the long chains of a root or a logarithm. The plain definitions here are the GPU's.
"""

from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from mixcurv._kernels.lanes import WIDTH, Lanes, Real, repeat, shuffle, store

TILE = 4
Table: TypeAlias = Any

_INLINE = {"forceinline": True, "_nrt": False}


class SharedPartners(NamedTuple):
    """Four partners that are the same for all sixteen nodes: a table of shape (4, rows)."""

    charts: Any


def _row_address(context: Any, builder: Any, kind: Any, table: Any, row: Any, count: int) -> Any:
    """Point at a row of ``count`` numbers. A known stride saves a multiplication."""
    vector = ir.VectorType(context.get_value_type(kind.dtype), count)
    data = context.make_array(kind)(context, builder, table).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _row_lanes(table: Any) -> Lanes:
    return Lanes(table.dtype, WIDTH * TILE if table.ndim == 3 else WIDTH)


@intrinsic
def _load_row(_: Any, table: Any, row: Any) -> Any:
    lanes = _row_lanes(table)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _row_address(context, builder, table, values[0], values[1], lanes.width)
        return builder.load(address, align=4)

    return lanes(table, types.intp), generate


@intrinsic
def _store_row(_: Any, table: Any, row: Any, value: Any) -> Any:
    lanes = _row_lanes(table)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _row_address(context, builder, table, values[0], values[1], lanes.width)
        builder.store(values[2], address, align=4)

    return types.void(table, types.intp, lanes), generate


@intrinsic
def join(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Make a tile of four sets of sixteen lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low, high = (
            shuffle(builder, values[at], values[at + 1], range(2 * WIDTH)) for at in (0, 2)
        )
        return shuffle(builder, low, high, range(TILE * WIDTH))

    return Lanes(first.dtype, TILE * WIDTH)(first, second, third, fourth), generate


@intrinsic
def _add_partners(_: Any, total: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = values[0]
        for start in range(0, tile.width, WIDTH):
            part = shuffle(builder, values[1], values[1], range(start, start + WIDTH))
            result = builder.fadd(result, part, flags=("contract",))
        return result

    return total(total, tile), generate


def get(table: Table, row: int) -> Real:
    return table[row]


def put(table: Table, row: int, value: Real) -> None:
    table[row] = value


def add(table: Table, row: int, value: Real) -> None:
    """Add to each node's entry what its partners contribute."""
    table[row] += value


def _get_shared(table: SharedPartners, row: int) -> Real:
    charts, column = table.charts, types.uintp(row)
    return join(
        repeat(charts[0, column]),
        repeat(charts[1, column]),
        repeat(charts[2, column]),
        repeat(charts[3, column]),
    )


@overload(get, jit_options=_INLINE, strict=False)
def _choose_get(table: Any, row: Any) -> Any:
    if isinstance(table, types.BaseNamedTuple):
        return _get_shared
    if table.ndim == 1:
        return lambda table, row: table[types.uintp(row)]
    return lambda table, row: _load_row(table, row)


@overload(put, jit_options=_INLINE, strict=False)
def _choose_put(table: Any, row: Any, value: Any) -> Any:
    if table.ndim == 1:
        return put
    if isinstance(value, Lanes):
        return lambda table, row, value: _store_row(table, row, value)
    return lambda table, row, value: store(table, (row, 0), value)


@overload(add, jit_options=_INLINE, strict=False)
def _choose_add(table: Any, row: Any, value: Any) -> Any:
    if table.ndim == 1:
        return add
    return lambda table, row, value: _store_row(
        table, row, _add_partners(_load_row(table, row), value)
    )


@intrinsic
def transpose(
    _: Any, source: Any, starts: Any, column: Any, target: Any, first: Any, stride: Any
) -> Any:
    """Copy a 16 × 16 square of one contiguous array into another, transposed.

    Its rows begin at flat offsets ``starts[i] + column``, and are written at ``first + i*stride``.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source_data, starts_data, target_data = (
            context.make_array(signature.args[place])(context, builder, values[place]).data
            for place in (0, 1, 3)
        )
        pointer = context.get_value_type(Lanes(source.dtype)).as_pointer()
        rows = [context.get_constant(types.intp, row) for row in range(WIDTH)]

        def address(data: Any, offset: Any, more: Any) -> Any:
            return builder.bitcast(builder.gep(data, [builder.add(offset, more)]), pointer)

        offsets = [builder.load(builder.gep(starts_data, [row])) for row in rows]
        vectors = [builder.load(address(source_data, at, values[2]), align=4) for at in offsets]
        half, zipped = WIDTH // 2, [lane // 2 + lane % 2 * WIDTH for lane in range(WIDTH)]
        for _ in range(4):  # interleaving the two halves, log₂ 16 times, is a transposition
            vectors = [
                shuffle(builder, vectors[row], vectors[row + half], (at + lane for lane in zipped))
                for row in range(half)
                for at in (0, half)
            ]
        for row, vector in zip(rows, vectors, strict=True):
            builder.store(vector, address(target_data, values[4], builder.mul(row, values[5])), 4)

    return types.void(source, starts, types.intp, target, types.intp, types.intp), generate
