"""`Dataset`: a file made ready to learn from, with an account of how each column was read."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from bosco.cli.columns.kinds import STATED, Verdict, judge_kind, numbers_rows, why_no_category
from bosco.cli.columns.reader import ColumnReader, is_unreadable
from bosco.cli.columns.tables import describe, encode_table, schema_of
from bosco.cli.errors import InputError
from bosco.cli.files.destinations import signature
from bosco.cli.files.grid import ROW
from bosco.cli.files.layout import find_column
from bosco.cli.files.omissions import Omissions
from bosco.cli.files.opening import open_source
from bosco.cli.files.source import Source
from bosco.cli.fitting.target import read_target, settle_task
from bosco.cli.notes import Notes
from bosco.cli.settings import ColumnSettings, FileSettings, TaskName
from bosco.cli.terminal import progress
from bosco.data import Column, EncodedTable, Kind
from bosco.data.column import BARE
from bosco.data.text.columns import TextColumn
from bosco.table import counted

FEWEST_ROWS = 4


@dataclass(frozen=True)
class Dataset:
    path: Path
    description: str
    X: EncodedTable
    y: pl.Series
    target: Column
    task: TaskName
    task_reason: str
    verdicts: dict[str, Verdict]  # for every column but the target
    notes: Notes
    omissions: Omissions
    rows_without_target: int
    rows: pl.Series  # their numbers in the file
    unused: dict[str, pl.Series]  # the cells of the columns that are not in X
    rows_elsewhere: int = 0  # with shards: the number of training rows. X and y are then held-out rows.
    copies: np.ndarray | None = None  # with shards: how often each row of X occurs in the whole table

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each column is in X."""
        return {name: index for index, name in enumerate(self.X.schema.names or ())}

    def without(self, names: list[str], verdict: Verdict) -> "Dataset":
        """With these columns set aside, unless no other is left."""
        if not (kept := [index for name, index in self.places.items() if name not in names]):
            return self
        X = EncodedTable(schema_of(list(map(self.X.schema.column, kept))), self.X.matrix[:, kept])
        return replace(self, X=X, verdicts=self.verdicts | dict.fromkeys(names, verdict))


def prepare(
    path: Path, files: FileSettings, choices: ColumnSettings, source: Source | None = None
) -> Dataset:
    with progress("Reading") as advance:
        source = source or open_source(path, files, [choices.target], advance)
        name = find_column(choices.target, source.names)
        stated = _stated_kinds(choices, source.names)
        cells = source.whole()
    reader = ColumnReader(files, source.separator)
    try:
        target, y = read_target(
            name, source.columns(cells)[name], cells[ROW], stated.pop(name, None), choices, reader
        )
        # Rows with no target are often notes, so they go before any other column is judged.
        labelled = source.omissions.drop(f"with no {name!r}", cells, y.is_null())
    finally:
        source.omissions.tell()
    if labelled.height < FEWEST_ROWS:
        raise InputError(
            f"{path} has {counted(labelled.height, 'row')} with a target. It takes at least {FEWEST_ROWS} "
            "to fit a model and score it."
        )
    columns = {own: cells for own, cells in source.columns(labelled).items() if own != name}
    X, verdicts = _read_features(
        columns, labelled[ROW], stated, choices, reader, is_typed=source.grid is None
    )
    if X is None:
        raise InputError(_nothing_left(name, verdicts))
    labels, task, reason = settle_task(name, y.drop_nulls(), choices.task)
    notes = Notes(name, source.names, source.separator, training_file=signature(path))
    return Dataset(
        path,
        source.description,
        X,
        labels,
        target,
        task,
        reason,
        verdicts,
        notes,
        source.omissions,
        y.null_count(),
        labelled[ROW],
        {own: columns[own] for own, verdict in verdicts.items() if verdict.kind == "ignored"},
    )


def _read_features(
    given: dict[str, pl.Series],
    rows: pl.Series,
    stated: dict[str, Verdict],
    choices: ColumnSettings,
    reader: ColumnReader,
    is_typed: bool,
) -> tuple[EncodedTable | None, dict[str, Verdict]]:
    """The columns that are of use, if there are any, and the verdict on each column."""
    unreadable = Verdict("ignored", "neither numbers nor text")
    settled = {name: unreadable for name, cells in given.items() if is_unreadable(cells)} | stated
    asked = {name: settled[name].kind if name in settled else None for name in given}
    opened = reader.open(given, {name: kind for name, kind in asked.items() if kind != "ignored"}, is_typed)
    verdicts = {name: settled.get(name) or judge_kind(opened[name], reader.text, is_typed) for name in given}

    def set_aside(name: str, reason: str | None) -> bool:
        if reason and name not in stated:
            verdicts[name] = Verdict("ignored", "; ".join(filter(None, [reason, verdicts[name].reason])))
        return verdicts[name].kind == "ignored"

    for name, text in opened.items():
        if isinstance(text, TextColumn) and verdicts[name].kind == "category":
            set_aside(name, why_no_category(text, reader.text.missing))
    kinds = {name: verdict.kind for name, verdict in verdicts.items() if verdict.kind != "ignored"}
    cells, columns = reader.read(opened, kinds, rows), list[Column]()
    for name in kinds:
        column = describe(name, opened[name], cells[name], reader, choices.not_missing)
        is_id = column.kind == "number" and not column.empty and numbers_rows(name, cells[name].values)
        if not set_aside(name, "empty" if column.empty else "a row id" if is_id else None):
            columns.append(column)
    if not columns:
        return None, verdicts
    return _with_scales(EncodedTable(schema_of(columns), encode_table(columns, cells))), verdicts


def _with_scales(X: EncodedTable) -> EncodedTable:
    """Note the plain numbers that are too large to be shares, so that 5% is not later taken for their 5."""
    is_large = (np.fmax.reduce(X.matrix) > 1) | (np.fmin.reduce(X.matrix) < -1)
    is_large[[index for index, _ in X.schema.described]] = False
    bare = cache(lambda notation: replace(notation, unit=notation.unit or BARE))
    notations = tuple(
        bare(own) if large else own for own, large in zip(X.schema.notations, is_large, strict=True)
    )
    return replace(X, schema=replace(X.schema, notations=notations))


def _stated_kinds(choices: ColumnSettings, names: list[str]) -> dict[str, Verdict]:
    stated = dict[str, Verdict]()
    for kind, values in choices.kinds.items():
        for value in values:
            for wanted in [value] if value in names else value.split(","):
                name = find_column(wanted, names)
                if name in stated and stated[name].kind != kind:
                    raise InputError(f"Column {name!r} cannot be both {stated[name].kind} and {kind}.")
                stated[name] = Verdict(cast(Kind, kind), STATED)
    return stated


def _nothing_left(target: str, verdicts: dict[str, Verdict]) -> str:
    if not verdicts:
        return f"The table has no column but {target!r}. If it should, name its separator with --separator."
    name, verdict = next(iter(verdicts.items()))
    return (
        f"No column is left to predict {target!r} from: {name!r}, for one, is set aside ({verdict.reason}). "
        "To use a column anyway, name it with --number or --category."
    )
