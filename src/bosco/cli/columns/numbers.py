"""Numbers as people write them: 1,234.5 and 1.234,5, with a unit, per cent or an accountant's minus."""

import polars as pl

from bosco.cli.columns.units import UNIT

MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
_PLAIN_FORMS = {chr(ord("\N{FULLWIDTH DIGIT ZERO}") + digit): str(digit) for digit in range(10)} | {
    "\N{FULLWIDTH FULL STOP}": ".",
    "\N{FULLWIDTH COMMA}": ",",
    "\N{FULLWIDTH HYPHEN-MINUS}": "-",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{INFINITY}": "inf",
}


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Trimmed text as floats, with null where it is not a number with this decimal mark."""
    mark, group = (f"[{sign}]" for sign in MARKS[decimal])
    cell = (
        pl.first()
        .str.replace_many(_PLAIN_FORMS)
        .str.replace("(?i)^true$", "1")
        .str.replace("(?i)^false$", "0")
        .str.replace(UNIT, "")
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
