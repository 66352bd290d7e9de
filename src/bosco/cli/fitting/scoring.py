"""`Evaluation`: how good predictions are, how sure that figure is, and what guessing would have scored."""

import math
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from bosco.cli.errors import InputError
from bosco.cli.settings import TaskName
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


def evaluate(truth: np.ndarray, predicted: np.ndarray, task: TaskName, method: str) -> Evaluation:
    return (_classification if task == "classification" else _regression)(truth, predicted, method)


def _classification(truth: np.ndarray, predicted: np.ndarray, method: str) -> Evaluation:
    """`sklearn.metrics` has these too, but takes longer to import than a small table takes to fit."""
    both = pl.Series(np.concatenate([truth, predicted]).tolist())
    labels, n_rows = both.unique().sort().to_list(), len(truth)
    codes = (both.rank("dense").to_numpy().astype(np.intp) - 1).reshape(2, n_rows)
    confusion = np.bincount(codes[0] * len(labels) + codes[1], minlength=len(labels) ** 2).reshape(
        len(labels), -1
    )
    hits, rows, calls = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    classes = [
        ClassFigures(
            label, n, hit / n if n else None, hit / called if called else None, 2 * hit / (n + called)
        )
        for label, hit, n, called in zip(labels, hits.tolist(), rows.tolist(), calls.tolist(), strict=True)
    ]
    accuracy = int(hits.sum()) / n_rows
    low, high = map(float, wilson_interval(accuracy, n_rows))
    score = Score("accuracy", accuracy, low, high, method, n_rows)
    commonest = max(classes, key=lambda figures: figures.rows)
    return Evaluation(score, Baseline(commonest.label, commonest.rows / n_rows), classes, confusion.tolist())


def _regression(truth: np.ndarray, predicted: np.ndarray, method: str) -> Evaluation:
    """R2 is 1 minus a ratio of two means, so its interval comes from the delta method on the ratio's log."""
    unit = float(np.ptp(truth))  # so that squares neither overflow nor vanish
    if not unit:
        raise InputError("Every scored row has the same target, and R² needs at least two different ones.")
    residuals, deviations = np.nan_to_num((truth - predicted) / unit), (truth - truth.mean()) / unit
    error, variance = float(np.mean(residuals**2)), float(np.mean(deviations**2))
    influence = residuals**2 / error - deviations**2 / variance if error else np.zeros(len(truth))
    factor = math.exp(Z * influence.std(ddof=1) / math.sqrt(len(truth)))
    r2 = 1 - error / variance
    score = Score("r2", r2, 1 - (1 - r2) * factor, 1 - (1 - r2) / factor, method, len(truth))
    errors = {
        prefix + name: float(size) * unit
        for prefix, misses in (("", residuals), ("baseline_", deviations))
        for name, size in (("mae", np.abs(misses).mean()), ("rmse", np.sqrt(np.mean(misses**2))))
    }
    return Evaluation(score, Baseline(float(truth.mean()), 0.0), errors=errors)
