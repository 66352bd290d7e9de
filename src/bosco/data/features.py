"""Reading X for training: decide each column's kind and levels, and build the matrix."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bosco.data.cells import Cells, read_cells
from bosco.data.column import Column, Kind
from bosco.data.encoding import encode, spelling_unchecked
from bosco.data.matrix import Matrix, with_columns
from bosco.data.precision import are_long, check_precision, columns_to_check
from bosco.data.schema import EncodedTable, Schema, column_name
from bosco.data.table import InputTable, open_table
from bosco.data.times import are_midnights


def read_features(
    X: Any, categorical_features: Any = "auto", rows: np.ndarray | None = None
) -> tuple[Schema, Matrix]:
    """The schema of X, and X as a matrix. A numeric array is returned as it is.

    `rows` are the indices of the rows that count: a level seen only in other rows is missing there.
    """
    if isinstance(X, EncodedTable):
        chosen = _chosen_mask(categorical_features, InputTable(X.matrix, X.schema.names))
        return replace(X.schema, chosen_indices=tuple(np.flatnonzero(chosen).tolist())), X.matrix
    table = open_table(X)
    n_columns = table.shape[1]
    chosen = _chosen_mask(categorical_features, table)
    chosen_indices = tuple(np.flatnonzero(chosen).tolist())
    is_keyword = categorical_features is None or isinstance(categorical_features, str)
    policy = categorical_features if is_keyword else "listed"
    described: list[tuple[int, Column]] = []

    def read_column(index: int) -> np.ndarray:
        name = column_name(table.names, index)
        given = read_cells(raw := table.column(index), name)
        cells = given.factorized() if chosen[index] else given.with_numbers_parsed()
        column = _describe(name, cells, "chosen" if chosen[index] else policy, rows)
        if not (column.levels or column.empty):
            check_precision(name, raw, given)
        if column != Column(name):
            described.append((index, column))
        with spelling_unchecked():
            return encode(cells, column)

    def check_columns(indices: Iterable[int]) -> None:
        for index in indices:
            name, raw = column_name(table.names, index), table.column(index)
            if not chosen[index]:
                check_precision(name, raw, read_cells(raw, name))

    def schema(default_kind: Any = "number") -> Schema:
        return Schema(n_columns, table.names, tuple(described), chosen_indices, default_kind, table.labels)

    matrix = table.matrix
    if matrix is not None:
        default_kind = "boolean" if matrix.dtype == bool else "number"
        check_columns(columns_to_check(matrix))
        if chosen_indices:
            matrix = with_columns(matrix, {index: read_column(index) for index in chosen_indices})
        return schema(default_kind), matrix

    matrix, filled = table.copy_numbers(range(n_columns), ~chosen)
    if (is_integer := filled & (table.number_kinds == "i")).any():
        check_columns(np.flatnonzero(is_integer & are_long(matrix)).tolist())
    for index in np.flatnonzero(~filled | np.isnan(np.where(filled, matrix[0], 0))).tolist():
        if not filled[index]:
            matrix[:, index] = read_column(index)
        elif np.isnan(matrix[:, index]).all():
            described.append((index, Column(column_name(table.names, index), empty=True)))
    return schema(), matrix


def _describe(name: str, cells: Cells, policy: str | None, rows: np.ndarray | None) -> Column:
    if cells.is_empty():
        return Column(name, empty=True)
    as_category = policy == "chosen" or (policy == "from_dtype" and cells.declared is not None)
    if not as_category:
        if cells.declared == "ordered":
            return Column(name, "ordered", tuple(cells.coded()[0]), text_of=cells.text_of)
        if cells.kind != "category" and not (cells.declared and policy == "auto"):
            return Column(name, _plain_kind(cells, rows), time_zone=cells.time_zone)
    levels = cells.sorted_levels(rows)
    if not levels:
        return Column(name, empty=True)
    return Column(name, "ordered" if policy is None else "category", levels, text_of=cells.text_of)


def _plain_kind(cells: Cells, rows: np.ndarray | None) -> Kind:
    """pandas has no dtype for dates, and holds them as midnights."""
    if cells.kind != "datetime" or cells.time_zone is not None:
        return cells.kind
    return "date" if are_midnights(cells.numbers()[slice(None) if rows is None else rows]) else "datetime"


def _chosen_mask(categorical_features: Any, table: InputTable) -> np.ndarray:
    """The columns that a mask, a list of indices or a list of names picks out."""
    n_columns = table.shape[1]
    mask = np.zeros(n_columns, dtype=bool)
    if categorical_features is None:
        return mask
    if isinstance(categorical_features, str) and categorical_features in ("auto", "from_dtype"):
        return mask
    is_list = np.iterable(categorical_features) and not isinstance(categorical_features, str)
    items: list[Any] = list(categorical_features) if is_list else [None]
    if not items:
        return mask
    if all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_columns:
            raise ValueError(
                f"categorical_features is a mask of length {len(items)}, but X has {n_columns} columns."
            )
        return np.array(items)
    if all(isinstance(item, str) for item in items):
        if table.names is None:
            raise ValueError("categorical_features holds names, but X has no column names. Pass indices.")
        positions = {name: index for index, name in enumerate(table.names)}
        if unknown := [str(item) for item in items if item not in positions]:
            raise ValueError(f"categorical_features names columns that X does not have: {unknown}.")
        items = [positions[item] for item in items]
    elif not all(isinstance(item, int | np.integer) and not isinstance(item, bool) for item in items):
        raise ValueError(
            'categorical_features must be "auto", "from_dtype", None, a boolean mask, or a list of column '
            f"indices or of column names. Got {categorical_features!r}."
        )
    if outside := [int(item) for item in items if not 0 <= item < n_columns]:
        raise ValueError(f"categorical_features must be indices from 0 to {n_columns - 1}. Got {outside}.")
    mask[items] = True
    return mask
