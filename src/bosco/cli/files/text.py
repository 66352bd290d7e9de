"""CSV, TSV and columns lined up with spaces, read in batches with every cell as text."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardet
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import HEAD_ROWS, Cells, Grid, numbered
from bosco.cli.settings import FileSettings
from bosco.cli.terminal import notice
from bosco.table import counted

BATCH_CHARACTERS = 8_000_000
ENCODING_BYTES = 1 << 18
SNIFF_CHARACTERS = 30_000
LONGEST_CELL = 10_000_000
# A few accents cannot tell one old code page from another, so the rest are left to --encoding.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


def open_text(path: Path, settings: FileSettings, on_progress: Callable[[float], None]) -> Grid:
    csv.field_size_limit(LONGEST_CELL)
    encoding = settings.encoding or _detect_encoding(path)
    with _decoded(path, encoding) as file:
        separator = _named_separator(settings.separator) or _detect_separator(file)
    text = _Text(path, encoding, separator, settings.skip_rows, on_progress)
    with _decoded(path, encoding) as file:
        head = list(islice(text.records(file, 0), HEAD_ROWS + (settings.header or 0)))
    description = f"{encoding.upper()}, {SEPARATORS.get(separator, repr(separator))}-separated"
    return Grid(head, text.below, description, separator, is_marked=codecs.lookup(encoding).name != "utf-8")


def _detect_encoding(path: Path) -> str:
    """Judged on the first block that is more than ASCII, which may lie far down the file."""
    with path.open("rb") as file:
        first = file.read(ENCODING_BYTES)
        blocks = chain([first], iter(lambda: file.read(ENCODING_BYTES), b""))
        sample = next((block for block in blocks if not block.isascii()), first) + file.read(4)
    encoding = chardet.detect(sample, max_bytes=len(sample), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding, "
            "or save it as CSV, XLSX or Parquet."
        )
    return "utf-8" if encoding == "ascii" else encoding


@contextmanager
def _decoded(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        file = path.open(encoding=codec)
    except LookupError:
        raise InputError(f"--encoding {encoding} is not known. Try utf-8, utf-16 or cp1252.") from None
    try:
        with file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path} is not all {encoding} ({error}). Name its encoding with --encoding."
        ) from None


def _named_separator(name: str | None) -> str | None:
    separator = {word: mark for mark, word in SEPARATORS.items()}.get(name or "", name)
    separator = "\t" if separator == r"\t" else separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(
            f"--separator takes one ASCII character or one of: {', '.join(SEPARATORS.values())}."
        )
    return separator


def _detect_separator(file: TextIO) -> str:
    lines = [line for line in file.readlines(SNIFF_CHARACTERS) if line.strip()]
    sample = "".join(lines).replace("\0", "")[: 2 * SNIFF_CHARACTERS]
    unquoted = re.sub('"[^"]*"', '""', sample)
    marks = [mark for mark in ",;\t|" if mark in unquoted]
    is_plain = len(marks) <= 1 and all(mark in line for mark in marks for line in lines)
    separator = "".join(marks) if is_plain else _sniff(sample, marks)
    if separator in ("", "\t") and _lined_up(lines[len(lines) // 2 :], separator):
        return " "
    return separator or ","


def _sniff(sample: str, marks: list[str]) -> str:
    import clevercsv  # It takes a tenth of a second to load.

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=marks)
    return (dialect and dialect.delimiter) or ""


def _lined_up(lines: list[str], separator: str) -> bool:
    """Whether spaces part every line alike. Where there are tabs too, only runs of spaces are a sign."""
    if separator and not any(re.search(r"\S  +\S", line) for line in lines):
        return False
    widths = {len(re.findall(r'"[^"]*"|\S+', line)) for line in lines}
    return len(widths) == 1 and widths.pop() > lines[0].count("\t") + 1


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str
    separator: str
    skipped_rows: tuple[int, ...]
    on_progress: Callable[[float], None]

    def below(self, n_rows: int, width: int) -> Iterator[pl.DataFrame]:
        schema, size = dict.fromkeys(map(str, range(width)), pl.String), self.path.stat().st_size
        with _decoded(self.path, self.encoding) as file:
            n_rows = len(list(islice(self.records(file, 0), n_rows)))
            while block := file.read(BATCH_CHARACTERS) + file.readline():
                frame = self._read_regular(block, schema)
                if frame is None:
                    rows = self._fitted(self.records(io.StringIO(block), n_rows, file), n_rows, width)
                    frame = pl.DataFrame(rows, schema, orient="row").select(pl.all().replace("", None))
                self.on_progress(file.buffer.tell() / size)
                yield numbered(frame, n_rows)
                n_rows += frame.height

    def _read_regular(self, block: str, schema: dict[str, type[pl.String]]) -> pl.DataFrame | None:
        """Polars is many times faster than `csv`, but needs full rows, and quotes only round whole cells."""
        if self.separator == " ":
            return None
        block = bare = block if block.endswith("\n") else block + "\n"
        if '"' in block:
            shortened = pl.Series([block]).str.replace_all('(?:"[^"]*")+', '"')
            inside = rf"[^\n\x{ord(self.separator):02x}]"
            if block.count('"') % 2 or shortened.str.contains(f'{inside}"|"{inside}').item():
                return None
            bare = shortened.item()
        n_lines = bare.count("\n")
        if bare.count(self.separator) != n_lines * (len(schema) - 1):
            return None
        try:
            frame = pl.read_csv(block.encode(), has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:  # A long row made up for a short one.
            return None
        return frame if frame.height == n_lines else None

    def records(self, lines: Iterable[str], rows_before: int, more: Iterable[str] = ()) -> Iterator[Cells]:
        """The rows that start in `lines`. A quoted cell of the last one may run on into `more`."""
        lines, taken = iter(lines), list[str]()

        def feed() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line
            while taken and (line := next(iter(more), "")):
                taken.append(line)
                yield line

        row = rows_before + 1
        try:
            for cells in self._split(feed()):
                if len(taken) > 1:  # Either a cell of several lines, or a stray quote has swallowed rows.
                    list(self._split(taken, strict=True))
                elif self.separator != " " and '"' not in taken[0]:
                    # Split again, to keep the spaces that `csv` skips.
                    cells = taken[0].removesuffix("\n").split(self.separator)
                taken.clear()
                row += 1
                yield cells
        except csv.Error:
            raise InputError(f"Row {row} of {self.path} opens a quote that it never closes.") from None

    def _split(self, lines: Iterable[str], strict: bool = False) -> Iterator[Cells]:
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _fitted(self, records: Iterator[Cells], rows_before: int, width: int) -> list[Cells]:
        """The rows, each brought to the table's width."""
        rows, short = [], []
        for row, cells in enumerate(records, rows_before + 1):
            if len(cells) != width:
                if "".join(cells[width:]).strip() and row not in self.skipped_rows:
                    raise InputError(
                        f"Row {row} of {self.path} has {len(cells)} cells, but the table has "
                        f"{counted(width, 'column')}. Quote any cell that holds {self.separator!r}, "
                        f"name another separator with --separator, or pass --skip-rows {row}."
                    )
                if len(cells) < width and "".join(cells).strip():
                    short.append(row)
                cells = (cells + [""] * width)[:width]
            rows.append(cells)
        if short:
            notice(
                f"{counted(len(short), 'row')} of {self.path} had too few cells, first row {short[0]}. "
                "The last columns count as missing there."
            )
        return rows
