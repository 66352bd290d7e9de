"""An estimator's test error in two parts: what its average fit gets wrong, and how much its fits differ."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_random_state, check_scalar, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _num_samples

from bosco.data import read_weights, spelling_unchecked
from bosco.data.spelling import SpellingError
from bosco.estimators.trees import DecisionTree
from bosco.fitting.factory import SEED_LIMIT
from bosco.model import UNSEEN, Classification, Regression


class BiasVariance(NamedTuple):
    """error = bias + variance. The noise in y is inside `bias`, since data alone cannot separate the two."""

    error: float
    bias: float
    variance: float


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    n_rounds: int = 100,
    random_state: Any = None,
    *,
    sample_weight: Any = None,
    test_weight: Any = None,
    n_jobs: int | None = None,
) -> BiasVariance:
    """Fit an estimator on bootstrap samples, and split its mean test error into bias and variance.

    For a regressor the error is squared. `bias` is the squared error of the mean prediction, and
    `variance` is the variance of the predictions.

    For a classifier the error is the share of wrong labels, split as by Kohavi and Wolpert. Let p be
    the share of fits that predict each class, and t be 1 for the true class and 0 for the others. Then
    `bias` is `sum((t - p)**2) / 2`, and `variance` is `(1 - sum(p**2)) / 2`.

    Either way, the noise in y is inside `bias`.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn classifier or regressor. It is cloned for each round.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The training rows.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    X_test : {array-like, sparse matrix, dataframe} of shape (n_test, n_features)
        The test rows.
    y_test : array-like of shape (n_test,) or (n_test, n_outputs)
        Their class labels or target values.
    n_rounds : int, default=100
        The number of bootstrap samples, at least 2.
    random_state : int, RandomState instance or None, default=None
        The seed of the samples. It also seeds an estimator whose own `random_state` is None.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each training row, passed to `fit`.
    test_weight : float, array-like of shape (n_test,) or None, default=None
        The weight of each test row.
    n_jobs : int or None, default=None
        The number of rounds that run at once, as joblib reads it.

    Returns
    -------
    result : BiasVariance
        A named tuple of the floats `error`, `bias` and `variance`. The first is the sum of the others.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> X_test, y_test = [[2.5, 0], [16.5, 1]], [0, 1]
    >>> tree = bosco.DecisionTreeClassifier()
    >>> bosco.bias_variance(tree, X, y, X_test, y_test, n_rounds=5, random_state=0)
    BiasVariance(error=0.0, bias=0.0, variance=0.0)
    """
    classifies = is_classifier(estimator)
    if not (classifies or is_regressor(estimator)):
        raise TypeError(
            f"bias_variance needs a classifier or a regressor, but got {type(estimator).__name__}."
        )
    check_scalar(n_rounds, "n_rounds", Integral, min_val=2)
    (X, y), n_test = indexable(X, y), _num_samples(X_test)
    n_rows = _num_samples(X)
    weights, test_weights = read_weights(sample_weight, n_rows), read_weights(test_weight, n_test)
    kind = Classification if classifies else Regression
    (task, outputs), (tested, truth) = kind.read(y, n_rows), kind.read(y_test, n_test)
    if tested.n_outputs != task.n_outputs:
        raise ValueError(f"y has {task.n_outputs} output(s), but y_test has {tested.n_outputs}.")
    truth = task.translate(tested, truth)
    if classifies and (truth == UNSEEN).all():
        raise ValueError("No label in y_test occurs in y.")
    seeds = check_random_state(random_state).randint(SEED_LIMIT, size=n_rounds).tolist()
    labels = outputs if classifies else None
    predictions = Parallel(n_jobs, return_as="generator")(
        delayed(_fit_and_predict)(estimator, X, y, weights, labels, X_test, seed) for seed in seeds
    )
    encoded = (task.encode(predicted, n_test) for predicted in predictions)
    parts = (
        _split_mistakes(encoded, truth, max(task.n_classes)) if classifies else _split_squares(encoded, truth)
    )
    bias, variance = (float(np.average(part.mean(axis=1), weights=test_weights)) for part in parts)
    return BiasVariance(bias + variance, bias, variance)


def _fit_and_predict(
    estimator: Any,
    X: Any,
    y: Any,
    weights: np.ndarray | None,
    labels: np.ndarray | None,
    X_test: Any,
    seed: int,
) -> Any:
    generator = np.random.default_rng(seed)
    pool = np.arange(_num_samples(X)) if weights is None else np.flatnonzero(weights)
    rows = generator.choice(pool, len(pool))
    # Many classifiers refuse a single class, which is all that a draw may have if the other is rare.
    while (
        labels is not None and not np.ptp(labels[rows], axis=0).any() and np.ptp(labels[pool], axis=0).any()
    ):
        rows = generator.choice(pool, len(pool))
    seeds = {
        name: int(generator.integers(SEED_LIMIT))
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    model = clone(estimator).set_params(**seeds)
    weighted = {} if weights is None else {"sample_weight": weights[rows]}
    if (prefix := _self_pruning_step(model)) is not None:
        # Copies of a row would land in several of its folds, and it would prune too little.
        rows, counts = np.unique(rows, return_counts=True)
        weighted = {f"{prefix}sample_weight": counts if weights is None else counts * weights[rows]}
    with config_context(enable_metadata_routing=False if prefix else None):  # which would refuse the prefix
        model.fit(_safe_indexing(X, rows), _safe_indexing(y, rows), **weighted)
    try:
        return model.predict(X_test)
    except SpellingError:
        # The draw may only have missed the rows with that spelling. If not, a fit to all rows raises too.
        clone(estimator).set_params(**seeds).fit(X, y).predict(X_test)
    with spelling_unchecked():
        return model.predict(X_test)


def _self_pruning_step(model: Any) -> str | None:
    """If the model is a tree that cross-validates, or a pipeline that ends in one: its parameters' prefix."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return None if (prefix := _self_pruning_step(last)) is None else f"{name}__{prefix}"
    return "" if isinstance(model, DecisionTree) and isinstance(model.ccp_alpha, str) else None


def _split_squares(predictions: Iterable[np.ndarray], truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Welford's running mean and variance, so that no offset in y cancels."""
    mean, squares = np.zeros((2, *truth.shape))
    for count, predicted in enumerate(predictions, 1):
        change = predicted - truth - mean
        mean += change / count
        squares += change * (predicted - truth - mean)
    return mean**2, squares / count


def _split_mistakes(
    predictions: Iterable[np.ndarray], truth: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    votes, cells = np.zeros((*truth.shape, n_classes + 1)), np.indices(truth.shape)  # the last is for unseen
    for predicted in predictions:
        votes[*cells, predicted] += 1
    shares = votes / votes.sum(axis=2, keepdims=True)
    variance = (1 - (shares**2).sum(axis=2)) / 2
    shares[*cells, truth] -= 1
    return (shares**2).sum(axis=2) / 2, variance
