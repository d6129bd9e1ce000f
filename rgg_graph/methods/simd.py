"""A point as one SIMD vector, for kernels.

Numba does not vectorise a short loop over coordinates, and these loops are most of a fit. Points are therefore rows
of 8 or 16 float32, padded with zeros. `lanes` is a tuple of that length: Numba compiles a kernel for each length.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from rgg_graph.core.arrays import FloatArray

NARROW, WIDE = 8, 16
_FAST = ("fast",)
# An intrinsic is called without its first parameter, which a type checker cannot follow.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


def padded(points: FloatArray) -> FloatArray:
    """Return the points as contiguous float32 rows of NARROW or WIDE entries."""
    rows = np.zeros((*points.shape[:-1], NARROW if points.shape[-1] <= NARROW else WIDE), np.float32)
    rows[..., : points.shape[-1]] = points
    return rows


def lanes_of(points: FloatArray) -> tuple[int, ...]:
    return (0,) * points.shape[-1]


class _Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Vector{width}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, ir.VectorType(ir.FloatType(), width).as_pointer()), [row])


def _holds_rows(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Return `array[row]`, counting rows through all leading axes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments, lanes.count), align=4)

    return (_Vector(lanes.count)(array, row, lanes), build) if _holds_rows(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Set `array[row] = vector`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments, vector.width), align=4)
        return context.get_dummy_value()

    return (types.void(array, row, vector), build) if _holds_rows(array) else None


@intrinsic
def zero(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(ir.VectorType(ir.FloatType(), lanes.count), None)

    return _Vector(lanes.count)(lanes), build


@intrinsic
def minus(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fsub(*arguments, flags=_FAST)

    return left(left, right), build


@intrinsic
def times(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments, flags=_FAST)

    return left(left, right), build


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """Return `total + factor * vector`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar, kind = context.cast(builder, arguments[1], factor, types.float32), arguments[0].type
        first = builder.insert_element(ir.Constant(kind, None), scalar, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), kind.count), None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=_FAST), flags=_FAST)

    return total(total, factor, vector), build


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product, scalar = builder.fmul(*arguments, flags=_FAST), ir.FloatType()
        add_up = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(scalar, [scalar, product.type]), f"llvm.vector.reduce.fadd.v{left.width}f32"
        )
        return builder.call(add_up, [scalar(-0.0), product], fastmath=_FAST)

    return types.float32(left, right), build
