"""Reading a record that may hold anything: each field is asked for with its type, shape and range."""

from collections.abc import Collection
from typing import Any, TypeAlias, TypeVar

import numpy as np

Record: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

LARGEST = 2**31 - 1


class DamagedError(ValueError):
    """A stored model says something that no model can."""


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise DamagedError(fault)


class Codec:
    """How users' own values, such as labels, enter a record. A pickle takes them as they are."""

    def encode(self, value: Any) -> Any:
        return value

    def decode(self, stored: Any) -> Any:
        return stored

    def spend(self, n_bytes: int) -> None:
        """Called before memory is taken on the word of a stored number, and as that number is written."""


class Fields:
    def __init__(self, record: Any, path: str = "") -> None:
        if type(record) is not dict:
            raise DamagedError(f"{path.rstrip('.') or 'the model'} is not a record")
        self.record: Record = record
        self.path = path

    def __contains__(self, name: str) -> bool:
        return name in self.record

    def error(self, name: str, fault: str) -> DamagedError:
        return DamagedError(f"{self.path}{name} {fault}")

    def check(self, holds: Any, name: str, fault: str) -> None:
        if not holds:
            raise self.error(name, fault)

    def any(self, name: str) -> Any:
        if name not in self.record:
            raise self.error(name, "is missing")
        return self.record[name]

    def get(self, name: str, kind: type[Value]) -> Value:
        value = self.any(name)
        if not isinstance(value, kind) or (type(value) is bool and kind is not bool):
            raise self.error(name, f"is not of the type {kind.__name__}")
        return value

    def integer(self, name: str, low: int = 0, high: int = LARGEST) -> int:
        value = self.get(name, int)
        if not low <= value <= high:
            raise self.error(name, f"is not from {low} to {high}")
        return value

    def choice(self, name: str, choices: Collection[str]) -> Any:
        value = self.get(name, str)
        if value not in choices:
            raise self.error(name, f"is {value[:50]!r}, which this release does not know")
        return value

    def items(self, name: str, kind: type[Value]) -> list[Value]:
        values = self.get(name, list)
        self.check(
            all(isinstance(value, kind) for value in values), name, f"is not a list of {kind.__name__}"
        )
        return values

    def part(self, name: str) -> "Fields":
        return Fields(self.any(name), f"{self.path}{name}.")

    def parts(self, name: str) -> list["Fields"]:
        return [Fields(part, f"{self.path}{name}[{k}].") for k, part in enumerate(self.get(name, list))]

    def array(
        self, name: str, dtype: type, size: int | None, low: float | None = None, high: float | None = None
    ) -> np.ndarray:
        """One dimension, of this size unless that is None. Either limit also rules out NaN."""
        array = self.get(name, np.ndarray)
        if array.dtype != dtype or array.ndim != 1:
            raise self.error(name, f"is not a vector of {np.dtype(dtype)}")
        self.check(size in (None, len(array)), name, f"has {len(array)} entries in place of {size}")
        if len(array):
            is_within = (low is None or array.min() >= low) and (high is None or array.max() <= high)
            self.check(is_within, name, "has a value that is out of range")
        return np.ascontiguousarray(array)


def starts_of(sizes: Any, dtype: type = np.int64) -> np.ndarray:
    """Where each of some lists starts when they are laid end to end, and their end."""
    starts: np.ndarray = np.zeros(len(sizes) + 1, dtype)
    if len(sizes):
        np.add.accumulate(sizes, dtype=dtype, out=starts[1:])
    return starts


def regrouped(starts: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For lists laid end to end, taken in this order: their sizes, and the places of their entries."""
    sizes = np.diff(starts)[order]
    new_starts = starts_of(sizes)
    return sizes, np.repeat(starts[order] - new_starts[:-1], sizes) + np.arange(new_starts[-1])
