"""`Column`: what one column of the matrix means to the user."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from bosco.data.spelling import Spellings
from bosco.data.times import from_microseconds

Kind: TypeAlias = Literal["number", "boolean", "date", "datetime", "duration", "ordered", "category"]
TextOf: TypeAlias = Literal["bytes", "objects"]

NUMERIC_KINDS = ("number", "boolean")
TIME_KINDS = ("date", "datetime", "duration")
LEVELLED_KINDS = ("ordered", "category")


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

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # Not the cache.

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.name, self.levels)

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
