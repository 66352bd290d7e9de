"""The user's X, y and weights, read and checked. Rows of weight 0 are dropped here, once."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from bosco.data import Matrix, Schema, read_features, read_groups, read_weights, spelling_unchecked
from bosco.data.targets import renumbered
from bosco.engine.criteria import CRITERIA
from bosco.model import Model, Task


@dataclass(frozen=True)
class Training:
    schema: Schema
    task: Task
    given_matrix: Matrix  # with the rows of weight 0
    rows: np.ndarray | None  # which of those count; None for all
    matrix: Matrix
    y: np.ndarray  # as the task encodes it
    weights: np.ndarray | None  # class weights included
    groups: np.ndarray | None = None  # numbered from 0, with no number left out

    @property
    def n_rows(self) -> int:
        return len(self.y)


def read_training(
    estimator: Any, X: Any, y: Any, sample_weight: Any, earlier: Model | None = None, groups: Any = None
) -> Training:
    """To add trees to an `earlier` model, the data is read with its columns and classes."""
    if earlier is None:
        schema, matrix = read_features(X, estimator.categorical_features)
    else:
        may_skip_rows = sample_weight is not None and (np.asarray(sample_weight) == 0).any()
        with spelling_unchecked() if may_skip_rows else nullcontext():
            schema, matrix = earlier.schema, earlier.schema.encode(X, type(estimator).__name__)
    n_rows = matrix.shape[0]
    weights = read_weights(sample_weight, n_rows)
    task, y = read_task(estimator, y, n_rows)
    weights = with_class_weights(estimator, task.classes, y, weights)
    if earlier is not None:
        task, y = earlier.task, _in_earlier_terms(earlier.task, task, y)
    elif weights is not None and not weights.all() and any(column.levels for _, column in schema.described):
        schema, matrix = read_features(X, estimator.categorical_features, np.flatnonzero(weights))
    training = make_training(estimator, schema, task, matrix, y, weights)
    if (numbers := read_groups(groups, n_rows)) is None:
        return training
    numbers = numbers if training.rows is None else renumbered(numbers[training.rows])
    if not numbers.any():
        raise ValueError("groups has only one group, so none can be held out. It needs at least two.")
    return replace(training, groups=numbers)


def read_task(estimator: Any, y: Any, n_rows: int) -> tuple[Task, np.ndarray]:
    return estimator._task_class.read(y, n_rows)


def make_training(
    estimator: Any, schema: Schema, task: Task, given: Matrix, y: np.ndarray, weights: np.ndarray | None
) -> Training:
    """From rows that have been read, and weights that include the classes'."""
    if scipy.sparse.issparse(given) and schema.n_levels.any():
        raise ValueError("A sparse X cannot have categorical_features. Pass a dense array or a data frame.")
    rows, matrix = None, given
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        matrix, y, weights = given[rows], y[rows], weights[rows]
    task.check(y, CRITERIA[estimator.criterion])
    return Training(schema, task, given, rows, matrix, y, weights)


def _in_earlier_terms(earlier: Task, task: Task, y: np.ndarray) -> np.ndarray:
    if task.n_outputs != earlier.n_outputs:
        raise ValueError(
            f"With warm_start, y must keep its {earlier.n_outputs} output(s), but it has {task.n_outputs}."
        )
    return earlier.translate(task, y, "With warm_start, y cannot bring classes that the earlier trees lack")


def balancing_weights(labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """A factor for each row that gives each class the same total weight, in each output in turn."""
    factors = np.ones(len(labels))
    for column in labels.T:
        totals = np.bincount(column, weights)
        even = totals.sum() / np.count_nonzero(totals)
        factors *= np.divide(even, totals, out=np.zeros(len(totals)), where=totals > 0)[column]
    return factors


def _weights_of(labels: list[Any], weighting: Any) -> np.ndarray:
    """A key that is no label is a mistake, unless every label has a weight: a fold may lack a class."""
    if not isinstance(weighting, dict):
        raise ValueError(f"class_weight should be a dict for each output; got {weighting!r}.")
    absent = [label for label in labels if label not in weighting]
    if absent and len(labels) - len(absent) < len(weighting):
        raise ValueError(
            f"The classes, {absent}, are not in class_weight, which names others: {list(weighting)}."
        )
    return np.array([weighting.get(label, 1) for label in labels], float)


def with_class_weights(
    estimator: Any, classes: list[np.ndarray], labels: np.ndarray, weights: np.ndarray | None
) -> np.ndarray | None:
    given, is_forest = getattr(estimator, "class_weight", None), hasattr(estimator, "bootstrap")
    if given is None or (given == "balanced_subsample" and estimator.bootstrap):
        return weights
    if isinstance(given, str):
        # As in scikit-learn, a forest balances the classes' weights and a tree their rows.
        factors = balancing_weights(labels, weights if is_forest or weights is None else np.sign(weights))
    else:
        by_output = [given] if isinstance(given, dict) else given
        if len(by_output) != len(classes):
            raise ValueError(
                f"y has {len(classes)} output(s), so class_weight should be a list with a dict "
                f"for each; got {len(by_output)}."
            )
        factors = np.ones(len(labels))
        for column, present, weighting in zip(labels.T, classes, by_output, strict=True):
            factors *= _weights_of(present.tolist(), weighting)[column]
    combined = factors if weights is None else factors * weights
    if not (np.isfinite(combined).all() and combined.min() >= 0 and combined.any()):
        raise ValueError(
            f"class_weight must be finite and not negative, and leave some row a weight; got {given}."
        )
    return combined
