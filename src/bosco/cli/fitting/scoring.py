"""`Figures`: the parts of an evaluation that the command line shows, beside what guessing would score."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from bosco.cli.errors import InputError, listing
from bosco.cli.settings import TaskName
from bosco.data.spelling import FileSpellings
from bosco.diagnostics.evaluation import ClassificationEvaluation, Evaluation, RegressionEvaluation

RARE_SHARE, FEWEST_RARE_ROWS = 0.2, 10
# Where other models stand in for the saved one, their errors hang together, and it is a little better than
# they are: it has more rows, or more trees to each row. These factors come from simulation.
WIDER_BELOW, WIDER_ABOVE = 1.15, 1.4


@dataclass(frozen=True)
class Score:
    name: str  # "accuracy", "roc_auc" or "r2"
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
    f1: float | None


@dataclass(frozen=True)
class TopTenth:
    """The rows with the highest probability of the positive class."""

    positive: Any
    rate: float
    overall_rate: float
    lift: float


@dataclass(frozen=True)
class Figures:
    score: Score
    baseline: Baseline
    scores: dict[str, float | None]
    classes: list[ClassFigures] | None = None
    confusion: list[list[int]] | None = None  # true classes down, predicted ones across
    top_tenth: TopTenth | None = None
    errors: dict[str, float] | None = None

    @property
    def beats_guessing(self) -> bool:
        return self.score.low > self.baseline.value

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def headline_name(y: pl.Series, task: TaskName) -> str:
    """For a rare outcome, always guessing "no" is hard to beat, so what counts is how rows are ranked."""
    if task == "regression":
        return "r2"
    counts = y.unique_counts().to_list()
    is_rare = len(counts) == 2 and FEWEST_RARE_ROWS <= min(counts) < RARE_SHARE * len(y)
    return "roc_auc" if is_rare else "accuracy"


def find_class(text: str | None, classes: list[Any]) -> Any:
    """The class that --positive means."""
    if text is None:
        return None
    if np.isnan(position := FileSpellings("", classes, ()).position(text)):
        raise InputError(
            f"--positive {text} is not a class." + f" There are {listing(classes)}." * bool(classes)
        )
    return classes[int(position)]


def figures_of(evaluation: Evaluation, name: str, method: str, is_final: bool = False) -> Figures:
    """`is_final` if the predictions are those of the saved model itself."""
    if name == "r2" and not np.ptp(evaluation.truth):
        raise InputError("Every scored row has the same target, and R² needs at least two different ones.")
    if name == "roc_auc" and not np.isfinite([evaluation.score(name), *evaluation.interval(name)]).all():
        name = "accuracy"  # too few of the scored rows have the rare class
    value, (low, high) = evaluation.score(name), evaluation.interval(name)
    if evaluation.clusters is not None and not np.isfinite(low):
        raise InputError("Too few groups were held out to give a score. Pass --independent.")
    if not is_final:
        low = max(value - WIDER_BELOW * (value - low), -np.inf if name == "r2" else 0)
        high = min(value + WIDER_ABOVE * (high - value), 1)
    score = Score(name, value, low, high, method, evaluation.n_rows)
    scores = {own: _known(evaluation.score(own)) for own in evaluation.metrics() if own != "roc_auc_ovr"}
    if isinstance(evaluation, ClassificationEvaluation):
        return _with_classes(Figures(score, Baseline(None, 0.5), scores), evaluation)
    mean = float(evaluation.truth.mean())
    guessing = RegressionEvaluation(evaluation.truth, np.full(evaluation.n_rows, mean), None)
    errors = {
        prefix + short: -own.score(long)
        for prefix, own in (("", evaluation), ("baseline_", guessing))
        for short, long in (("mae", "neg_mean_absolute_error"), ("rmse", "neg_root_mean_squared_error"))
    }
    return Figures(score, Baseline(mean, 0.0), scores, errors=errors)


def _with_classes(figures: Figures, evaluation: ClassificationEvaluation) -> Figures:
    table, n_rows = evaluation.classes, evaluation.n_rows
    by_class = (map(_known, table[name]) for name in ("recall", "precision", "f1"))
    classes = list(map(ClassFigures, evaluation.labels, table["rows"].tolist(), *by_class))
    commonest = max(classes, key=lambda one: one.rows)
    baseline = Baseline(commonest.label, commonest.rows / n_rows if figures.score.name == "accuracy" else 0.5)
    top_tenth = None
    if evaluation.is_binary and (gains := evaluation.gains)["rate"][-1]:
        top_tenth = TopTenth(
            evaluation.positive, *map(float, (gains["rate"][0], gains["rate"][-1], gains["lift"][0]))
        )
    return replace(
        figures,
        baseline=baseline,
        classes=classes,
        confusion=evaluation.confusion.tolist(),
        top_tenth=top_tenth,
    )


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
