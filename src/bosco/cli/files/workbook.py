"""A sheet of an Excel workbook, with each column in the type that its cells have."""

import logging
from collections.abc import Collection, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from bosco.cli.columns.narrowing import narrow_to_days, narrow_to_integers
from bosco.cli.errors import InputError, listing, option, suggestion
from bosco.cli.files.grid import HEAD_ROWS, Cells, Grid, numbered
from bosco.cli.files.layout import naming_row
from bosco.cli.settings import FileSettings

DAY_ZERO = date(1899, 12, 31)  # a time of day is stored as a moment of this day

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # It would warn of every empty column.


def open_workbook(path: Path, settings: FileSettings, expected: Collection[str]) -> Grid:
    try:
        book = fastexcel.read_excel(path.read_bytes())
        if settings.sheet is not None and settings.sheet not in book.sheet_names:
            hint = suggestion(settings.sheet, book.sheet_names)
            raise InputError(f"{path} has no sheet {settings.sheet!r}. {hint}")
        names = book.sheet_names if settings.sheet is None else [settings.sheet]
        heads = {name: _head(book, name, HEAD_ROWS + (settings.header or 0)) for name in names}
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} cannot be read as a workbook: {str(error).splitlines()[0]}") from None
    filled = [name for name in names if heads[name]] or names[:1]
    sheet, *others = [name for name in filled if naming_row(heads[name], expected) is not None] or filled
    if others:
        raise InputError(
            f"{path} has several sheets that could hold the table: {listing([sheet, *others])}. "
            f"Choose one, as in {option('--sheet', sheet)}."
        )
    return Grid(heads[sheet], partial(_below, book, sheet), f"sheet {sheet!r}")


def _load(book: fastexcel.ExcelReader, sheet: str, **options: Any) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, schema_sample_rows=None, **options).to_polars()


def _head(book: fastexcel.ExcelReader, sheet: str, n_rows: int) -> list[Cells]:
    text = _load(book, sheet, skip_rows=0, n_rows=n_rows, dtypes="string")
    return [list(cells) for cells in text.fill_null("").rows()]


def _below(book: fastexcel.ExcelReader, sheet: str, n_rows: int, _: int) -> Iterator[pl.DataFrame]:
    if n_rows >= len(_head(book, sheet, n_rows + 1)):
        return
    loads = (_load(book, sheet, skip_rows=n_rows, dtypes=dtypes) for dtypes in (None, "string", "float"))
    yield numbered(pl.DataFrame([_column(*views) for views in zip(*loads, strict=True)]), n_rows)


def _column(typed: pl.Series, text: pl.Series, numbers: pl.Series) -> pl.Series:
    """One column, from fastexcel's three views of it."""
    if typed.dtype in (pl.String, pl.Null) or typed.null_count() > text.null_count():
        # The text view rounds numbers to nine decimals, so take those digits from the numeric view.
        spelt = text.cast(pl.Float64, strict=False)
        rounded = (spelt != numbers).fill_null(False)
        return numbers.cast(pl.String).zip_with(rounded, text)
    if typed.dtype == pl.Datetime and (typed.dt.date() == DAY_ZERO).all():
        return typed.dt.time()
    return narrow_to_days(narrow_to_integers(typed))
