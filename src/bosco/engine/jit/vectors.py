"""Vectors for kernels, with the usual operators. A number beside a vector stands for a vector of it.

These are LLVM's portable vectors: they become AVX-512, AVX2 or NEON on the machine that compiles
them. Rows go by in *wide* vectors and candidate cuts in *narrow* ones. Whole numbers are int32,
unless they come from a span of int64. `>>` on vectors shifts zeros in.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, models, register_model

from bosco.engine.jit.memory import WORD, element_pointer, tagged

Vector: TypeAlias = Any

WIDE = 16
NARROW = 8
_INT = ir.IntType(32)
_ELEMENTS = {
    types.int32: _INT,
    types.int64: WORD,
    types.float64: ir.DoubleType(),
    types.boolean: ir.IntType(1),
}


class VectorType(types.Type):
    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}x{width})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(_ELEMENTS[self.dtype], self.width)

    @property
    def mask(self) -> "VectorType":
        return VectorType(types.boolean, self.width)

    @property
    def suffix(self) -> str:
        return f"v{self.width}{'f64' if self.dtype == types.float64 else 'i32'}"


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def register_bits(context: Any) -> int:
    """The width of the target's vectors: AVX-512, AVX2, or NEON and SSE."""
    features = context.codegen().magic_tuple()[2].split(",")
    return 512 if "+avx512f" in features else 256 if "+avx2" in features else 128


def indices(values: Any) -> ir.Constant:
    values = list(values)
    return ir.Constant(ir.VectorType(_INT, len(values)), values)


@lower_cast(types.Number, VectorType)
@lower_cast(types.IntegerLiteral, VectorType)
def _splat(context: Any, builder: Any, source: Any, vector: VectorType, value: Any) -> Any:
    value = context.cast(builder, value, source, vector.dtype)
    first = builder.insert_element(ir.Constant(vector.llvm, ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, indices([0] * vector.width))


def _common_type(*kinds: types.Type) -> types.Type:
    vectors = [kind for kind in kinds if isinstance(kind, VectorType)]
    if vectors:
        return vectors[0]
    return types.float64 if types.float64 in kinds else types.int64


def _is_float(kind: types.Type) -> bool:
    return bool(getattr(kind, "dtype", kind) == types.float64)


def _compare(builder: Any, kind: types.Type, symbol: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(kind) else builder.icmp_signed)(symbol, a, b)


def _define_operator(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, _: Any) -> Any:
            kind = _common_type(*args)
            if not isinstance(kind, VectorType):
                return None
            if len({arg for arg in args if isinstance(arg, VectorType)}) > 1:
                return None
            return signature(kind.mask if gives_mask else kind, kind, kind)

    lower_builtin(function, VectorType, VectorType)(
        lambda _, builder, sig, args: emit(builder, sig.args[0], *args)
    )


def _instruction(for_integers: str, for_floats: str = "") -> Callable[..., Any]:
    return lambda builder, kind, a, b: getattr(builder, for_floats if _is_float(kind) else for_integers)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: _compare(builder, kind, symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: builder.select(_compare(builder, kind, symbol, a, b), a, b)


_add = _instruction("add", "fadd")
for _name, _emit in {
    "add": _add,
    "sub": _instruction("sub", "fsub"),
    "mul": _instruction("mul", "fmul"),
    "truediv": _instruction("", "fdiv"),
    "and": _instruction("and_"),
    "or": _instruction("or_"),
    "xor": _instruction("xor"),
    "lshift": _instruction("shl"),
    "rshift": _instruction("lshr"),
}.items():
    _define_operator(getattr(operator, f"__{_name}__"), _emit)
    _define_operator(getattr(operator, f"__i{_name}__"), _emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator(getattr(operator, _name), _comparison(_symbol), gives_mask=True)


def _pairwise(emit: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        kind = _common_type(a, b)
        return kind(kind, kind), lambda _, builder, __, args: emit(builder, kind, *args)

    return apply


def _reduction(combine: Callable[..., Any]) -> Any:
    """Fold halves together, in the same order on every processor."""

    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        result = _common_type(vector.dtype)

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            value, width = args[0], vector.width
            while width := width // 2:
                halves = [
                    builder.shuffle_vector(value, value, indices(range(at, at + width))) for at in (0, width)
                ]
                value = combine(builder, vector, *halves)
            return context.cast(builder, builder.extract_element(value, _INT(0)), vector.dtype, result)

        return result(vector), emit

    return reduce


def _loader(width: int) -> Any:
    @intrinsic
    def load(_: Any, span: Any, at: Any) -> Any:
        vector = VectorType(span.dtype, width)

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            pointer = element_pointer(context, builder, span, args[0], args[1], width)
            values = builder.load(builder.bitcast(pointer, vector.llvm.as_pointer()), align=4)
            return tagged(builder, values, span.dtype)

        return vector(span, types.int64), emit

    return load


def _repeater(width: int) -> Any:
    @intrinsic
    def repeat(_: Any, number: Any) -> Any:
        vector = VectorType(types.float64 if _is_float(number) else types.int32, width)
        return vector(vector), lambda _, __, ___, args: args[0]

    return repeat


def _counter(width: int) -> Any:
    @intrinsic
    def count_from(_: Any, start: Any) -> Any:
        vector = VectorType(types.int32, width)
        return vector(vector), lambda _, builder, __, args: builder.add(args[0], indices(range(width)))

    return count_from


def _unpacker(width: int) -> Any:
    @intrinsic
    def unpack(_: Any, bits: Any) -> Any:
        mask = VectorType(types.boolean, width)
        return mask(types.int64), lambda _, builder, __, args: builder.bitcast(
            builder.trunc(args[0], ir.IntType(width)), mask.llvm
        )

    return unpack


# These two also take plain numbers.
minimum, maximum = _pairwise(_extreme("<")), _pairwise(_extreme(">"))
smallest, largest, total = _reduction(_extreme("<")), _reduction(_extreme(">")), _reduction(_add)
load, load_narrow = _loader(WIDE), _loader(NARROW)
wide, narrow = _repeater(WIDE), _repeater(NARROW)
wide_from, narrow_from = _counter(WIDE), _counter(NARROW)  # start, start + 1, ...
lanes_of, narrow_lanes_of = _unpacker(WIDE), _unpacker(NARROW)  # the lowest bits of a word, as a mask


@intrinsic
def zero_of(_: Any, span: Any) -> Any:
    """0 or 0.0, to suit the span."""
    return span.widened(span), lambda context, _, __, ___: context.get_constant(span.widened, 0)


@intrinsic
def store(_: Any, span: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointer = element_pointer(context, builder, span, args[0], args[1], vector.width)
        pointer = builder.bitcast(pointer, vector.llvm.as_pointer())
        tagged(builder, builder.store(args[2], pointer, align=4), span.dtype)

    return (types.none(span, types.int64, vector), emit) if vector.dtype == span.dtype else None


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Choose without a branch, lane by lane or between plain numbers."""
    kind = _common_type(if_true, if_false)
    if isinstance(mask, VectorType) and not isinstance(kind, VectorType):
        kind = VectorType(types.float64 if _is_float(kind) else types.int32, mask.width)

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))  # or x86 makes it a branch
        return choice

    return kind(mask, kind, kind), emit


@intrinsic
def mask_bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""
    packed = ir.IntType(mask.width)
    return types.int64(mask), lambda _, builder, __, args: builder.zext(
        builder.bitcast(args[0], packed), WORD
    )


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    floats = VectorType(types.float64, vector.width)

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return args[0] if vector == floats else builder.sitofp(args[0], floats.llvm)

    return floats(vector), emit


@intrinsic
def as_type_of(_: Any, span: Any, vector: Any) -> Any:
    """Whole numbers in a span's type. Comparing those gives masks as wide as the span's lanes."""
    result = VectorType(span.dtype, vector.width)

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return args[1] if vector == result else builder.sitofp(args[1], result.llvm)

    return result(span, vector), emit


@intrinsic
def add_where(_: Any, mask: Any, sums: Any, amount: Any) -> Any:
    """AVX-512 masks the addition. Elsewhere, clearing the amount is cheaper than choosing the result."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        chosen, old, added = args
        if register_bits(context) == 512:
            return builder.select(chosen, _add(builder, sums, old, added), old)
        return _add(builder, sums, old, builder.select(chosen, added, ir.Constant(sums.llvm, None)))

    return sums(mask, sums, sums), emit


@intrinsic
def as_bits(_: Any, floats: Any) -> Any:
    words = VectorType(types.int64, floats.width)
    return words(floats), lambda _, builder, __, args: builder.bitcast(args[0], words.llvm)


@intrinsic
def load_records(_: Any, span: Any, at: Any) -> Any:
    """Of NARROW records of 16 bytes: their first halves as floats, and their second halves as int64."""
    floats, words = VectorType(types.float64, NARROW), VectorType(types.int64, NARROW)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, span, args[0], args[1], NARROW)
        both = builder.load(builder.bitcast(pointer, ir.VectorType(WORD, WIDE).as_pointer()), align=4)
        first, second = (builder.shuffle_vector(both, both, indices(range(half, WIDE, 2))) for half in (0, 1))
        return context.make_tuple(builder, sig.return_type, [builder.bitcast(first, floats.llvm), second])

    return (types.Tuple([floats, words])(span, types.int64), emit) if span.dtype.size == 16 else None


@intrinsic
def running_total(_: Any, vector: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value, width = args[0], vector.width
        for power in range(width.bit_length() - 1):
            moved = indices(range(width - 2**power, 2 * width - 2**power))
            value = _add(
                builder, vector, value, builder.shuffle_vector(ir.Constant(vector.llvm, None), value, moved)
            )
        return value

    return vector(vector), emit


@intrinsic
def repeat_last(_: Any, vector: Any) -> Any:
    last = indices([vector.width - 1] * vector.width)
    return vector(vector), lambda _, builder, __, args: builder.shuffle_vector(args[0], args[0], last)


@intrinsic
def split_exponent(_: Any, vector: Any) -> Any:
    """(m, e) such that a positive lane is m * 2**e, with m between sqrt(1/2) and sqrt(2)."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        words = ir.VectorType(WORD, vector.width)
        root_half, mantissa_bits = (ir.Constant(words, [n] * vector.width) for n in (0x3FE6A09E667F3BCD, 52))
        bits = builder.bitcast(args[0], words)
        exponent = builder.ashr(builder.sub(bits, root_half), mantissa_bits)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, mantissa_bits)), vector.llvm)
        exponent = builder.sitofp(builder.trunc(exponent, ir.VectorType(_INT, vector.width)), vector.llvm)
        return context.make_tuple(builder, sig.return_type, [mantissa, exponent])

    return types.UniTuple(vector, 2)(vector), emit


@intrinsic
def twice(_: Any, vector: Any) -> Any:
    """A narrow vector repeated, as a wide one."""
    lanes = indices([*range(NARROW)] * 2)
    result = VectorType(vector.dtype, WIDE)
    return result(vector), lambda _, builder, __, args: builder.shuffle_vector(args[0], args[0], lanes)
