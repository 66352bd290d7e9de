"""`evaluate`: how good a model's predictions are on new rows, and how sure each figure is."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from bosco.cores import thread_count
from bosco.data import read_groups
from bosco.diagnostics.intervals import Interval, jackknife_interval, r2_interval, share_interval
from bosco.diagnostics.ranking import Ranking, ratio
from bosco.estimators.base import model_of
from bosco.estimators.held_out import are_training_rows
from bosco.model import UNSEEN
from bosco.table import Table, counted

Metric = Callable[[np.ndarray], float]  # of the rows' weights


def evaluate(
    model: Any, X: Any, y: Any, positive: Any = None, *, groups: Any = None, allow_training_rows: bool = False
) -> "Evaluation":
    """Score a model on rows that it was not fitted on.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest with one output.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Their class labels or target values.
    positive : class label or None, default=None
        The class of interest. None is the rarest in y, and the last of those on a tie.
    groups : array-like of shape (n_samples,) or None, default=None
        The group of each row, if rows of one group are alike. The intervals then allow for that.
    allow_training_rows : bool, default=False
        Whether to score rows that the model was fitted on, which flatter it. If not, they are refused.

    Returns
    -------
    evaluation : object
        It prints as a table. `scores` is a dict under scikit-learn's scorer names, and `intervals` has the
        95% interval of each. A classifier's also has `positive`, and the tables `confusion_matrix`,
        `classes`, `gains`, `thresholds` and `calibration`. See docs/scores.md.

    Examples
    --------
    >>> import bosco
    >>> tree = bosco.DecisionTreeClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> bosco.evaluate(tree, [[0], [1.5], [3.5], [9]], [0, 0, 0, 1]).scores["accuracy"]
    0.75
    """
    fitted = model_of(model)
    if fitted.n_outputs > 1:
        raise ValueError(f"evaluate scores one output, and this model has {fitted.n_outputs}.")
    matrix = fitted.encode(X, type(model).__name__)
    truth, clusters = fitted.task.encode(y, matrix.shape[0]), read_groups(groups, matrix.shape[0])
    if not allow_training_rows and are_training_rows(model, matrix, truth):
        raise ValueError(
            "Many of these are the rows that the model was fitted on, where any model looks good. Score rows "
            "that were held out or, to score these all the same, pass allow_training_rows=True."
        )
    values = fitted.predict_values(matrix, thread_count(model.n_jobs))
    if not fitted.classes:
        if positive is not None:
            raise ValueError("positive names a class, and this model predicts a number.")
        return RegressionEvaluation(truth[:, 0], values[:, 0], clusters)
    labels, codes = fitted.classes[0].tolist(), truth[:, 0].copy()
    if (is_new := codes == UNSEEN).all():
        raise ValueError(f"y holds none of the model's classes, such as {labels[0]!r}.")
    if is_new.any():  # such a row is always wrong
        found, own = fitted.task.read(y, len(codes))
        numbers, places = np.unique(own[is_new, 0], return_inverse=True)
        codes[is_new], labels = len(labels) + places, labels + found.classes[0][numbers].tolist()
        values = np.pad(values, [(0, 0), (0, len(numbers))])
    return ClassificationEvaluation(codes, values, clusters, labels, positive)


class Evaluation(ABC):
    """Each figure is worked out when it is first asked for."""

    def __init__(self, truth: np.ndarray, values: np.ndarray, clusters: np.ndarray | None) -> None:
        self.truth, self.values, self.n_rows = truth, values, len(truth)
        self.clusters = None if clusters is None else np.unique(clusters, return_inverse=True)[1]

    @abstractmethod
    def metrics(self) -> dict[str, Metric]: ...

    @abstractmethod
    def losses(self) -> np.ndarray:
        """Each row's squared error: of its number, or of its probabilities."""

    def score(self, name: str) -> float:
        return self.metrics()[name](np.ones(self.n_rows))

    def interval(self, name: str) -> Interval:
        is_loss = name.startswith("neg_")
        low, high = jackknife_interval(self.metrics()[name], self.n_rows, self.clusters, not is_loss)
        return low, min(high, 0) if is_loss else high

    @cached_property
    def scores(self) -> dict[str, float]:
        return {name: self.score(name) for name in self.metrics()}

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        return {name: self.interval(name) for name in self.scores}

    def _table(self) -> Table:
        low, high = np.array(list(self.intervals.values())).T
        return Table(
            score=np.array(list(self.scores)), value=np.array(list(self.scores.values())), low=low, high=high
        )

    def _caption(self) -> str:
        return f"{counted(self.n_rows, 'row')}, with 95% intervals"

    def __repr__(self) -> str:
        return f"{self._table()!r}\n\n{self._caption()}"

    def _repr_html_(self) -> str:
        return f"{self._table()._repr_html_()}<pre>{html.escape(self._caption())}</pre>"


class RegressionEvaluation(Evaluation):
    def __init__(self, truth: np.ndarray, values: np.ndarray, clusters: np.ndarray | None) -> None:
        super().__init__(truth, values, clusters)
        self._unit = float(np.ptp(truth)) or 1.0  # so that squares neither overflow nor vanish
        self._residuals = np.nan_to_num((truth - values) / self._unit)

    def losses(self) -> np.ndarray:
        return (self.truth - self.values) ** 2

    def metrics(self) -> dict[str, Metric]:
        squares, unit = self._residuals**2, self._unit
        return {
            "r2": lambda weights: 1 - ratio(weights @ squares, weights @ self._deviations(weights) ** 2),
            "neg_mean_absolute_error": lambda weights: -_mean(abs(self._residuals), weights) * unit,
            "neg_mean_squared_error": lambda weights: -_mean(squares, weights) * unit * unit,
            "neg_root_mean_squared_error": lambda weights: -(_mean(squares, weights) ** 0.5) * unit,
        }

    def interval(self, name: str) -> Interval:
        if name != "r2":
            return super().interval(name)
        return r2_interval(self._residuals, self._deviations(np.ones(self.n_rows)), self.clusters)

    def _deviations(self, weights: np.ndarray) -> np.ndarray:
        shifted = (self.truth - self.truth[0]) / self._unit
        return shifted - _mean(shifted, weights)


class ClassificationEvaluation(Evaluation):
    """`truth` has positions among the `labels`, and `values` a column of probabilities for each."""

    def __init__(
        self,
        truth: np.ndarray,
        values: np.ndarray,
        clusters: np.ndarray | None,
        labels: list[Any],
        positive: Any = None,
    ) -> None:
        super().__init__(truth, values, clusters)
        if positive is not None and positive not in labels:
            raise ValueError(f"positive={positive!r} is not among the classes: {labels}.")
        counts = np.bincount(truth, minlength=len(labels))
        rarest = len(labels) - 1 - int(np.where(counts, counts, len(truth) + 1)[::-1].argmin())
        self._positive = rarest if positive is None else labels.index(positive)
        self.labels, self.positive, self.predicted = labels, labels[self._positive], values.argmax(axis=1)
        self.is_binary = len(labels) == 2 or positive is not None

    def losses(self) -> np.ndarray:
        return (1 - 2 * self._own_shares() + np.vecdot(self.values, self.values)) / 2

    def metrics(self) -> dict[str, Metric]:
        def for_class(figure: str) -> Metric:
            return lambda weights: float(self._by_class(weights)[figure][self._positive])

        def for_all(figure: str) -> Metric:
            return lambda weights: _known_mean(self._by_class(weights)[figure])

        metrics: dict[str, Metric] = {
            "accuracy": partial(_mean, self.truth == self.predicted),
            "balanced_accuracy": for_all("recall"),
        }
        if self.is_binary:
            metrics["roc_auc"] = lambda weights: self._ranking.roc_auc(weights)
            metrics["average_precision"] = lambda weights: self._ranking.average_precision(weights)
            metrics |= {figure: for_class(figure) for figure in ("precision", "recall", "f1")}
        if len(self.labels) > 2:
            metrics["roc_auc_ovr"] = lambda weights: _known_mean(
                [one.roc_auc(weights) for one in self._rankings]
            )
            metrics["f1_macro"] = for_all("f1")
        # As in scikit-learn, the Brier score of two classes is half the sum over them.
        scale, least = 1 + (len(self.labels) > 2), np.finfo(float).eps
        return metrics | {
            "neg_log_loss": lambda weights: _mean(np.log(self._own_shares().clip(least, 1 - least)), weights),
            "neg_brier_score": lambda weights: -scale * _mean(self.losses(), weights),
        }

    def interval(self, name: str) -> Interval:
        if name != "accuracy":
            return super().interval(name)
        return share_interval(1.0 * (self.truth == self.predicted), self.clusters)

    @cached_property
    def confusion(self) -> np.ndarray:
        """True classes down, and predicted ones across."""
        n_labels = len(self.labels)
        return np.bincount(self.truth * n_labels + self.predicted, minlength=n_labels**2).reshape(
            n_labels, -1
        )

    @property
    def confusion_matrix(self) -> Table:
        columns = {
            f"predicted_{label}": counts for label, counts in zip(self.labels, self.confusion.T, strict=True)
        }
        return Table({"true": np.array(self.labels, object)} | columns)

    @property
    def classes(self) -> Table:
        rows = {"class": np.array(self.labels, object), "rows": self.confusion.sum(axis=1)}
        return Table(rows | self._by_class(np.ones(self.n_rows)))

    @property
    def gains(self) -> Table:
        return self._ranking.gains()

    @property
    def thresholds(self) -> Table:
        return self._ranking.thresholds()

    @property
    def calibration(self) -> Table:
        return self._ranking.calibration()

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.values[:, self._positive], self.truth == self._positive)

    @cached_property
    def _rankings(self) -> list[Ranking]:
        return [Ranking(shares, self.truth == number) for number, shares in enumerate(self.values.T)]

    def _own_shares(self) -> np.ndarray:
        return self.values[np.arange(self.n_rows), self.truth]

    def _by_class(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """NaN where no row defines a figure."""
        count = partial(np.bincount, minlength=len(self.labels))
        hits = count(self.truth, weights * (self.truth == self.predicted))
        rows, calls = count(self.truth, weights), count(self.predicted, weights)
        with np.errstate(invalid="ignore"):
            return {"recall": hits / rows, "precision": hits / calls, "f1": 2 * hits / (rows + calls)}

    def _caption(self) -> str:
        return super()._caption() + f". The positive class is {self.positive!r}." * self.is_binary


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return ratio(weights @ values, weights.sum())


def _known_mean(values: Any) -> float:
    known = ~np.isnan(values)
    return _mean(np.nan_to_num(values), 1.0 * known)
