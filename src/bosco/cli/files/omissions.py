"""`Omissions`: the rows of a file that hold something and are not used, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from bosco.cli.errors import NAMES_SHOWN
from bosco.cli.files.grid import ROW
from bosco.cli.terminal import notice
from bosco.table import counted

TITLES, SKIPPED, NOTES = "above the table", "named by --skip-rows", "holding only a note"
SUMMARIES = "summing up the rows above"
_KEEP = " To keep one, pass --keep-rows."
_ADVICE = {TITLES: " If that is wrong, name the header's row with --header.", SUMMARIES: _KEEP, NOTES: _KEEP}


@dataclass(frozen=True)
class Omissions:
    by_reason: dict[str, dict[int, str]] = field(default_factory=dict)  # each row has a label, or ""

    def add(self, reason: str, rows: Iterable[int], label: str = "") -> None:
        for row in rows:
            self.by_reason.setdefault(reason, {})[row] = label.strip()[:60]

    def drop(self, reason: str, batch: pl.DataFrame, mask: pl.Series) -> pl.DataFrame:
        """The batch without the rows of a mask."""
        self.add(reason, batch[ROW].filter(mask))
        return batch.filter(~mask) if mask.any() else batch

    def sentences(self, most_rows: int) -> Iterator[tuple[str, str]]:
        """Each reason, and the sentence that names its rows."""
        for reason, rows in self.by_reason.items():
            named = [
                f"{row} ({label!r})" if label else str(row) for row, label in islice(rows.items(), most_rows)
            ]
            more = f" and {len(rows) - most_rows:,} more" * (len(rows) > most_rows)
            which = f"row{'s' * (len(rows) > 1)} {', '.join(named)}{more}"
            yield reason, f"Set aside {counted(len(rows), 'row')} {reason}: {which}."

    def tell(self) -> None:
        for reason, sentence in self.sentences(NAMES_SHOWN):
            if reason != SKIPPED:
                notice(sentence + _ADVICE.get(reason, ""))
