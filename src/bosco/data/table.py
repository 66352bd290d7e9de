"""`InputTable`: any X that the user may pass, behind one way to ask for its shape, names and columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from bosco.data.matrix import Matrix, canonical_sparse, check_shape
from bosco.data.vectors import LARGEST_EXACT_INTEGER, InputColumn

_NUMBER_KINDS = {"i": "i", "u": "i", "f": "f"}


@dataclass(frozen=True)
class InputTable:
    """Rows and columns, still in the user's types."""

    data: Any
    """A Narwhals frame, a 2-D array of any dtype, or a canonical sparse array."""
    names: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    """In place of names, the text of a frame's labels that are numbers, dates or tuples."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.data.shape

    @property
    def matrix(self) -> Matrix | None:
        """The data itself, if it is a `Matrix` already."""
        is_dense = type(self.data) is np.ndarray and self.data.dtype.kind in "biuf"
        return self.data if is_dense or sparse.issparse(self.data) else None

    def column(self, index: int) -> InputColumn:
        if sparse.issparse(self.data):
            return self.data[:, [index]].toarray().ravel()
        if self.names is not None and isinstance(self.data, nw.DataFrame):
            return self.data.get_column(self.names[index])
        return self.data[:, index]

    def copy_numbers(self, sources: Sequence[int], wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Start a matrix of the columns `sources`, and return it with a mask of those that are filled in.

        Of the `wanted` columns, those of a plain numeric dtype are filled in, with no work for each
        column where the library allows it. The caller fills in the rest.
        """
        matrix = np.empty((self.shape[0], len(sources)), order="F")
        if not isinstance(self.data, nw.DataFrame):
            return matrix, np.zeros(len(sources), dtype=bool)
        native, library = self.data.to_native(), self.data.implementation
        filled = wanted & (self.number_kinds[sources] != "")
        targets, taken = np.flatnonzero(filled), np.asarray(sources)[filled].tolist()
        if not taken:
            return matrix, filled
        everything = taken == list(range(self.shape[1]))
        if library.is_pandas_like():
            native = native if everything else native.take(taken, axis=1)
            numbers = native.to_numpy(np.float64, na_value=np.nan)
        elif library.is_polars():
            polars = library.to_native_namespace()
            if not (everything and set(native.dtypes) <= {polars.Float64, polars.Int64}):
                native = native.select(polars.nth(taken).cast(polars.Float64))
            numbers = native.to_numpy().astype(np.float64, copy=False)
        else:
            for target, source in zip(targets, taken, strict=True):
                matrix[:, target] = native.column(source).to_numpy()
            return matrix, filled
        if filled.all():
            return numbers, filled
        matrix[:, targets] = numbers
        return matrix, filled

    @cached_property
    def number_kinds(self) -> np.ndarray:
        """For each column, "i" or "f" if it is a frame's plain integers or floats, and else nothing."""
        if not isinstance(self.data, nw.DataFrame):
            return np.full(self.shape[1], "")
        # Ask the native library where possible: Narwhals is slow to convert each column's dtype.
        native, library = self.data.to_native(), self.data.implementation
        if library.is_pandas_like():
            return np.array([_NUMBER_KINDS.get(dtype.kind, "") for dtype in native.dtypes.tolist()])
        dtypes = native.dtypes if library.is_polars() else self.data.schema.values()
        return np.array(["f" if dtype.is_float() else "i" * dtype.is_integer() for dtype in dtypes])


def open_table(X: Any) -> InputTable:
    if sparse.issparse(X):
        return InputTable(canonical_sparse(X))
    data = frame_or_array(X, "X")
    check_shape(data.shape)
    if not isinstance(data, nw.DataFrame):
        return InputTable(data)
    names = _string_names(columns := data.columns)
    labels = label_texts(columns) if names is None else None
    native = data.to_native()
    if data.implementation.is_pandas() and all(_is_sparse_zero(dtype) for dtype in native.dtypes):
        return InputTable(canonical_sparse(native.sparse.to_coo()), names, labels)
    return InputTable(data, names, labels)


def frame_or_array(data: Any, what: str) -> Any:
    """A Narwhals frame or series, or else a NumPy array in which each value has kept its type."""
    if isinstance(data, np.ndarray):
        return data if np.ma.is_masked(data) else np.asarray(data)
    try:
        wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"{what} has duplicate column names. {error}") from None
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(f"{what} is a lazy frame. Collect it first.")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{what} is ragged: its rows must all have the same length. {error}") from None
    if array.ndim == 0 and array.dtype.kind in "OSU":
        raise ValueError(
            f"Expected {what} to be an array, a list or a data frame, got {type(data).__name__}."
        )
    if array.dtype.kind in "SU" and isinstance(data, list | tuple):
        objects = np.array(data, dtype=object)
        if not set(map(type, objects.flat)) <= {str, np.str_}:  # NumPy spelled out numbers and NaN.
            return objects
    if array.dtype.kind == "f" and isinstance(data, list | tuple):
        is_long = np.isfinite(array) & (np.abs(array) >= LARGEST_EXACT_INTEGER)
        if is_long.any():  # NumPy may have rounded long ids to floats.
            return np.array(data, dtype=object)
    return array


def _string_names(columns: Sequence[Any]) -> tuple[str, ...] | None:
    others = [name for name in columns if not isinstance(name, str)]
    if not others:
        return tuple(map(str, columns))
    if len(others) < len(columns):
        raise TypeError(
            f"Column names must be all strings or none, but X mixes strings with {others[0]!r}. "
            "Convert them with X.columns = X.columns.astype(str)."
        )
    return None


def label_texts(labels: Iterable[Any]) -> tuple[str, ...] | None:
    """Text that is the same for equal labels of any type, or None if it would not tell them apart."""
    texts = tuple(str(label) if type(label) is int else _label_text(label) for label in labels)
    return texts if len(set(texts)) == len(texts) else None


def _label_text(label: Any) -> str:
    if isinstance(label, tuple):
        return f"({', '.join(map(_label_text, label))})"
    return str(label).removesuffix(".0" if isinstance(label, Real) else " 00:00:00")


def _is_sparse_zero(dtype: Any) -> bool:
    return type(dtype).__name__ == "SparseDtype" and dtype.kind in "biuf" and dtype.fill_value in (0,)
