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
class Block:
    """The scored splits of one `Candidates` that the tree's limits allow."""

    index: int
    name: str
    places: np.ndarray  # among the candidates
    condition: Callable[[int], Condition] | None  # None for a multiway split


class Conditions(Sequence[str]):
    """The `condition` column. There can be millions, so each is put into words when it is read."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks, self.starts = blocks, np.cumsum([0, *(len(block.places) for block in blocks)])
        self.replaced: dict[int, Condition] = {}

    def __len__(self) -> int:
        return int(self.starts[-1])

    def block(self, row: int) -> tuple[Block, int]:
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        return self.blocks[number], int(self.blocks[number].places[row - self.starts[number]])

    def by_block(self) -> Iterator[tuple[Block, slice]]:
        """Each block with its rows of the table."""
        return zip(self.blocks, starmap(slice, pairwise(self.starts.tolist())), strict=True)

    def condition(self, row: int) -> Condition | None:
        block, place = self.block(row)
        return self.replaced.get(row) or (block.condition(place) if block.condition else None)

    def words(self, row: int, wording: Wording) -> str:
        condition = self.condition(row)
        return wording.sentence(condition) if condition else f"a branch for each {self.block(row)[0].name}"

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
    """A long one prints each column's best split. The chosen split's arithmetic follows."""

    conditions: Conditions
    working: str

    def best_rows(self) -> list[int]:
        """Each column's best row, or its chosen one: that first, and then by gain."""
        ranks, best = np.where(self["chosen"], np.inf, self["gain"]), dict[int, int]()
        for block, rows in self.conditions.by_block():
            row = rows.start + int(ranks[rows].argmax())
            if ranks[row] > ranks[best.setdefault(block.index, row)]:
                best[block.index] = row
        return sorted(best.values(), key=lambda row: -ranks[row])

    def shown_rows(self) -> Sequence[int | None]:
        n_rows = len(self.conditions)
        return range(n_rows) if n_rows <= MOST_ROWS else self.best_rows()[:COLUMNS_SHOWN]

    def cell(self, name: str, row: int) -> str:
        if name == "condition":
            return self.conditions.words(row, Wording())
        if name == "threshold":
            asked = self.conditions.condition(row)
            if not isinstance(asked, Between):
                return ""
            return value_words(asked.column, asked.up_to or Threshold(np.inf))
        return "<--" * bool(self[name][row]) if name == "chosen" else super().cell(name, row)

    def footnote(self) -> str:
        if len(self.conditions) <= MOST_ROWS:
            return self.working
        shown = f"The best split of each of {len(self.shown_rows())} columns"
        return f"{shown}, from {len(self.conditions):,} in the table.\n\n{self.working}"
