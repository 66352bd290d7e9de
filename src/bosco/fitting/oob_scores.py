"""`oob_score_`: how well each row is predicted by the trees that did not draw it."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from bosco.fitting.bagging import Bag, in_bag_bits
from bosco.fitting.training import Training
from bosco.model import Model, Task

# What scikit-learn's metrics call their second argument if it is not for labels.
_PROBABILITY_NAMES = ("y_score", "y_prob")


def out_of_bag_attributes(
    model: Model, bags: Sequence[Bag], training: Training, scorer: Any, n_threads: int
) -> dict[str, Any]:
    """`oob_score_`, and the predictions that it scores. `scorer` is a function, a name, or True."""
    values = model.predict_values(training.given_matrix, n_threads, in_bag_bits(bags, n_threads))
    counted = values if training.rows is None else values[training.rows]
    known = ~np.isnan(counted[:, 0])
    if not known.all():
        warnings.warn(
            f"Some inputs do not have OOB scores: {np.count_nonzero(~known)} rows were drawn by every tree. "
            "They are NaN, and oob_score_ leaves them out. More trees would score them too.",
            stacklevel=4,
        )
    score = _score(model.task, training.y, known, counted[known], scorer) if known.any() else np.nan
    return {"oob_score_": score} | model.task.oob_attributes(values)


def check_scorer_name(name: str, classifies: bool) -> None:
    from sklearn.metrics import get_scorer, get_scorer_names  # slow to import, and most fits do not need it

    if name not in get_scorer_names():
        raise ValueError(f"oob_score={name!r} is not among the names in sklearn.metrics.get_scorer_names().")
    if not classifies and not get_scorer(name)._score_func.__module__.endswith("_regression"):
        raise ValueError(f"oob_score={name!r} scores classes, and this forest predicts a number.")


class _Answers(BaseEstimator):
    """Stands in for the forest, and gives a scorer the out-of-bag predictions."""

    def __init__(self, task: Task, y: np.ndarray, values: np.ndarray) -> None:
        self.task, self.y, self.values = task, y, values
        self._present = list(map(np.unique, y.T))  # a class whose rows all weigh 0 is as good as absent
        if task.classes:
            classes = [labels[numbers] for labels, numbers in zip(task.classes, self._present, strict=True)]
            self.classes_ = classes[0] if len(classes) == 1 else classes

    def __sklearn_tags__(self) -> Tags:
        return replace(
            super().__sklearn_tags__(), estimator_type="classifier" if self.task.classes else "regressor"
        )

    def predict(self, _: Any) -> np.ndarray:
        return self.task.predictions(self.values)

    def predict_proba(self, _: Any) -> np.ndarray | list[np.ndarray]:
        tables = [
            table[:, own] for table, own in zip(self.task.by_output(self.values), self._present, strict=True)
        ]
        return tables[0] if len(tables) == 1 else tables


def _score(task: Task, y: np.ndarray, known: np.ndarray, values: np.ndarray, scorer: Any) -> float:
    if isinstance(scorer, str):
        from sklearn.metrics import get_scorer

        return get_scorer(scorer)(_Answers(task, y, values), values, task.decode(y[known]))
    if not callable(scorer):
        return task.score(values, y[known])
    if task.classes and (parameters := _asks_for_probabilities(scorer)):
        return scorer(task.decode(y[known]), _probabilities(task, y, values, parameters.get("pos_label")))
    return scorer(task.decode(y[known]), task.predictions(values))


def _asks_for_probabilities(metric: Any) -> Mapping[str, inspect.Parameter] | None:
    """If the metric, or one of scikit-learn's that it calls, takes probabilities: that one's parameters."""
    import sklearn.metrics  # slow to import, and most fits do not need it

    names = getattr(getattr(metric, "__code__", None), "co_names", ())
    for function in (
        metric,
        *(getattr(sklearn.metrics, name) for name in names if name in sklearn.metrics.__all__),
    ):
        with suppress(ValueError, TypeError):  # it has no signature
            parameters = inspect.signature(function).parameters
            if any(name.startswith(_PROBABILITY_NAMES) for name in list(parameters)[1:2]):
                return parameters
    return None


def _probabilities(
    task: Task, y: np.ndarray, values: np.ndarray, pos_label: inspect.Parameter | None
) -> np.ndarray | list[np.ndarray]:
    """As scikit-learn's scorers pass them: of two classes, only that of the positive one."""
    present = list(map(np.unique, y.T))  # a class whose rows all weigh 0 is as good as absent
    tables = [table[:, numbers] for table, numbers in zip(task.by_output(values), present, strict=True)]
    if any(len(numbers) != 2 for numbers in present):
        return tables[0] if len(tables) == 1 else tables
    if len(tables) > 1:
        return np.column_stack([table[:, 1] for table in tables])
    is_first = pos_label is not None and pos_label.default == task.classes[0].tolist()[present[0][0]]
    return tables[0][:, 0 if is_first else 1]
