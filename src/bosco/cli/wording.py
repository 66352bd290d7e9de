"""The sentences and tables of figures that the terminal and the report share."""

import math
from typing import Any

import numpy as np

from bosco.cli.errors import counted
from bosco.cli.fitting.scoring import CONFIDENCE, Evaluation
from bosco.cli.models import is_forest

Rows = list[list[str]]  # the first holds the headings
MOST_CLASSES_CROSSED = 12  # a confusion matrix of more is listed as its largest cells
MIX_UPS_SHOWN = 10
WIDEST_HEADINGS = 40  # in characters; with more, the matrix numbers its classes


def figure(value: float) -> str:
    """Four significant digits, and all those before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def aligned_figures(values: list[float]) -> list[str]:
    """All with as many decimals as give the largest three digits."""
    largest = max(map(abs, values), default=0)
    if not 1e-6 < largest < 1e15:
        return list(map(figure, values))
    decimals = max(0, 2 - math.floor(math.log10(largest)))
    return [f"{value:z,.{decimals}f}" for value in values]


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return "-"
    return f"{share if share in (0, 1) else np.clip(share, 0.001, 0.999):.1%}"


def score_name(evaluation: Evaluation) -> str:
    return "Accuracy" if evaluation.score.name == "accuracy" else "R²"


def score_text(evaluation: Evaluation, value: float) -> str:
    return percent(value) if evaluation.score.name == "accuracy" else f"{value:.3f}"


def interval_text(evaluation: Evaluation) -> str:
    low, high = (score_text(evaluation, value) for value in (evaluation.score.low, evaluation.score.high))
    return f"{CONFIDENCE:.0%} interval {low} to {high}"


def method_text(evaluation: Evaluation) -> str:
    score = evaluation.score
    if score.method == "out of bag":
        return f"Out of bag: each of {counted(score.rows, 'row')} was predicted by trees that never saw it."
    if score.method == "held-out rows":
        return f"Scored on {counted(score.rows, 'row')}, held out at random. No tree saw them."
    if score.method == "given rows":
        return (
            f"Scored on {counted(score.rows, 'row')}. It is honest only if the model was not fitted on them."
        )
    return (
        f"{score.method}: each of {counted(score.rows, 'row')} was predicted by a model made from other rows "
        "alone. The saved model was then fitted on all."
    )


def baseline_text(evaluation: Evaluation) -> str:
    guess, value = evaluation.baseline.guess, score_text(evaluation, evaluation.baseline.value)
    what = repr(guess) if evaluation.classes else f"the mean, {figure(guess)},"
    verdict = "" if evaluation.beats_guessing else " The model is not clearly better than that."
    return f"Always guessing {what} scores {value}.{verdict}"


def model_text(model: Any) -> str:
    if is_forest(model):
        return f"A forest of {counted(len(model.estimators_), 'tree')}"
    leaves = model.get_n_leaves()
    return f"A tree with {leaves:,} {'leaf' if leaves == 1 else 'leaves'}"


def figure_tables(evaluation: Evaluation) -> dict[str, Rows]:
    """The tables that go under a score, by title. Only the first column of each is text."""
    if evaluation.errors:
        errors = {name: figure(value) for name, value in evaluation.errors.items()}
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
        [label, f"{one.rows:,}", percent(one.recall), percent(one.precision), percent(one.f1)]
        for label, one in zip(labels, classes, strict=True)
    ]
    if len(labels) <= MOST_CLASSES_CROSSED:
        return {"Confusion matrix": _crossed(labels, confusion), "Each class": by_class}
    return {"Commonest mistakes": _mix_ups(labels, confusion), "Each class": by_class}


def _crossed(labels: list[str], confusion: np.ndarray) -> Rows:
    headings = labels
    if sum(map(len, labels)) > WIDEST_HEADINGS:
        headings = [f"({number})" for number in range(1, len(labels) + 1)]
        labels = [f"{heading} {label}" for heading, label in zip(headings, labels, strict=True)]
    rows = [[label, *map("{:,}".format, counts)] for label, counts in zip(labels, confusion, strict=True)]
    return [["True \\ predicted", *headings], *rows]


def _mix_ups(labels: list[str], confusion: np.ndarray) -> Rows:
    wrong = confusion - np.diag(confusion.diagonal())
    largest = (divmod(cell, len(labels)) for cell in np.argsort(-wrong, None, "stable")[:MIX_UPS_SHOWN])
    rows = [[f"{labels[a]} taken for {labels[b]}", f"{wrong[a, b]:,}"] for a, b in largest if wrong[a, b]]
    return [["Mistake", "Rows"], *rows]
