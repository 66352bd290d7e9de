"""Columns that have been read become an `EncodedTable`, with the schema that says how they were read."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from bosco.data import Column, EncodedTable, Notation, Schema
from bosco.data.cells import Cells
from bosco.data.column import TIME_KINDS
from bosco.data.encoding import encode
from bosco.data.times import are_midnights


def describe(name: str, cells: Cells, notation: Notation) -> Column:
    """A column of numbers, booleans or times."""
    kind = cells.kind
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
