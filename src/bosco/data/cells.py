"""`Cells`: one column's values in a form that no longer depends on the library that held them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import narwhals as nw
import numpy as np

from bosco.data.column import Column, Kind, TextOf
from bosco.data.times import array_to_microseconds, zone_name
from bosco.data.values import family_of_kind, kind_of, level_key, plain, sorted_distinct, spelled_number
from bosco.data.vectors import (
    InputColumn,
    factorize,
    is_categorical,
    is_ordered,
    keep_only,
    occurring,
    typed_array,
)


@dataclass(frozen=True)
class Cells:
    """Either numbers with NaN for gaps, or codes into `levels` with -1 for gaps."""

    kind: Kind
    """What the values are, whatever their dtype. Text, and any mix of families, is "category"."""
    values: np.ndarray
    levels: list[Any] | None = None
    time_zone: str | None = None
    declared: Literal["category", "ordered"] | None = None
    """What the dtype says, if it is a categorical one."""
    untyped: bool = False
    """From an array or a list, which has no type for each column: its text may stand for numbers."""
    text_of: TextOf | None = None

    def is_empty(self) -> bool:
        if self.levels is not None:
            return bool((self.values < 0).all())
        return bool(self.values[0] != self.values[0] and np.isnan(self.values).all())

    def numbers(self) -> np.ndarray:
        """The values on their family's scale. Not for the kind "category"."""
        if self.levels is None:
            return self.values
        return self._look_up([level_key(level)[1] for level in self.levels])

    def coded(self) -> tuple[list[Any], np.ndarray]:
        """The levels, and a code for each row."""
        if self.levels is not None:
            return self.levels, self.values
        distinct, codes = np.unique(self.values, return_inverse=True)
        numbers, codes = keep_only(distinct, codes, ~np.isnan(distinct))
        if self.kind == "number":
            return [plain(number, "X") for number in numbers], codes
        return list(map(Column("", self.kind, time_zone=self.time_zone).decode, numbers)), codes

    def factorized(self) -> "Cells":
        """The same cells, held as codes."""
        levels, codes = self.coded()
        return replace(self, values=codes, levels=levels)

    def sorted_levels(self, rows: np.ndarray | None) -> tuple[Any, ...]:
        """The levels that occur in `rows`, or in any row."""
        levels, codes = self.coded()
        seen = np.flatnonzero(occurring(len(levels), codes if rows is None else codes[rows]))
        present = [levels[index] for index in seen.tolist()]
        return tuple(sorted(set(present))) if all_text(present) else sorted_distinct(present)

    def with_numbers_parsed(self) -> "Cells":
        """Untyped text as numbers, if all of it spells numbers."""
        if not self.untyped or self.kind != "category":
            return self
        numbers = []
        for level in self.levels or ():
            numbers.append(spelled_number(level))
            if numbers[-1] is None:
                return self
        return Cells("number", self._look_up(numbers))

    def _look_up(self, numbers: list[Any]) -> np.ndarray:
        return np.array([*numbers, np.nan], dtype=np.float64)[self.values]


def all_text(levels: Sequence[Any]) -> bool:
    """Text needs no keys to be matched or sorted, which matters with thousands of levels."""
    return set(map(type, levels)) == {str}


def read_cells(raw: InputColumn, name: str) -> Cells:
    where = f"column {name!r}"
    array = typed_array(raw, where)
    cells = _read_coded(raw, where) if array is None else _read_typed(array)
    if not isinstance(raw, nw.Series):
        return replace(cells, untyped=True)
    zone = getattr(raw.dtype, "time_zone", None)
    if zone is not None:  # The array is in UTC, and has lost the zone.
        return replace(cells, time_zone=zone_name(zone))
    if cells.kind == "datetime" and raw.dtype == nw.Date:
        return replace(cells, kind="date")
    return cells


def _read_typed(array: np.ndarray) -> Cells:
    if array.dtype.kind == "m":
        return Cells("duration", array_to_microseconds(array))
    if array.dtype.kind == "M":
        whole_days = np.datetime_data(array.dtype)[0] in ("Y", "M", "W", "D")
        return Cells("date" if whole_days else "datetime", array_to_microseconds(array))
    return Cells("boolean" if array.dtype == bool else "number", array)


def _read_coded(raw: InputColumn, where: str) -> Cells:
    distinct, codes = factorize(raw, where)
    declared: Literal["category", "ordered"] | None = None
    if isinstance(raw, nw.Series) and is_categorical(raw):
        declared = "ordered" if is_ordered(raw) else "category"
    if declared == "category":
        distinct, codes = keep_only(distinct, codes, occurring(len(distinct), codes))
    levels = [value if type(value) is str else plain(value, where) for value in distinct]
    kind = _common_kind(levels)
    zone = getattr(levels[0], "tzinfo", None) if kind == "datetime" else None
    zone_text = None if zone is None else zone_name(zone)
    return Cells(kind, codes, levels, zone_text, declared, text_of=_text_of(distinct, levels))


def _text_of(values: Sequence[Any], levels: list[Any]) -> TextOf | None:
    pairs = set(zip(map(type, values), map(type, levels), strict=True))
    others = [given for given, read in pairs if read is str and not issubclass(given, str)]
    if not others:
        return None
    return "bytes" if any(issubclass(given, bytes) for given in others) else "objects"


def _common_kind(levels: list[Any]) -> Kind:
    if str in map(type, levels):
        return "category"
    kinds = {(kind_of(level), getattr(level, "tzinfo", None) is not None) for level in levels}
    if len({family_of_kind(*kind) for kind in kinds}) > 1:
        return "category"
    # Within a family the finer kind sorts last: number after boolean, datetime after date.
    return max((kind for kind, _ in kinds), default="number")
