"""Writing files: whole or not at all, and tables batch by batch."""

import codecs
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import polars as pl

from bosco.atomic_writes import write_atomically
from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW
from bosco.cli.files.output import Style, as_flat
from bosco.cli.terminal import notice
from bosco.data.text.columns import any_cell, contains
from bosco.table import counted

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")
# What a spreadsheet would run: "=", or a sign before a call or a link. "-5 kg (est.)" has neither.
_CALL = r"""\pL[\pL\pN_.]*(?:\(|\s+\((?:\s*\)|.*["&]|\s*\$?[A-Za-z]{1,3}\$?\d))"""
FORMULA = rf"""(?s)^\s*(?:=.|[-+@].*(?:{_CALL}|\|.*!|['\]\w]!\$?\w))"""


def write_bytes(content: bytes, path: Path | None) -> None:
    """To the file, or else to standard output."""
    if path is None:
        sys.stdout.buffer.write(content)
        return
    with write_atomically(path) as file:
        file.write(content)


def write_table(batches: Iterable[pl.DataFrame], path: Path | None, style: Style) -> None:
    """A `Grid`'s frames, in the format that the name asks for. With no path, as CSV on standard output."""
    if path is None:
        _write_text(batches, sys.stdout.buffer, style.separator, style)
        return
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"The name {path} must end in one of {', '.join(TABLE_SUFFIXES)}.")
    with write_atomically(path) as file:
        if suffix == ".parquet":
            _write_parquet(batches, file, path, style)
        elif suffix == ".xlsx":
            from bosco.cli.files.sheets import write_sheet

            write_sheet(batches, file, path, style)
        else:
            file.write(codecs.BOM_UTF8 if style.byte_order_mark else b"")
            _write_text(batches, file, "\t" if suffix == ".tsv" else style.separator, style)


def _write_text(batches: Iterable[pl.DataFrame], file: IO[bytes], separator: str, style: Style) -> None:
    n_formulas, is_terminal = 0, file.isatty()

    def for_text(cells: pl.Series) -> pl.Series:
        nonlocal n_formulas
        # CSV has no types, so an apostrophe is the only way to keep "=1+1" as text in a spreadsheet.
        if (is_formula := contains(cells, FORMULA)).any():
            cells, n_formulas = (
                ("'" + cells).zip_with(pl.Series(is_formula), cells),
                n_formulas + is_formula.sum(),
            )
        cells = cells.str.replace_all(r"[\p{Cc}&&[^\n\t]]", "\ufffd") if is_terminal else cells
        return cells.set(cells == "", None)  # or Polars writes two quotes

    def write(columns: list[pl.Series]) -> None:
        frame = pl.DataFrame({str(at): cells for at, cells in enumerate(columns)})
        buffer, comma = io.BytesIO(), style.decimal_comma
        frame.write_csv(
            buffer, include_header=False, time_format="%T%.f", separator=separator, decimal_comma=comma
        )
        file.write(buffer.getbuffer())

    for index, batch in enumerate(batches):
        if index == 0:
            names = for_text(pl.Series(style.header, dtype=pl.String))
            write([names.slice(at, 1) for at in range(len(names))])
        columns = list(map(as_flat, batch.get_columns()[1:]))
        texts = [at for at, cells in enumerate(columns) if isinstance(cells.dtype, pl.String)]
        for at in np.array(texts, int)[
            any_cell([columns[at] for at in texts], rf"^$|{FORMULA}") | is_terminal
        ]:
            columns[at] = for_text(columns[at])
        write(columns)
    if n_formulas:
        notice(
            f"Put an apostrophe before {counted(n_formulas, 'cell')} that a spreadsheet would run as a "
            "formula. XLSX and Parquet keep such text as it is."
        )


def _write_parquet(batches: Iterable[pl.DataFrame], file: IO[bytes], path: Path, style: Style) -> None:
    """Polars cannot append to a file, but it can stream parts into one."""
    with TemporaryDirectory(dir=path.parent, prefix=".bosco-") as folder:
        parts = []
        try:
            for index, batch in enumerate(batches):
                parts.append(Path(folder, f"{index}.parquet"))
                batch = batch.drop(ROW).with_columns(pl.nth(range(style.n_untyped)).replace("", None))
                batch.columns = style.names
                batch.write_parquet(parts[-1], compression="lz4", statistics=False)
            pl.scan_parquet(parts, glob=False).sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot write {path}: {str(error).splitlines()[0]}") from None
