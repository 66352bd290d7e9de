"""What the command line chose for one suite's run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    sides: list[str]
    trees: int
    threads: int
    repeats: int
    budget: float  # seconds after which a side takes no further turn at a row
    rows: int  # training rows of a generated table
    data: Path | None = None
    tables: list[str] | None = None  # None: all of them

    def wants(self, table: str) -> bool:
        return self.tables is None or table in self.tables

    def scaled_rows(self, multiple: float) -> int:
        """Training rows of a table that is this many times the usual generated one."""
        return max(20, round(multiple * self.rows))
