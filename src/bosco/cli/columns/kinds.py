"""Judging what each column of a training table is, and which ones a model should not see."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from bosco.cli.columns.reader import CODE, CODE_WITH_E, Opened
from bosco.data import Kind
from bosco.data.cells import Cells
from bosco.data.spelling import LEVEL_GAPS
from bosco.data.text.columns import TextColumn
from bosco.data.text.dates import DATE, DURATION, MONTH, MONTH_NAMES
from bosco.data.text.numbers import BOOLEAN, LIKE_A_NUMBER
from bosco.data.text.reader import TextReader, noun_of

STATED = "as you asked"
FEW_ROWS = 10  # with fewer, distinct values say nothing about a column
MANY_LEVELS = 20
STRAY_SHARE, STRAY_WORDS = 0.1, 3
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key)$|^id[\W_]|^(index|row|unnamed: 0)$)|[a-z](Id|ID)$")
WITH_UNIT = r"^-?\p{Sc}?[0-9][0-9.,]* ?[^0-9\s]{1,8}$"
LIKE_A_DATE = (
    rf"{DATE}|^\d{{4}}-\d\d-\d\d |\b\d\d?\.? (de )?\pL{{3,}}\.? (de )?\d{{4}}$|^(?i:{MONTH_NAMES})-\d\d$"
)
SHAPES: dict[Kind, str] = {"number": LIKE_A_NUMBER, "date": f"{DATE}|{MONTH}", "duration": DURATION}


@dataclass(frozen=True)
class Verdict:
    kind: Kind | Literal["ignored"]
    reason: str = ""

    @property
    def is_stated(self) -> bool:
        return self.reason == STATED


def judge_kind(column: Opened, reader: TextReader, is_typed: bool = False) -> Verdict:
    """A column of numbers or dates with a few strays keeps its kind, so that reading it names the strays.

    In a file that `is_typed`, digits are stored as text on purpose.
    """
    if isinstance(column, Cells):
        return (
            Verdict("ignored", "empty")
            if column.is_empty()
            else Verdict("date" if column.kind == "datetime" else column.kind)
        )
    column = column.without(reader.gaps)
    if not len(rows := column.counts):
        return Verdict("ignored", "empty")
    if column.matches(BOOLEAN).all():
        return Verdict("boolean")
    if is_typed and column.matches("^[0-9]{1,15}$").all():
        return Verdict("category", "digits stored as text")
    for kind, shape in SHAPES.items():
        has_shape = column.matches(shape)
        if 2 * rows[has_shape].sum() < rows.sum() and 2 * has_shape.sum() < len(rows):
            continue
        is_value = ~np.isnan([*reader.readings(column, kind).values()]).all(axis=0)
        if kind == "number" and reader.decimal:  # A wrong --decimal must not make categories.
            is_value |= column.matches(r"^-?[0-9]+[.,][0-9]+$")
        if kind == "date" and reader.date_order:
            is_value |= column.matches(r"^\d\d?[-/.]\d\d?[-/.]\d{4}")
        if is_value.all() or _has_strays(is_value, rows):
            return _number_or_code(column, is_value) if kind == "number" else Verdict(kind)
        if is_value.any():
            return Verdict(
                "category", f"{noun_of(kind)}s mixed with text, such as {min(column.texts(~is_value))[:30]!r}"
            )
    if len(rows) > FEW_ROWS and column.matches(WITH_UNIT).all():
        return Verdict("category", f"numbers joined to text, such as {min(column.texts())!r}")
    if column.matches(LIKE_A_DATE).all():
        return Verdict(
            "category", f"{min(column.texts())[:40]!r} is not read as a date: write dates as 2024-01-31"
        )
    return Verdict("category")


def _number_or_code(column: TextColumn, is_value: np.ndarray) -> Verdict:
    is_code = is_value if column.matches(CODE_WITH_E)[is_value].all() else column.matches(CODE)
    if not is_code.any() or column.matches(r"[.,][0-9]*[1-9]")[is_value].any():
        return Verdict("number")
    return Verdict("category", f"codes, such as {min(column.texts(is_code))!r}")


def _has_strays(is_value: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the other cells are slips or markers among values, and not levels as in 1, 2, "more"."""
    strays, n_rows = rows[~is_value], rows.sum()
    if is_value.sum() > FEW_ROWS:
        return len(strays) <= STRAY_WORDS or strays.sum() <= STRAY_SHARE * n_rows
    return len(strays) <= STRAY_WORDS and 2 * strays.sum() < n_rows and (strays <= 2).any()


def why_no_category(column: TextColumn, missing: tuple[str, ...]) -> str | None:
    """Why text names rows and does not describe them."""
    column = column.without(LEVEL_GAPS.union(missing))
    n_levels, n_once, n_rows = len(column.counts), (column.counts == 1).sum(), column.counts.sum()
    if n_levels >= FEW_ROWS // 2 and 2 * n_once >= n_levels and column.each(_count_words).mean() >= 4:
        return "free text"
    if n_levels == n_rows >= FEW_ROWS:
        return "a name or id: every row has its own"
    if n_levels > MANY_LEVELS and 2 * n_levels > n_rows:
        return f"a name or id: {n_levels:,} values in {n_rows:,} rows"
    return None


def _count_words(text: pl.Series) -> np.ndarray:
    return text.str.count_matches(r"\S+").to_numpy()


def numbers_rows(name: str, numbers: np.ndarray) -> bool:
    """Whether these are whole numbers, one for each row, that count the rows or are called an id."""
    first = numbers[:50].tolist()
    if len(first) < FEW_ROWS or not first[0].is_integer() or len(set(first)) < len(first):
        return False
    ordered = np.unique(numbers)
    if len(ordered) < len(numbers) or (ordered != ordered.round()).any():
        return False
    return (ordered[0] in (0, 1) and ordered[-1] - ordered[0] == len(numbers) - 1) or bool(
        ID_NAME.search(name)
    )
