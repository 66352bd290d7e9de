"""Dates, times of day and durations as people write them. All become microseconds."""

from functools import partial

import numpy as np
import polars as pl

from bosco.data.text.columns import contains, parse_where

ORDERS = ("dmy", "mdy", "ymd")
_NAME, _TH = "[A-Za-z]{3,9}", "(?:st|nd|rd|th)?"
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
MONTH_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MINUTES = r":(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d(?:\.\d+)?))?(?:\s?(?<half>(?i:[ap]m)))?"
_ZONE = r"\s?(?:Z|UTC|GMT|(?:UTC|GMT)?(?<east>[-+])(?<zone_hours>\d\d):?(?<zone_minutes>\d\d)?(?: UTC)?)"
_LOOSE_MINUTES = _MINUTES.replace("[0-5]", "[0-5]?")  # after a date, 9:5 can only be a time
DATE = (
    rf"^{_WEEKDAY}(?<a>\d{{1,4}}|{_NAME}){_TH}"
    rf"(?:[-/. ]+(?<b>\d{{1,2}}|{_NAME}){_TH}[-/., ]+|(?<joined>(?i:{MONTH_NAMES})))"
    r"(?<c>\d{4}|\d{1,2})"
    rf"(?:[T, ]+(?<hours>[01]?\d|2[0-3]){_LOOSE_MINUTES}(?:{_ZONE})?)?$"
)
MONTH = r"^(?:\d{4}[-/](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])[-/](?:19|20)\d\d|[A-Za-z]{3,9}[- ]\d{4})$"
DURATION = rf"^(?:(?<days>-?\d+) days?,? \+?)?(?<minus>-)?(?<hours>\d{{1,6}}){_MINUTES}$"
ISO_DATE = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)?)?$"
HAS_ZONE, HAS_CENTURY = rf"\d{_LOOSE_MINUTES}{_ZONE}$", r"^[^:]*\d{4}"
_WORD, _COMPACT = r"^[A-Za-z]", r"^\d{8}$"
# A spreadsheet's count of days. It is met only in a column that is known to hold dates.
_SERIAL, _SERIAL_OF_1970 = r"^[1-6]\d{4}(\.\d+)?$", 25_569
_DAY_SECONDS = 86_400


def parse_dates(text: pl.Series, order: str, is_stated: bool = False) -> np.ndarray:
    """Trimmed text, in UTC if it has an offset, with NaN where it is not a date.

    `order` applies to dates that need it: a month's name, or four digits at the start, settle the matter.
    Unless the order `is_stated`, a year of two digits comes first only between hyphens.
    """
    may_be_one = contains(text, f"{DATE}|{MONTH}|{_COMPACT}|{_SERIAL}")
    return parse_where(may_be_one, text, partial(_parse_dates, order, is_stated))


def _parse_dates(order: str, is_stated: bool, text: pl.Series) -> pl.Series:
    a, b, c, cell = pl.col("a"), pl.coalesce("b", "joined"), pl.col("c"), pl.col("cell")
    year_first = (order == "ymd") & (c.str.len_bytes() == 2) & (cell.str.contains(r"^\d\d-") | is_stated)
    year, month, day = (
        pl.when(a.str.len_bytes() == 4, ~a.str.contains(_WORD))
        .then(iso)
        .when(a.str.contains(_WORD))
        .then(mdy)
        .when(b.str.contains(_WORD))
        .then(dmy)
        .when(year_first)
        .then(iso)
        .otherwise({"dmy": dmy, "mdy": mdy}.get(order))
        for iso, dmy, mdy in ((a, c, c), (b, b, a), (c, a, b))
    )
    # Versions such as 1.2.10 are not dates.
    whole = pl.when(year.str.len_bytes() > 1, ~cell.str.contains(r"^(\d\.\d+|\d+\.\d)\.\d\d$"))
    full_year = year.str.replace(r"^[0-4]\d$", "20$0").str.replace(r"^\d\d$", "19$0")
    spelt = whole.then(pl.concat_str(full_year, month, day, separator=" "))
    text = text.str.replace(r"(?i)\bsept\b", "Sep")
    parts = text.str.extract_groups(DATE).struct.unnest().with_columns(cell=text)
    offset = (_part("zone_hours") * 60 + _part("zone_minutes")) * pl.when(east="-").then(-60).otherwise(60)
    months = pl.when(cell.str.contains(MONTH)).then(cell.str.replace("[-/]", " ") + " 1")
    serial = pl.when(cell.str.contains(_SERIAL)).then(_part("cell") - _SERIAL_OF_1970)
    moments = pl.coalesce(
        _midnight(pl.col("spelt"), "%Y %m %d", "%Y %B %d") + _microseconds(_clock() - offset),
        _midnight(months, "%m %Y %d", "%Y %m %d", "%B %Y %d"),
        _midnight(pl.when(cell.str.contains(_COMPACT)).then(cell), "%Y%m%d"),
        _microseconds((serial * _DAY_SECONDS).round()),
    )
    return parts.with_columns(spelt=spelt).select(moments).to_series()


def parse_durations(text: pl.Series) -> np.ndarray:
    """Trimmed text, with NaN where it is no duration. A time of day is the time since midnight."""
    seconds = _part("days") * _DAY_SECONDS + _clock() * pl.when(minus="-").then(-1).otherwise(1)

    def parse(cells: pl.Series) -> pl.Series:
        return cells.str.extract_groups(DURATION).struct.unnest().select(_microseconds(seconds)).to_series()

    return parse_where(contains(text, DURATION), text, parse)


def _part(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)


def _clock() -> pl.Expr:
    """In seconds."""
    hours, half = _part("hours"), pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).when(hours <= 12).then(hours % 12 + 12 * (half == "pm"))
    return hours * 3600 + _part("minutes") * 60 + _part("seconds")


def _microseconds(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round()


def _midnight(text: pl.Expr, *formats: str) -> pl.Expr:
    return pl.coalesce(text.str.to_date(form, strict=False) for form in formats).dt.epoch("us")


def years_of(dates: np.ndarray) -> np.ndarray:
    return dates.astype(np.int64).astype("M8[us]").astype("M8[Y]").astype(np.int64) + 1970


def span_of_years(dates: np.ndarray, has_century: np.ndarray) -> tuple[int, int]:
    """The first and last year that a column shows, but for a rare stand-in such as 9999."""
    years = years_of(dates)
    if has_century.any():
        first, last = np.quantile(years[has_century], [0.02, 0.98], method="nearest")
        return int(first), int(last)
    seen = np.unique(years)
    steps = np.diff(seen, prepend=seen[-1] - 100)
    if steps[0] <= 5 and steps.max() > 2 * steps[0]:  # the run crosses 49 and 50, so it has other ends
        start = seen[steps.argmax()]
        is_later = years >= start
        years = years - 100 * is_later if 2 * is_later.sum() < len(years) else years + 100 * ~is_later
    return int(years.min()), int(years.max())


def in_nearest_century(dates: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    """Each date moved by whole centuries, as near to the middle of a span of years as it can be."""
    moments = dates.astype(np.int64).astype("M8[us]")
    months = moments.astype("M8[M]")
    centuries = np.floor((sum(span) / 2 - years_of(dates)) / 100 + 0.5).astype(np.int64)
    return (months + (1200 * centuries).astype("m8[M]") + (moments - months)).astype(np.int64).astype(float)
