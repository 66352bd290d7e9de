"""The ranked table, which all the trees of a fit share.

A *rank* is a value's index among its column's distinct values, and "missing" ranks last. A dense
column's ranks take 1 to 4 bytes each. A sparse table keeps the ranks of its stored entries only.
"""

import numpy as np

from bosco.engine.jit.memory import Span, Struct

COLUMN = np.dtype(
    [
        ("start", "i8"),  # of its ranks, in bytes
        ("first_value", "i8"),  # in `values`; or NONE, if they are read from the source
        ("row_offset", "i8"),  # of its rank in a row of `cells_by_row`
        ("width", "i4"),  # bytes for each rank
        ("n_values", "i4"),  # distinct values; also the rank of a missing one
        ("common", "i4"),  # the rank that the search visits by subtraction, or NONE
        ("n_levels", "i4"),  # 0 unless it is a category, whose ranks are its codes
    ]
)


class SparseRanks(Struct):
    """Stored entries by column, and which columns each row stores."""

    column_starts: Span
    rows: Span
    ranks: Span
    row_starts: Span
    columns: Span


class SourceMatrix(Struct):
    """The matrix that was ranked, in one of two precisions; or neither, if the table has all its values."""

    doubles: Span
    singles: Span
    row_step: int
    column_step: int


NO_SOURCE = SourceMatrix(np.empty(0), np.empty(0, np.float32), 0, 0)


class RankedTable(Struct):
    n_rows: int
    columns: Span
    cells: Span
    cells_by_row: Span  # the same again, or empty
    row_bytes: int
    values: Span  # each column's distinct ones, in order
    source: SourceMatrix
    sparse: SparseRanks | None
