"""Single instructions on the bits of numbers, and random numbers made from them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from bosco.engine.jit.compiling import inlined
from bosco.engine.jit.memory import WORD, call
from bosco.engine.jit.vectors import WIDE, minimum

_ZERO_ALLOWED = ir.IntType(1)(0)


def _unary(result: types.Type, argument: types.Type, emit: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        return result(argument), lambda _, builder, __, args: emit(builder, args[0])

    return apply


bit_count = _unary(types.int64, types.int64, lambda builder, x: builder.ctpop(x))
lowest_bit = _unary(types.int64, types.int64, lambda builder, x: builder.cttz(x, _ZERO_ALLOWED))
bit_length = _unary(
    types.int64, types.int64, lambda builder, x: builder.sub(WORD(64), builder.ctlz(x, _ZERO_ALLOWED))
)
bits_of = _unary(types.int64, types.float64, lambda builder, x: builder.bitcast(x, WORD))
float_of = _unary(types.float64, types.int64, lambda builder, x: builder.bitcast(x, ir.DoubleType()))
rarely = _unary(
    types.boolean, types.boolean, lambda builder, x: call(builder, "llvm.expect.i1", x.type, x, x.type(0))
)


@intrinsic
def top_bits(_: Any, word: Any, n_dropped: Any) -> Any:
    """A shift to the right that brings zeros in."""
    return types.int64(types.int64, types.int64), lambda _, builder, __, args: builder.lshr(*args)


@intrinsic
def random_bits(_: Any, seed: Any, draw: Any) -> Any:
    """63 bits of SplitMix64. It keeps no state, so a result cannot depend on the order of work."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        x = builder.add(args[0], builder.mul(builder.add(args[1], WORD(1)), WORD(0x9E3779B97F4A7C15)))
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            x = builder.mul(builder.xor(x, builder.lshr(x, WORD(shift))), WORD(factor))
        return builder.lshr(builder.xor(x, builder.lshr(x, WORD(31))), WORD(1))

    return types.int64(types.int64, types.int64), emit


@inlined
def low_bits(count: int) -> int:
    """So many bits set, or all of a wide vector's."""
    return (1 << minimum(count, WIDE)) - 1


@inlined
def uniform(seed: int, draw: int) -> float:
    """A random number from 0 up to, and never at, 1."""
    return float(random_bits(seed, draw) >> 10) * 2.0**-53


@inlined
def random_below(seed: int, draw: int, limit: int) -> int:
    return int(uniform(seed, draw) * limit)
