"""Columns that have been read become an `EncodedTable`, with the schema that says how they were read."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from bosco.cli.columns.levels import find_levels
from bosco.cli.columns.reader import ColumnReader, Opened
from bosco.data import Column, EncodedTable, Notation, Schema
from bosco.data.cells import Cells
from bosco.data.column import TIME_KINDS
from bosco.data.encoding import encode
from bosco.data.text.columns import TextColumn
from bosco.data.times import are_midnights


def describe(
    name: str, opened: Opened, cells: Cells, reader: ColumnReader, not_missing: Collection[str]
) -> Column:
    """A column of the training file, which the reader has read as these cells."""
    if isinstance(opened, TextColumn) and cells.kind == "category":
        return find_levels(name, opened, reader.text.missing, not_missing)
    kind, notation = cells.kind, reader.notation(name, cells.kind)
    if cells.is_empty():
        return Column(name, empty=True, notation=notation)
    if kind in ("date", "datetime"):
        kind = "date" if not cells.time_zone and are_midnights(cells.values) else "datetime"
    return Column(name, kind, time_zone=cells.time_zone, notation=notation)


def encode_table(columns: list[Column], cells: Mapping[str, Cells]) -> np.ndarray:
    matrix = np.empty((len(cells[columns[0].name].values), len(columns)), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = encode(cells[column.name], column)
    return matrix


def schema_of(columns: list[Column]) -> Schema:
    described = [
        (at, replace(one, notation=None))
        for at, one in enumerate(columns)
        if one.kind != "number" or one.empty
    ]
    notations = tuple(column.notation or Notation() for column in columns)
    return Schema(
        len(columns), tuple(column.name for column in columns), tuple(described), notations=notations
    )


def decode(column: Column, numbers: np.ndarray) -> pl.Series:
    """A column of the matrix in its own type, and with no name."""
    values = pl.Series(numbers, nan_to_null=True)
    if column.levels:
        return pl.Series(column.levels).gather(values.cast(pl.Int64))
    if column.kind in TIME_KINDS:
        dtype = pl.Duration("us") if column.kind == "duration" else pl.Datetime("us", column.time_zone)
        return values.cast(pl.Int64).cast(dtype)
    return values.cast(pl.Boolean) if column.kind == "boolean" else values


def as_frame(table: EncodedTable) -> pl.DataFrame:
    columns = map(table.schema.column, range(table.shape[1]))
    return pl.DataFrame(
        {one.name: decode(one, numbers) for one, numbers in zip(columns, table.matrix.T, strict=True)}
    )
