"""The target of a training file: which rows have one, and whether it holds classes or a quantity."""

import re

import numpy as np
import polars as pl

from bosco.cli.columns.kinds import Verdict, judge_kind
from bosco.cli.columns.reader import ColumnReader
from bosco.cli.columns.tables import decode, describe
from bosco.cli.errors import InputError, listing, option
from bosco.cli.settings import ColumnSettings, TaskName
from bosco.cli.terminal import notice
from bosco.data import Column, Kind
from bosco.data.column import TIME_KINDS
from bosco.data.encoding import encode
from bosco.data.text.columns import TextColumn
from bosco.data.text.reader import noun_of

FEW_CLASSES = 10  # a target of more whole numbers than this is a quantity, unless the user says otherwise
MOST_CLASSES = 1000
_REGION = re.compile("(?i)eur(ope)?|asia|africa|oceania")


def read_target(
    name: str,
    cells: pl.Series,
    rows: pl.Series,
    stated: Verdict | None,
    choices: ColumnSettings,
    reader: ColumnReader,
) -> tuple[Column, pl.Series]:
    """Its values, with null where a row has none."""

    def read(kind: Kind) -> tuple[Column, pl.Series]:
        opened = reader.open({name: cells}, {name: kind})
        values = reader.read(opened, {name: kind}, rows)[name]
        column = describe(name, opened[name], values, reader, choices.not_missing)
        if isinstance(text := opened[name], TextColumn) and column.levels:
            _refuse_doubtful_gap(column, text, rows)
        return column, decode(column, encode(values, column))

    verdict = stated or judge_kind(reader.open({name: cells}, {name: None})[name], reader.text)
    if verdict.kind == "ignored":
        raise InputError(
            f"The target {name!r} is set aside ({verdict.reason}), so there is nothing to learn."
        )
    if verdict.kind in TIME_KINDS:
        raise InputError(
            f"The target {name!r} holds {noun_of(verdict.kind)}s. Bosco predicts numbers and classes: use a "
            f"number of days instead, or make each value a class with {option('--category', name)}."
        )
    column, y = read("number" if choices.task == "regression" else verdict.kind)
    if choices.task == "classification" and column.kind == "number" and not (y % 1 == 0).all():
        return read("category")  # a class is its text: 250.1 and 250.10 may be two codes
    return column, y


def _refuse_doubtful_gap(column: Column, text: TextColumn, rows: pl.Series) -> None:
    assert column.notation
    if "NA" in (*column.levels, *column.notation.missing) or not (has_it := text.matches("^NA$")).any():
        return
    if all(re.fullmatch("[A-Z]{2}", level) for level in column.levels) or any(
        map(_REGION.fullmatch, column.levels)
    ):
        raise InputError(
            f"In row {rows[text.first_row(has_it)]}, the target {column.name!r} holds 'NA', which could be "
            f"a class like {listing(column.levels)}, or a gap. Pass --not-missing NA for a class, or "
            "--missing NA to leave those rows out."
        )
    notice(f"'NA' in {column.name!r} counts as a gap. If it is a class, pass --not-missing NA.")


def refuse_infinity(name: str, y: pl.Series) -> None:
    if y.dtype.is_float() and y.is_infinite().any():
        raise InputError(f"The target {name!r} holds infinity. To leave those rows out, pass --missing inf.")


def settle_task(name: str, y: pl.Series, task: TaskName | None) -> tuple[pl.Series, TaskName, str]:
    """The target as the task takes it, the task, and the reason for it."""
    n_values, reason = y.n_unique(), "as you asked"
    if n_values == 1:
        raise InputError(f"The target {name!r} is {y[0]!r} in every row, so there is nothing to learn.")
    refuse_infinity(name, y)
    if task is None and not y.dtype.is_float():
        task, reason = "classification", f"it has {n_values:,} different labels"
    elif task is None:
        is_whole = (y % 1 == 0).all()
        is_few = n_values <= FEW_CLASSES and 2 * n_values <= len(y)
        task = "classification" if is_whole and is_few else "regression"
        reason = f"it has {n_values:,} different {'whole numbers' if is_whole else 'numbers'}"
    if task == "regression":
        return y.cast(pl.Float64), task, reason
    if n_values > MOST_CLASSES or n_values == len(y) or n_values > max(2 * FEW_CLASSES, len(y) / 2):
        raise InputError(
            f"The target {name!r} has {n_values:,} different values in {len(y):,} rows: too many to be "
            f"classes (the limit is {MOST_CLASSES:,}, with two rows for each on average). If it is a "
            "quantity, pass --task regression."
        )
    return y.cast(pl.Int64) if y.dtype.is_float() and np.abs(y.to_numpy()).max() < 2**53 else y, task, reason
