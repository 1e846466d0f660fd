"""Explicit vectors for kernels, which keep a running sum in registers where a plain loop would store it.

LLVM splits a vector of any length over the registers that the processor has. Positions count values from
the start of a C-ordered array, and only the `_within` forms mind its end.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# A caller leaves out the first argument of each definition below, which type checkers cannot follow.
intrinsic: Any = extending.intrinsic
_FUSE = ["contract"]


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype} x {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        value = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(value, vector.lanes))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """`lanes` adjacent values. `lanes` must be a constant."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, vector, *args[:2]), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, vector, *args[:2]), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def load_within(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    """As `load`, with zeros in the lanes that lie past the array's end."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, room, spare = _near_end(context, builder, array, vector, *args[:2])
        is_short = builder.icmp_signed("<", room, room.type(vector.lanes))
        with builder.if_then(is_short, likely=False):
            builder.store(ir.Constant(context.get_value_type(vector), None), spare)
            cgutils.raw_memcpy(builder, spare, address, room, array.dtype.bitwidth // 8)
        return builder.load(builder.select(is_short, spare, address), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store_within(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """As `store`, without the lanes that lie past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, room, spare = _near_end(context, builder, array, vector, *args[:2])
        is_short = builder.icmp_signed("<", room, room.type(vector.lanes))
        builder.store(args[2], builder.select(is_short, spare, address), align=1)
        with builder.if_then(is_short, likely=False):
            cgutils.raw_memcpy(builder, address, spare, room, array.dtype.bitwidth // 8)

    return types.void(array, types.intp, vector), emit


@intrinsic
def dot(_: Any, u: Any, v: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real = args[0].type.element
        name = f"llvm.vector.reduce.fadd.v{u.lanes}f{u.dtype.bitwidth}"
        kind = ir.FunctionType(real, [real, args[0].type])
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [real(-0.0), builder.fmul(*args)], fastmath=["reassoc"])

    return u.dtype(u, v), emit


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    """total + scale × vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(_broadcast(builder, args[1], vector.lanes), args[2], flags=_FUSE)
        return builder.fadd(args[0], product, flags=_FUSE)

    return vector(total, vector.dtype, vector), emit


@intrinsic
def positive_part(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.Constant(args[0].type, None)
        return builder.select(builder.fcmp_ordered(">", args[0], zero), args[0], zero)

    return vector(vector), emit


def _broadcast(builder: Any, value: Any, lanes: int) -> Any:
    vector = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None))


def _near_end(context: Any, builder: Any, array_type: Any, vector: Vector, array: Any, position: Any) -> Any:
    """The address of `position`, the number of values from there on, and a vector's space on the stack."""
    room = builder.sub(context.make_array(array_type)(context, builder, array).nitems, position)
    with builder.goto_entry_block():
        spare = builder.alloca(context.get_value_type(vector))
    return _address(context, builder, array_type, vector, array, position), room, spare


def _address(context: Any, builder: Any, array_type: Any, vector: Vector, array: Any, position: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(vector).as_pointer())
