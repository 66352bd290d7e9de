"""Wide vectors of values that lie apart in memory."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from bosco.engine.jit.memory import WORD, element_pointer
from bosco.engine.jit.vectors import WIDE, VectorType

_LANE = ir.IntType(32)


def _gather(context: Any, builder: Any, kind: Any, span: Any, index_of: Callable[[int], Any]) -> Any:
    """Single loads, since processors' own gathers are no quicker. From bytes, it takes four at a time."""
    vector, count = _gathered(kind).llvm, 4 if kind.dtype == types.uint8 else 1
    values = ir.Constant(vector, ir.Undefined)
    for lane in range(WIDE):
        pointer = element_pointer(context, builder, kind, span, index_of(lane), count)
        value = builder.load(builder.bitcast(pointer, vector.element.as_pointer()), align=1)
        values = builder.insert_element(values, value, _LANE(lane))
    return values


def _gathered(span: Any) -> VectorType:
    return VectorType(types.float64 if span.dtype == types.float64 else types.int32, WIDE)


@intrinsic
def gather_rows(_: Any, span: Any, rows: Any, at: Any, stride: Any) -> Any:
    """For each of the rows from `at`, what lies at row * stride."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = element_pointer(context, builder, rows, args[1], args[2], WIDE)

        def index_of(lane: int) -> Any:
            return builder.mul(builder.zext(builder.load(builder.gep(first, [WORD(lane)])), WORD), args[3])

        return _gather(context, builder, span, args[0], index_of)

    return _gathered(span)(span, rows, types.int64, types.int64), emit


@intrinsic
def gather_by_low_half(_: Any, table: Any, entries: Any, at: Any) -> Any:
    """For each of the entries from `at`, what the table has at the entry's low 16 bits."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = element_pointer(context, builder, entries, args[1], args[2], WIDE)

        def index_of(lane: int) -> Any:
            return builder.and_(
                builder.zext(builder.load(builder.gep(first, [WORD(lane)])), WORD), WORD(0xFFFF)
            )

        return _gather(context, builder, table, args[0], index_of)

    return _gathered(table)(table, entries, types.int64), emit


@intrinsic
def look_up(_: Any, table: Any, codes: Any) -> Any:
    """The table's entry for each lane, which holds a whole number as a float."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        whole = builder.fptosi(args[1], ir.VectorType(_LANE, WIDE))
        return _gather(
            context,
            builder,
            table,
            args[0],
            lambda lane: builder.zext(builder.extract_element(whole, _LANE(lane)), WORD),
        )

    return _gathered(table)(table, codes), emit
