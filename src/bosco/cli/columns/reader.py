"""`ColumnReader`: cells become numbers, dates or categories. What could be read two ways is never guessed.

A *spelling* is what the cells alone may not settle: the decimal mark, or the order of day and month. It is
taken from the first of these that settles it: an option, the column's own cells, the file's other columns,
the file that the model was fitted on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from bosco.cli.columns.cells import CATEGORY_GAPS, GAPS, trimmed
from bosco.cli.columns.dates import ORDERS, parse_dates, parse_times
from bosco.cli.columns.levels import as_levels, merge_odd_spaces
from bosco.cli.columns.numbers import MARKS, parse_numbers
from bosco.cli.columns.units import BARE, PER_CENT, fits, units_of
from bosco.cli.errors import InputError, option
from bosco.cli.files.grid import ROW
from bosco.cli.settings import FileSettings

CellKind: TypeAlias = Literal["number", "category", "date", "time"]
Readings: TypeAlias = dict[str, pl.Series]  # the same cells under each spelling

DTYPES = {"number": pl.Float64(), "date": pl.Datetime("us"), "time": pl.Duration("us")}
FLAGS = {"number": "--decimal", "date": "--dates"}
# Beside these, NA is North America or Namibia.
PLACES = ["EU", "EMEA", "APAC", "LATAM", "AF", "ZA"]


@dataclass
class ColumnReader:
    """Reads the batches of one file, and holds each column to the spelling of its earlier batches."""

    settings: FileSettings
    separator: str | None = None
    trained: Mapping[str, str] = field(default_factory=dict)
    known_levels: dict[str, Sequence[object]] = field(default_factory=dict)
    kinds_are_fixed: bool = False
    spellings: dict[str, str] = field(default_factory=dict)
    trained_units: Mapping[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def read(self, frame: pl.DataFrame, kinds: Mapping[str, CellKind]) -> pl.DataFrame:
        """The columns that `kinds` names. `frame` has `ROW` too, for messages."""
        done, waiting = dict[str, pl.Series](), dict[str, tuple[pl.Series, Readings]]()
        for name, kind in kinds.items():
            cells = frame[name]
            if kind == "category":
                done[name] = self._levels(cells)
            elif (values := self._without_parsing(cells, kind)) is not None:
                done[name] = values
                if kind == "number" and self.trained_units.get(name) == PER_CENT:
                    text = self.text(cells)
                    self._check_unit(text, text, values, frame[ROW])
            else:
                text = self.text(cells)
                distinct = text.drop_nulls().unique(maintain_order=True)
                waiting[name] = distinct, self._fitting(text, distinct, kind, frame[ROW])
                done[name] = text
        shown = {(kinds[name], *readings) for name, (_, readings) in waiting.items() if len(readings) == 1}
        for name, (distinct, readings) in waiting.items():
            kind = kinds[name]
            elsewhere = [spelling for spelling in readings if (kind, spelling) in shown]
            values = self._choose(done[name], distinct, kind, readings, elsewhere, frame[ROW])
            if kind == "number":
                self._check_unit(done[name], distinct, values, frame[ROW])
            done[name] = done[name].replace_strict(distinct, values, default=None, return_dtype=DTYPES[kind])
        return pl.DataFrame(
            {
                name: self._without_markers(done[name]) if kind == "number" else done[name]
                for name, kind in kinds.items()
            }
        )

    def gaps(self, cells: pl.Series, kind: CellKind) -> pl.Series:
        """Which cells of a category or number column have no value."""
        if kind == "category":
            return self._levels(cells).is_null()
        text = self.text(cells)
        numbers = text.cast(pl.Float64, strict=False)
        return text.is_null() | (numbers.is_not_null() & self._without_markers(numbers).is_null())

    def text(self, cells: pl.Series) -> pl.Series:
        """Cells that may be numbers or dates, trimmed and with null for each gap."""
        return trimmed(_as_text(cells), GAPS.union(self.settings.missing))

    def readings(self, text: pl.Series, kind: CellKind) -> Readings:
        """Under each spelling that the options allow, the values, with null where the text is not one."""
        if kind == "time":
            return {"clock": parse_times(text)}
        stated = self.settings.decimal if kind == "number" else self.settings.dates
        if kind == "number":
            return {mark: parse_numbers(text, mark) for mark in ([stated] if stated else MARKS)}
        return {order: parse_dates(text, order, bool(stated)) for order in ([stated] if stated else ORDERS)}

    def _levels(self, cells: pl.Series) -> pl.Series:
        text = _as_text(cells)
        distinct = text.drop_nulls().unique()
        if cells.name in self.known_levels:
            meaningful = {level.strip() for level in self.known_levels[cells.name] if isinstance(level, str)}
        else:
            meaningful = {"NA"} if distinct.str.strip_chars().is_in(PLACES).any() else set()
        levels = trimmed(distinct, (CATEGORY_GAPS - meaningful).union(self.settings.missing))
        levels = as_levels(levels) if self.kinds_are_fixed else merge_odd_spaces(as_levels(levels))
        return text if levels.equals(distinct) else text.replace(distinct, levels)

    def _without_parsing(self, cells: pl.Series, kind: CellKind) -> pl.Series | None:
        """The values of a column that has their type already, or holds nothing but plain numbers."""
        dtype = cells.dtype
        if kind == "number" and (dtype.is_numeric() or dtype == pl.Boolean):
            return cells.cast(pl.Float64)
        if kind == "number" and dtype == pl.String:
            whole = cells.cast(pl.Int64, strict=False)
            if whole.null_count() == cells.null_count():
                return whole.cast(pl.Float64)
            numbers = cells.cast(pl.Float64, strict=False)
            if numbers.null_count() == cells.null_count() and self._shows_point(cells):
                self.spellings[cells.name] = "point"
                return numbers
        if kind == "date" and dtype in (pl.Date, pl.Datetime):
            return cells.dt.epoch("us").cast(DTYPES[kind])
        if kind == "time" and dtype in (pl.Time, pl.Duration):
            return cells.cast(DTYPES[kind])
        return None

    def _shows_point(self, cells: pl.Series) -> bool:
        """Whether some cell has a point that cannot be between thousands."""
        if (self.settings.decimal or self.spellings.get(cells.name)) == "comma":
            return False
        return cells.head(1000).str.contains(r"\.([0-9]{1,2}|[0-9]{4,})$|^-?0?\.").any()

    def _without_markers(self, numbers: pl.Series) -> pl.Series:
        """`--missing -200` means -200.0 too."""
        if not self.settings.missing:
            return numbers.fill_nan(None) if numbers.is_nan().any() else numbers
        markers = parse_numbers(pl.Series(self.settings.missing), "point").drop_nulls()
        return numbers.set((numbers.is_in(markers.implode()) | numbers.is_nan()).fill_null(False), None)

    def _check_unit(self, text: pl.Series, spelt: pl.Series, values: pl.Series, rows: pl.Series) -> None:
        """`spelt` are cells of `text`, and `values` their numbers."""
        name, units, values = text.name, units_of(spelt), self._without_markers(values)
        if units.count():
            self.units.setdefault(name, units.drop_nulls()[0])
        for known, others, advice in (
            (self.trained_units, "the model was fitted on", "Write the column as it was in training"),
            (self.units, "other cells are", "Write them all in one unit"),
        ):
            if name in known and len(strays := spelt.filter(~fits(known[name], units, values))):
                unit = "plain numbers" if known[name] == BARE else f"numbers in {known[name]}"
                if not self.kinds_are_fixed:
                    advice += f", or read the column as text with {option('--category', name)}"
                raise InputError(f"{_cell(text, strays[0], rows)}, but {others} {unit}. {advice}.")

    def _fitting(self, text: pl.Series, distinct: pl.Series, kind: CellKind, rows: pl.Series) -> Readings:
        """The readings that fit every cell."""
        readings = self.readings(distinct, kind)
        earlier = self.spellings.get(text.name)
        allowed = {earlier: readings[earlier]} if earlier in readings else readings
        fitting = {spelling: values for spelling, values in allowed.items() if not values.has_nulls()}
        if fitting:
            return fitting
        stray = distinct.filter(min(allowed.values(), key=pl.Series.null_count).is_null())[0]
        row, start = rows[text.index_of(stray) or 0], _cell(text, stray, rows)
        if any(values[distinct.index_of(stray) or 0] is not None for values in readings.values()):
            raise InputError(
                f"{start}, which is not written like the column's other {kind}s. Write them all one way, or "
                f"state the way with {FLAGS[kind]}."
            )
        as_category = (
            ""
            if self.kinds_are_fixed
            else f", read the column as text with {option('--category', text.name)}"
        )
        raise InputError(
            f"{start}, which is not a {kind}. Correct it, treat it as a gap with {option('--missing', stray)}"
            f"{as_category}, or leave the row out with --skip-rows {row}."
        )

    def _choose(
        self,
        text: pl.Series,
        distinct: pl.Series,
        kind: CellKind,
        readings: Readings,
        elsewhere: list[str],
        rows: pl.Series,
    ) -> pl.Series:
        (first, values), *others = readings.items()
        rivals = [(spelling, other) for spelling, other in others if not other.equals(values)]
        if others and not rivals:
            return values
        elsewhere = elsewhere or [spelling for spelling in readings if spelling in self.spellings.values()]
        hints = [first if not others else None, elsewhere[0] if len(elsewhere) == 1 else None]
        hints.append(self.trained.get(text.name))
        # Only where semicolons part the cells is 1.234 as likely to be a whole number as a fraction.
        if kind == "number" and self.separator != ";" and not distinct.str.contains(",").any():
            hints.append("point")
        spelling = next((hint for hint in hints if hint in readings), None)
        if spelling is None:
            second, other = rivals[0]
            index = (values != other).arg_true()[0]
            show: Callable[[object], str] = ("{:.15g}" if kind == "number" else "{:%d %B %Y}").format
            raise InputError(
                f"{_cell(text, distinct[index], rows)}, which could be {show(values[index])} or "
                f"{show(other[index])}. Pass {FLAGS[kind]} {first} for the first, or {FLAGS[kind]} {second} "
                "for the second."
            )
        self.spellings[text.name] = spelling
        return readings[spelling]


def _cell(text: pl.Series, value: str, rows: pl.Series) -> str:
    return f"In row {rows[text.index_of(value) or 0]}, column {text.name!r} holds {value[:80]!r}"


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Column {cells.name!r} holds {cells.dtype} values, which a tree cannot use.")
    return cells.dt.to_string() if cells.dtype == pl.Duration else cells.cast(pl.String)
