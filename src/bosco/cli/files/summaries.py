"""Rows inside a table that are not data: totals, averages, and notes.

A summary row is known by its figures. Its label is only a hint, since "Average" may be a grade.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import TypeVar

import numpy as np
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW
from bosco.cli.files.omissions import NOTES, SUMMARIES
from bosco.cli.files.source import Source
from bosco.cli.files.sums import RunningSums, stand_out
from bosco.cli.settings import FileSettings
from bosco.data.spelling import BLANKS
from bosco.data.text.columns import contains, parse_plain
from bosco.data.text.names import find_names
from bosco.data.text.numbers import MARKS, parse_numbers

_WORDS = (
    "(sub|grand)?-?total(s|e|es|en)?|sums?|average|avg|mean|(zwischen|gesamt)?summe|(ins)?gesamt|durchschnitt"
    "|mittelwert|totaal|somme|moyenne|suma|soma|promedio|итого|合計|合计|小計|小计|总计|平均"
)
_HINT = rf"(?i)(^|[ (_-])({_WORDS})($|[ :.)])"
_ONLY_A_WORD = re.compile(rf"(?i)(grand |sub ?)?({_WORDS})\W*")
_STATISTIC = re.compile(r"(?i)(min(imum)?|max(imum)?|median|count|sd|st(an)?d(ard)?\W*(dev\w*)?)\W*")
MOST_FIGURES, LABEL_COLUMNS, SAMPLED_COLUMNS, SAMPLED_ROWS, LAST_ROWS, NEIGHBOURS = 12, 6, 60, 50, 3, 20
TRIES = 3  # a label whose rows have failed so much more often than they agreed is a level
Item = TypeVar("Item")


@dataclass
class _Record:
    """How the rows with one label have fared."""

    n_agreed: int = 0
    failed: list[int] = field(default_factory=list)
    are_unlike_data: bool = True  # all those that failed


class Sieve:
    """Takes a file's batches in order. A row labelled by one of the `levels` is data."""

    def __init__(
        self, source: Source, settings: FileSettings, expected: Collection[str], levels: Collection[object]
    ) -> None:
        self.source, self.settings = source, settings
        self.levels = {str(level).strip().casefold() for level in levels}
        needed = set(find_names(expected, source.names).values())
        self.needed = [at for at, name in enumerate(source.names) if name in needed]
        self.marks: dict[str, str] = {}  # the columns of figures, each with its decimal mark
        self.records = defaultdict[str, _Record](_Record)
        self.last_row, self.last_dropped = 0, -1

    def sift(self, batch: pl.DataFrame) -> pl.DataFrame:
        if not self.last_row:
            self.marks = self._find_figures(batch)
            self.sums = RunningSums(len(self.marks))
        rows, labels = batch[ROW].to_numpy(), self._find_labels(batch)
        figures = np.array([_numbers(batch[name], mark) for name, mark in self.marks.items()]).reshape(
            -1, len(rows)
        )
        previous = np.append(self.last_row or rows[0] - 1, rows[:-1])
        is_odd = stand_out(figures) | ((rows > previous + 1) & np.isnan(figures).all(axis=0))
        waiting = sorted({0, *labels, *np.flatnonzero(is_odd).tolist(), *range(len(rows))[-LAST_ROWS:]})
        n_added, dropped = 0, dict[int, tuple[str, str]]()
        while waiting:
            at = heappop(waiting)
            label, is_level = labels.get(at, ""), self._is_level(labels.get(at, ""))
            if at < n_added or rows[at] in self.settings.keep_rows or (is_level and not is_odd[at]):
                continue
            self.sums.add(figures[:, n_added:at])
            n_added = at
            if why := self._judge(batch, figures, at, "" if is_level else label, previous[at]):
                dropped[at], self.last_dropped, n_added = why, rows[at], at + 1
                heappush(waiting, min(at + 1, len(rows) - 1))
        self.sums.add(figures[:, n_added:])
        self.last_row = rows[-1]
        self._refuse_doubts()
        is_kept = np.ones(len(rows), bool)
        for at, (reason, label) in dropped.items():
            record = self.records.get(label, _Record())
            if is_odd[at] or record.n_agreed >= len(record.failed):  # or it is a level that agreed by chance
                self.source.omissions.add(reason, [int(rows[at])], label)
                is_kept[at] = False
        return batch if is_kept.all() else batch.filter(is_kept)

    def _judge(
        self, batch: pl.DataFrame, figures: np.ndarray, at: int, label: str, previous: int
    ) -> tuple[str, str] | None:
        """Why a row is not data, and what to call it."""
        follows = previous == self.last_dropped
        is_summary = self.sums.explain(figures[:, at], bool(label), follows)
        if not (is_summary or label or follows or np.isnan(figures[:, at]).all()):
            return None
        row, *cells = (str("" if cell is None else cell).strip() for cell in batch.row(at))
        first = next(filter(None, cells), "")
        is_new = first.casefold() not in self.levels
        if is_summary or (follows and is_new and _STATISTIC.fullmatch(first)):
            self.sums.end_group()
            self.records[label].n_agreed += 1
            return SUMMARIES, label or first
        is_lone = is_new and cells.count("") == len(cells) - 1 > 1 and np.isnan(figures[:, at]).all()
        is_useless = label and self.needed and not any(cells[at] not in ("", label) for at in self.needed)
        if is_useless or (is_lone and (follows or label or int(row) > previous + 1)):
            return NOTES, label or first
        if label:
            record, is_word = self.records[label], bool(_ONLY_A_WORD.fullmatch(label))
            record.failed.append(int(row))
            record.are_unlike_data &= is_word and _is_unlike_data(batch, figures, at, self.sums.largest)
        return None

    def _is_level(self, label: str) -> bool:
        return (
            label in self.records and len(self.records[label].failed) >= TRIES + self.records[label].n_agreed
        )

    def _refuse_doubts(self) -> None:
        for label, record in self.records.items():
            if record.failed and (record.are_unlike_data or record.n_agreed > len(record.failed)):
                row = record.failed[0]
                raise InputError(
                    f"Row {row} of {self.source.path} is labelled {label!r}, but its figures neither sum nor "
                    f"average the rows above it. Pass --skip-rows {row} to leave it out, or "
                    f"--keep-rows {row} if it is data."
                )

    def _find_figures(self, batch: pl.DataFrame) -> dict[str, str]:
        """Some of the columns that hold mostly numbers."""
        order = sorted(MARKS, reverse=self.source.separator != ";")
        order = [self.settings.decimal] if self.settings.decimal else order
        names = _evenly(batch.columns[1:], SAMPLED_COLUMNS)
        ends = batch[names].select(pl.col(pl.String, pl.Int64, pl.Float64))
        ends = pl.concat([ends.head(SAMPLED_ROWS), ends.tail(LAST_ROWS)])
        if not ends.width:
            return {}
        text, shape = pl.concat(ends.cast(pl.String).get_columns()), (ends.width, ends.height)
        counts = np.array([np.isfinite(_numbers(text, mark)).reshape(shape).sum(axis=1) for mark in order])
        holds_numbers = 2 * counts.max(axis=0) > contains(text, r"\S").reshape(shape).sum(axis=1)
        found = [(ends.columns[at], order[counts[:, at].argmax()]) for at in np.flatnonzero(holds_numbers)]
        return dict(_evenly(found, MOST_FIGURES))

    def _find_labels(self, batch: pl.DataFrame) -> dict[int, str]:
        """The rows whose label hints at a summary."""
        labels = dict[int, str]()
        for cells in map(batch.to_series, range(min(batch.width - 1, LABEL_COLUMNS), 0, -1)):
            if cells.dtype == pl.String and len(found := np.flatnonzero(contains(cells, _HINT))):
                texts = zip(found.tolist(), cells.gather(found).str.strip_chars(BLANKS), strict=True)
                labels |= {
                    at: text for at, text in texts if len(text) < 60 and text.casefold() not in self.levels
                }
        return labels


def _evenly(items: list[Item], most: int) -> list[Item]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _numbers(cells: pl.Series, mark: str) -> np.ndarray:
    is_text = cells.dtype == pl.String
    numbers = np.full(len(cells), np.nan) if is_text and mark == "comma" else parse_plain(cells).copy()
    if is_text and (unread := np.isnan(numbers)).any():
        numbers[unread] = parse_numbers(cells.filter(unread).str.strip_chars(BLANKS), mark)
    numbers[abs(numbers) > 1e100] = np.nan  # so that sums are finite
    return numbers


def _is_unlike_data(batch: pl.DataFrame, figures: np.ndarray, at: int, largest: np.ndarray) -> bool:
    """Whether a row has fewer cells than most around it, or a figure far beyond theirs and the `largest`."""
    near = [other for other in range(len(batch))[max(0, at - NEIGHBOURS) : at + NEIGHBOURS] if other != at]
    own, *sizes = (sum(cell not in (None, "") for cell in batch.row(row)) for row in (at, *near))
    largest = np.fmax.reduce(np.c_[abs(figures[:, near]), largest], axis=1)
    return bool((near and own < np.median(sizes)) or (abs(figures[:, at]) > 2 * largest).any())
