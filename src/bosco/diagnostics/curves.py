"""Error at every depth of a tree and at every size of a forest, without fitting each of them."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_scalar

from bosco.cores import thread_count
from bosco.data import Matrix, read_weights
from bosco.engine.threads import blocks, parallel_map
from bosco.estimators.base import model_of
from bosco.estimators.ensemble import Forest, bags_of
from bosco.estimators.trees import DecisionTree
from bosco.fitting.bagging import in_bag_bits, read_training_again
from bosco.fitting.folds import N_FOLDS, TreeFit
from bosco.model import Model, Tree
from bosco.model.chunks import by_rows
from bosco.table import Table

BLOCK_CELLS, BLOCK_ROWS = 1 << 21, 1 << 14  # of the rows that one thread shows to every tree


def complexity_curve(
    tree: Any, X: Any, y: Any, sample_weight: Any = None, *, n_folds: int = N_FOLDS, groups: Any = None
) -> Table:
    """Compute a tree's training and cross-validated error at every depth.

    One tree is grown on all the rows and one for each fold, and each is read at every depth. The error
    is the share of wrong labels, or the mean loss of a regressor's criterion.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A tree, fitted or not. It gives only its parameters, and `ccp_alpha` is left out of those.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The training rows.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each row. None is equal weights.
    n_folds : int, default=10
        The number of folds, at least 2.
    groups : array-like of shape (n_samples,) or None, default=None
        The group of each row. The folds keep each group whole.

    Returns
    -------
    table : dict of ndarray
        A row for each `depth` from 0 on, with its `leaves`, `train_error`, `cv_error`, and the
        `std_error` of `cv_error`.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> table = bosco.complexity_curve(bosco.DecisionTreeClassifier(), X, y)
    >>> table["depth"].tolist(), table["train_error"].round(2).tolist()
    ([0, 1], [0.5, 0.0])
    """
    if not isinstance(tree, DecisionTree):
        raise TypeError(f"complexity_curve needs one of Bosco's single trees, but got {type(tree).__name__}.")
    check_scalar(n_folds, "n_folds", Integral, min_val=2)
    fit = TreeFit(clone(tree), X, y, sample_weight, groups)
    whole = fit.grow()
    deepest = int(whole.depths().max())

    def steps(grown: Tree) -> np.ndarray:
        """Step 0 allows the deepest depth, and each later step one less."""
        return np.where(grown.is_leaf(), 0, np.maximum(deepest - grown.depths(), 0))

    errors = fit.errors(whole, steps(whole), steps, n_folds)
    return Table({"depth": np.arange(deepest + 1)} | {name: errors[name][::-1].copy() for name in errors})


def oob_curve(forest: Any, X: Any, y: Any, sample_weight: Any = None) -> Table:
    """Compute a forest's out-of-bag error at every number of trees.

    The error is the share of wrong labels, or the mean squared error. It is taken over the rows that at
    least one of those trees left out.

    Parameters
    ----------
    forest : estimator
        A Bosco forest, fitted with `bootstrap=True`.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows that the forest was fitted on, in the same order.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each row. None is equal weights.

    Returns
    -------
    table : dict of ndarray
        A row for each `n_trees`, with the `oob_error` of the first so many trees, and the `n_rows` that
        it rests on.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> forest = bosco.RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> table = bosco.oob_curve(forest, X, y)
    >>> list(table)
    ['n_trees', 'oob_error', 'n_rows']
    >>> table["n_trees"].tolist()
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    """
    model = model_of(forest)
    if not isinstance(forest, Forest):
        raise TypeError(f"oob_curve needs a forest, but got a {type(forest).__name__}.")
    bags, n_threads = bags_of(forest.estimators_), thread_count(forest.n_jobs)
    if any(bag.sampler is None for bag in bags):
        raise ValueError(
            "oob_curve needs a forest fitted with bootstrap=True: without it no row is left out."
        )
    matrix, y = read_training_again(model, bags, X, y, type(forest).__name__)
    n_rows, weights = len(y), read_weights(sample_weight, len(y))
    weights = np.ones(n_rows) if weights is None else weights / weights.max()
    if bags[0].rows is not None:
        weights = weights * np.bincount(bags[0].rows, minlength=n_rows)
    in_bag, members = in_bag_bits(bags, n_threads), [replace(model, trees=[tree]) for tree in model.trees]
    source = by_rows(matrix)

    def score_block(rows: slice) -> np.ndarray:
        return _running_totals(members, source[rows], in_bag[:, rows.start // 8 :], y[rows], weights[rows])

    size = min(BLOCK_ROWS, BLOCK_CELLS // max(matrix.shape[1], model.trees[0].n_values)) // 8 * 8 + 8
    loss, weight, count = np.sum(parallel_map(score_block, blocks(n_rows, size), n_threads), axis=0).T
    return Table(
        n_trees=np.arange(1, len(members) + 1),
        oob_error=loss / np.where(count > 0, weight, np.nan),
        n_rows=count.astype(np.intp),
    )


def _running_totals(
    members: list[Model], matrix: Matrix, in_bag: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """After each tree: the weighted loss, the weight and the number of the rows left out so far."""
    cells = np.ascontiguousarray(matrix, np.float64) if isinstance(matrix, np.ndarray) else matrix.toarray()
    sums, totals = np.zeros((len(y), members[0].trees[0].n_values)), np.empty((len(members), 3))
    n_votes, losses = np.zeros(len(y)), np.zeros(len(y))
    for index, member in enumerate(members):
        values = member.predict_values(cells, 1, in_bag[index : index + 1])
        out = np.flatnonzero(~np.isnan(values[:, 0]) & (weights > 0))
        sums[out] += values[out]
        n_votes[out] += 1
        means = sums[out] / n_votes[out, None]
        losses[out] = member.task.losses(means, y[out])
        totals[index] = (losses * weights).sum(), (weights * (n_votes > 0)).sum(), np.count_nonzero(n_votes)
    return totals
