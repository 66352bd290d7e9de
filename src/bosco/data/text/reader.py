"""`TextReader`: cells become numbers, dates or durations. What could be read two ways is never guessed.

A *style* is what the cells alone may not settle: the decimal mark, or the order of day and month. It is
taken from the first of these that settles it: an option, the column's own cells, the table's other columns,
the table that the model was fitted on.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from bosco.data.cells import Cells
from bosco.data.column import BARE, LEVELLED_KINDS, NUMERIC_KINDS, PER_CENT, Column, Kind, Notation
from bosco.data.spelling import VALUE_GAPS
from bosco.data.text import dates
from bosco.data.text.columns import (
    TextColumn,
    any_cell,
    cast_plain,
    code_columns,
    contains,
    is_among,
    parse_plain,
)
from bosco.data.text.numbers import BOOLEAN, MARKS, fits_unit, parse_numbers, units_of
from bosco.data.times import from_microseconds

Readings: TypeAlias = dict[str, np.ndarray]  # the same cells in each style

_SHOWS_POINT = r"\.([0-9]{1,2}|[0-9]{4,})$|^-?0?\."  # one that cannot be between thousands
_SHOWS_COMMA = r",([0-9]{1,2}|[0-9]{4,})($|[^0-9,.])|^-?0?,[0-9]"
_ROWS_FOR_POINT = 20
_UNKNOWN = Notation()


@dataclass
class CellError(ValueError):
    """A cell that cannot be read, in parts, so that the command line can add its row and an option."""

    column: str
    row: int  # from 0
    cell: str
    fault: str
    cause: Literal["stray", "style", "unit", "other"]
    styles: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"Column {self.column!r} holds {self.cell[:80]!r}, {self.fault}."


@dataclass
class TextReader:
    """Reads the batches of one table, and holds each column to the notation of its earlier batches."""

    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    doubts_points: bool = False  # 1.234 is as likely to be a whole number as a fraction
    trained: Mapping[str, Notation] = field(default_factory=dict)
    found: dict[str, Notation] = field(default_factory=dict)

    @cached_property
    def gaps(self) -> frozenset[str]:
        return VALUE_GAPS.union(self.missing)

    def open(
        self, columns: Mapping[str, pl.Series], numeric: Collection[str]
    ) -> dict[str, Cells | TextColumn]:
        """Of the `numeric` columns, those of plain numbers are read at once. The others are for `read`."""
        names = [name for name in numeric if self.trained.get(name, _UNKNOWN).unit != PER_CENT]
        plain = self._read_plain({name: columns[name] for name in names}) if names else {}
        others = [name for name in columns if name not in plain]
        return plain | dict(zip(others, code_columns([columns[name] for name in others]), strict=True))

    def _read_plain(self, columns: dict[str, pl.Series]) -> dict[str, Cells]:
        """Leaves out the columns that have other text, or a point that may stand between thousands."""
        names, texts = list(columns), list(columns.values())
        numbers, is_plain, words = cast_plain(texts, self.gaps)
        styles = {notation.style for notation in (*self.trained.values(), *self.found.values())}
        is_open = (
            self.doubts_points or "comma" in (self.decimal, *styles) or contains(words, _SHOWS_COMMA).any()
        )
        is_point = any_cell(
            [cells.head(_ROWS_FOR_POINT) for cells in texts], _SHOWS_POINT if is_open else r"\."
        )
        if is_open:
            is_point &= [(self.decimal or self.found.get(name, _UNKNOWN).style) != "comma" for name in names]
            doubtful = np.flatnonzero(is_plain & ~is_point)
            is_plain[doubtful] = ~any_cell([texts[at] for at in doubtful], r"\.")
        gaps, has_gaps = (
            words.filter(is_among(words, self.gaps)).unique().to_list(),
            np.isnan(numbers).any(axis=1),
        )
        notation = cache(
            lambda is_point, has_gaps: self.notation("number", "point" if is_point else None, gaps * has_gaps)
        )
        for at in np.flatnonzero(is_plain).tolist():
            if is_point[at] or names[at] not in self.found:
                self.found[names[at]] = notation(bool(is_point[at]), bool(has_gaps[at]))
        return {names[at]: Cells("number", numbers[at]) for at in np.flatnonzero(is_plain).tolist()}

    def read(self, columns: Mapping[str, TextColumn], kinds: Mapping[str, Kind]) -> dict[str, Cells]:
        filled = {name: column.without(self.gaps) for name, column in columns.items()}
        fitting = {name: self._fitting(name, filled[name], kinds[name]) for name in columns}
        shown = {style for readings in fitting.values() if len(readings) == 1 for style in readings}
        earlier, cells = {notation.style for notation in self.found.values()}, {}
        for name, column in filled.items():
            kind, readings = kinds[name], fitting[name]
            style = self._choose(
                name, column, kind, readings, readings.keys() & shown or readings.keys() & earlier
            )
            values = readings[style or next(iter(readings))]
            gaps = columns[name].texts(columns[name].each(is_among, self.gaps))
            notation, zone = self.notation(kind, style or self.found.get(name, _UNKNOWN).style, gaps), None
            if kind in NUMERIC_KINDS:
                is_plain = (column.each(parse_plain) == values) | column.matches(BOOLEAN) & (
                    kind == "boolean"
                )
                notation = replace(notation, unit=self._unit(name, column, notation.without_markers(values)))
            elif kind == "duration":
                is_plain = np.zeros(len(values), bool)
            else:
                is_plain, zone = column.matches(dates.ISO_DATE), self._zone(name, column)
                values, years = self._in_century(name, column, values)
                notation = replace(notation, years=years)
            self.found[name] = replace(notation, is_plain=bool(is_plain.all()))
            cells[name] = Cells(kind, column.by_row(values), time_zone=zone)
        return cells

    def notation(self, kind: Kind, style: str | None = None, gaps: Collection[str] = ()) -> Notation:
        """With the user's marks of a gap as values too, so that -200 also means -200.0."""
        markers = _markers(self.missing, kind, style) if self.missing and kind not in LEVELLED_KINDS else ()
        return Notation(self.missing, markers, tuple(sorted(set(gaps))), style)

    def readings(self, column: TextColumn, kind: Kind) -> Readings:
        """In each style that the options allow, the values, with NaN where a cell is not one."""
        if kind == "duration":
            return {"": column.each(dates.parse_durations)}
        if kind in NUMERIC_KINDS:
            return {
                mark: column.each(parse_numbers, mark) for mark in ([self.decimal] if self.decimal else MARKS)
            }
        orders = [self.date_order] if self.date_order else dates.ORDERS
        return {order: column.each(dates.parse_dates, order, bool(self.date_order)) for order in orders}

    def _fitting(self, name: str, column: TextColumn, kind: Kind) -> Readings:
        """The readings that fit every cell."""
        readings, earlier = self.readings(column, kind), self.found.get(name, _UNKNOWN).style
        allowed = {earlier: readings[earlier]} if earlier in readings else readings
        if fitting := {style: values for style, values in allowed.items() if not np.isnan(values).any()}:
            return fitting
        strays, noun = (
            np.isnan(min(allowed.values(), key=lambda values: np.isnan(values).sum())),
            noun_of(kind),
        )
        first = column.codes[column.first_row(strays)]
        if any(not np.isnan(values[first]) for values in readings.values()):
            fault = f"which is not written like the column's other {noun}s"
            raise _error(name, column, strays, fault, "style", tuple(readings))
        raise _error(name, column, strays, f"which is not a {noun}", "stray")

    def _choose(
        self, name: str, column: TextColumn, kind: Kind, readings: Readings, elsewhere: set[str]
    ) -> str | None:
        """The column's style, or None if it makes no difference."""
        (first, values), *others = readings.items()
        rivals = [(style, other) for style, other in others if (other != values).any()]
        if not rivals:
            return None if others else first or None
        hints = [min(elsewhere) if len(elsewhere) == 1 else None, self.trained.get(name, _UNKNOWN).style]
        if kind in NUMERIC_KINDS and not self.doubts_points and not column.matches(",").any():
            hints.append("point")
        if style := next((hint for hint in hints if hint in readings), None):
            return style
        second, other = rivals[0]
        at = column.codes[column.first_row(values != other)]
        fault = f"which could be {_shown(values[at], kind)} or {_shown(other[at], kind)}"
        raise _error(name, column, values != other, fault, "style", (first, second))

    def _unit(self, name: str, column: TextColumn, values: np.ndarray) -> str | None:
        units, own = column.each(units_of), self.found.get(name, _UNKNOWN).unit
        if own is None and (units != "").any():
            own = str(units[column.codes[column.first_row(units != "")]])
        trained = self.trained.get(name, _UNKNOWN).unit
        for unit, others in ((trained, "the model was fitted on"), (own, "other cells are")):
            if unit is not None and not (fits := fits_unit(unit, units, values)).all():
                fault = f"but {others} " + ("plain numbers" if unit == BARE else f"numbers in {unit}")
                raise _error(name, column, ~fits, f"{fault}. Write them all in one unit", "unit")
        return own

    def _zone(self, name: str, column: TextColumn) -> str | None:
        has_zone = column.matches(dates.HAS_ZONE)
        if has_zone.any() and not has_zone.all() and not self.trained.get(name, _UNKNOWN).any_zone:
            fault = "which has no time zone, though other cells have one. Add its offset, such as +01:00"
            raise _error(name, column, ~has_zone, fault, "other")
        return "UTC" if has_zone.any() else None

    def _in_century(
        self, name: str, column: TextColumn, values: np.ndarray
    ) -> tuple[np.ndarray, tuple[int, int] | None]:
        """The dates, with years of two digits near to those of training; and the span of those."""
        has_century, span = column.matches(dates.HAS_CENTURY), self.trained.get(name, _UNKNOWN).years
        if name not in self.trained and len(values):
            span = dates.span_of_years(values, has_century)
        if span is None or has_century.all():
            return values, span
        values = np.where(has_century, values, dates.in_nearest_century(values, span))
        years = dates.years_of(values)
        if (is_open := ~has_century & ((years - 100 >= span[0]) | (years + 100 <= span[1]))).any():
            fault = (
                f"whose century is not clear among the years {span[0]} to {span[1]}. Write all four digits"
            )
            raise _error(name, column, is_open, fault, "other")
        return values, span


def read_as_trained(given: Collection[tuple[Cells, Column]]) -> dict[str, Cells]:
    """Cells from Python, in columns of numbers or times that have a notation, as a file's would be read."""
    texts, trained = {}, {column.name: column.notation or _UNKNOWN for _, column in given}
    for name, (cells, _) in zip(trained, given, strict=True):
        levels, codes = cells.coded()
        mark = MARKS.get(trained[name].style or "", ".")[0]
        written = [str(level).replace(".", mark) if type(level) is float else str(level) for level in levels]
        texts[name] = pl.Series([*written, None], dtype=pl.String).gather(codes)
    reader = TextReader(missing=next(iter(trained.values())).missing, trained=trained)
    opened = dict(zip(texts, code_columns(list(texts.values())), strict=True))
    return reader.read(opened, {column.name: column.kind for _, column in given})


@cache
def _markers(missing: tuple[str, ...], kind: Kind, style: str | None) -> tuple[float, ...]:
    (marks,) = code_columns([pl.Series(missing)])
    readings = TextReader().readings(marks, kind)
    values = np.concatenate([readings[own] for own in readings if own in (style, "point", "ymd", "")])
    return tuple(np.unique(values[~np.isnan(values)]).tolist())


def _error(name: str, column: TextColumn, mask: np.ndarray, *details: object) -> CellError:
    row = column.first_row(mask)
    return CellError(name, row, column.texts(column.codes[[row]])[0], *details)  # type: ignore[arg-type]


def noun_of(kind: Kind) -> str:
    return "number" if kind in NUMERIC_KINDS else "time" if kind == "duration" else "date"


def _shown(value: float, kind: Kind) -> str:
    return f"{value:.15g}" if kind in NUMERIC_KINDS else f"{from_microseconds(value, 'date', None):%d %B %Y}"
