"""Storing the chosen lanes of a vector side by side, which is how rows are parted without a branch."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from bosco.engine.jit.memory import WORD, element_pointer
from bosco.engine.jit.vectors import NARROW, WIDE, VectorType, indices

_INT, _BYTE = ir.IntType(32), ir.IntType(8)


def _call(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    function = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), args)


def _compress(_: Any, builder: Any, part: VectorType, values: Any, bits: Any) -> Any:
    chosen = builder.bitcast(bits, part.mask.llvm)
    name = f"llvm.experimental.vector.compress.{part.suffix}"
    return _call(builder, name, part.llvm, values, chosen, ir.Constant(part.llvm, ir.Undefined))


def _permute(context: Any, builder: Any, part: VectorType, values: Any, bits: Any) -> Any:
    """Where no instruction compresses, LLVM moves lanes one by one. A table of orders moves them at once."""
    is_chosen = np.arange(1 << part.width)[:, None] >> np.arange(NARROW) // (NARROW // part.width) & 1
    orders = np.argsort(1 - is_chosen, axis=1, kind="stable").astype(np.uint8)
    table = context.insert_const_bytes(builder.module, orders.tobytes(), f".orders.{part.suffix}")
    row = builder.gep(
        builder.bitcast(table, ir.VectorType(_BYTE, NARROW).as_pointer()), [builder.zext(bits, WORD)]
    )
    words = builder.bitcast(values, ir.VectorType(_INT, NARROW))
    order, moved = builder.zext(builder.load(row, align=1), words.type), words
    for lane in map(_INT, range(NARROW)):
        moved = builder.insert_element(
            moved, builder.extract_element(words, builder.extract_element(order, lane)), lane
        )
    return builder.bitcast(moved, part.llvm)


@intrinsic
def append(_: Any, span: Any, at: Any, vector: Any, mask: Any) -> Any:
    """Store the chosen lanes side by side from `at`, and nothing after them. Returns their end."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pack, n_words = (
            (_compress, WIDE) if "+avx512f" in context.codegen().magic_tuple()[2] else (_permute, NARROW)
        )
        # One register at a time: LLVM 22 splits a wider compress with a misaligned store.
        part = VectorType(vector.dtype, n_words * 32 // vector.dtype.bitwidth)
        end, all_bits = args[1], builder.bitcast(args[3], ir.IntType(vector.width))
        for start in range(0, vector.width, part.width):
            values = builder.shuffle_vector(args[2], args[2], indices(range(start, start + part.width)))
            bits = builder.trunc(builder.lshr(all_bits, all_bits.type(start)), ir.IntType(part.width))
            count = builder.ctpop(builder.zext(bits, WORD))
            counts = context.cast(builder, count, types.int64, VectorType(types.int32, part.width))
            filled = builder.icmp_signed("<", indices(range(part.width)), counts)
            pointer = element_pointer(context, builder, span, args[0], end, part.width)
            packed = pack(context, builder, part, values, bits)
            _call(
                builder,
                f"llvm.masked.store.{part.suffix}.p0",
                ir.VoidType(),
                packed,
                pointer,
                _INT(4),
                filled,
            )
            end = builder.add(end, count)
        return end

    return (types.int64(span, types.int64, vector, mask), emit) if vector.dtype == span.dtype else None
