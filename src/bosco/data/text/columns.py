"""Many columns of text at once: a call to Polars costs as much as thousands of cells."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from bosco.data.cells import Cells
from bosco.data.spelling import BLANKS


def evaluate(expression: pl.Expr, cells: pl.Series) -> pl.Series:
    """An expression of `pl.first()`. Unlike a method of the series, it uses every core."""
    return cells.to_frame("cell").lazy().select(expression).collect(engine="streaming").to_series()


def contains(text: pl.Series, pattern: str) -> np.ndarray:
    return evaluate(pl.first().str.contains(pattern).fill_null(False), text).to_numpy()


def parse_plain(text: pl.Series) -> np.ndarray:
    """Numbers as programs read them, with NaN for other text."""
    return evaluate(pl.first().cast(pl.Float64, strict=False), text).to_numpy()


def is_among(text: pl.Series, words: Collection[str]) -> np.ndarray:
    return text.is_in(list(words)).to_numpy()


def parse_where(mask: np.ndarray, text: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> np.ndarray:
    """The numbers that `parse` gives for some of the cells, and NaN for the others."""
    numbers = np.full(len(text), np.nan)
    if mask.any():
        numbers[mask] = parse(text.filter(mask)).to_numpy()
    return numbers


def any_cell(columns: Sequence[pl.Series], pattern: str) -> np.ndarray:
    """For each of some equally long columns, whether a cell has the pattern, and is not one character."""
    if not columns:
        return np.zeros(0, bool)
    cells = pl.concat(columns)
    is_long = (cells.str.len_bytes() != 1).fill_null(False)  # tables of 0 and 1 are common, and large
    owners = is_long.arg_true().filter(contains(cells.filter(is_long), pattern)).to_numpy() // len(columns[0])
    return np.bincount(owners, minlength=len(columns)) > 0


def cast_plain(
    columns: Sequence[pl.Series], gaps: Collection[str]
) -> tuple[np.ndarray, np.ndarray, pl.Series]:
    """Columns x rows as numbers; which columns hold only plain numbers and gaps; and all other cells."""
    cells = pl.concat(columns)
    numbers = parse_plain(cells)
    unread = np.flatnonzero(np.isnan(numbers))
    words, owners = cells.gather(unread).fill_null(""), unread // len(columns[0])
    is_plain = np.bincount(owners[~is_among(words, gaps)], minlength=len(columns)) == 0
    return numbers.reshape(len(columns), -1), is_plain, words


@dataclass(frozen=True)
class _Pool:
    """The different cells of several columns, and what has been worked out from them."""

    written: pl.Series
    trimmed: pl.Series
    results: dict[tuple[Any, ...], np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class TextColumn:
    """A column's different cells. Masks and values that it takes and gives have an entry for each."""

    pool: _Pool
    places: np.ndarray  # in the pool
    counts: np.ndarray
    codes: np.ndarray  # for each row: which cell it has, or -1

    def each(self, work: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """`work(trimmed cells, *arguments)`, which is done once for all the columns of the pool."""
        if (key := (work, *arguments)) not in self.pool.results:
            self.pool.results[key] = work(self.pool.trimmed, *arguments)
        return self.pool.results[key][self.places]

    def matches(self, pattern: str) -> np.ndarray:
        return self.each(contains, pattern)

    def without(self, gaps: frozenset[str]) -> "TextColumn":
        keep = ~self.each(is_among, gaps)
        if keep.all():
            return self
        codes = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)[self.codes]
        return replace(self, places=self.places[keep], counts=self.counts[keep], codes=codes)

    def texts(self, mask: np.ndarray | slice = slice(None)) -> list[str]:
        """Some cells, trimmed."""
        return self.pool.trimmed.gather(places).to_list() if len(places := self.places[mask]) else []

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return np.append(values, np.nan)[self.codes]

    def first_row(self, mask: np.ndarray) -> int:
        return int(np.append(mask, False)[self.codes].argmax())

    def as_written(self) -> Cells:
        return Cells("category", self.codes, self.pool.written.gather(self.places).to_list())


def code_columns(columns: Sequence[pl.Series]) -> list[TextColumn]:
    """Equally long columns of text, in one pool. A null is an empty cell."""
    if not columns:
        return []
    cells = pl.concat(columns).fill_null("")
    written = cells.unique()
    pool, coded = _Pool(written, written.str.strip_chars(BLANKS)), []
    positions = np.empty(len(written), np.int32)
    for own in (
        cells.cast(pl.Enum(written)).to_physical().to_numpy().astype(np.int32).reshape(len(columns), -1)
    ):
        places, counts = np.unique(own, return_counts=True)
        positions[places] = np.arange(len(places))
        coded.append(TextColumn(pool, places, counts, positions[own]))
    return coded
