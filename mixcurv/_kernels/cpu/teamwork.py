"""Atomic operations, with which threads share the steps of one kernel call."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mixcurv._kernels.lanes import declare, item_pointer

_YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


def _counter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Point at ``counters[index, 0]``: a row each keeps counters on cache lines of their own."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    zero = context.get_constant(types.intp, 0)
    return item_pointer(context, builder, kind, array, [values[1], zero])


@intrinsic
def claim(_: Any, counters: Any, index: Any, turn: Any) -> Any:
    """Advance a counter that stands at ``turn``, and tell whether this thread was the one to."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _counter(context, builder, signature, values)
        following = builder.add(values[2], values[2].type(1))
        return builder.extract_value(builder.cmpxchg(address, values[2], following, "seq_cst"), 1)

    return types.boolean(counters, types.intp, types.int64), generate


@intrinsic
def increment(_: Any, counters: Any, index: Any) -> Any:
    """Add one to a counter, and give its former value."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _counter(context, builder, signature, values)
        return builder.atomic_rmw("add", address, ir.IntType(64)(1), "seq_cst")

    return types.int64(counters, types.intp), generate


@intrinsic
def peek(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, values), "acquire", 8)

    return types.int64(counters, types.intp), generate


@intrinsic
def yield_core(_: Any) -> Any:
    """Let another thread run, which may be the one that this one waits for."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(declare(builder.module, kind, _YIELD), [])

    return types.void(), generate
