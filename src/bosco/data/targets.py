"""Reading what goes with X: class labels, regression targets and the rows' weights."""

from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from bosco.data.cells import read_cells
from bosco.data.column import NUMERIC_KINDS
from bosco.data.table import frame_or_array
from bosco.data.values import level_key, plain
from bosco.data.vectors import InputColumn, factorize, keep_only, occurring, typed_array


def read_labels(y: Any, n_rows: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The sorted classes of each output, and int32 codes into them of shape (n_rows, n_outputs)."""
    outputs = _outputs(y, n_rows, "y")
    classes, codes = [], np.empty((n_rows, len(outputs)), dtype=np.int32)
    for index, raw in enumerate(outputs):
        has_zone = getattr(raw.dtype, "time_zone", None) is not None  # An array would lose it.
        array = None if has_zone else typed_array(raw, "y")
        found, codes[:, index] = _coded_classes(raw) if array is None else _typed_classes(array)
        if found.dtype.kind == "f":
            _check_whole(found)
        classes.append(found)
    return classes, codes


def read_targets(y: Any, n_rows: int) -> np.ndarray:
    """Finite float64 targets of shape (n_rows, n_outputs), in memory of their own."""
    outputs = _outputs(y, n_rows, "y")
    targets = np.empty((n_rows, len(outputs)))
    for index, raw in enumerate(outputs):
        targets[:, index] = _finite_numbers(raw, "y")
    return targets


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """A float64 weight for each row, in memory of its own, or None if there are no weights."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real) or getattr(sample_weight, "shape", None) == ():
        sample_weight = np.full(n_rows, sample_weight)
    raw, *others = _outputs(sample_weight, n_rows, "sample_weight")
    if others:
        raise ValueError(f"Sample weights must be 1D, but sample_weight has {len(others) + 1} columns.")
    weights = _finite_numbers(raw, "sample_weight").astype(np.float64)
    if weights.min() < 0:
        raise ValueError(
            f"Negative values in data passed to `sample_weight`: row {np.argmax(weights < 0)} is negative."
        )
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _outputs(data: Any, n_rows: int, what: str) -> list[InputColumn]:
    """The columns of 1-D or 2-D data, which must have as many rows as X."""
    if data is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if sparse.issparse(data):
        raise TypeError(f"Sparse data was passed for {what}, but dense data is required. Use .toarray().")
    data = frame_or_array(data, what)
    shape = data.shape
    if len(shape) not in (1, 2) or 0 in shape[1:]:
        raise ValueError(f"{what} should be a 1d array or a table with columns, but its shape is {shape}.")
    if shape[0] != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {n_rows} rows "
            f"and {what} has {shape[0]}."
        )
    return [data] if len(shape) == 1 else [data[:, index] for index in range(shape[1])]


def _refuse_rows(bad: np.ndarray, what: str, fault: str) -> None:
    if bad.any():
        raise ValueError(f"Input {what} contains {fault}, first in row {np.argmax(bad)}.")


def _finite_numbers(raw: InputColumn, what: str) -> np.ndarray:
    cells = read_cells(raw, what).with_numbers_parsed()
    if cells.kind not in NUMERIC_KINDS:
        stray = next((level for level in cells.coded()[0] if not isinstance(level, Real)), None)
        raise ValueError(f"{what} must hold numbers, but it holds {stray!r}.")
    numbers = cells.numbers()
    _refuse_rows(np.isnan(numbers), what, "NaN or a missing value")
    _refuse_rows(np.isinf(numbers), what, "infinity")
    return numbers


def _typed_classes(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _refuse_rows(np.isnan(array), "y", "NaN or a missing value")
    classes = np.unique(array)
    return classes, np.searchsorted(classes, array)


def _coded_classes(raw: InputColumn) -> tuple[np.ndarray, np.ndarray]:
    """Classes that keep the user's own objects, so that predictions compare equal to y."""
    distinct, codes = factorize(raw, "y")
    if records := [value for value in distinct if isinstance(value, tuple | np.void)]:
        raise ValueError(
            f"Unknown label type: y holds records, such as {records[0]}, and each would be a class. "
            "Pass the field to predict, or a table with a column for each output."
        )
    _refuse_rows(codes < 0, "y", "NaN or a missing value")
    distinct, codes = keep_only(distinct, codes, occurring(len(distinct), codes))
    keys = [level_key(plain(value, "y")) for value in distinct]
    families = sorted({family for family, _ in keys})
    if len(families) > 1:
        raise ValueError(f"Unknown label type: y mixes {' and '.join(families)}.")
    try:
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
    except TypeError:  # Enums, for one, have no order of their own.
        order = sorted(range(len(distinct)), key=keys.__getitem__)
    classes = np.fromiter((distinct[index] for index in order), object, len(order))
    if families == ["numbers"]:
        _check_whole(classes.astype(np.float64))
        classes = np.array(classes.tolist())
    elif not isinstance(raw, nw.Series):
        classes = classes.astype(raw.dtype)
    return classes, np.argsort(order)[codes]


def _check_whole(classes: np.ndarray) -> None:
    if np.isinf(classes).any():
        raise ValueError("Input y contains infinity.")
    fractions = classes[classes != np.floor(classes)]
    if len(fractions):
        raise ValueError(
            f"Unknown label type: continuous. A classifier needs classes, but y holds {fractions[0]}. "
            "To predict a quantity, use a regressor."
        )


def read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """Each row's group, numbered in the order in which they first occur, whatever they are called."""
    if groups is None:
        return None
    raw = frame_or_array(groups, "groups")
    if tuple(raw.shape) != (n_rows,):
        raise ValueError(
            f"groups must have one entry for each of the {n_rows} rows, but its shape is {raw.shape}."
        )
    cells = read_cells(raw, "groups")
    is_missing = cells.values != cells.values if cells.levels is None else cells.values < 0
    if is_missing.any():
        raise ValueError(f"groups has a missing value in row {is_missing.argmax()}. Give every row a group.")
    return renumbered(cells.values)


def renumbered(groups: np.ndarray) -> np.ndarray:
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return firsts.argsort().argsort().astype(np.int32)[places]
