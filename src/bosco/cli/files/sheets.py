"""Writing a table as a workbook: numbers as numbers, and text as text, never as a formula."""

import io
import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import IO, Any

import polars as pl
import xlsxwriter

from bosco.cli.errors import InputError
from bosco.cli.files.output import Style, as_flat

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS, DIGITS = 1_048_576, 16_384, 32_767, 15
PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
FIRST_DAY = date(1900, 3, 1)  # spreadsheets disagree about the days before it, or cannot show them


def write_sheet(batches: Iterable[pl.DataFrame], file: IO[bytes], path: Path, style: Style) -> None:
    if len(style.header) > SHEET_COLUMNS:
        raise InputError(f"A sheet holds {SHEET_COLUMNS:,} columns. Write CSV or Parquet.")
    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    packed = io.BytesIO()  # XlsxWriter leaves its archive open if a write fails
    try:
        with xlsxwriter.Workbook(packed, options) as book:
            _fill(book, batches, style)
    except xlsxwriter.exceptions.XlsxFileError as error:  # in its temporary files
        raise InputError(f"Cannot write {path}: {error}.") from None
    file.write(packed.getbuffer())


def _fill(book: Any, batches: Iterable[pl.DataFrame], style: Style) -> None:
    sheet, shown = (
        book.add_worksheet("Predictions"),
        cache(lambda form: book.add_format({"num_format": form or "General"})),
    )

    def write(row: int, column: int, cell: Any, form: int | str = 0) -> None:
        if isinstance(cell, str) and column in style.numeric and row:
            cell, form = _as_number(cell, style.decimal_comma) or (cell, form)
        if not (isinstance(cell, str) or _needs_text(cell)):
            sheet.write(row, column, cell, shown(form or FORMATS.get(type(cell), 0)))
        elif sheet.write_string(
            row, column, f"-{-cell}" if isinstance(cell, timedelta) else str(cell), shown(form)
        ):
            raise InputError(f"A workbook's cell holds {CELL_CHARACTERS:,} characters. Write CSV or Parquet.")

    sheet.freeze_panes(1, 0)
    for column, name in enumerate(style.header):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        write(0, column, name)
    n_rows = 1
    for batch in batches:
        if n_rows + batch.height > SHEET_ROWS:
            raise InputError(f"A sheet holds {SHEET_ROWS:,} rows. Write CSV or Parquet.")
        flat = pl.DataFrame([cells if cells.dtype == pl.Duration else as_flat(cells) for cells in batch])
        for row, (number, *cells) in enumerate(flat.iter_rows(), n_rows):
            originals = style.originals[number] if style.originals else ()
            for column, cell in enumerate(cells):
                if cell not in (None, ""):
                    write(row, column, *originals[column] if column < len(originals) else [cell])
        n_rows += batch.height


def _needs_text(cell: Any) -> bool:
    """Whether a workbook would lose some of a value, or show it as ####."""
    if isinstance(cell, int | Decimal):
        return len(str(cell).replace(".", "").strip("-0")) > DIGITS or abs(cell) >= 10**DIGITS
    if isinstance(cell, date):
        return cell.toordinal() < FIRST_DAY.toordinal() or getattr(cell, "tzinfo", None) is not None
    return isinstance(cell, timedelta) and cell < timedelta(0)


def _as_number(cell: str, decimal_comma: bool) -> tuple[float, str] | None:
    """A number and the format that shows it as it was written."""
    text = cell.strip().translate(str.maketrans(",.", ".,") if decimal_comma else {})
    match = PLAIN_NUMBER.fullmatch(text)
    if match is None or len(text.replace(".", "").lstrip("-0")) > DIGITS:
        return None
    return float(text), "0." + "0" * len(match[1]) if match[1] else "0"
