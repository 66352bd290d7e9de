"""A column's cells as the matrix's numbers, read as that column was in training."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from bosco.data.cells import Cells, all_text
from bosco.data.column import LEVELLED_KINDS, Column
from bosco.data.spelling import SpellingError
from bosco.data.values import family_of_kind, level_key
from bosco.data.vectors import LARGEST_EXACT_INTEGER, occurring

_checked_columns: ContextVar[Container[str] | None] = ContextVar("checked_columns", default=None)


@contextmanager
def spelling_unchecked(except_in: Container[str] = ()) -> Iterator[None]:
    """Take a misspelt level for a missing one.

    This is for rows of the training table itself: one of weight 0, or one that a fold or a draw left out,
    may be the only row with its spelling.
    """
    token = _checked_columns.set(except_in)
    try:
        yield
    finally:
        _checked_columns.reset(token)


def encode(cells: Cells, column: Column) -> np.ndarray:
    if column.empty or cells.is_empty():
        return np.full(len(cells.values), np.nan)
    if column.kind in LEVELLED_KINDS and column.notation:
        levels, codes = cells.coded()
        _check_not_rounded(cells, column)
        return np.array([*map(column.spellings.position, levels), np.nan])[codes]
    if column.kind in LEVELLED_KINDS:
        return _positions(cells, column)
    if column.notation and column.notation.any_zone:
        cells = replace(cells, time_zone=None)
    expected = family_of_kind(column.kind, column.time_zone is not None)
    cells = cells.with_numbers_parsed() if expected == "numbers" else cells
    if family_of_kind(cells.kind, cells.time_zone is not None) != expected:
        raise _mismatch(cells, column, {expected})
    return column.notation.without_markers(cells.numbers()) if column.notation else cells.numbers()


def needs_parsing(cells: Cells, column: Column) -> bool:
    """Whether another reader has left a file's values as text, or taken its dates for numbers."""
    if column.notation is None or column.kind in LEVELLED_KINDS:
        return False
    return cells.kind == "category" or (cells.kind == "number" and column.kind in ("date", "datetime"))


def _positions(cells: Cells, column: Column) -> np.ndarray:
    """Each cell's position among the column's levels."""
    if cells.levels is not None and all_text(cells.levels) and all_text(column.levels):
        by_text = dict(zip(column.levels, range(len(column.levels)), strict=True))
        found = np.array(list(map(by_text.get, cells.levels, repeat(np.nan))), np.float64)
        return _with_other_spellings(found, cells.levels, cells.values, column)
    positions = {level_key(level): index for index, level in enumerate(column.levels)}
    expected = {family for family, _ in positions}
    cells = cells if "text" in expected else _with_ids_parsed(cells)
    _check_not_rounded(cells, column)
    levels, codes = cells.coded()
    keys = list(map(level_key, levels))
    is_foreign = bool(keys) and expected.isdisjoint(family for family, _ in keys)
    if is_foreign and "text" not in expected:  # only text can spell a value of another family
        raise _mismatch(cells, column, expected)
    found = np.array([positions.get(key, np.nan) for key in keys], np.float64)
    by_row = _with_other_spellings(found, levels, codes, column)
    if is_foreign and np.isnan(by_row).all():
        raise _mismatch(cells, column, expected)
    return by_row


def _with_other_spellings(
    found: np.ndarray, levels: list[Any], codes: np.ndarray, column: Column
) -> np.ndarray:
    """Each row's position, given those of the levels that matched exactly, and NaN for the others."""
    if np.isnan(found).any():
        for code in np.flatnonzero(np.isnan(found) & occurring(len(levels), codes)).tolist():
            try:
                found[code] = column.spellings.position(levels[code])
            except SpellingError:
                if (checked := _checked_columns.get()) is None or column.name in checked:
                    raise
    return np.append(found, np.nan)[codes]


def _with_ids_parsed(cells: Cells) -> Cells:
    """`with_numbers_parsed`, but long whole numbers keep all their digits."""
    parsed = cells.with_numbers_parsed()
    if parsed is cells or not (np.abs(parsed.values) >= LARGEST_EXACT_INTEGER).any():
        return parsed
    levels = [int(level) if str(level).lstrip("-").isdecimal() else level for level in cells.levels or ()]
    return replace(cells, levels=levels)


def _check_not_rounded(cells: Cells, column: Column) -> None:
    """A gap makes pandas turn long ids into floats, which no longer say which id they were."""
    if cells.values.dtype.kind != "f" or not (np.abs(cells.values) >= LARGEST_EXACT_INTEGER).any():
        return
    ids = [int(level) for level in column.levels if str(level).lstrip("-").isdecimal()]
    if any(float(level) != level for level in ids):
        raise ValueError(
            f"Column {column.name!r} held whole numbers in training that are too long for a float, but "
            "now holds floats. Read it as integers, such as pandas' Int64."
        )


def _mismatch(cells: Cells, column: Column, expected: set[str]) -> ValueError:
    stray = next(level for level in cells.coded()[0] if level_key(level)[0] not in expected)
    return ValueError(
        f"Column {column.name!r} held {' and '.join(sorted(expected))} in training, "
        f"but now holds {level_key(stray)[0]}, such as {stray!r}."
    )
