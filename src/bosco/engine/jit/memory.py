"""What kernels see of memory: spans and structs.

A *span* is a contiguous NumPy array seen as a pointer and a length. Its indices never wrap
around, and its integers are read as int64, so kernels need no unsigned casts. Layout and the
read-only flag are not part of its type, so they never cause a second compilation. Two spans
of different types must not share memory that a kernel writes.

A *struct* is a frozen dataclass of spans, numbers and other structs, passed as one pointer. Numba would
pass a named tuple of arrays as seven words for each array, at every call. A field may also be a
tuple of structs of one type, which a kernel indexes like a span.

Addresses never leave this module. A struct keeps alive whatever it points to, and a kernel cannot
point it at anything else: it may only `swap` two of the struct's own fields.
"""

import array
import ctypes
import dataclasses
import functools
import hashlib
import operator
import struct
from collections.abc import Hashable
from types import NoneType
from typing import Any, TypeAlias, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
    signature,
)
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from numpy.typing import NDArray

Span: TypeAlias = NDArray[Any]
Element: TypeAlias = Any  # one element of a span with a structured dtype

WORD = ir.IntType(64)
_word_from, _OBJECT_HEADER = ctypes.c_size_t.from_address, object.__basicsize__
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_CACHE_LINE = 64  # bytes


def _short(description: object) -> str:
    """Type names end up in every symbol, so a long description is hashed."""
    return hashlib.sha256(str(description).encode()).hexdigest()[:10]


class SpanType(types.Type):
    mutable = True

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Span({_short(dtype) if isinstance(dtype, types.Record) else dtype})")

    @property
    def widened(self) -> types.Type:
        return types.int64 if isinstance(self.dtype, types.Integer) else self.dtype


class StructType(types.Type):
    """Every field takes two words, which is what a span needs."""

    mutable = True

    def __init__(self, name: str, fields: tuple[tuple[str, types.Type], ...]) -> None:
        self.fields = dict(fields)
        super().__init__(f"{name}_{_short(fields)}")


register_model(StructType)(models.OpaqueModel)


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.voidptr), ("size", types.int64)])


def _address_of(span: Span) -> int:
    """NumPy's ABI puts it first in the object. `span.ctypes.data` would take a sixth of a tiny fit's time."""
    return _word_from(id(span) + _OBJECT_HEADER).value


def aligned_empty(size: int) -> Span:
    """Floats that start a cache line: a vector that straddles two takes twice as long to store."""
    memory = np.empty(size + _CACHE_LINE // 8)
    return memory[-_address_of(memory) % _CACHE_LINE // 8 :][:size]


@dataclasses.dataclass(frozen=True, eq=False)
class _StructKind:
    """There is one for all equal descriptions, so that a nested struct is hashed in one step."""

    description: tuple[Any, ...]  # the class, and the kinds of its fields that are not numbers


_struct_kinds = dict[Hashable, _StructKind]()


def type_key(value: Any) -> Any:
    """What decides a value's type in a kernel. It is far quicker to hash than Numba's types are."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("A kernel needs contiguous arrays.")
        return value.dtype, np.ndarray  # alone, a dtype would equal the Python type of its numbers
    if isinstance(value, tuple):
        if len({item.kind for item in value}) != 1:
            raise TypeError("A tuple in a struct must hold at least one struct, and all of one type.")
        return value[0].kind, tuple
    return value.kind if isinstance(value, Struct) else type(value)


def type_of(kind: Any) -> types.Type:
    """The type that a kernel sees for values of a kind."""
    if isinstance(kind, tuple):
        item, container = kind
        return SpanType(type_of(item) if container is tuple else numba.from_dtype(item))
    if isinstance(kind, _StructKind):
        owner, *kinds = kind.description
        fields = tuple((name, type_of(number or kinds.pop(0))) for name, number in owner.fields())
        return StructType(owner.__name__, fields)
    return types.none if kind is NoneType else _SCALARS[kind]


@dataclass_transform()
class Struct:
    """Base of the records that kernels read and write.

    Fields are copied in once, so Python cannot set them, and does not see what a kernel writes to a number.
    """

    kind: _StructKind
    _address: int

    def __init_subclass__(cls) -> None:
        """Frozen at run time only: to a type checker, kernels are Python that sets fields."""
        dataclasses.dataclass(frozen=True)(cls)

    @classmethod
    @functools.cache
    def fields(cls: Any) -> list[tuple[str, Any]]:
        """Each field's name, and its type if that is a number's."""
        return [(field.name, field.type in _SCALARS and field.type) for field in dataclasses.fields(cls)]

    @classmethod
    @functools.cache
    def _packer(cls: Any) -> struct.Struct:
        return struct.Struct("".join("dq" if number is float else "qq" for _, number in cls.fields()))

    def __post_init__(self) -> None:
        kinds: list[Any] = [type(self)]
        words: list[Any] = []
        values, owned = vars(self), []
        for name, number in self.fields():
            value = values[name]
            if number:
                values[name] = value = number(value)
                words += value, 0
            elif value is None:
                kinds.append(NoneType)
                words += 0, 0
            else:
                kinds.append(type_key(value))
                owned.append(value)
                if isinstance(value, tuple):
                    owned.append(value := np.array([item._address for item in value], np.int64))
                words += (
                    (value._address, 0) if isinstance(value, Struct) else (_address_of(value), value.size)
                )
        key = tuple(kinds)
        kind = _struct_kinds.get(key) or _struct_kinds.setdefault(key, _StructKind(key))
        memory = array.array("q", self._packer().pack(*words))
        values.update(kind=kind, _owned=owned, _memory=memory, _address=memory.buffer_info()[0])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs addresses of its own."""
        return type(self), tuple(getattr(self, name) for name, _ in self.fields())


@unbox(StructType)
def _unbox_struct(_: StructType, value: ir.Value, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(value, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@unbox(SpanType)
def _unbox_span(span: SpanType, value: ir.Value, c: Any) -> NativeValue:
    buffer = c.pyapi.alloca_buffer()
    failed = cgutils.is_not_null(c.builder, c.pyapi.get_buffer(value, buffer))
    # A Py_buffer opens with the data, its owner and the number of bytes.
    words = c.builder.bitcast(buffer, WORD.as_pointer())
    data, n_bytes = (c.builder.load(c.builder.gep(words, [WORD(i)])) for i in (0, 2))
    c.pyapi.release_buffer(buffer)  # the caller holds the array until the kernel returns
    size = c.builder.udiv(n_bytes, WORD(c.context.get_abi_sizeof(c.context.get_data_type(span.dtype))))
    pointer = c.builder.inttoptr(data, cgutils.voidptr_t)
    return NativeValue(cgutils.make_anonymous_struct(c.builder, [pointer, size]), is_error=failed)


def call(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    function = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), args)


def tagged(builder: Any, access: Any, memory: object) -> Any:
    """Say which kind of memory a load or a store touches: one field of a struct, or spans of one type.

    LLVM then knows that a store to a span changes no field, and can keep fields in registers.
    """
    node = builder.module.add_metadata
    kind = node([str(memory), node(["bosco"]), WORD(0)])
    access.set_metadata("tbaa", node([kind, kind, WORD(0)]))
    return access


def _read(context: Any, builder: Any, kind: types.Type, pointer: Any, memory: object) -> Any:
    return context.data_model_manager[kind].from_data(builder, tagged(builder, builder.load(pointer), memory))


def _write(context: Any, builder: Any, kind: types.Type, value: Any, pointer: Any, memory: object) -> None:
    tagged(builder, builder.store(context.data_model_manager[kind].as_data(builder, value), pointer), memory)


def element_pointer(context: Any, builder: Any, kind: SpanType, span: Any, index: Any, count: int = 1) -> Any:
    """The address of `count` elements, checked when NUMBA_BOUNDSCHECK is set."""
    if context.enable_boundscheck:
        end = builder.add(index, WORD(count))
        too_far = builder.icmp_signed(">", end, builder.extract_value(span, 1))
        with cgutils.if_unlikely(builder, builder.or_(too_far, builder.icmp_signed("<", index, WORD(0)))):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    data = builder.bitcast(builder.extract_value(span, 0), context.get_data_type(kind.dtype).as_pointer())
    return builder.gep(data, [index])


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        span, index = args
        if not isinstance(span, SpanType):
            return None
        if isinstance(index, types.SliceType):
            return signature(span, span, types.slice2_type)
        return signature(span.widened, span, types.int64) if isinstance(index, types.Integer) else None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        span, index = args[:2]
        if not isinstance(span, SpanType) or isinstance(span.dtype, StructType):
            return None
        if not isinstance(index, types.Integer):  # a float would be cut short without a word
            return None
        return signature(types.none, span, types.int64, span.dtype)


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        return signature(types.int64, *args) if isinstance(args[0], SpanType) else None


@lower_builtin(len, SpanType)
def _length(_: Any, builder: Any, __: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    span = sig.args[0]
    pointer = element_pointer(context, builder, span, *args)
    if isinstance(span.dtype, types.Record):
        return pointer
    return context.cast(
        builder, _read(context, builder, span.dtype, pointer, span.dtype), span.dtype, span.widened
    )


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _get_tail(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """`span[start:]`, the only slice that kernels take."""
    start = builder.extract_value(args[1], 0)
    data = builder.bitcast(
        element_pointer(context, builder, sig.args[0], args[0], start, 0), cgutils.voidptr_t
    )
    return cgutils.make_anonymous_struct(
        builder, [data, builder.sub(builder.extract_value(args[0], 1), start)]
    )


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, sig: Any, args: Any) -> None:
    span = sig.args[0]
    _write(
        context, builder, span.dtype, args[2], element_pointer(context, builder, span, *args[:2]), span.dtype
    )


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> types.Type | None:
        return kind.fields.get(name)


def _field_pointer(context: Any, builder: Any, kind: StructType, value: Any, name: str) -> Any:
    address = builder.gep(value, [WORD(16 * list(kind.fields).index(name))])
    return builder.bitcast(address, context.get_data_type(kind.fields[name]).as_pointer())


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, kind: StructType, value: Any, name: str) -> Any:
    pointer = _field_pointer(context, builder, kind, value, name)
    return _read(context, builder, kind.fields[name], pointer, (kind, name))


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    field = sig.args[0].fields[name]
    if field not in _SCALARS.values():
        raise errors.TypingError(f"A kernel cannot set {name!r}: the struct would not own it. Use swap.")
    value = context.cast(builder, args[1], sig.args[1], field)
    pointer = _field_pointer(context, builder, sig.args[0], args[0], name)
    _write(context, builder, field, value, pointer, (sig.args[0], name))


@intrinsic(prefer_literal=True)
def swap(_: Any, owner: Any, first: Any, second: Any) -> Any:
    """Exchange two fields of one type, given by name."""
    names = first.literal_value, second.literal_value
    if owner.fields[names[0]] != owner.fields[names[1]]:
        return None

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointers = [_field_pointer(context, builder, owner, args[0], name) for name in names]
        for value, pointer in zip([builder.load(at) for at in pointers], reversed(pointers), strict=True):
            builder.store(value, pointer)

    return types.none(owner, first, second), emit


@intrinsic
def word_at(_: Any, span: Any, index: Any) -> Any:
    """Four bytes from any place in a span of bytes, the first of them lowest."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, span, args[0], args[1], 4)
        word = builder.load(builder.bitcast(pointer, ir.IntType(32).as_pointer()), align=1)
        return tagged(builder, word, span.dtype)

    return types.int32(span, types.int64), emit


@intrinsic
def prefetch(_: Any, span: Any, index: Any) -> Any:
    """Start bringing an element into the cache. It may be the one past the end."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointer = builder.bitcast(
            element_pointer(context, builder, span, args[0], args[1], 0), cgutils.voidptr_t
        )
        options = [ir.IntType(32)(n) for n in (0, 3, 1)]  # to read, to keep, as data
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *options)

    return types.none(span, types.int64), emit
