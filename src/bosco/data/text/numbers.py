"""Numbers as people write them: 1,234.5 and 1.234,5, with a unit, per cent or an accountant's minus."""

from functools import partial

import numpy as np
import polars as pl

from bosco.data.column import BARE, PER_CENT
from bosco.data.text.columns import contains, parse_plain, parse_where

MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
BOOLEAN = "(?i)^(true|false)$"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW"
_MEASURES = r"kg|mg|lbs?|oz|km/h|km|cm|mm|mi|ft|ml|mph|hp|kWh?|m²|°[CF]|\b[gm]"
_CURRENCY = rf"(?:US|AU|CA|NZ|HK|[ACRS])\$|\p{{Sc}}|{_CODES}|kr\.?|zł|Kč|Rs\.?"
_UNIT = rf"\s*({_CURRENCY}|(?:{_MEASURES})$)\s*"
LIKE_A_NUMBER = rf"^[-(]?(?:{_CURRENCY})?\P{{L}}*\d"
_SIMPLE = r"^-?(?:[0-9]+(?:[.,](?:[0-9]{1,2}|[0-9]{4,}))?|0[.,][0-9]+)$"  # no mark in it parts thousands
_PLAIN_FORMS = {chr(ord("\N{FULLWIDTH DIGIT ZERO}") + digit): str(digit) for digit in range(10)} | {
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{FULLWIDTH COMMA}": ",",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{INFINITY}": "inf",
}


def parse_numbers(text: pl.Series, decimal: str) -> np.ndarray:
    """Trimmed text as floats, with NaN where it is not a number with this decimal mark."""
    is_simple = contains(text, _SIMPLE)
    may_be_one = ~is_simple & contains(text, rf"{LIKE_A_NUMBER}|(?i)^(true|false|.?(inf|∞).*)$")
    simple = text if decimal == "point" else text.str.replace_many({",": ".", ".": ","})
    return np.where(is_simple, parse_plain(simple), parse_where(may_be_one, text, partial(_parse, decimal)))


def _parse(decimal: str, text: pl.Series) -> pl.Series:
    mark, group = (f"[{sign}]" for sign in MARKS[decimal])
    cell = (
        pl.first()
        .str.replace_many(_PLAIN_FORMS)
        .str.replace("(?i)^true$", "1")
        .str.replace("(?i)^false$", "0")
        .str.replace(_UNIT, "")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
        .str.replace(r"\s*%$", "e-2")
    )
    between = rf"(?:{group}|[\s'])"
    # Groups of two before the last are the Indian way: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+{group}[0-9]{{3}}"
    number = rf"(?i)^[-+]?(?:(?:{grouped}|[0-9]*)(?:{mark}[0-9]*)?(?:e[-+]?[0-9]+)?|inf|infinity)$"
    digits = pl.first().str.replace_all(between, "").str.replace(",", ".", literal=True)
    parsed = pl.when(pl.first().str.contains(number)).then(digits.cast(pl.Float64, strict=False))
    return text.to_frame("cell").select(cell).select(parsed).to_series()


def units_of(text: pl.Series) -> np.ndarray:
    """The currency, measure or per cent sign of each number, or "" where it has none."""
    units, may_have_one = np.full(len(text), "", "U4"), ~contains(text, r"^[-0-9.,]*$")
    text = text.filter(may_have_one)
    found = text.str.extract(_UNIT).fill_null(text.str.extract(r"(%)\)?$")).replace("lbs", "lb")
    units[may_have_one] = found.fill_null("").to_list()
    return units


def fits_unit(unit: str, units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Which numbers are on the scale of `unit`. Beside 5%, 0.05 is the same, but 5 may or may not be."""
    if unit == BARE:
        return units != PER_CENT
    return (units == unit) | (units == "") & ~((unit == PER_CENT) & (np.abs(values) > 1))
