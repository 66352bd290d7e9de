import math

import polars as pl
import pytest

from bosco.data.text.numbers import parse_numbers


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("1,234.5", 1234.5, None),
        ("1.234,5", None, 1234.5),
        ("1\N{NO-BREAK SPACE}234,5", None, 1234.5),
        ("1'234.5", 1234.5, None),
        ("12,34,567", 1234567, None),
        ("1,234", 1234, 1.234),
        ("0,234", None, 0.234),
        ("-0,25", None, -0.25),
        ("+.5", 0.5, None),
        ("3504.", 3504, None),
        ("1,5E-3", None, 0.0015),
        ("($1,200.50)", -1200.5, None),
        ("5-", -5, -5),
        ("\N{MINUS SIGN}7 €", -7, -7),
        ("12.3%", 0.123, None),
        ("\N{FULLWIDTH DIGIT ONE}\N{FULLWIDTH DIGIT TWO}", 12, 12),
        ("-Inf", -math.inf, -math.inf),
        *((text, None, None) for text in ("1 2", "1-2", "1.2.3", "e5", "$", "1_000", "10²", "(-5)")),
    ],
)
def test_spellings(text, with_point, with_comma):
    found = [parse_numbers(pl.Series([text]), mark).item() for mark in ("point", "comma")]
    assert [None if math.isnan(number) else number for number in found] == [with_point, with_comma]
