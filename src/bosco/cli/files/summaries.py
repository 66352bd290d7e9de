"""Rows inside a table that are not data: totals, averages, and notes.

A summary row is known by its figures. Its label is only a hint, since "Average" may be a grade.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from heapq import heappop, heappush
from statistics import median_high
from typing import TypeVar

import numpy as np
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.files.grid import ROW
from bosco.cli.files.omissions import NOTES, SUMMARIES
from bosco.cli.files.source import Source
from bosco.cli.files.sums import RunningSums, may_be_sums
from bosco.cli.settings import FileSettings
from bosco.data.spelling import BLANKS
from bosco.data.text.columns import contains, parse_plain
from bosco.data.text.names import find_names
from bosco.data.text.numbers import MARKS, parse_numbers

_WORDS = (
    "(sub|grand)?-?total(s|e|es|en)?|sums?|average|avg|mean|(zwischen|gesamt)?summe|(ins)?gesamt|durchschnitt"
    "|mittelwert|totaal|somme|moyenne|suma|soma|promedio|итого|合計|合计|小計|小计|总计|平均"
)
_STATISTICS = r"min(imum)?|max(imum)?|median|count|sd|st(an)?d(ard)?[ .]*(dev[a-z]*)?"
_HINT = rf"(?i)(^|[ (_-])({_WORDS})($|[ :.)])|^ *({_STATISTICS})[ :.]*$"
_WORD = re.compile(rf"(?i)\b(grand |sub )?({_WORDS})\b")
_ONLY_A_WORD, _STATISTIC = re.compile(rf"{_WORD.pattern}\W*"), re.compile(rf"(?i)({_STATISTICS})\W*")
# By the kind of label: how rarely an ordinary row may agree as well as a summary does.
CHANCES = {"clear": 0.01, "vague": 1e-4, "none": 3e-5}
MOST_FIGURES, LABEL_COLUMNS, SAMPLED_COLUMNS, SAMPLED_ROWS, LAST_ROWS, NEIGHBOURS = 12, 6, 60, 50, 3, 10
TRIES = 3  # a label whose rows have failed so much more often than they agreed is a level
Item = TypeVar("Item")


@dataclass
class _Record:
    """How the rows with one label have fared."""

    n_agreed: int = 0
    failed: list[int] = field(default_factory=list)
    are_unlike_data: bool = True  # all those that failed

    @property
    def is_level(self) -> bool:
        return len(self.failed) >= TRIES + self.n_agreed


@dataclass(frozen=True)
class _Batch:
    frame: pl.DataFrame
    figures: np.ndarray
    labels: dict[int, str]  # of the rows whose label hints at a summary

    def cells(self, at: int) -> list[str]:
        return [str("" if cell is None else cell).strip() for cell in self.frame.row(at)[1:]]

    def has_fewer_cells(self, at: int) -> bool:
        near = range(len(self.frame))[max(0, at - NEIGHBOURS) : at + NEIGHBOURS]
        return self.cells(at).count("") > median_high(self.cells(other).count("") for other in near)


class Sieve:
    """Takes a file's batches in order. A row labelled by one of the `levels` is data."""

    def __init__(
        self, source: Source, settings: FileSettings, expected: Collection[str], levels: Collection[object]
    ) -> None:
        self.source, self.settings = source, settings
        self.levels = {str(level).strip().casefold() for level in levels}
        needed = set(find_names(expected, source.names).values())
        self.needed = [at for at, name in enumerate(source.names) if name in needed]
        self.records = defaultdict[str, _Record](_Record)
        self.last_row, self.last_dropped = 0, -1

    def sift(self, frame: pl.DataFrame) -> pl.DataFrame:
        batch, rows = self._read(frame), frame[ROW].to_numpy()
        previous = np.append(self.last_row or rows[0] - 1, rows[:-1])
        is_odd = may_be_sums(batch.figures) | ((rows > previous + 1) & np.isnan(batch.figures).all(axis=0))
        places = range(len(rows))
        waiting = sorted({*places[:2], *batch.labels, *np.flatnonzero(is_odd).tolist(), *places[-LAST_ROWS:]})
        n_added, dropped = 0, dict[int, tuple[str, str]]()
        while waiting:
            at = heappop(waiting)
            is_level = at in batch.labels and self.records[batch.labels[at]].is_level
            if at < n_added or rows[at] in self.settings.keep_rows or (is_level and not is_odd[at]):
                continue
            self.sums.add(batch.figures[:, n_added:at])
            n_added = at
            if why := self._judge(batch, at, "" if is_level else batch.labels.get(at, ""), previous[at]):
                dropped[at], self.last_dropped, n_added = why, rows[at], at + 1
                heappush(waiting, min(at + 1, len(rows) - 1))
        self.sums.add(batch.figures[:, n_added:])
        self.last_row, is_kept = rows[-1], np.ones(len(rows), bool)
        self._refuse_doubts()
        for at, (reason, label) in dropped.items():
            if self.records[label].n_agreed >= len(self.records[label].failed):  # or a level agreed by chance
                self.source.omissions.add(reason, [int(rows[at])], label)
                is_kept[at] = False
        return frame if is_kept.all() else frame.filter(is_kept)

    def _read(self, frame: pl.DataFrame) -> _Batch:
        if not self.last_row:
            self.marks = self._find_figures(frame)
        figures = np.array([_numbers(frame[name], mark) for name, mark in self.marks.items()])
        batch = _Batch(frame, figures.reshape(-1, len(frame)), self._find_labels(frame))
        if not self.last_row:
            self.sums, self.largest = RunningSums(batch.figures), np.full(len(self.marks), np.nan)
        unlabelled = np.delete(batch.figures, list(batch.labels), axis=1) if batch.labels else batch.figures
        self.largest = np.fmax(self.largest, np.fmax.reduce(abs(unlabelled), axis=1, initial=np.nan))
        return batch

    def _judge(self, batch: _Batch, at: int, label: str, previous: int) -> tuple[str, str] | None:
        """Why a row is not data, and what to call it."""
        row, figures, follows = batch.frame[ROW][at], batch.figures[:, at], previous == self.last_dropped
        is_statistic = _STATISTIC.fullmatch(label)
        is_summary = (
            _is_among_summaries(batch, at, follows)
            if is_statistic
            else self._adds_up(batch, at, label, follows)
        )
        if not (is_summary or (label and not is_statistic) or np.isnan(figures).all()):
            return None
        cells = batch.cells(at)
        first = next(filter(None, cells), "")
        is_new = first.casefold() not in self.levels
        if is_summary and (label or is_new or batch.has_fewer_cells(at)):
            self.sums.end_group()
            self.records[label].n_agreed += 1
            return SUMMARIES, label or first
        is_word = bool(_ONLY_A_WORD.fullmatch(label))
        is_lone = is_new and cells.count("") == len(cells) - 1 > 1 and np.isnan(figures).all()
        is_useless = is_word and self.needed and not any(cells[at] not in ("", label) for at in self.needed)
        if is_useless or (is_lone and (follows or is_word or row > previous + 1)):
            return NOTES, label or first
        if label:
            n_large, record = (abs(figures) > 2 * self.largest).sum(), self.records[label]
            is_large = n_large > 0 if is_word else 2 * n_large > max(2, (figures == figures).sum())
            record.failed.append(row)
            record.are_unlike_data &= bool(is_large or (is_word and batch.has_fewer_cells(at)))
        return None

    def _adds_up(self, batch: _Batch, at: int, label: str, follows: bool) -> bool:
        """The clearer the label, the less the figures must prove."""
        found = self.sums.best_agreement(batch.figures[:, at], bool(label), follows)
        if not label:
            may_be_mean = follows or at >= len(batch.frame) - LAST_ROWS
            is_sure = found.chance * found.n_rows**0.5 < CHANCES["none"] and found.n_rows > 1
            return found.is_most and is_sure and (found.has_sum or may_be_mean)
        rest = _WORD.sub("", label).strip(" :.()-_")  # as in "North Total"
        if found.n_rows and (not rest or (at and rest in batch.cells(at - 1))):
            is_apart = follows or (found.has_sum and bool((abs(batch.figures[:, at]) > self.largest).any()))
            return found.chance < CHANCES["clear"] or (
                found.is_most and (is_apart or batch.has_fewer_cells(at))
            )
        return found.n_rows > 1 and found.chance < CHANCES["vague"]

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


def _is_among_summaries(batch: _Batch, at: int, follows: bool) -> bool:
    """For a label such as "Max", which is not checked against the figures."""
    below = batch.labels.get(at + 1, "")
    is_above_one = _ONLY_A_WORD.fullmatch(below) or _STATISTIC.fullmatch(below)
    return follows or bool(
        is_above_one
        and len(batch.labels) <= NEIGHBOURS
        and [*batch.labels.values()].count(batch.labels[at]) == 1
    )
