"""`bosco evaluate`: a saved model's score on rows whose target is known."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

from bosco.cli import summary
from bosco.cli.errors import InputError, listing
from bosco.cli.files.grid import ROW
from bosco.cli.files.layout import find_column
from bosco.cli.fitting.scoring import evaluate
from bosco.cli.fitting.target import MOST_CLASSES, refuse_infinity
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.settings import FileSettings, TaskName
from bosco.cli.terminal import notice, progress, say_json
from bosco.data import Kind
from bosco.data.cells import Cells
from bosco.data.spelling import LEVEL_GAPS, FileSpellings, trimmed


def run(model_path: Path, data: Path, target: str | None, files: FileSettings, as_json: bool) -> None:
    model, notes = load_model(model_path)
    target = target or notes.target
    if target is None:
        raise InputError(f"{model_path} does not record the name of its target. Give it with --target.")
    task: TaskName = "classification" if is_classifier(model) else "regression"
    truths, predictions = [], []
    with progress("Predicting") as advance:
        rows = NewRows(model, notes, data, files, advance)
        target = find_column(target, rows.source.names)
        for batch in rows.source.batches():
            truth = _read_truth(model, rows, batch, target)
            if (batch := rows.source.omissions.drop(f"with no {target!r}", batch, truth.is_null())).height:
                truths.append(truth.drop_nulls())
                predictions.append(model.predict(rows.features(batch)))
    if not truths:
        raise InputError(f"No row of {data} has a value for {target!r}.")
    rows.tell()
    truth, predicted = pl.concat(truths), np.concatenate(predictions)
    if task == "classification":
        truth, predicted = _comparable(target, truth, predicted, model.classes_.tolist())
    refuse_infinity(target, truth)
    evaluation = evaluate(truth.to_numpy(), predicted, task, "given rows")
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


def _comparable(
    name: str, text: pl.Series, predicted: np.ndarray, classes: list[Any]
) -> tuple[pl.Series, np.ndarray]:
    """The true labels in the model's terms. If some are new to it, both sides are compared as text."""
    known = {str(label): label for label in classes}
    new = [label for label in text.unique(maintain_order=True) if label not in known]
    if not new:
        return text.replace_strict(known), predicted
    if len(new) == text.n_unique() or len(new) > MOST_CLASSES:
        raise InputError(f"The model predicts {listing(classes)}, but {name!r} holds {listing(new)}.")
    notice(f"The model never saw {listing(new)} as {name!r}, so it gets all such rows wrong.")
    return text, np.array(list(map(str, predicted.tolist())), object)
