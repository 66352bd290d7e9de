"""One array as few bytes.

Booleans become bits. Floats that repeat become a dictionary and codes. Numbers are cut into planes, first all
their lowest bytes and then the next, since bytes of one place look alike. Zstandard compresses the result.
"""

import math

import numpy as np
import zstandard

from bosco.storage.records.fields import Fields, Record
from bosco.storage.records.listing import look_up, number_values

DTYPES = (
    "bool",
    "float16",
    "float32",
    "float64",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)
MOST_DISTINCT = 1 << 21
LEAST_REPEATS = 3  # on average, for a dictionary to pay
_MOST_DIMENSIONS = 64  # NumPy's
# Planes are skewed but seldom repeat, so short matches cost more time and space than they save.
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(1, min_match=7, write_content_size=1)


def pack(array: np.ndarray) -> tuple[Record, bytes]:
    """How the array is laid out, and its bytes."""
    layout: Record = {"dtype": array.dtype.name, "shape": list(array.shape)}
    values = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
    if values.dtype == bool:
        planes = [np.packbits(values, bitorder="little")]
    else:
        planes, bits = [], values.view(f"<u{values.itemsize}")
        if values.dtype == np.float64 and (coded := _dictionary(bits)):
            distinct, bits = coded
            layout["distinct"], planes = len(distinct), _planes(distinct, 8)
        elif values.dtype.kind == "i" and len(values) and (lowest := int(values.min())):
            layout["offset"], bits = lowest, (values - lowest).view(bits.dtype)
        layout["planes"] = (int(bits.max(initial=0)).bit_length() + 7) // 8
        planes += _planes(bits, layout["planes"])
    stream = zstandard.ZstdCompressor(compression_params=_COMPRESSION).compressobj(sum(map(len, planes)))
    # A block has one table of frequencies, so no block is to hold parts of two planes.
    blocks = [
        stream.compress(plane.data) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for plane in planes
    ]
    return layout, b"".join([*blocks, stream.flush()])


def _dictionary(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    if len(bits) and bits[0] == bits[-1] and bits.min() == bits.max():
        return bits[:1], bits[:0]  # codes that are all 0 need no plane
    distinct = np.empty(min(len(bits) // LEAST_REPEATS, MOST_DISTINCT), np.int64)
    slots, codes = np.zeros(2 << len(distinct).bit_length(), np.int32), np.empty(len(bits), np.int32)
    count = number_values(bits.view(np.int64), slots, distinct, codes)
    return (distinct[:count].view("<u8"), codes.view("<u4")) if count > 0 else None


def _planes(bits: np.ndarray, count: int) -> list[np.ndarray]:
    by_place = bits.view(np.uint8).reshape(len(bits), bits.itemsize)
    return [by_place[:, place].copy() if place else bits.astype(np.uint8) for place in range(count)]


class Packed:
    """An array's layout, checked, so that its size is known before anything is unpacked."""

    def __init__(self, fields: Fields) -> None:
        self.fields, self.dtype = fields, np.dtype(fields.choice("dtype", DTYPES))
        self.shape = [int(length) for length in fields.items("shape", int)]
        is_shape = len(self.shape) <= _MOST_DIMENSIONS and all(0 <= length < 2**48 for length in self.shape)
        fields.check(is_shape, "shape", "is not a shape")
        self.size = math.prod(self.shape)
        self.n_distinct = fields.integer("distinct", 1, self.size) if "distinct" in fields else 0
        fields.check(self.dtype == np.float64 or not self.n_distinct, "distinct", "is only for float64")
        self.n_bytes = self.size * self.dtype.itemsize

    def unpack(self, packed: bytes) -> np.ndarray:
        if self.dtype == bool:
            bits = self._decompress(packed, (self.size + 7) // 8)
            return np.unpackbits(bits, count=self.size, bitorder="little").view(bool).reshape(self.shape)
        n_planes = self.fields.integer("planes", 0, 4 if self.n_distinct else self.dtype.itemsize)
        raw = self._decompress(packed, 8 * self.n_distinct + n_planes * self.size)
        planes = raw[8 * self.n_distinct :].reshape(n_planes, self.size)
        if self.n_distinct:
            distinct = _joined(raw[: 8 * self.n_distinct].reshape(8, -1), 8).view(np.int64)
            bits = np.empty(self.size, np.int64)
            self.fields.check(look_up(distinct, planes, bits), "distinct", "is less than a code")
        else:
            bits = _joined(planes, self.dtype.itemsize)
        values = bits.view(self.dtype)
        if "offset" in self.fields:
            self.fields.check(self.dtype.kind == "i", "offset", "is only for signed integers")
            values += self.fields.integer("offset", np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        return values.reshape(self.shape)

    def _decompress(self, packed: bytes, size: int) -> np.ndarray:
        self.fields.check(zstandard.frame_content_size(packed) == size, "shape", "does not match the data")
        return np.frombuffer(zstandard.ZstdDecompressor().decompress(packed), np.uint8)


def _joined(planes: np.ndarray, width: int) -> np.ndarray:
    """Unsigned integers of this many bytes."""
    bits = planes[0].astype(f"<u{width}") if len(planes) else np.zeros(planes.shape[1], f"<u{width}")
    by_place = bits.view(np.uint8).reshape(-1, width)
    for place in range(1, len(planes)):
        by_place[:, place] = planes[place]
    return bits
