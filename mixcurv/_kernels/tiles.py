"""Reading and writing the trainer's tables, so that one routine serves both devices.

A GPU thread works on one node and one partner, and its tables are 1-D: a number in each row. The
CPU works on a block of sixteen nodes, in tables of shape (rows, 16), and on a tile of partners
for each of them, in tables of shape (rows, TILE, 16). Several at once keep the processor busy
through the long chains of a root or a logarithm. The plain definitions here are the GPU's.
"""

from typing import Any, NamedTuple, TypeAlias

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, overload

from mixcurv._kernels.compile import INLINE
from mixcurv._kernels.lanes import WIDTH, Lanes, Real, shuffle, spread, store

_FEATURES = (
    binding.get_host_cpu_features().flatten()
    if config.CPU_FEATURES is None
    else config.CPU_FEATURES
)
TILE = 8 if "+avx512f" in _FEATURES else 4  # with fewer registers, eight would spill
Table: TypeAlias = Any


class SharedPartners(NamedTuple):
    """Partners that are the same for all sixteen nodes: a table of shape (rows, TILE)."""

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


def _joined(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, *pair, range(2 * pair[0].type.count)) for pair in pairs]
    return vectors[0]


@intrinsic
def load_rows(_: Any, array: Any, starts: Any, column: Any) -> Any:
    """Make a tile of the sixteen numbers at each of the flat offsets ``starts[i] + column``.

    An array of uint16 holds the upper halves of float32 numbers.
    """
    lanes = Lanes(types.float32, TILE * WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[2]])
        offsets = context.make_array(starts)(context, builder, values[1]).data
        pointer = context.get_value_type(Lanes(array.dtype)).as_pointer()
        rows = [builder.load(builder.gep(offsets, [values[2].type(row)])) for row in range(TILE)]
        addresses = [builder.bitcast(builder.gep(data, [row]), pointer) for row in rows]
        tile = _joined(builder, [builder.load(address, align=2) for address in addresses])
        if array.dtype == types.uint16:
            words = ir.VectorType(ir.IntType(32), lanes.width)
            tile = builder.shl(builder.zext(tile, words), words([16] * lanes.width))
        return builder.bitcast(tile, context.get_value_type(lanes))

    return lanes(array, starts, types.intp), generate


@intrinsic
def load_tile(_: Any, array: Any, start: Any) -> Any:
    """Make a tile of the numbers from a flat offset on."""
    lanes = Lanes(array.dtype, TILE * WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        return builder.load(
            builder.bitcast(data, context.get_value_type(lanes).as_pointer()), align=4
        )

    return lanes(array, types.intp), generate


@intrinsic
def _spread_row(_: Any, table: Any, row: Any) -> Any:
    """Make a tile from a row of one number for each partner."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _row_address(context, builder, table, values[0], values[1], TILE)
        first = builder.bitcast(address, context.get_value_type(table.dtype).as_pointer())
        # One load each: a broadcast from memory is free, and a shuffle is not.
        singles = [
            builder.load_atomic(builder.gep(first, [values[1].type(member)]), "unordered", 4)
            for member in range(TILE)
        ]
        return _joined(
            builder,
            [spread(context, builder, one, table.dtype, Lanes(table.dtype)) for one in singles],
        )

    return Lanes(table.dtype, TILE * WIDTH)(table, types.intp), generate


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


@overload(get, jit_options=INLINE, strict=False)
def _choose_get(table: Any, row: Any) -> Any:
    if isinstance(table, types.BaseNamedTuple):
        return lambda table, row: _spread_row(table.charts, row)
    if table.ndim == 1:
        return lambda table, row: table[types.uintp(row)]
    return lambda table, row: _load_row(table, row)


@overload(put, jit_options=INLINE, strict=False)
def _choose_put(table: Any, row: Any, value: Any) -> Any:
    if table.ndim == 1:
        return put
    if isinstance(value, Lanes):
        return lambda table, row, value: _store_row(table, row, value)
    return lambda table, row, value: store(table, (row, 0), value)


@overload(add, jit_options=INLINE, strict=False)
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
        # Each round exchanges one bit of the row with that of the lane. Narrow registers can do
        # that in an instruction or two, or in none.
        for bit in (1, 2, 4, 8):
            low = [lane + (WIDTH - bit) * bool(lane & bit) for lane in range(WIDTH)]
            vectors = [
                shuffle(
                    builder,
                    vectors[row & ~bit],
                    vectors[row | bit],
                    (at + (row & bit) for at in low),
                )
                for row in range(WIDTH)
            ]
        for row, vector in zip(rows, vectors, strict=True):
            builder.store(vector, address(target_data, values[4], builder.mul(row, values[5])), 4)

    return types.void(source, starts, types.intp, target, types.intp, types.intp), generate
