"""The levels of a category, or the classes of a target: how they are spelt, and found again in new text."""

from collections.abc import Sequence
from typing import Any

import polars as pl


def as_levels(text: pl.Series) -> pl.Series:
    """One spelling for what programs write in several: accents, TRUE and True, 3 and 3.0."""
    text = text.str.normalize("NFC").str.replace(r"^(-?[1-9][0-9]*|0)\.0$", "$1")
    return text.replace({"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"})


def merge_odd_spaces(levels: pl.Series) -> pl.Series:
    """A level that differs from another only by a no-break space or the like becomes that one."""
    plain = levels.str.replace_all(r"\p{Zs}", " ")
    return plain.zip_with(plain.is_in(levels.implode()).fill_null(False), levels)


def as_known(text: pl.Series, known: Sequence[Any]) -> pl.Series:
    """Each cell as the one of the known values that it spells, or null."""
    values, spelt = _with_spellings(known)
    return _look_up(text, spelt, values, among=spelt.is_first_distinct())


def as_alike(text: pl.Series, known: Sequence[Any]) -> pl.Series:
    """Each cell as the only known value that it spells but for case, spaces or leading zeros, or null."""
    values, spelt = _with_spellings(known)
    return _look_up(_folded(text), _folded(spelt), values, among=_folded(spelt).is_unique())


def _with_spellings(known: Sequence[Any]) -> tuple[pl.Series, pl.Series]:
    values = pl.Series(list(known), strict=False)
    return values, as_levels(values.cast(pl.String).str.strip_chars())


def _folded(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(r"^0+([0-9]+)$", "$1")


def _look_up(text: pl.Series, keys: pl.Series, values: pl.Series, among: pl.Series) -> pl.Series:
    if not among.any():
        return pl.Series(text.name, [None] * len(text), values.dtype)
    keys, values = keys.filter(among), values.filter(among)
    return text.replace_strict(keys, values, default=None, return_dtype=values.dtype)
