"""A sheet of an Excel workbook, with each column in the type that its cells have."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import openpyxl
import polars as pl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

# The public ways either hold every sheet in memory, or lose merged cells and fill in all the empty ones.
from openpyxl.worksheet._reader import WorkSheetParser

from bosco.cli.errors import InputError, listing, option, suggestion
from bosco.cli.files.grid import HEAD_CELLS, HEAD_ROWS, Cells, Grid, numbered
from bosco.cli.files.layout import has_names
from bosco.cli.settings import FileSettings
from bosco.data.spelling import LEVEL_GAPS

MOST_BYTES, MOST_CELLS, MOST_CHARACTERS = 1 << 30, 30_000_000, 200_000_000
_FIRST_OWN_FORMAT = 164
_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")  # how a workbook writes a control character
_EMPTY = None, 0


def open_workbook(
    path: Path, settings: FileSettings, expected: Collection[str], on_progress: Callable[[float], None]
) -> Grid:
    if not is_zipfile(path):
        raise InputError(
            f"{path} cannot be read as a workbook: it is cut short, has a password, or is in the old .xls "
            "format. Save it as XLSX with no password."
        )
    try:
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),
        ):  # of charts, styles and the like
            if sum(member.file_size for member in ZipFile(file).infolist()) > MOST_BYTES:
                raise _past_limit(f"{path} unpacks to more than {MOST_BYTES >> 20:,} MiB")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet = _Sheet(
                _choose(path, {one.title: one for one in book.worksheets}, settings, expected),
                None,
                on_progress,
            )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again as XLSX.") from None
    return Grid(
        sheet.head(settings), sheet.below, f"sheet {sheet.title!r}", merges=sheet.merges, originals=sheet.rows
    )


def _choose(path: Path, sheets: dict[str, Any], settings: FileSettings, expected: Collection[str]) -> Any:
    if settings.sheet is not None and settings.sheet not in sheets:
        raise InputError(
            f"{path} has no sheet {settings.sheet!r}. {suggestion(settings.sheet, list(sheets))}"
        )
    if settings.sheet is not None or len(sheets) == 1:
        return sheets[settings.sheet or next(iter(sheets))]
    heads = {
        name: _Sheet(one, HEAD_ROWS + (settings.header or 0)).head(settings) for name, one in sheets.items()
    }
    filled = [name for name, head in heads.items() if head] or list(sheets)[:1]
    name, *others = [name for name in filled if has_names(heads[name], expected)] or filled
    if others:
        raise InputError(
            f"{path} has several sheets that could hold the table: {listing([name, *others])}. "
            f"Choose one, as in {option('--sheet', name)}."
        )
    return sheets[name]


def _past_limit(what: str) -> InputError:
    return InputError(
        f"{what}, which is the limit for a workbook. Delete what is not the table, or save it as CSV."
    )


class _Sheet:
    def __init__(
        self, sheet: Any, n_rows: int | None, on_progress: Callable[[float], None] = lambda share: None
    ) -> None:
        book, self.title, self.width, self.n_characters = sheet.parent, sheet.title, 0, 0
        self.rows = dict[int, list[tuple[Any, int | str]]]()  # only those that hold something

        @cache
        def number_format(style: int) -> int | str:
            cell = ReadOnlyCell(sheet, 1, 1, None, style_id=style)
            return (
                cell.number_format
                if cell.style_array.numFmtId >= _FIRST_OWN_FORMAT
                else cell.style_array.numFmtId
            )

        @cache
        def is_clock(style: int) -> bool:
            form = ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format
            return ":" in form and not re.search("(?i)[dy]", form)

        with sheet._get_source() as xml:
            parser = WorkSheetParser(
                xml, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
            )
            for number, cells in parser.parse():
                if n_rows and number > n_rows:
                    break
                for cell in cells:
                    is_new_error = cell["data_type"] == "e" and cell["value"] not in LEVEL_GAPS
                    value = "#N/A" if is_new_error else cell["value"]
                    if type(value) is datetime and is_clock(cell["style_id"]):  # past 24 hours
                        value = timedelta(seconds=round(to_excel(value, book.epoch) * 86_400, 3))
                    if value is not None and (type(value) is not str or value.strip()):
                        self._put(number, cell["column"], value, number_format(cell["style_id"]))
                if not number % 1000:
                    on_progress(min(1, number / (sheet.max_row or 1)))
        merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
        self.merges = [
            (range(one.min_row - 1, one.max_row), range(one.min_col - 1, one.max_col)) for one in merged
        ]

    def _put(self, row: int, column: int, value: Any, number_format: int | str) -> None:
        cells = self.rows.setdefault(row, [])
        if column > len(cells):
            self.width = max(self.width, column)
            if row * self.width > MOST_CELLS:
                corner = f"{get_column_letter(self.width)}{row}"
                raise _past_limit(f"Sheet {self.title!r} reaches to {corner}, past {MOST_CELLS:,} cells")
            cells += [_EMPTY] * (column - len(cells))
        if type(value) is str:
            value, self.n_characters = (
                _CONTROL.sub(lambda found: chr(int(found[1], 16)), value),
                self.n_characters + len(value),
            )
            if self.n_characters > MOST_CHARACTERS:
                raise _past_limit(
                    f"Sheet {self.title!r} has more than {MOST_CHARACTERS:,} characters of text"
                )
        cells[column - 1] = value, number_format

    def _values(self, row: int) -> list[Any]:
        cells = self.rows.get(row, [])
        return [value for value, _ in cells] + [None] * (self.width - len(cells))

    def head(self, settings: FileSettings) -> list[Cells]:
        n_rows = min(HEAD_ROWS, 12 + HEAD_CELLS // (self.width or 1)) + (settings.header or 0)
        rows = range(1, 1 + max((row for row in self.rows if row <= n_rows), default=0))
        return [[_text(value) or "" for value in self._values(row)] for row in rows]

    def below(self, n_rows: int, _: int) -> Iterator[pl.DataFrame]:
        last = max(self.rows)
        for rows, columns in self.merges:  # a value that is merged downward is that of each of its rows
            first = self.rows.get(rows.start + 1, [])[columns.start : columns.start + 1]
            if rows.start >= n_rows and first not in ([], [_EMPTY]):
                for row in self.rows.keys() & range(rows.start + 2, min(rows.stop, last) + 1):
                    self._put(row, columns.start + 1, *first[0])
        if numbers := sorted(row for row in self.rows if row > n_rows):
            by_column = zip(*map(self._values, numbers), strict=True)
            yield numbered(
                pl.DataFrame([_column(str(at), cells) for at, cells in enumerate(by_column)]), numbers
            )


def _text(value: Any) -> str | None:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return None if value is None else str(value)


def _column(name: str, values: tuple[Any, ...]) -> pl.Series:
    """In the plainest type that holds its cells: 3 and not 3.0, a day and not its midnight."""
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        numbers = pl.Series(name, [value if value is None else float(value) for value in values])
        return numbers.cast(pl.Int64) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers
    if len(types) != 1:
        return pl.Series(name, map(_text, values), pl.String)
    cells = pl.Series(name, values)
    return cells.dt.date() if types == {datetime} and (cells.dt.truncate("1d") == cells).all() else cells
