"""`Grid`: a file's cells before anything is known about them.

Its frames have a column `ROW`, which numbers the rows from 1 as a spreadsheet does, and then the file's
columns. Those are named by position, since Polars takes some names for patterns.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

ROW = "row"
HEAD_ROWS, HEAD_CELLS = 200, 100_000  # what is looked at to find the header
BATCH_CELLS = 4_000_000

Cells = list[str]
Originals = Mapping[int, Sequence[tuple[Any, int | str]]]
"""For each row of a sheet, each cell's value and number format. A built-in format goes by its number."""


@dataclass(frozen=True)
class Grid:
    head: list[Cells]
    """The first rows as text, with "" for an empty cell."""
    below: Callable[[int, int], Iterator[pl.DataFrame]]
    """From a number of rows to pass over, and the table's width, to the other rows that hold something."""
    description: str
    separator: str | None = None
    is_marked: bool = False
    """Text that a spreadsheet could decode unaided, and so could not if it came back as bare UTF-8."""
    merges: Sequence[tuple[range, range]] = ()
    """The rows and columns of each merged cell, from 0."""
    originals: Originals | None = None


def numbered(frame: pl.DataFrame, rows: Any) -> pl.DataFrame:
    frame.columns = list(map(str, range(frame.width)))
    return frame.insert_column(0, pl.Series(ROW, rows, pl.Int64))
