"""Labels, levels, parameters and attributes as JSON. What JSON lacks is a record that names its type."""

import math
import warnings
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Flag
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from bosco.data.times import MICROSECOND
from bosco.data.values import plain
from bosco.storage.packing import DTYPES
from bosco.storage.records.fields import Codec, DamagedError, Fields, Record
from bosco.table import Table

_TWISTER_WORDS = 624
_TIME_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
_TIME_DTYPES = [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in _TIME_UNITS]
# Types that are written as text: each one's name, writer and reader.
_SPELLED: dict[type, tuple[str, Callable[[Any], str], Callable[[str], Any]]] = {
    float: ("float", repr, float),
    bytes: ("bytes", bytes.hex, bytes.fromhex),
    Decimal: ("decimal", str, Decimal),
    UUID: ("uuid", str, UUID),
    date: ("date", date.isoformat, date.fromisoformat),
    time: ("time", time.isoformat, time.fromisoformat),
}
_READERS = {name: read for name, _, read in _SPELLED.values()}
_LISTED_DTYPES = {"U": "text_array", "S": "bytes_array", "T": "string_array", "O": "object_array"}


class Values(Codec):
    def encode(self, value: Any) -> Any:
        if type(value) is np.ndarray and not value.ndim:
            return self.encode(value[()])
        if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
            value = float(value) if isinstance(value, np.floating) else value.item()
        kind = type(value)
        if value is None or kind in (str, bool, int) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [item if type(item) is str else self.encode(item) for item in value]
        if kind in _SPELLED:
            name, write, _ = _SPELLED[kind]
            return {"type": name, "text": write(value)}
        if isinstance(value, datetime | timedelta):
            return _encode_time(value)
        if isinstance(value, Mapping):
            name = "table" if isinstance(value, Table) else "dict"
            return {
                "type": name,
                "keys": self.encode(list(value)),
                "values": self.encode(list(value.values())),
            }
        if isinstance(value, np.random.RandomState):
            return _encode_generator(value)
        if hasattr(value, "__array__") and np.ndim(value):
            return self._encode_array(np.asarray(value))
        if isinstance(value, Collection) and not isinstance(value, str | bytes | Flag | np.ndarray):
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
            return {"type": "tuple", "items": self.encode(items)}
        simpler = plain(value, "this model")
        if not isinstance(value, np.datetime64 | np.timedelta64):
            message = f"A file holds no {kind.__name__}, so each is saved as its {type(simpler).__name__}."
            warnings.warn(f"{message} Use pickle to keep the objects themselves.", stacklevel=2)
        return self.encode(simpler)

    def _encode_array(self, array: np.ndarray) -> Any:
        if array.ndim > 1 and array.dtype.kind in ("m", "M", *_LISTED_DTYPES):
            message = "A file holds no grid of text, times or objects, so it is saved as a list of its rows."
            warnings.warn(message, stacklevel=2)
            return self.encode(list(array))
        if array.dtype.kind in "mM":
            return {"type": "time_array", "dtype": array.dtype.name, "counts": array.astype(np.int64)}
        if array.dtype.kind in "biuf":
            return array if array.dtype.name in DTYPES else array.astype(np.float64)
        if array.dtype.kind not in _LISTED_DTYPES:
            raise ValueError(f"A file holds no array of {array.dtype}. Use pickle for this model.")
        record = {"type": _LISTED_DTYPES[array.dtype.kind], "items": self.encode(array.tolist())}
        if array.dtype.kind in "US":
            record["width"] = array.itemsize // (4 if array.dtype.kind == "U" else 1)
            self.spend(4 * record["width"] * len(array))
        return record

    def decode(self, stored: Any) -> Any:
        if type(stored) is list:
            return [item if type(item) is str else self.decode(item) for item in stored]
        if type(stored) is not dict:
            return stored
        fields = Fields(stored, "a value's ")
        name = fields.get("type", str)
        try:
            return _READERS[name](fields.get("text", str)) if name in _READERS else self._decode(name, fields)
        except (ArithmeticError, LookupError, OSError, TypeError, ValueError) as error:
            raise DamagedError(f"a value of the type {name[:50]!r} cannot be read: {error}") from error

    def _decode(self, name: str, fields: Fields) -> Any:
        if name == "datetime":
            moment = datetime.fromisoformat(fields.get("text", str))
            return moment.astimezone(ZoneInfo(fields.get("zone", str))) if "zone" in fields else moment
        if name == "duration":
            return fields.get("microseconds", int) * MICROSECOND
        if name == "time_array":
            return fields.array("counts", np.int64, None).view(fields.choice("dtype", _TIME_DTYPES))
        if name == "random_state":
            return _decode_generator(fields)
        if name in ("dict", "table"):
            pairs = zip(*(self.decode(fields.get(part, list)) for part in ("keys", "values")), strict=True)
            return dict(pairs) if name == "dict" else Table(pairs)
        fields.choice("type", ["tuple", *_LISTED_DTYPES.values()])
        items = self.decode(fields.get("items", list))
        if name == "tuple":
            return tuple(items)
        if name == "object_array":
            return np.fromiter(items, object, len(items))
        texts = Fields({"items": items}).items("items", bytes if name == "bytes_array" else str)
        if name == "string_array":
            return np.array(texts, np.dtypes.StringDType())
        width = fields.integer("width", max([1, *map(len, texts)]))
        self.spend(4 * width * len(texts))
        return np.array(texts, f"{'S' if name == 'bytes_array' else 'U'}{width}")


def _encode_time(value: datetime | timedelta) -> Record:
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        raise ValueError(
            f"A file keeps labels and levels to the microsecond, and {value} is finer. Round it."
        )
    if isinstance(value, timedelta):
        return {"type": "duration", "microseconds": value // MICROSECOND}
    record = {"type": "datetime", "text": value.isoformat()}
    return record | {"zone": zone} if (zone := getattr(value.tzinfo, "key", None)) else record


def _encode_generator(generator: np.random.RandomState) -> Record | None:
    state: Any = generator.get_state(legacy=False)
    if state["bit_generator"] != "MT19937":
        warnings.warn(
            f"A file holds no {state['bit_generator']}, so random_state is saved as None.", stacklevel=2
        )
        return None
    record = {"type": "random_state", "words": state["state"]["key"], "position": state["state"]["pos"]}
    return record | {"spare_normal": state["gauss"]} if state["has_gauss"] else record


def _decode_generator(fields: Fields) -> np.random.RandomState:
    words = fields.array("words", np.uint32, _TWISTER_WORDS)
    position = fields.integer("position", 0, _TWISTER_WORDS)
    fields.check(words[1:].any(), "words", "are all 0")  # such a generator draws nothing else
    spare = (1, fields.get("spare_normal", float)) if "spare_normal" in fields else (0, 0.0)
    generator = np.random.RandomState(0)
    generator.set_state(("MT19937", words, position, *spare))
    return generator
