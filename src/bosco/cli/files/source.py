"""`Source`: the table in a file of any format, as batches of cells that are still as they were written."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW

BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Source:
    path: Path
    description: str
    names: list[str]
    header: list[str] | None  # the names as they were written
    separator: str | None
    frames: Iterator[pl.DataFrame]
    skip_rows: tuple[int, ...]
    is_marked: bool = False  # see `Grid`
    is_typed: bool = False  # Each column has a declared type, so digits that are text are so on purpose.

    def batches(self) -> Iterator[pl.DataFrame]:
        """At least one frame, each with `ROW` and then the columns. They can be taken once."""
        is_empty = True
        for frame in self.frames:
            frame.columns = [ROW, *self.names]
            if self.skip_rows:
                frame = frame.filter(~pl.col(ROW).is_in(self.skip_rows))
            if frame.height:
                is_empty = False
                yield frame
        if is_empty:
            raise InputError(f"{self.path} has no rows of data.")

    def whole(self) -> pl.DataFrame:
        return pl.concat(self.batches())
