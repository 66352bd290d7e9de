"""Text files, read in batches with every cell as text.

The standard library's reader undoes the quotes. Polars' refuses a quote inside a cell, as in `5" nail`.
DuckDB's drops empty rows, which loses the rows' numbers, and takes seconds on thousands of columns.
"""

import codecs
import csv
import io
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.dialect import find_dialect
from bosco.cli.files.grid import HEAD_ROWS, Grid, numbered
from bosco.cli.settings import SEPARATORS, FileSettings
from bosco.cli.terminal import notice
from bosco.data.text.columns import contains, evaluate
from bosco.table import counted

BATCH_CHARACTERS, SAMPLE_CHARACTERS, FEWEST_LINES = 8_000_000, 200_000, 12
WIDE_BATCHES = 4  # times as large where a batch has more columns than rows, since each column costs time
ENCODING_BYTES = 1 << 18
LONGEST_ROW = 10_000_000
# A few accents cannot tell one old code page from another, so the rest are left to --encoding.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def open_text(
    path: Path, settings: FileSettings, expected: Collection[str], on_progress: Callable[[float], None]
) -> Grid:
    csv.field_size_limit(LONGEST_ROW)
    encoding = settings.encoding or _detect_encoding(path)
    lines = _lines(path, encoding, on_progress)
    sample = list(islice(lines, FEWEST_LINES))
    sample += islice(lines, min(HEAD_ROWS, SAMPLE_CHARACTERS // max(map(len, ["\n", *sample]))))
    dialect = find_dialect(sample, settings, expected)
    rows = dialect.rows(chain(sample, lines))
    head = _take(path, rows, 0, len(sample) + (settings.header or 0))

    def below(n_rows: int, width: int) -> Iterator[pl.DataFrame]:
        return _frames(path, chain(head[n_rows:], rows), n_rows, width, settings)

    word = {mark: word for word, mark in SEPARATORS.items()}.get(dialect.separator, repr(dialect.separator))
    description, is_marked = f"{encoding.upper()}, {word}-separated", codecs.lookup(encoding).name != "utf-8"
    return Grid([row.split("\0") for row in head], below, description, dialect.separator, is_marked)


def _detect_encoding(path: Path) -> str:
    """Judged on the first block that is more than ASCII, which may lie far down the file."""
    with path.open("rb") as file:
        blocks = chain([first := file.read(ENCODING_BYTES)], iter(lambda: file.read(ENCODING_BYTES), b""))
        sample = next((block for block in blocks if not block.isascii()), first) + file.read(4)
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    import chardet  # It takes as long to load as a small table takes to fit.

    encoding = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding, "
            "or save it as CSV, XLSX or Parquet."
        )
    return "utf-8" if encoding == "ascii" else encoding


def _lines(path: Path, encoding: str, on_progress: Callable[[float], None]) -> Iterator[str]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with path.open("rb") as raw, io.TextIOWrapper(raw, codec, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_ROW), ""), 1):
                if len(line) == LONGEST_ROW:
                    raise _too_long(f"Line {number} of {path}")
                if not number % 1000:
                    on_progress(raw.tell() / path.stat().st_size)
                yield line.replace("\0", "")
    except LookupError:
        raise InputError(f"--encoding {encoding} is not known. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not all {encoding} ({error}). Name its encoding with --encoding."
        ) from None


def _too_long(what: str) -> InputError:
    return InputError(f"{what} is too long: a cell or a row may have {LONGEST_ROW:,} characters.")


def _take(path: Path, rows: Iterator[str], n_before: int, count: int) -> list[str]:
    taken = list[str]()
    try:
        taken.extend(islice(rows, count))
    except csv.Error as error:
        row = f"Row {n_before + len(taken) + 1} of {path}"
        if "limit" in str(error):
            raise _too_long(f"{row} opens a quote, and the text up to the next one") from None
        raise InputError(
            f"{row} opens a quote that does not close at the end of a cell. Correct it or, if the file "
            "quotes in another way, pass --quote none, single or double."
        ) from None
    return taken


def _frames(
    path: Path, rows: Iterator[str], n_before: int, width: int, settings: FileSettings
) -> Iterator[pl.DataFrame]:
    def take_batch(n_before: int) -> list[str]:
        batch, size = list[str](), 0
        while size < BATCH_CHARACTERS * (WIDE_BATCHES if len(batch) < width else 1):
            if not (more := _take(path, rows, n_before + len(batch), 1 + min(len(batch) // 8, 1000))):
                break
            batch += more
            size += max(sum(map(len, more)), len(more) * width)
        return batch

    short = list[int]()
    with ThreadPoolExecutor(1) as parser:  # It parses one batch while Polars and the model work on the last.
        batch = take_batch(n_before)
        while batch:
            coming, lines = parser.submit(take_batch, n_before + len(batch)), pl.Series(batch)
            is_filled = contains(lines, r"[^\x00\s\x1a]")
            numbers = n_before + 1 + np.flatnonzero(is_filled)
            cells = evaluate(pl.first().str.split("\0"), lines.filter(is_filled))
            if (odd := np.flatnonzero(cells.list.len().to_numpy() != width)).size:
                for row, own in zip(numbers[odd].tolist(), cells.gather(odd).to_list(), strict=True):
                    if "".join(own[width:]).strip() and row not in settings.skip_rows:
                        raise _too_wide(f"Row {row} of {path} has {len(own)} cells", row, width)
                    short += [row] * (1 < len(own) < width)
                cells = evaluate(pl.first().list.concat(pl.lit([""] * width)).list.head(width), cells)
            if len(numbers):
                yield numbered(
                    evaluate(pl.first().list.to_array(width), cells).arr.to_struct().struct.unnest(), numbers
                )
            n_before, batch = n_before + len(batch), coming.result()
    if short:
        notice(
            f"{counted(len(short), 'row')} of {path} had too few cells, first row {short[0]}. "
            "The last columns count as missing there."
        )


def _too_wide(what: str, row: int, width: int) -> InputError:
    return InputError(
        f"{what}, but the table has {counted(width, 'column')}. Quote any cell that holds the separator, "
        f"name another with --separator, or pass --skip-rows {row}."
    )
