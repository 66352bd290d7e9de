"""Judging what each column of a training table is, and which ones a model should not see."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import polars as pl

from bosco.cli.columns.dates import CLOCK, DATE, MONTH, MONTH_NAMES
from bosco.cli.columns.reader import CellKind, ColumnReader
from bosco.cli.columns.units import CURRENCY
from bosco.cli.errors import listing

FEW_ROWS = 10  # with fewer, distinct values say nothing about a column
MANY_LEVELS = 20
STRAY_SHARE, STRAY_WORDS = 0.1, 3
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key)$|^id[\W_]|^(index|row|unnamed: 0)$)|[a-z](Id|ID)$")
CODE = r"^\+?0[0-9]+$|^[0-9]{16,}$"  # as a number it would lose its zeros, or its last digits
CODE_WITH_E = r"^[0-9]+E[0-9]+$"  # a well or a seat: programs write such a number as 1E+05 or 1.0E5
WITH_UNIT = r"^-?\p{Sc}?[0-9][0-9.,]* ?[^0-9\s]{1,8}$"
LIKE_A_DATE = rf"{DATE}|\b\d\d?\.? (de )?\pL{{3,}}\.? (de )?\d{{4}}$|^(?i:{MONTH_NAMES})-\d\d$"


@dataclass(frozen=True)
class Verdict:
    kind: CellKind | Literal["ignored"]
    reason: str = ""


def judge_kind(cells: pl.Series, reader: ColumnReader, is_typed: bool = False) -> Verdict:
    """A column of numbers or dates with a few strays keeps its kind, so that reading it names the strays.

    In a file that `is_typed`, digits are stored as text on purpose.
    """
    dtype = cells.dtype
    if cells.null_count() == len(cells):
        return Verdict("ignored", "empty")
    if dtype.is_nested() or dtype == pl.Binary:
        return Verdict("ignored", "neither numbers nor text")
    if dtype.is_numeric():
        return Verdict("number")
    if dtype.is_temporal():
        return Verdict("time" if dtype in (pl.Time, pl.Duration) else "date")
    if dtype != pl.String:
        return Verdict("category")
    distinct = cells.unique()
    if is_typed and distinct.str.contains("^[0-9]+$").all():
        return Verdict("category", "digits stored as text")
    if distinct.cast(pl.Float64, strict=False).is_finite().sum() == distinct.count():
        return _number_or_code(distinct)
    counts = reader.text(cells).drop_nulls().alias("text").value_counts()
    text, rows = counts["text"], counts["count"]
    if text.is_empty():
        return Verdict("ignored", "empty")
    shapes: dict[CellKind, str] = {
        "number": rf"^[-(]?(?:{CURRENCY})?\P{{L}}*\d",
        "date": f"{DATE}|{MONTH}",
        "time": CLOCK,
    }
    for kind, shape in shapes.items():
        has_shape = text.str.contains(shape)
        if 2 * rows.filter(has_shape).sum() < rows.sum() and 2 * has_shape.sum() < len(text):
            continue
        fits = pl.DataFrame(reader.readings(text, kind)).select(pl.any_horizontal(pl.all().is_not_null()))
        is_value = fits.to_series()
        if kind == "number" and reader.settings.decimal:  # A wrong --decimal must not make categories.
            is_value |= text.str.contains(r"^-?[0-9]+[.,][0-9]+$")
        if kind == "date" and reader.settings.dates:
            is_value |= text.str.contains(r"^\d\d?[-/.]\d\d?[-/.]\d{4}")
        if is_value.all() or _has_strays(is_value, rows):
            return _number_or_code(text.filter(is_value)) if kind == "number" else Verdict(kind)
        if is_value.any():
            return Verdict(
                "category", f"{kind}s mixed with text, such as {min(text.filter(~is_value))[:30]!r}"
            )
    return Verdict("category", _doubt(text))


def _doubt(levels: pl.Series) -> str:
    """Why categories may not be what the user meant."""
    if len(levels) > FEW_ROWS and levels.str.contains(WITH_UNIT).all():
        return f"numbers joined to text, such as {min(levels)!r}"
    if levels.str.contains(LIKE_A_DATE).all():
        return f"{min(levels)[:40]!r} is not read as a date: write dates as 2024-01-31"
    twins = sorted(
        levels.filter(levels.str.to_lowercase().is_duplicated()), key=lambda one: (one.lower(), one)
    )
    return f"{twins[0][:30]!r} and {twins[1][:30]!r} count as different" if twins else ""


def _number_or_code(distinct: pl.Series) -> Verdict:
    """`distinct` are cells that can all be read as numbers."""
    all_have_e = distinct.str.contains(CODE_WITH_E).all()
    codes = distinct.drop_nulls() if all_have_e else distinct.filter(distinct.str.contains(CODE))
    if codes.is_empty() or distinct.str.contains(r"[.,][0-9]*[1-9]").any():
        return Verdict("number")
    return Verdict("category", f"codes, such as {min(codes)!r}")


def _has_strays(is_value: pl.Series, rows: pl.Series) -> bool:
    """Whether the other cells are slips or markers among values, and not levels as in 1, 2, "more"."""
    strays, n_rows = rows.filter(~is_value), int(rows.sum())
    if is_value.sum() > FEW_ROWS:
        return len(strays) <= STRAY_WORDS or strays.sum() <= STRAY_SHARE * n_rows
    return len(strays) <= STRAY_WORDS and 2 * strays.sum() < n_rows and (strays <= 2).any()


def reason_to_set_aside(values: pl.Series) -> str | None:
    """Why a column that has been read names rows and does not describe them."""
    if values.null_count() == len(values):
        return "empty"
    if values.dtype == pl.String:
        return _text_reason(values.drop_nulls())
    return "a row id" if values.dtype == pl.Float64 and _numbers_rows(values) else None


def doubtful_marks(table: pl.DataFrame) -> list[str]:
    """Warnings of numbers such as -999, which recur far below all the others and may stand for a gap."""
    columns = defaultdict[float, list[str]](list)
    for values in table:
        lowest = values.min() if values.dtype == pl.Float64 else None
        if isinstance(lowest, float) and lowest <= -99 and lowest.is_integer():
            is_lowest = values == lowest
            if is_lowest.sum() > 2 and (values.filter(~is_lowest) > lowest / 4).all():
                columns[lowest].append(values.name)
    return [
        f"{mark:.0f} recurs far below every other value in {listing(names)}. If it means that the value is "
        f"missing, fit again with --missing {mark:.0f}."
        for mark, names in columns.items()
    ]


def _text_reason(text: pl.Series) -> str | None:
    counts = text.alias("text").value_counts()
    n_levels, n_once = counts.height, (counts["count"] == 1).sum()
    n_words = counts["text"].head(10_000).str.count_matches(r"\S+")
    if n_levels >= FEW_ROWS // 2 and 2 * n_once >= n_levels and n_words.sum() >= 4 * len(n_words):
        return "free text"
    if n_levels == len(text) >= FEW_ROWS:
        return "a name or id: every row has its own"
    if n_levels > MANY_LEVELS and 2 * n_levels > len(text):
        return f"a name or id: {n_levels:,} values in {len(text):,} rows"
    return None


def _numbers_rows(numbers: pl.Series) -> bool:
    """Whole numbers, one for each row, that count the rows or are called an id."""
    if (
        len(numbers) < FEW_ROWS
        or numbers.has_nulls()
        or numbers[0] % 1
        or numbers.head(1000).is_duplicated().any()
    ):
        return False
    if (numbers % 1 != 0).any() or numbers.is_duplicated().any():
        return False
    ordered = numbers.sort()
    counts_rows = ordered[0] in (0, 1) and ordered[-1] - ordered[0] == len(numbers) - 1
    return counts_rows or bool(ID_NAME.search(numbers.name))
