"""The trees compare float64 values, which have about 16 digits. A column that needs more is refused."""

from decimal import Decimal

import numpy as np

from bosco.data.cells import Cells
from bosco.data.column import TIME_KINDS
from bosco.data.matrix import Matrix
from bosco.data.times import array_to_microseconds
from bosco.data.values import spelled_number
from bosco.data.vectors import LARGEST_EXACT_INTEGER, InputColumn, typed_array


def are_long(numbers: np.ndarray) -> np.ndarray:
    """Whether values reach 2**53, where float64 starts to skip integers. For a matrix, by column."""
    highest, lowest = np.fmax.reduce(numbers), np.fmin.reduce(numbers)
    return (highest >= LARGEST_EXACT_INTEGER) | (lowest <= -LARGEST_EXACT_INTEGER)


def columns_to_check(matrix: Matrix) -> list[int]:
    """The columns of a numeric array or sparse matrix that float64 may not hold exactly."""
    if matrix.dtype.itemsize < 8 or matrix.dtype == np.float64:
        return []
    if matrix.dtype.kind == "f":
        return list(range(matrix.shape[1]))
    if isinstance(matrix, np.ndarray):
        return np.flatnonzero(are_long(matrix)).tolist() if are_long(matrix.ravel("K")) else []
    entries = matrix.tocoo()
    return np.unique(entries.col[are_long(entries.data[None])]).tolist()


def check_precision(name: str, raw: InputColumn, cells: Cells) -> None:
    """Refuse numbers or times if over half of the distinct ones would merge with another."""
    given = _values_at_risk(name, raw, cells)
    if given is None:
        return
    numbers = array_to_microseconds(given) if given.dtype.kind in "mM" else given.astype(np.float64)
    ties = np.flatnonzero(numbers[1:] == numbers[:-1])
    n_merged = len(np.union1d(ties, ties + 1))
    if 2 * n_merged > len(given):
        raise ValueError(
            f"Column {name!r} has more digits than float64 holds: {n_merged:,} of its {len(given):,} values "
            f"would merge with another, such as {given[ties[0]]!s} and {given[ties[0] + 1]!s}. If they are "
            "ids, name the column in categorical_features. Otherwise subtract its least value from it."
        )


def _values_at_risk(name: str, raw: InputColumn, cells: Cells) -> np.ndarray | None:
    """The distinct values, exact and in order; or None if float64 surely holds them."""
    if cells.levels is not None and cells.kind in TIME_KINDS:  # only pandas' own objects have nanoseconds
        times = [level.to_numpy() for level in cells.levels if hasattr(level, "to_numpy")]
        return np.unique(times) if times else None
    if cells.levels is not None:
        numbers = np.array(list(map(spelled_number, cells.levels)), np.float64)
        if not are_long(numbers):
            return None
        return np.array(sorted({Decimal(cells.levels[k]) for k in np.flatnonzero(np.isfinite(numbers))}))
    array = cells.values
    if cells.kind in TIME_KINDS:
        array = np.asarray(typed_array(raw, name))
        has_nanoseconds = (array > array.astype(f"{array.dtype.kind}8[us]")).any()
        if not (has_nanoseconds or are_long(cells.values)):
            return None
    elif not columns_to_check(array[:, None]):
        return None
    return np.unique(array[array == array])
