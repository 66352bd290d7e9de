"""`Evaluation`: how good predictions are, how sure that figure is, and what guessing would have scored.

The scores are computed here because `sklearn.metrics` brings in most of SciPy, which would delay every
`bosco fit` of classes. The tests compare them with scikit-learn's.
"""

import math
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.settings import Task
from bosco.explaining.display.outcomes import CONFIDENCE, wilson_interval

Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Score:
    name: str  # "accuracy" or "r2"
    value: float
    low: float
    high: float
    method: str
    rows: int


@dataclass(frozen=True)
class Baseline:
    guess: Any  # the commonest class, or the mean
    value: float


@dataclass(frozen=True)
class ClassFigures:
    label: Any
    rows: int
    recall: float | None  # None where no row has the class
    precision: float | None  # None where it was never predicted
    f1: float


@dataclass(frozen=True)
class Evaluation:
    score: Score
    baseline: Baseline
    classes: list[ClassFigures] | None = None
    confusion: list[list[int]] | None = None  # true classes down, predicted ones across
    errors: dict[str, float] | None = None

    @property
    def beats_guessing(self) -> bool:
        return self.score.low > self.baseline.value

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def evaluate(truth: np.ndarray, predicted: np.ndarray, task: Task, method: str) -> Evaluation:
    return (_classification if task == "classification" else _regression)(truth, predicted, method)


def _classification(truth: np.ndarray, predicted: np.ndarray, method: str) -> Evaluation:
    both = pl.Series(np.concatenate([truth, predicted]).tolist())
    labels, n_rows = both.unique().sort().to_list(), len(truth)
    true_codes, predicted_codes = (both.rank("dense").to_numpy().astype(np.intp) - 1).reshape(2, n_rows)
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(confusion, (true_codes, predicted_codes), 1)
    counts = np.column_stack([confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()])
    classes = []
    for label, (n_true, n_predicted, n_right) in zip(labels, counts.tolist(), strict=True):
        recall = n_right / n_true if n_true else None
        precision = n_right / n_predicted if n_predicted else None
        classes.append(ClassFigures(label, n_true, recall, precision, 2 * n_right / (n_true + n_predicted)))
    accuracy = int(confusion.trace()) / n_rows
    low, high = map(float, wilson_interval(accuracy, n_rows))
    score = Score("accuracy", accuracy, low, high, method, n_rows)
    commonest = max(classes, key=lambda figures: figures.rows)
    return Evaluation(score, Baseline(commonest.label, commonest.rows / n_rows), classes, confusion.tolist())


def _regression(truth: np.ndarray, predicted: np.ndarray, method: str) -> Evaluation:
    """R2 is 1 minus a ratio of two means, so its interval comes from the delta method on the ratio's log."""
    unit = float(np.ptp(truth))  # so that squares neither overflow nor vanish
    if not unit:
        raise InputError("Every scored row has the same target, and R² needs at least two different ones.")
    residuals, deviations = (truth - predicted) / unit, (truth - truth.mean()) / unit
    error, variance = float(np.mean(residuals**2)), float(np.mean(deviations**2))
    influence = residuals**2 / error - deviations**2 / variance if error else np.zeros(len(truth))
    factor = math.exp(Z * influence.std(ddof=1) / math.sqrt(len(truth)))
    ratio = error / variance
    score = Score("r2", 1 - ratio, 1 - ratio * factor, 1 - ratio / factor, method, len(truth))
    errors = {
        "mae": float(np.abs(residuals).mean()) * unit,
        "rmse": math.sqrt(error) * unit,
        "baseline_mae": float(np.abs(deviations).mean()) * unit,
        "baseline_rmse": math.sqrt(variance) * unit,
    }
    return Evaluation(score, Baseline(float(truth.mean()), 0.0), errors=errors)
