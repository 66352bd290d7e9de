"""`Column`: what one column of the matrix means to the user."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from bosco.data.spelling import FileSpellings, Spellings
from bosco.data.times import from_microseconds

Kind: TypeAlias = Literal["number", "boolean", "date", "datetime", "duration", "ordered", "category"]
TextOf: TypeAlias = Literal["bytes", "objects"]

NUMERIC_KINDS = ("number", "boolean")
TIME_KINDS = ("date", "datetime", "duration")
LEVELLED_KINDS = ("ordered", "category")
PER_CENT = "%"
BARE = ""  # the unit of plain numbers that are too large to be fractions


@dataclass(frozen=True)
class Notation:
    """How the training file wrote a column, and so how its text is read from then on."""

    missing: tuple[str, ...] = ()
    """The user's own marks of a gap."""
    markers: tuple[float, ...] = ()
    """The numbers of the matrix that those marks spell."""
    spellings: tuple[str, ...] = ()
    """Cells of training that are not their value's own text: gaps, or other forms of a level."""
    style: str | None = None
    """The decimal mark, or the order of day and month, if that made a difference."""
    unit: str | None = None
    years: tuple[int, int] | None = None
    """The span of a column of dates. A year of two digits is the nearest to it."""
    is_plain: bool = True
    """Its numbers or dates were written as any program reads them."""
    any_zone: bool = False
    """Nothing tells whether its times had a zone, so they may have one or not."""

    def without_markers(self, numbers: np.ndarray) -> np.ndarray:
        if not self.markers:
            return numbers
        markers = np.array(self.markers, numbers.dtype if numbers.dtype == np.float32 else np.float64)
        return np.where(np.isin(numbers, markers), np.nan, numbers)


@dataclass(frozen=True)
class Column:
    """A column's name and kind, and the way back from its numbers to the user's values."""

    name: str
    kind: Kind = "number"
    levels: tuple[Any, ...] = ()
    """For "ordered" and "category": the matrix holds positions in this tuple."""
    time_zone: str | None = None
    """For "datetime": an IANA name, or None when the values had no zone."""
    empty: bool = False
    """Training saw no value here. No split can use the column, so it may later hold any type."""
    text_of: TextOf | None = None
    """What the levels are the text of, if the user's values were not text, such as periods or enums."""
    notation: Notation | None = None
    """Only if the command line read the column."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # Not the cache.

    @cached_property
    def spellings(self) -> Spellings:
        if self.notation is None:
            return Spellings(self.name, self.levels)
        return FileSpellings(self.name, self.levels, self.notation.missing)

    def decode(self, number: float) -> Any:
        """The user's value for a number of the matrix, and None for NaN.

        A number between two values, such as a threshold, gives the lower one, so `x <= number` and
        `decode(x) <= decode(number)` agree. Infinity stays infinity.
        """
        number = float(number)
        if math.isnan(number):
            return None
        if self.kind == "number" or math.isinf(number):
            return number
        if self.kind == "boolean":
            return number >= 1
        if self.kind in TIME_KINDS:
            return from_microseconds(number, self.kind, self.time_zone)
        if not 0 <= number < len(self.levels):
            raise ValueError(f"Column {self.name!r} has {len(self.levels)} levels, and none is at {number}.")
        return self.levels[int(number)]
