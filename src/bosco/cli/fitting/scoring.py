"""`Evaluation`: how good predictions are, how sure that figure is, and what guessing would have scored."""

import math
import warnings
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
    from sklearn import metrics  # slow to import, and `bosco predict` does not need it

    both = pl.Series(np.concatenate([truth, predicted]).tolist())
    labels, n_rows = both.unique().sort().to_list(), len(truth)
    codes = (both.rank("dense").to_numpy().astype(np.intp) - 1).reshape(2, n_rows)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of one class, or of very many
        confusion = metrics.confusion_matrix(*codes)
        pairs = confusion.nonzero()  # each once, with its count for a weight, which is far quicker
        accuracy = metrics.accuracy_score(*pairs, sample_weight=confusion[pairs])
        by_class = metrics.precision_recall_fscore_support(
            *pairs, sample_weight=confusion[pairs], average=None, zero_division=np.nan
        )
    precision, recall, f1, rows = (pl.Series(values).fill_nan(None) for values in by_class)
    classes = list(map(ClassFigures, labels, rows.cast(int), recall, precision, f1))
    low, high = map(float, wilson_interval(accuracy, n_rows))
    score = Score("accuracy", accuracy, low, high, method, n_rows)
    commonest = max(classes, key=lambda figures: figures.rows)
    return Evaluation(score, Baseline(commonest.label, commonest.rows / n_rows), classes, confusion.tolist())


def _regression(truth: np.ndarray, predicted: np.ndarray, method: str) -> Evaluation:
    """R2 is 1 minus a ratio of two means, so its interval comes from the delta method on the ratio's log."""
    from sklearn import metrics

    unit = float(np.ptp(truth))  # so that squares neither overflow nor vanish
    if not unit:
        raise InputError("Every scored row has the same target, and R² needs at least two different ones.")
    residuals, deviations = np.nan_to_num((truth - predicted) / unit), (truth - truth.mean()) / unit
    error, variance = float(np.mean(residuals**2)), float(np.mean(deviations**2))
    influence = residuals**2 / error - deviations**2 / variance if error else np.zeros(len(truth))
    factor = math.exp(Z * influence.std(ddof=1) / math.sqrt(len(truth)))
    r2, zeros = metrics.r2_score(deviations, deviations - residuals), np.zeros(len(truth))
    score = Score("r2", r2, 1 - (1 - r2) * factor, 1 - (1 - r2) / factor, method, len(truth))
    errors = {
        prefix + name: metric(misses, zeros) * unit
        for prefix, misses in (("", residuals), ("baseline_", deviations))
        for name, metric in (("mae", metrics.mean_absolute_error), ("rmse", metrics.root_mean_squared_error))
    }
    return Evaluation(score, Baseline(float(truth.mean()), 0.0), errors=errors)
