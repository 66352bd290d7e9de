"""Currencies, measures and per cent: a column may have one, and must have the same one in every file."""

import polars as pl

PER_CENT = "%"
BARE = ""  # the unit of plain numbers that are too large to be fractions
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW"
_MEASURES = r"kg|mg|lbs?|oz|km/h|km|cm|mm|mi|ft|ml|mph|hp|kWh?|m²|°[CF]|\b[gm]"
CURRENCY = rf"(?:US|AU|CA|NZ|HK|[ACRS])\$|\p{{Sc}}|{_CODES}|kr\.?|zł|Kč|Rs\.?"
UNIT = rf"\s*({CURRENCY}|(?:{_MEASURES})$)\s*"


def units_of(text: pl.Series) -> pl.Series:
    """The unit of each number, or null where it has none."""
    return text.str.extract(UNIT).fill_null(text.str.extract(r"(%)\)?$")).replace("lbs", "lb")


def fits(unit: str, units: pl.Series, values: pl.Series) -> pl.Series:
    """Which numbers are on the scale of `unit`. Beside 5%, 0.05 is the same, but 5 may or may not be."""
    if unit == BARE:
        return units.ne_missing(PER_CENT)
    is_plain = units.is_null() & (values.abs() <= 1).fill_null(True) if unit == PER_CENT else units.is_null()
    return units.eq_missing(unit) | is_plain
