"""`ParquetTable`: a file or a folder of them, in ranges of rows that any machine can read one by one.

Files follow one another in the order of their paths. A subfolder such as `year=2024` adds a column.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from bosco.cli.errors import InputError, listing
from bosco.cli.files.grid import BATCH_CELLS, numbered
from bosco.cli.files.layout import column_names
from bosco.cli.files.source import Source

MAGIC = b"PAR1"
PANDAS_INDEX = re.compile(r"__index_level_\d+__")
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class RowRange:
    root: Path
    file: Path
    start: int  # in the file
    rows: range  # their numbers in the whole table, from 1
    schema: pl.Schema

    def read(self, wanted: list[str] | None = None) -> pl.DataFrame:
        """A frame like those of a `Grid`, with all the columns or those wanted."""
        with _reading(self.file):
            scan = _scan(self.root, self.file).slice(self.start, len(self.rows))
            frame = scan.select(pl.selectors.by_name(wanted or self.schema.names())).collect()
            dtypes = [self.schema[name] for name in frame.columns]
            frame = numbered(frame, self.rows)
            return frame.cast(
                {
                    str(at): own
                    for at, (own, read) in enumerate(zip(dtypes, frame.dtypes[1:], strict=True))
                    if own != read
                }
            )


@dataclass(frozen=True)
class ParquetTable:
    path: Path
    header: list[str]
    ranges: list[RowRange]
    n_rows: int

    def source(self, frames: Iterator[pl.DataFrame]) -> Source:
        return Source(self.path, "Parquet", column_names(self.header), self.header, frames)

    def frames(self, on_progress: Callable[[float], None]) -> Iterator[pl.DataFrame]:
        for row_range in self.ranges:
            on_progress(row_range.rows.start / self.n_rows)
            yield row_range.read()


def open_parquet(path: Path) -> ParquetTable:
    root = path.resolve()
    files = _find_files(root) if root.is_dir() else [root]
    if not files:
        raise InputError(f"{path} is a folder with no Parquet files in it.")
    blanks, lengths = list[pl.DataFrame](), list[int]()
    for file in files:
        with _reading(file):
            columns = _scan(root, file).collect_schema().items()
            blanks.append(pl.DataFrame(schema=[one for one in columns if not PANDAS_INDEX.fullmatch(one[0])]))
            lengths.append(_scan(root, file).select(pl.len()).collect().item())
        if odd := sorted(set(blanks[0].columns) ^ set(blanks[-1].columns)):
            raise InputError(
                f"{files[0]} and {file} must have the same columns, but only one has {listing(odd)}."
            )
    with _reading(path):
        schema = pl.concat(blanks, how="diagonal_relaxed").schema
    if not schema:
        raise InputError(f"{path} is empty.")
    step, ranges, n_rows = max(1000, BATCH_CELLS // len(schema)), [], 0
    for file, length in zip(files, lengths, strict=True):
        rows, n_rows = range(n_rows + 1, n_rows + 1 + length), n_rows + length
        ranges += [RowRange(root, file, at, rows[at : at + step], schema) for at in range(0, length, step)]
    return ParquetTable(path, schema.names(), ranges, n_rows)


def is_parquet(path: Path) -> bool:
    """It starts and ends with the same mark. One that is cut short is known by its name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return False
        file.seek(-len(MAGIC), os.SEEK_END)
        return file.read() == MAGIC or path.suffix.lower() == ".parquet"


def _find_files(root: Path) -> list[Path]:
    """Writers keep their own notes under names that start with a dot or an underscore."""

    def is_note(part: str) -> bool:
        return part.startswith((".", "_")) and "=" not in part

    found = [file for file in sorted(root.rglob("*")) if not any(map(is_note, file.relative_to(root).parts))]
    # By its name too, so that a damaged file is refused and not passed over.
    is_table = {file: file.suffix == ".parquet" or is_parquet(file) for file in found if file.is_file()}
    others = [file.name for file, is_one in is_table.items() if not is_one]
    if 0 < len(others) < len(is_table):
        warnings.warn(f"Passed over what is not Parquet in the folder: {listing(others)}.", stacklevel=1)
    return [file for file, is_one in is_table.items() if is_one]


def _scan(root: Path, file: Path) -> pl.LazyFrame:
    scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    pairs = (map(unquote, part.split("=", 1)) for part in file.relative_to(root).parts[:-1] if "=" in part)
    return scan.with_columns(
        pl.lit(None if value == NO_VALUE else value, pl.String).alias(name)
        for name, value in pairs
        if name not in scan.collect_schema()
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from None
