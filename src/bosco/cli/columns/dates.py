"""Dates and times of day as people write them."""

import polars as pl

ORDERS = ("dmy", "mdy", "ymd")
_NAME, _TH = "[A-Za-z]{3,9}", "(?:st|nd|rd|th)?"
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
MONTH_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = (
    rf"^{_WEEKDAY}(?<a>\d{{1,4}}|{_NAME}){_TH}"
    rf"(?:[-/. ]+(?<b>\d{{1,2}}|{_NAME}){_TH}[-/., ]+|(?<joined>(?i:{MONTH_NAMES})))"
    r"(?<c>\d{4}|\d{1,2})"
    r"(?:[T, ]+(?<clock>\d{1,2}:.*))?$"
)
MONTH = r"^(?:\d{4}[-/](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])[-/](?:19|20)\d\d|[A-Za-z]{3,9}[- ]\d{4})$"
CLOCK = r"^\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?$"
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p")
_WORD = r"^[A-Za-z]"
# A spreadsheet's count of days. It is met only in a column that is known to hold dates.
_SERIAL, _SERIAL_ZERO = r"^[1-6]\d{4}(\.\d+)?$", pl.datetime(1899, 12, 30)


def parse_dates(text: pl.Series, order: str, is_stated: bool = False) -> pl.Series:
    """Trimmed text as datetimes, in UTC if it has an offset, with null where it is not a date.

    `order` applies to dates that need it: a month's name, or four digits at the start, settle the matter.
    Unless the order `is_stated`, a year of two digits comes first only between hyphens.
    """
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
    days = _first_fit(pl.col("spelt"), ("%Y %m %d", "%Y %B %d"))
    months = _first_fit(
        pl.when(cell.str.contains(MONTH)).then(cell.str.replace("[-/]", " ") + " 1"),
        ("%m %Y %d", "%Y %m %d", "%B %Y %d"),
    )
    compact = _first_fit(pl.when(cell.str.contains(r"^\d{8}$")).then(cell), ("%Y%m%d",))
    serial = pl.when(cell.str.contains(_SERIAL)).then(cell.cast(pl.Float64, strict=False))
    counted = _SERIAL_ZERO + pl.duration(seconds=(serial * 86_400).round().cast(pl.Int64), time_unit="us")
    moments = pl.coalesce(days + _since_midnight(pl.col("clock").fill_null("0:00")), months, compact, counted)
    return parts.with_columns(spelt=spelt).select(moments).to_series()


def parse_times(text: pl.Series) -> pl.Series:
    """Trimmed times of day as durations since midnight, with null for other text."""
    clock = pl.when(pl.first().str.contains(CLOCK)).then(pl.first())
    return text.to_frame("cell").select(_since_midnight(clock)).to_series()


def _since_midnight(clock: pl.Expr) -> pl.Expr:
    moment = "1970-01-01 " + clock.str.replace_all(" ", "").str.replace("(Z|UTC|GMT)$", "")
    local = _first_fit(moment, tuple(f"%F {form}" for form in _CLOCKS))
    offset = _first_fit(moment, tuple(f"%F {form}%#z" for form in _CLOCKS[:2]))
    return pl.coalesce(local, offset) - pl.datetime(1970, 1, 1)


def _first_fit(text: pl.Expr, formats: tuple[str, ...]) -> pl.Expr:
    return pl.coalesce(
        text.str.to_datetime(form, time_unit="us", strict=False).dt.replace_time_zone(None)
        for form in formats
    )
