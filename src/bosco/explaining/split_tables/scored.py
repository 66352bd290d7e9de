"""`SplitTable`: a node's scored splits, of which only those that are read are put into words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from numbers import Integral
from typing import Any

import numpy as np

from bosco.explaining.display.wording import Wording, value_words
from bosco.model import Between, Condition, Threshold
from bosco.table import MOST_ROWS, Table

COLUMNS_SHOWN = 20


@dataclass(frozen=True)
class AllowedSplits:
    """One part of the table: the splits of one `Candidates` that the tree's limits allow."""

    index: int
    name: str
    places: np.ndarray  # among the candidates
    condition: Callable[[int], Condition] | None  # None for a multiway split


class Conditions(Sequence[str]):
    """The `condition` column. There can be millions, so each is put into words when it is read."""

    def __init__(self, parts: list[AllowedSplits]) -> None:
        self.parts, self.starts = parts, np.cumsum([0, *(len(part.places) for part in parts)])
        self.replaced: dict[int, Condition] = {}

    def __len__(self) -> int:
        return int(self.starts[-1])

    def locate(self, row: int) -> tuple[AllowedSplits, int]:
        """A row's part, and its place among that part's candidates."""
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        return self.parts[number], int(self.parts[number].places[row - self.starts[number]])

    def part_rows(self) -> Iterator[tuple[AllowedSplits, slice]]:
        """Each part with its rows of the table."""
        return zip(self.parts, starmap(slice, pairwise(self.starts.tolist())), strict=True)

    def condition(self, row: int) -> Condition | None:
        part, place = self.locate(row)
        return self.replaced.get(row) or (part.condition(place) if part.condition else None)

    def words(self, row: int, wording: Wording) -> str:
        condition = self.condition(row)
        return wording.sentence(condition) if condition else f"a branch for each {self.locate(row)[0].name}"

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, Integral):
            return self.words(range(len(self))[int(rows)], Wording(max_levels=None))
        picked = range(len(self))[rows] if isinstance(rows, slice) else np.arange(len(self))[rows].tolist()
        return np.array([self[row] for row in picked], object)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __eq__(self, other: object) -> Any:
        return self[:] == other

    def tolist(self) -> list[str]:
        return self[:].tolist()

    def __repr__(self) -> str:
        return repr(Table(condition=self))


class SplitTable(Table):
    """A long table prints only each column's best split. The chosen split's arithmetic follows."""

    conditions: Conditions
    working: str

    def best_rows(self) -> list[int]:
        """The best row of each column, from the highest gain down. The chosen row counts as best of all."""
        ranks, best = np.where(self["chosen"], np.inf, self["gain"]), dict[int, int]()
        for part, rows in self.conditions.part_rows():
            row = rows.start + int(ranks[rows].argmax())
            if ranks[row] > ranks[best.setdefault(part.index, row)]:
                best[part.index] = row
        return sorted(best.values(), key=lambda row: -ranks[row])

    def shown_rows(self) -> Sequence[int | None]:
        n_rows = len(self.conditions)
        return range(n_rows) if n_rows <= MOST_ROWS else self.best_rows()[:COLUMNS_SHOWN]

    def cell(self, name: str, row: int) -> str:
        if name == "condition":
            return self.conditions.words(row, Wording())
        if name == "threshold":
            condition = self.conditions.condition(row)
            if not isinstance(condition, Between):
                return ""
            return value_words(condition.column, condition.up_to or Threshold(np.inf))
        return "<--" * bool(self[name][row]) if name == "chosen" else super().cell(name, row)

    def footnote(self) -> str:
        if len(self.conditions) <= MOST_ROWS:
            return self.working
        shown = f"The best split of each of {len(self.shown_rows())} columns"
        return f"{shown}, from {len(self.conditions):,} in the table.\n\n{self.working}"
