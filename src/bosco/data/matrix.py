"""`Matrix`: the numbers that the engine reads, dense or sparse. NaN is a missing value."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from bosco.data.values import COMPLEX_MESSAGE

Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csc_array
"""A 2-D array of any real or bool dtype and any layout, or a canonical sparse array with valid indices.

It may share memory with the user's data, so nothing may write to it.
"""


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse all but a table with rows and columns, in the words that scikit-learn's users know."""
    if len(shape) < 2:
        raise ValueError(
            f"Expected 2D array for X, got {len(shape)}D input of shape {shape}. Reshape your data with "
            "array.reshape(-1, 1) if it is one column, or array.reshape(1, -1) if it is one row."
        )
    if len(shape) > 2:
        raise ValueError(f"Found array with dim {len(shape)} (shape={shape}), but X must be a 2D table.")
    if 0 in shape:
        what = "sample" if shape[0] == 0 else "feature"
        raise ValueError(f"X is empty: 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")


def canonical_sparse(X: Any) -> Matrix:
    """X as CSR or CSC with sorted, distinct, valid indices. It is copied only if it must change."""
    check_shape(X.shape)
    if X.dtype.kind == "c":
        raise ValueError(COMPLEX_MESSAGE.format("X"))
    try:
        if X.format == "coo":
            X = sparse.coo_array((X.data, X.coords), shape=X.shape)  # Checks what conversion would trust.
        if X.format not in ("csr", "csc"):
            X = X.tocsr()
        # A new wrapper, because the checks below rebind attributes and the user's flags may be stale.
        layout = sparse.csr_array if X.format == "csr" else sparse.csc_array
        matrix = layout((X.data, X.indices, X.indptr), shape=X.shape)
        _check_indices(matrix)
    except ValueError as error:
        raise ValueError(f"X is not a valid sparse matrix: {error}") from None
    if not _is_canonical(matrix):
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


# SciPy's own two checks take longer than a tree's prediction. These are three vectorised passes.
def _check_indices(matrix: Any) -> None:
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("indptr must be a non-decreasing sequence")
    limit = matrix.shape[matrix.format == "csr"]
    if matrix.indices.view(f"u{matrix.indices.itemsize}").max(initial=0) >= limit:  # a negative one is huge
        raise ValueError(f"indices must be from 0 to {limit - 1}")


def _is_canonical(matrix: Any) -> bool:
    rises = np.empty(len(matrix.indices) + 1, bool)
    np.greater(matrix.indices[1:], matrix.indices[:-1], out=rises[1:-1])
    rises[matrix.indptr] = True
    return bool(rises.all())


def with_columns(matrix: Matrix, replacements: dict[int, np.ndarray]) -> Matrix:
    """A float64 copy with some columns replaced. A sparse matrix stays sparse."""
    if isinstance(matrix, np.ndarray):
        result = matrix.astype(np.float64, order="F")
        for index, values in replacements.items():
            result[:, index] = values
        return result
    n_columns = matrix.shape[1]
    added = [sparse.csc_array(values.astype(np.float64)[:, None]) for values in replacements.values()]
    order = np.arange(n_columns)
    order[list(replacements)] = n_columns + np.arange(len(added))
    return canonical_sparse(sparse.hstack([matrix.tocsc(), *added], format="csc")[:, order])
