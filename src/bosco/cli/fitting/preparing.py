"""`Dataset`: a file made ready to learn from, with an account of how each column was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from bosco.cli.columns.kinds import Verdict, judge_kind, reason_to_set_aside
from bosco.cli.columns.narrowing import narrow_to_days, narrow_to_integers
from bosco.cli.columns.reader import CellKind, ColumnReader
from bosco.cli.columns.units import BARE
from bosco.cli.errors import InputError, option
from bosco.cli.files.destinations import signature
from bosco.cli.files.grid import ROW
from bosco.cli.files.layout import find_column
from bosco.cli.files.opening import open_source
from bosco.cli.files.source import Source
from bosco.cli.notes import Notes
from bosco.cli.settings import ColumnSettings, FileSettings, TaskName
from bosco.cli.terminal import notice, progress
from bosco.table import counted

FEWEST_ROWS = 4
FEW_CLASSES = 10  # a target of more whole numbers than this is a quantity, unless the user says otherwise
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Dataset:
    path: Path
    description: str
    X: pl.DataFrame
    y: pl.Series
    task: TaskName
    task_reason: str
    verdicts: dict[str, Verdict]  # for every column but the target
    notes: Notes
    rows_without_target: int
    target_kind: CellKind
    rows_elsewhere: int = 0  # with shards: the number of training rows. X and y are then held-out rows.
    copies: np.ndarray | None = None  # with shards: how often each row of X occurs in the whole table


def prepare(
    path: Path, files: FileSettings, choices: ColumnSettings, source: Source | None = None
) -> Dataset:
    with progress("Reading") as advance:
        source = source or open_source(path, files, [choices.target], advance)
        target = find_column(choices.target, source.names)
        stated = _stated_kinds(choices, source.names)
        cells = source.whole()
    for name in source.names:
        if name not in stated or stated[name].kind != "ignored":
            _refuse_pattern(name)
    reader = ColumnReader(files, source.separator)
    target_kind = _target_kind(cells[target], stated.pop(target, None), choices.task, reader)
    labelled = with_target(cells, target, target_kind, reader)
    if labelled.height < FEWEST_ROWS:
        raise InputError(
            f"{path} has {counted(labelled.height, 'row')} with a target. It takes at least {FEWEST_ROWS} "
            "to fit a model and score it."
        )
    names = [name for name in source.names if name != target]
    verdicts = {
        name: stated.get(name) or judge_kind(labelled[name], reader, source.is_typed) for name in names
    }
    kinds = {name: verdict.kind for name, verdict in verdicts.items() if verdict.kind != "ignored"}
    values = reader.read(labelled, kinds | {target: target_kind})
    for name in kinds.keys() - stated.keys():
        if reason := reason_to_set_aside(values[name]):
            verdicts[name] = Verdict("ignored", "; ".join(filter(None, [reason, verdicts[name].reason])))
    X = pl.DataFrame([narrow_to_days(values[name]) for name in names if verdicts[name].kind != "ignored"])
    if not X.width:
        raise InputError(_nothing_left(target, verdicts))
    y, task, reason = _settle_task(values[target], choices.task)
    dropped = cells.height - labelled.height
    units = {
        one.name: BARE for one in values if one.dtype == pl.Float64 and (one.abs() > 1).any()
    } | reader.units
    notes = Notes(
        target,
        source.names,
        source.separator,
        reader.spellings,
        list(files.missing),
        units=units,
        training_file=signature(path),
    )
    return Dataset(path, source.description, X, y, task, reason, verdicts, notes, dropped, target_kind)


def _refuse_pattern(name: str) -> None:
    """Polars takes a name between ^ and $ for a pattern, and then cannot find the column."""
    if name.startswith("^") and name.endswith("$"):
        raise InputError(
            f"The column {name!r} starts with ^ and ends with $, which cannot be read. Rename it."
        )


def with_target(cells: pl.DataFrame, target: str, kind: CellKind, reader: ColumnReader) -> pl.DataFrame:
    """The rows that have a target. The others are often notes, so drop them before judging any column."""
    is_gap = reader.gaps(cells[target], kind)
    if not is_gap.any():
        return cells
    first = cells[ROW].filter(is_gap)[0]
    notice(f"Set aside {counted(int(is_gap.sum()), 'row')} with no {target!r}, first row {first}.")
    return cells.filter(~is_gap)


def refuse_infinity(y: pl.Series) -> None:
    if y.dtype != pl.String and y.is_infinite().any():
        raise InputError(
            f"The target {y.name!r} holds infinity. To leave those rows out, pass --missing inf."
        )


def as_text_labels(y: pl.Series) -> pl.Series:
    """A classifier takes no fractions as labels, so such numbers become text."""
    return y.cast(pl.String).str.strip_suffix(".0") if y.dtype == pl.Float64 else y


def _stated_kinds(choices: ColumnSettings, names: list[str]) -> dict[str, Verdict]:
    stated = dict[str, Verdict]()
    for kind, values in choices.kinds.items():
        for value in values:
            for wanted in [value] if value in names else value.split(","):
                name = find_column(wanted, names)
                if name in stated and stated[name].kind != kind:
                    raise InputError(f"Column {name!r} cannot be both {stated[name].kind} and {kind}.")
                stated[name] = Verdict(cast(CellKind, kind), "as you asked")
    return stated


def _target_kind(
    cells: pl.Series, stated: Verdict | None, task: TaskName | None, reader: ColumnReader
) -> CellKind:
    verdict = stated or judge_kind(cells, reader)
    if verdict.kind == "ignored":
        raise InputError(
            f"The target {cells.name!r} is set aside ({verdict.reason}), so there is nothing to learn."
        )
    if verdict.kind in ("date", "time"):
        raise InputError(
            f"The target {cells.name!r} holds {verdict.kind}s. Bosco predicts numbers and classes: use a "
            f"number of days instead, or make each value a class with {option('--category', cells.name)}."
        )
    return "number" if task == "regression" else verdict.kind


def _settle_task(y: pl.Series, task: TaskName | None) -> tuple[pl.Series, TaskName, str]:
    n_values, reason = y.n_unique(), "as you asked"
    if n_values == 1:
        raise InputError(f"The target {y.name!r} is {y[0]!r} in every row, so there is nothing to learn.")
    refuse_infinity(y)
    if task is None and y.dtype == pl.String:
        task, reason = "classification", f"it has {n_values:,} different labels"
    elif task is None:
        is_whole = (y % 1 == 0).all()
        is_few = n_values <= FEW_CLASSES and 2 * n_values <= len(y)
        task = "classification" if is_whole and is_few else "regression"
        reason = f"it has {n_values:,} different {'whole numbers' if is_whole else 'numbers'}"
    if task == "regression":
        return y, task, reason
    if n_values > MOST_CLASSES or n_values == len(y) or n_values > max(2 * FEW_CLASSES, len(y) / 2):
        raise InputError(
            f"The target {y.name!r} has {n_values:,} different values in {len(y):,} rows: too many to be "
            f"classes (the limit is {MOST_CLASSES:,}, with two rows for each on average). If it is a "
            "quantity, pass --task regression."
        )
    return as_text_labels(narrow_to_integers(y)), task, reason


def _nothing_left(target: str, verdicts: dict[str, Verdict]) -> str:
    if not verdicts:
        return f"The table has no column but {target!r}. If it should, name its separator with --separator."
    name, verdict = next(iter(verdicts.items()))
    return (
        f"No column is left to predict {target!r} from: {name!r}, for one, is set aside ({verdict.reason}). "
        "To use a column anyway, name it with --number or --category."
    )
