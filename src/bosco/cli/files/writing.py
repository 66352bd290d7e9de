"""Writing files: whole or not at all, and tables batch by batch."""

import codecs
import io
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl

from bosco.atomic_writes import write_atomically
from bosco.cli.errors import InputError
from bosco.cli.terminal import notice
from bosco.table import counted

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# What a spreadsheet would run. A sign is harmless with no call behind it: "-5", "+ve", "+1 (555) 0100".
FORMULA = r"(?s)^\s*(?:=.|[-+@].*\pL.*[(!|])"
PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")


@dataclass(frozen=True)
class Style:
    """What the output keeps of the input's manner."""

    header: list[str]
    separator: str = ","
    decimal_comma: bool = False
    byte_order_mark: bool = False
    numeric: frozenset[str] = frozenset()  # columns of text whose numbers are numbers in a workbook


def write_bytes(content: bytes, path: Path | None) -> None:
    """To the file, or else to standard output."""
    if path is None:
        sys.stdout.buffer.write(content)
        return
    with write_atomically(path) as file:
        file.write(content)


def write_table(batches: Iterable[pl.DataFrame], path: Path | None, style: Style) -> None:
    """In the format that the name's ending asks for. With no path, as CSV on standard output."""
    if path is None:
        _write_text(batches, sys.stdout.buffer, style.separator, style)
        return
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"The name {path} must end in one of {', '.join(TABLE_SUFFIXES)}.")
    with write_atomically(path) as file:
        if suffix == ".parquet":
            _write_parquet(batches, file, path)
        elif suffix == ".xlsx":
            _write_workbook(batches, file, style)
        else:
            file.write(codecs.BOM_UTF8 if style.byte_order_mark else b"")
            _write_text(batches, file, "\t" if suffix == ".tsv" else style.separator, style)


def _write_text(batches: Iterable[pl.DataFrame], file: IO[bytes], separator: str, style: Style) -> None:
    n_formulas = 0

    def write(columns: Iterable[pl.Series]) -> None:
        nonlocal n_formulas
        frame = pl.DataFrame(list(columns))
        is_formula = frame.select(pl.col(pl.String).str.contains(FORMULA).fill_null(False))
        for marks in filter(pl.Series.any, is_formula):
            # CSV has no types, so an apostrophe is the only way to keep "=1+1" as text in a spreadsheet.
            cells = frame[marks.name]
            frame = frame.with_columns(("'" + cells).zip_with(marks, cells).alias(marks.name))
            n_formulas += int(marks.sum())
        if file.isatty():
            frame = frame.with_columns(pl.col(pl.String).str.replace_all(r"[\p{Cc}&&[^\n\t]]", "\ufffd"))
        frame.write_csv(
            buffer := io.BytesIO(),
            include_header=False,
            time_format="%T%.f",
            separator=separator,
            decimal_comma=style.decimal_comma,
        )
        file.write(buffer.getbuffer())

    for index, batch in enumerate(batches):
        if index == 0:
            names = zip(batch.columns, style.header, strict=True)
            write(pl.Series(name, [written or None], pl.String) for name, written in names)
        write(map(_flat, batch))
    if n_formulas:
        notice(
            f"Put an apostrophe before {counted(n_formulas, 'cell')} that a spreadsheet would run as a "
            "formula. XLSX and Parquet keep such text as it is."
        )


def _flat(cells: pl.Series) -> pl.Series:
    """Types that only Parquet has, as text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        return pl.Series(
            cells.name, [cell if cell is None else str(cell) for cell in cells.to_list()], pl.String
        )
    return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells


def _write_parquet(batches: Iterable[pl.DataFrame], file: IO[bytes], beside: Path) -> None:
    """Polars cannot append to a file, but it can stream parts into one."""
    with TemporaryDirectory(dir=beside.parent, prefix=".bosco-") as folder:
        parts = []
        for index, batch in enumerate(batches):
            parts.append(Path(folder, f"{index}.parquet"))
            batch.write_parquet(parts[-1], compression="lz4", statistics=False)
        pl.scan_parquet(parts, glob=False).sink_parquet(file)


def _write_workbook(batches: Iterable[pl.DataFrame], file: IO[bytes], style: Style) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet, formats = book.add_worksheet("Predictions"), dict[str, Any]()

        def write(row: int, column: int, cell: Any, shown_as: str, is_numeric: bool) -> None:
            if isinstance(cell, str) and is_numeric:
                cell, shown_as = _as_number(cell, style.decimal_comma)
            if isinstance(cell, int) and abs(cell) >= 10**15:  # A workbook keeps 15 digits.
                cell = str(cell)
            if not isinstance(cell, str):
                if shown_as not in formats:
                    formats[shown_as] = book.add_format({"num_format": shown_as})
                sheet.write(row, column, cell, formats[shown_as])
            elif sheet.write_string(row, column, cell):
                raise InputError(
                    f"A workbook's cell holds {CELL_CHARACTERS:,} characters. Write CSV or Parquet."
                )

        sheet.freeze_panes(1, 0)
        n_rows = 1
        for batch in batches:
            if n_rows + batch.height > SHEET_ROWS or batch.width > SHEET_COLUMNS:
                raise InputError(
                    f"A sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns. Write CSV or Parquet."
                )
            for column, name in enumerate(style.header if n_rows == 1 else ()):
                sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
                write(0, column, name, "General", False)
            manners = [(_number_format(cells.dtype), cells.name in style.numeric) for cells in batch]
            for row, cells in enumerate(pl.DataFrame(list(map(_flat, batch))).iter_rows(), n_rows):
                for column, cell in enumerate(cells):
                    if cell is not None:
                        write(row, column, cell, *manners[column])
            n_rows += batch.height


def _number_format(dtype: pl.DataType) -> str:
    formats = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm", pl.Time: "hh:mm:ss"}
    return formats.get(dtype.base_type(), "General")


def _as_number(cell: str, decimal_comma: bool) -> tuple[str | float, str]:
    """A number and the format that shows it as it was written, or else the text."""
    text = cell.strip().translate(str.maketrans(",.", ".,") if decimal_comma else {})
    match = PLAIN_NUMBER.fullmatch(text)
    if match is None or len(text.replace(".", "").lstrip("-0")) > 15:
        return cell, "General"
    return float(text), "0." + "0" * len(match[1]) if match[1] else "0"
