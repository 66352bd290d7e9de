"""Storing the chosen lanes of a vector side by side, which is how rows are parted without a branch."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from bosco.engine.jit.memory import WORD, call, element_pointer, tagged
from bosco.engine.jit.vectors import VectorType, indices, register_bits

_INT, _BYTE = ir.IntType(32), ir.IntType(8)


def _compress(_: Any, builder: Any, part: VectorType, values: Any, bits: Any) -> Any:
    chosen = builder.bitcast(builder.trunc(bits, ir.IntType(part.width)), part.mask.llvm)
    name = f"llvm.experimental.vector.compress.{part.suffix}"
    return call(builder, name, part.llvm, values, chosen, values)


def _permute(context: Any, builder: Any, part: VectorType, values: Any, bits: Any) -> Any:
    """Where no instruction compresses, a table has the order for each mask: of words on AVX2, or of bytes."""
    n_bits = part.width * part.dtype.bitwidth
    units = ir.VectorType(_INT, 8) if n_bits == 256 else ir.VectorType(_BYTE, 16)
    is_chosen = np.arange(1 << part.width)[:, None] >> np.arange(units.count) * part.width // units.count & 1
    orders = np.argsort(1 - is_chosen, axis=1, kind="stable").astype(np.uint8)
    table = context.insert_const_bytes(builder.module, orders.tobytes(), f".orders.{part.suffix}")
    row = builder.gep(builder.bitcast(table, ir.VectorType(_BYTE, units.count).as_pointer()), [bits])
    moved = source = builder.bitcast(values, units)
    order = builder.zext(builder.load(row, align=1), units)
    for lane in map(_INT, range(units.count)):
        unit = builder.extract_element(source, builder.extract_element(order, lane))
        moved = builder.insert_element(moved, unit, lane)
    return builder.bitcast(moved, part.llvm)


@intrinsic
def append(_: Any, span: Any, at: Any, vector: Any, chosen: Any) -> Any:
    """Store from `at`, side by side, the lanes whose bits are set in `chosen`. Returns their end.

    It may fill as many places as the vector has lanes, the last with any of its values. A store of only
    some lanes is very slow on AVX2.
    """

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pack = _compress if register_bits(context) == 512 else _permute
        part, end = VectorType(vector.dtype, register_bits(context) // vector.dtype.bitwidth), args[1]
        for start in range(0, vector.width, part.width):
            values = builder.shuffle_vector(args[2], args[2], indices(range(start, start + part.width)))
            bits = builder.and_(builder.lshr(args[3], WORD(start)), WORD((1 << part.width) - 1))
            pointer = element_pointer(context, builder, span, args[0], end, part.width)
            packed = pack(context, builder, part, values, bits)
            pointer = builder.bitcast(pointer, part.llvm.as_pointer())
            tagged(builder, builder.store(packed, pointer, align=4), span.dtype)
            end = builder.add(end, builder.ctpop(bits))
        return end

    signature = types.int64(span, types.int64, vector, types.int64)
    return (signature, emit) if vector.dtype == span.dtype and isinstance(chosen, types.Integer) else None
