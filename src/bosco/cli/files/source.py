"""`Source`: the table in a file of any format, as batches of cells that are still as they were written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import Grid
from bosco.cli.files.omissions import Omissions

MOST_COLUMNS = 100_000


@dataclass(frozen=True)
class Source:
    path: Path
    description: str
    names: list[str]
    header: list[str] | None  # the names as they were written
    frames: Iterator[pl.DataFrame]
    omissions: Omissions = field(default_factory=Omissions)
    grid: Grid | None = None  # None for Parquet, whose columns have declared types

    def __post_init__(self) -> None:
        if len(self.names) > MOST_COLUMNS:
            raise InputError(
                f"{self.path} has {len(self.names):,} columns, and the limit is {MOST_COLUMNS:,}."
            )

    @property
    def separator(self) -> str | None:
        return self.grid.separator if self.grid else None

    def batches(self) -> Iterator[pl.DataFrame]:
        """At least one frame, like those of a `Grid`. They can be taken once."""
        is_empty = True
        for frame in filter(len, self.frames):
            is_empty = False
            yield frame
        if is_empty:
            raise InputError(f"{self.path} has no rows of data.")

    def whole(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    def columns(self, batch: pl.DataFrame) -> dict[str, pl.Series]:
        return dict(zip(self.names, batch.get_columns()[1:], strict=True))
