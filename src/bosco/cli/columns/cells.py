"""Cells that stand for "no value", and the spaces round those that have one."""

from collections.abc import Collection

import polars as pl

# "None" and "-" are often real categories, so they are gaps only among numbers and dates.
CATEGORY_GAPS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
    + [f"#{error}" for error in ("N/A", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!")]
)
GAPS = CATEGORY_GAPS | {"na", "N/a", "n.a.", "N.A.", "NAN", "NaT", "Null", "None", "none", "missing"}
GAPS |= {".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
# Spaces of every width, and the invisible marks that come along with text copied from a page.
BLANKS = " \t\n\v\f\r\x85\xa0\u1680\u205f\u2060\u3000\ufeff"
BLANKS += "".join(map(chr, [*range(0x2000, 0x200C), 0x200E, 0x200F, *range(0x2028, 0x2030)]))


def trimmed(text: pl.Series, gaps: Collection[str]) -> pl.Series:
    """The text with no spaces round it, and null for each gap."""
    text = text.str.strip_chars(BLANKS)
    return text.set(text.is_in(list(gaps)).fill_null(False), None)
