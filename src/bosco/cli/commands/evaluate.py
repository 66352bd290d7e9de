"""`bosco evaluate`: a saved model's score on rows whose target is known."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

import bosco
from bosco.cli import summary
from bosco.cli.errors import InputError, in_terms_of_options, listing
from bosco.cli.files.grid import ROW
from bosco.cli.files.layout import find_column
from bosco.cli.fitting.scoring import figures_of, find_class, headline_name
from bosco.cli.fitting.target import MOST_CLASSES, refuse_infinity
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.settings import FileSettings, TaskName
from bosco.cli.terminal import notice, progress, say_json
from bosco.data import EncodedTable, Kind
from bosco.data.cells import Cells
from bosco.data.spelling import LEVEL_GAPS, FileSpellings, trimmed


def run(
    model_path: Path,
    data: Path,
    target: str | None,
    files: FileSettings,
    positive: str | None,
    allow_training_rows: bool,
    as_json: bool,
) -> None:
    model, notes = load_model(model_path)
    target = target or notes.target
    if target is None:
        raise InputError(f"{model_path} does not record the name of its target. Give it with --target.")
    task: TaskName = "classification" if is_classifier(model) else "regression"
    truths, parts = [], []
    with progress("Predicting") as advance:
        rows = NewRows(model, notes, data, files, advance)
        target = find_column(target, rows.source.names)
        for batch in rows.source.batches():
            truth = _read_truth(model, rows, batch, target)
            if (batch := rows.source.omissions.drop(f"with no {target!r}", batch, truth.is_null())).height:
                truths.append(truth.drop_nulls())
                parts.append(rows.features(batch))
    if not truths:
        raise InputError(f"No row of {data} has a value for {target!r}.")
    rows.tell()
    classes, truth = model.classes_.tolist() if is_classifier(model) else [], pl.concat(truths)
    truth = _as_labels(target, truth, classes) if classes else truth
    refuse_infinity(target, truth)
    X = EncodedTable(parts[0].schema, np.concatenate([part.matrix for part in parts]))
    with in_terms_of_options():
        found = bosco.evaluate(
            model, X, truth, find_class(positive, classes), allow_training_rows=allow_training_rows
        )
    name = headline_name(truth, task)
    evaluation = figures_of(
        found, name if name in found.metrics() else "accuracy", "given rows", is_final=True
    )
    if as_json:
        say_json({"task": task, "target": target, "rows": len(truth), **evaluation.as_dict()})
    else:
        summary.say_evaluation(evaluation)


def _read_truth(model: Any, rows: NewRows, batch: pl.DataFrame, name: str) -> pl.Series:
    """Numbers, or for a classifier text: that of a class wherever the cell spells one. A gap is null."""
    kinds: dict[str, Kind] = {name: "category" if is_classifier(model) else "number"}
    cells = rows.reader.read(rows.reader.open(rows.source.columns(batch), kinds), kinds, batch[ROW])[name]
    if not is_classifier(model):
        return pl.Series(cells.values, nan_to_null=True)
    return _as_classes(cells, model.classes_.tolist(), rows.reader.text.missing)


def _as_classes(cells: Cells, classes: list[Any], missing: tuple[str, ...]) -> pl.Series:
    spellings, labels = FileSpellings("", classes, missing), list[str | None]()
    for cell in map(trimmed, cells.levels or ()):
        position = np.fmax(
            spellings.position(cell),
            np.nan if isinstance(classes[0], str) else spellings.position(cell.replace(",", ".")),
        )
        is_gap = cell in LEVEL_GAPS or cell.removesuffix(".0") in missing
        labels.append(str(classes[int(position)]) if position == position else None if is_gap else cell)
    return pl.Series(labels, dtype=pl.String).gather(cells.values)


def _as_labels(name: str, text: pl.Series, classes: list[Any]) -> pl.Series:
    """The true labels in the type of the model's classes."""
    labels = {str(label): label for label in classes}
    new = [label for label in text.unique(maintain_order=True) if label not in labels]
    own = pl.Series(new, dtype=pl.String).cast(
        pl.Int64 if type(classes[0]) is int else pl.String, strict=False
    )
    is_alike = not own.has_nulls() and type(classes[0]) in (int, str)
    if new and (len(new) == text.n_unique() or len(new) > MOST_CLASSES or not is_alike):
        raise InputError(f"The model predicts {listing(classes)}, but {name!r} holds {listing(new)}.")
    if new:
        notice(f"The model never saw {listing(new)} as {name!r}, so it gets all such rows wrong.")
    return text.replace_strict(labels | dict(zip(new, own, strict=True)))
