"""`ColumnReader`: a batch's columns, of text or of a file's own types, as `Cells` of the kinds asked for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import polars as pl

from bosco.cli.errors import InputError, option
from bosco.cli.files.output import duration_text
from bosco.cli.settings import FileSettings
from bosco.data import Kind, Notation
from bosco.data.cells import Cells
from bosco.data.column import LEVELLED_KINDS, NUMERIC_KINDS, PER_CENT
from bosco.data.text.columns import TextColumn, any_cell, code_columns
from bosco.data.text.reader import CellError, TextReader
from bosco.data.times import zone_name
from bosco.data.values import family_of_kind

Opened: TypeAlias = Cells | TextColumn  # values already, or text that has yet to be read as some kind

CODE = r"^\+?0[0-9]+$|^[0-9]{16,}$"  # as a number it would lose its zeros, or its last digits
CODE_WITH_E = r"^[0-9]+E[0-9]+$"  # a well or a seat: programs write such a number as 1E+05 or 1.0E5
LONG_ID = 10**15


class ColumnReader:
    """With no `trained` notations, the file is the training file."""

    def __init__(
        self, settings: FileSettings, separator: str | None, trained: Mapping[str, Notation] | None = None
    ) -> None:
        self.text = TextReader(
            settings.decimal, settings.dates, settings.missing, separator == ";", trained or {}
        )

    def open(
        self, columns: Mapping[str, pl.Series], kinds: Mapping[str, Kind | None], is_typed: bool = False
    ) -> dict[str, Opened]:
        """A kind of None is still to be judged. If the file `is_typed`, its digits may be codes."""
        opened, texts = dict[str, Opened](), dict[str, pl.Series]()
        for name, kind in kinds.items():
            is_share = (
                name in self.text.trained and self.text.trained[name].unit == PER_CENT
            )  # checked as text
            if isinstance(columns[name].dtype, pl.String):
                texts[name] = columns[name]
            elif not is_share and (cells := _typed(name, columns[name], kind)):
                opened[name] = cells
            else:
                texts[name] = _as_text(columns[name])
        numeric = [name for name in texts if kinds[name] in NUMERIC_KINDS or not (kinds[name] or is_typed)]
        opened |= self.text.open(texts, numeric)
        plain = [name for name in numeric if not kinds[name] and isinstance(opened[name], Cells)]
        whole = [name for name in plain if not self.text.found[name].style]
        codes = np.array(whole, object)[any_cell([texts[name] for name in whole], f"{CODE}|{CODE_WITH_E}")]
        return opened | dict(zip(codes, code_columns([texts[name] for name in codes]), strict=True))

    def read(
        self, opened: Mapping[str, Opened], kinds: Mapping[str, Kind], rows: pl.Series
    ) -> dict[str, Cells]:
        """Categories come as they were written. `rows` are the rows' numbers, for messages."""
        cells, texts = dict[str, Cells](), dict[str, TextColumn]()
        for name, kind in kinds.items():
            if isinstance(column := opened[name], Cells):
                cells[name] = column
            elif kind in LEVELLED_KINDS:
                cells[name] = column.as_written()
            else:
                texts[name] = column
        try:
            cells |= self.text.read(texts, kinds)
        except CellError as error:
            row = rows[error.row]
            raise InputError(f"In row {row}, c{str(error)[1:]}{self._advice(error, row)}") from None
        for name, own in cells.items():
            if self.text.missing and own.levels is None:
                cells[name] = replace(own, values=self.notation(name, own.kind).without_markers(own.values))
        return cells

    def notation(self, name: str, kind: Kind) -> Notation:
        """Of a column that has been read."""
        return self.text.found.get(name) or self.text.notation(kind)

    def _advice(self, error: CellError, row: int) -> str:
        as_text = (
            ""
            if self.text.trained
            else f" To read the column as text, pass {option('--category', error.column)}."
        )
        if error.cause == "style":
            flag = "--decimal" if error.styles[0] in ("point", "comma") else "--dates"
            choices = " or ".join(f"{flag} {style}" for style in error.styles)
            return f" Write them all one way, or pass {choices}."
        if error.cause == "stray":
            gap = option("--missing", error.cell[:80])
            skip = f"leave the row out with --skip-rows {row}"
            return f" Correct it, treat it as a gap with {gap}, or {skip}.{as_text}"
        return as_text if error.cause == "unit" else ""


def is_unreadable(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array | pl.Struct | pl.Binary)


def _typed(name: str, cells: pl.Series, wanted: Kind | None) -> Cells | None:
    """The values of a column whose type suits the kind. Long whole numbers are judged as their digits are."""
    dtype = cells.dtype
    if is_unreadable(cells):
        raise InputError(f"Column {name!r} holds {dtype} values, which a tree cannot use.")
    if dtype.is_numeric() or dtype == pl.Boolean:
        values = (cells if dtype.is_float() else cells.cast(pl.Float64)).to_numpy()
        if wanted is None and not dtype.is_float() and (np.abs(values) >= LONG_ID).any():
            return None
        found = Cells("boolean" if dtype == pl.Boolean else "number", values)
    elif dtype.is_temporal():
        kind: Kind = "duration" if dtype in (pl.Time, pl.Duration) else "datetime"
        counts = cells.cast(pl.Duration("us")).to_physical() if kind == "duration" else cells.dt.epoch("us")
        zone = getattr(dtype, "time_zone", None)
        found = Cells(kind, counts.cast(pl.Float64).to_numpy(), time_zone=zone and zone_name(zone))
    else:
        return None
    return found if family_of_kind(wanted or found.kind, False) == family_of_kind(found.kind, False) else None


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return duration_text(cells)
    return (
        cells.cast(pl.String).str.replace(r"\.0+$", "")
        if cells.dtype == pl.Datetime
        else cells.cast(pl.String)
    )
