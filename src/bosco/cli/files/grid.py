"""`Grid`: a file's cells before anything is known about them.

Its frames have a column `ROW`, which numbers the rows from 1 as a spreadsheet does, and then the file's
columns, named by their positions: "0", "1" and so on.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

ROW = "\0row"  # no column of a file keeps this name, since `tidy_name` drops the first character
HEAD_ROWS = 200

Cells = list[str]


@dataclass(frozen=True)
class Grid:
    head: list[Cells]
    """The first rows as text, with "" for an empty cell."""
    below: Callable[[int, int], Iterator[pl.DataFrame]]
    """From a number of rows to pass over, and the table's width, to the remaining rows in batches."""
    description: str
    separator: str | None = None
    is_marked: bool = False
    """Text that a spreadsheet could decode unaided, and so could not if it came back as bare UTF-8."""


def numbered(frame: pl.DataFrame, rows_before: int) -> pl.DataFrame:
    frame.columns = list(map(str, range(frame.width)))
    return frame.with_row_index(ROW, offset=rows_before + 1)
