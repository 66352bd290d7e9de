"""The sentences and tables of figures that the terminal and the report share."""

import math
from functools import partial
from typing import Any

import numpy as np

from bosco.cli.fitting.scoring import Figures
from bosco.cli.models import is_forest
from bosco.table import CONFIDENCE, counted, figure

Rows = list[list[str]]  # the first holds the headings
MOST_CLASSES_IN_MATRIX = 12  # a confusion matrix of more is listed as its largest cells
MISTAKES_SHOWN = 10
WIDEST_HEADINGS = 40  # in characters; with more, the matrix numbers its classes

figure_with_commas = partial(figure, commas=True)


def aligned_figures(values: list[float]) -> list[str]:
    """All to the same decimals: enough to give the largest value three significant digits."""
    largest = max(map(abs, values), default=0)
    if not 1e-6 < largest < 1e15:
        return list(map(figure_with_commas, values))
    decimals = max(0, 2 - math.floor(math.log10(largest)))
    return [f"{value:z,.{decimals}f}" for value in values]


def precise_percent(share: float | None) -> str:
    """A percentage with one decimal, which is never rounded to 0% or to 100%."""
    if share is None:
        return "-"
    return f"{share if share in (0, 1) else np.clip(share, 0.001, 0.999):.1%}"


def score_name(evaluation: Figures) -> str:
    return {"accuracy": "Accuracy", "roc_auc": "AUC", "r2": "R²"}[evaluation.score.name]


def score_text(evaluation: Figures, value: float) -> str:
    return precise_percent(value) if evaluation.score.name == "accuracy" else f"{value:.3f}"


def interval_text(evaluation: Figures) -> str:
    low, high = (score_text(evaluation, value) for value in (evaluation.score.low, evaluation.score.high))
    return f"{CONFIDENCE:.0%} interval {low} to {high}"


def method_text(evaluation: Figures) -> str:
    method, rows = evaluation.score.method, counted(evaluation.score.rows, "row")
    if method == "out of bag":
        return f"Out of bag: each of {rows} was predicted by trees that never saw it."
    if method == "held-out rows":
        return f"Scored on {rows}, held out at random. No tree saw them."
    if method == "given rows":
        return f"Scored on {rows}."
    if method.startswith("new groups"):
        return f"On {method}: each of {rows} was predicted by trees that saw no row of its group."
    if method.startswith("later"):
        return f"On {method}: the latest {rows} were predicted from the others. The saved model has all."
    return (
        f"{method}: each of {rows} was predicted by a model made from other rows alone. "
        "The saved model was then fitted on all."
    )


def baseline_text(evaluation: Figures) -> str:
    guess, value = evaluation.baseline.guess, score_text(evaluation, evaluation.baseline.value)
    what = repr(guess) if evaluation.classes else f"the mean, {figure_with_commas(guess)},"
    verdict = "" if evaluation.beats_guessing else " The model is not clearly better than that."
    guessing = (
        "Ranking the rows at random" if evaluation.score.name == "roc_auc" else f"Always guessing {what}"
    )
    return f"{guessing} scores {value}.{verdict}"


def top_text(evaluation: Figures) -> str:
    """For a rare outcome."""
    if not (top := evaluation.top_tenth) or evaluation.score.name != "roc_auc":
        return ""
    return (
        f"Of the top tenth of rows, {precise_percent(top.rate)} are {top.positive!r}, against "
        f"{precise_percent(top.overall_rate)} of all: a lift of {top.lift:.1f}."
    )


def brief_text(evaluation: Figures) -> str:
    """A score with its label."""
    method = evaluation.score.method
    rows = method if method.startswith(("new groups", "later")) else "random rows"
    value = score_text(evaluation, evaluation.score.value)
    return f"{score_name(evaluation)} on {rows}: {value} ({interval_text(evaluation)})."


def model_text(model: Any) -> str:
    if is_forest(model):
        return f"A forest of {counted(len(model.estimators_), 'tree')}"
    return f"A tree with {counted(model.get_n_leaves(), 'leaf', 'leaves')}"


def figure_tables(evaluation: Figures) -> dict[str, Rows]:
    """The tables that go under a score, by title. Only the first column of each is text."""
    if evaluation.errors:
        errors = {name: figure_with_commas(value) for name, value in evaluation.errors.items()}
        return {
            "Size of the errors": [
                ["", "Model", "Guessing"],
                ["Mean absolute", errors["mae"], errors["baseline_mae"]],
                ["Root mean square", errors["rmse"], errors["baseline_rmse"]],
            ]
        }
    classes, confusion = evaluation.classes or [], np.array(evaluation.confusion)
    labels = [str(figures.label) for figures in classes]
    by_class = [["Class", "Rows", "Recall", "Precision", "F1"]] + [
        [label, f"{one.rows:,}", *map(precise_percent, (one.recall, one.precision, one.f1))]
        for label, one in zip(labels, classes, strict=True)
    ]
    if len(labels) <= MOST_CLASSES_IN_MATRIX:
        return {"Confusion matrix": _confusion_rows(labels, confusion), "Each class": by_class}
    return {"Commonest mistakes": _mistake_rows(labels, confusion), "Each class": by_class}


def _confusion_rows(labels: list[str], confusion: np.ndarray) -> Rows:
    headings = labels
    if sum(map(len, labels)) > WIDEST_HEADINGS:
        headings = [f"({number})" for number in range(1, len(labels) + 1)]
        labels = [f"{heading} {label}" for heading, label in zip(headings, labels, strict=True)]
    rows = [[label, *map("{:,}".format, counts)] for label, counts in zip(labels, confusion, strict=True)]
    return [["True \\ predicted", *headings], *rows]


def _mistake_rows(labels: list[str], confusion: np.ndarray) -> Rows:
    wrong = confusion - np.diag(confusion.diagonal())
    largest = (divmod(cell, len(labels)) for cell in np.argsort(-wrong, None, "stable")[:MISTAKES_SHOWN])
    rows = [[f"{labels[a]} taken for {labels[b]}", f"{wrong[a, b]:,}"] for a, b in largest if wrong[a, b]]
    return [["Mistake", "Rows"], *rows]
