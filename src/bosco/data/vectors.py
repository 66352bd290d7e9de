"""An `InputColumn` is one column as the user's library holds it: a 1-D array or a Narwhals series.

It is read in one of two ways: as a typed NumPy array, or as distinct values and a code for each row.
"""

from collections.abc import Hashable
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from bosco.data.values import COMPLEX_MESSAGE, is_missing, unreadable

InputColumn: TypeAlias = "np.ndarray | nw.Series[Any]"

LARGEST_EXACT_INTEGER = 2**53
FEW_ROWS = 1000  # up to this many, a Python dict is quicker than calling the frame's library


def is_categorical(raw: InputColumn) -> bool:
    return isinstance(raw, nw.Series) and raw.dtype in (nw.Categorical, nw.Enum)


def is_ordered(series: "nw.Series[Any]") -> bool:
    """Whether a categorical declares an order. Narwhals cannot tell for Arrow data inside pandas."""
    in_pandas = series.implementation.is_pandas_like()
    arrow_type = getattr(series.to_native().dtype, "pyarrow_dtype", None) if in_pandas else None
    return nw.is_ordered_categorical(series) if arrow_type is None else arrow_type.ordered


def typed_array(raw: InputColumn, where: str) -> np.ndarray | None:
    """Numbers, booleans or times, with NaN or NaT for gaps. None when the values need `factorize`."""
    if isinstance(raw, nw.Series):
        dtype = raw.dtype
        if dtype == nw.Decimal or dtype == nw.Int128 or dtype == nw.UInt128:
            return None
        if not (dtype.is_numeric() or dtype.is_temporal() or dtype == nw.Boolean):
            return None
        array = raw.to_numpy()
        if dtype.is_integer() and array.dtype.kind == "f" and (abs(array) >= LARGEST_EXACT_INTEGER).any():
            return None  # Gaps forced long ids into floats, where neighbours would merge.
    elif np.ma.is_masked(raw):
        if raw.dtype.kind not in "fmM":
            return None
        array = np.ma.filled(raw, np.nan if raw.dtype.kind == "f" else raw.dtype.type("NaT", "D"))
    else:
        array = np.asarray(raw)
    if array.dtype.kind == "c":
        raise ValueError(COMPLEX_MESSAGE.format(where))
    if array.dtype == object and set(map(type, array)) == {float}:
        return array.astype(np.float64)
    return array if array.dtype.kind in "biufmM" else None


def factorize(raw: InputColumn, where: str) -> tuple[list[Any], np.ndarray]:
    """The distinct values, and each row's position among them or -1 where it is missing.

    A categorical dtype gives all its declared values, in their order.
    """
    if isinstance(raw, nw.Series):
        distinct, codes = _factorize_series(raw, where)
    else:
        distinct, codes = _factorize_objects(raw.tolist(), where)
    present = np.array([type(value) is str or not is_missing(value) for value in distinct], dtype=bool)
    return keep_only(distinct, codes, present)


def keep_only(distinct: Any, codes: np.ndarray, keep: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """Drop the distinct values outside a mask. Their rows become missing."""
    if keep.all():
        return list(distinct), codes
    positions = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)
    return [distinct[index] for index in np.flatnonzero(keep)], positions[codes]


def occurring(n_distinct: int, codes: np.ndarray) -> np.ndarray:
    """A mask of the distinct values that some row has."""
    seen = np.zeros(n_distinct + 1, dtype=bool)  # The last entry takes the -1 of missing rows.
    seen[codes] = True
    return seen[:-1]


def _factorize_objects(values: list[Any], where: str) -> tuple[list[Any], np.ndarray]:
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError:
        raise unreadable(next((v for v in values if not isinstance(v, Hashable)), ()), where) from None
    positions = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(positions.__getitem__, values), np.intp, len(values))


def _factorize_series(series: "nw.Series[Any]", where: str) -> tuple[list[Any], np.ndarray]:
    if len(series) <= FEW_ROWS and (series.dtype == nw.String or _is_polars_categorical(series)):
        return _factorize_objects(series.to_list(), where)
    series = series.alias("values")  # Polars takes a name such as "^a$" for a pattern.
    # Narwhals has no factorize, so each library's own does the hashing.
    native, library = series.to_native(), series.implementation
    if library.is_pandas_like() and native.dtype.name == "category":
        return native.cat.categories.tolist(), native.cat.codes.to_numpy().astype(np.intp)
    if series.dtype == nw.String or is_categorical(series):
        if library.is_polars():
            if series.dtype != nw.Enum:
                text = series.cast(nw.String)
                native = text.cast(nw.Enum(text.drop_nulls().unique().to_list())).to_native()
            return native.dtype.categories.to_list(), _gaps_as_minus_one(native.to_physical().to_numpy())
        if library.is_pyarrow() or is_categorical(series):
            arrow = native if library.is_pyarrow() else native.array.__arrow_array__()
            coded = arrow.dictionary_encode().combine_chunks()
            codes = coded.indices.to_numpy(zero_copy_only=False)
            return coded.dictionary.to_pylist(), _gaps_as_minus_one(codes)
        if native.dtype != object:  # Narwhals judges an object column by its first values alone.
            codes, distinct = native.factorize()
            return distinct.tolist(), codes
    return _factorize_objects(series.to_list(), where)


def _is_polars_categorical(series: "nw.Series[Any]") -> bool:
    """Unlike other libraries' categoricals, it declares no levels."""
    return series.implementation.is_polars() and series.dtype == nw.Categorical


def _gaps_as_minus_one(codes: np.ndarray) -> np.ndarray:
    return np.nan_to_num(codes, nan=-1).astype(np.intp)
