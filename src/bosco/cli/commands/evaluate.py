"""`bosco evaluate`: a saved model's score on rows whose target is known."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

from bosco.cli import summary
from bosco.cli.columns.levels import as_alike, as_known, as_levels
from bosco.cli.columns.reader import CellKind
from bosco.cli.errors import InputError, listing
from bosco.cli.files.layout import find_column
from bosco.cli.fitting.preparing import MOST_CLASSES, refuse_infinity, with_target
from bosco.cli.fitting.scoring import evaluate
from bosco.cli.new_rows import NewRows
from bosco.cli.notes import load_model
from bosco.cli.settings import FileSettings, TaskName
from bosco.cli.terminal import notice, progress, say_json


def run(model_path: Path, data: Path, target: str | None, files: FileSettings, as_json: bool) -> None:
    model, notes = load_model(model_path)
    target = target or notes.target
    if target is None:
        raise InputError(f"{model_path} does not record the name of its target. Give it with --target.")
    task: TaskName = "classification" if is_classifier(model) else "regression"
    kind: CellKind = "category" if is_classifier(model) else "number"
    truths, predictions = [], []
    with progress("Predicting") as advance:
        rows = NewRows(model, notes, data, files, advance)
        target = find_column(target, rows.source.names)
        rows.reader.known_levels[target] = getattr(model, "classes_", ())
        for batch in rows.source.batches():
            if (batch := with_target(batch, target, kind, rows.reader)).height:
                truths.append(rows.reader.read(batch, {target: kind})[target])
                predictions.append(model.predict(rows.features(batch)))
    if not truths:
        raise InputError(f"No row of {data} has a value for {target!r}.")
    rows.tell_unseen()
    truth, predicted = pl.concat(truths), np.concatenate(predictions)
    if task == "classification":
        truth, predicted = _comparable(truth, predicted, model.classes_.tolist())
    else:
        refuse_infinity(truth)
    evaluation = evaluate(truth.to_numpy(), predicted, task, "given rows")
    if as_json:
        say_json({"task": task, "target": target, "rows": len(truth), **evaluation.as_dict()})
    else:
        summary.say_evaluation(evaluation)


def _comparable(text: pl.Series, predicted: np.ndarray, classes: list[Any]) -> tuple[pl.Series, np.ndarray]:
    """The true labels in the model's terms. If some are new to it, both sides are compared as text."""
    truth = as_known(text, classes).fill_null(as_alike(text, classes))
    if pl.Series(classes).dtype.is_integer() and truth.has_nulls():  # such as 1.00 for 1
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        truth = truth.fill_null(as_known(as_levels(numbers.cast(pl.String)), classes))
    new = text.filter(truth.is_null()).unique(maintain_order=True).to_list()
    if not new:
        return truth, predicted
    if truth.null_count() == len(truth) or len(new) > MOST_CLASSES:
        raise InputError(f"The model predicts {listing(classes)}, but {text.name!r} holds {listing(new)}.")
    notice(f"The model never saw {listing(new)} as {text.name!r}, so it gets all such rows wrong.")
    return truth.cast(pl.String).fill_null(text), pl.Series(predicted.tolist()).cast(pl.String).to_numpy()
