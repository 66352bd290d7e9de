"""Ranking the stored entries of a sparse matrix."""

from typing import Any

import numpy as np

from bosco.engine.constants import NONE
from bosco.engine.jit.compiling import kernel, step
from bosco.engine.jit.memory import Element, Span
from bosco.engine.ranking.table import NO_SOURCE, RankedTable, SparseRanks


def rank_sparse(matrix: Any, columns: Span) -> RankedTable:
    by_column, by_row = matrix.tocsc(), matrix.tocsr()
    starts, data = by_column.indptr.astype(np.int64), np.ascontiguousarray(by_column.data, np.float64)
    columns["first_value"] = starts[:-1] + np.arange(len(columns))  # each column has a zero as well
    columns["common"] = NONE
    owners = np.repeat(np.arange(len(columns), dtype=np.int32), np.diff(starts))
    ranks, values = np.empty(len(data), np.int32), np.empty(len(data) + len(columns))
    _rank_entries(data, np.argsort(data, kind="stable"), owners, columns, ranks, values)
    rows, row_columns = (np.ascontiguousarray(form.indices, np.int32) for form in (by_column, by_row))
    sparse = SparseRanks(starts, rows, ranks, by_row.indptr.astype(np.int64), row_columns)
    no_cells = np.empty(0, np.uint8)
    return RankedTable(matrix.shape[0], columns, no_cells, no_cells, 0, values, NO_SOURCE, sparse)


@step
def _rank_next(column: Element, values: Span, value: float) -> int:
    """The rank of a value that is not below any that the column has had."""
    if value != value:
        return column.n_values
    if column.n_values == 0 or values[column.first_value + column.n_values - 1] < value:
        values[column.first_value + column.n_values] = value
        column.n_values += 1
    return column.n_values - 1


@kernel
def _rank_entries(data: Span, order: Span, owners: Span, columns: Span, ranks: Span, values: Span) -> None:
    """Deal the entries out to their columns from lowest to highest, with a zero in its place."""
    for i in range(len(order)):
        entry = order[i]
        column = columns[owners[entry]]
        if column.common == NONE and not data[entry] < 0:
            column.common = _rank_next(column, values, 0.0)
        ranks[entry] = _rank_next(column, values, data[entry])
    for index in range(len(columns)):
        if columns[index].common == NONE:
            columns[index].common = _rank_next(columns[index], values, 0.0)
