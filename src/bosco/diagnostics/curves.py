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
    tree: Any, X: Any, y: Any, sample_weight: Any = None, *, n_folds: int = N_FOLDS
) -> Table:
    """A table of `depth`, `leaves`, `train_error`, `cv_error` and its `std_error`, from depth 0 on.

    The tree, fitted or not, gives only its parameters, and `ccp_alpha` is left out of those. One
    tree is grown on all the rows and one for each fold, and each is read at every depth. The error
    is the share of wrong labels, or the mean loss of a regressor's criterion.
    """
    if not isinstance(tree, DecisionTree):
        raise TypeError(f"complexity_curve needs one of Bosco's single trees, but got {type(tree).__name__}.")
    check_scalar(n_folds, "n_folds", Integral, min_val=2)
    fit = TreeFit(clone(tree), X, y, sample_weight)
    whole = fit.grow()
    deepest = int(whole.depths().max())

    def steps(grown: Tree) -> np.ndarray:
        """Step 0 allows the deepest depth, and each later step one less."""
        return np.where(grown.is_leaf(), 0, np.maximum(deepest - grown.depths(), 0))

    errors = fit.errors(whole, steps(whole), steps, n_folds)
    return Table({"depth": np.arange(deepest + 1)} | {name: errors[name][::-1].copy() for name in errors})


def oob_curve(forest: Any, X: Any, y: Any, sample_weight: Any = None) -> Table:
    """A table of `n_trees`, the `oob_error` of the first so many trees, and the `n_rows` that it rests on.

    X and y are the rows that the forest was fitted on, in the same order. The error is the share of
    wrong labels or the mean squared error, over the rows that one of those trees left out.
    """
    model = model_of(forest)
    if not isinstance(forest, Forest):
        raise TypeError(f"oob_curve needs a forest, but got a {type(forest).__name__}.")
    bags, n_threads = bags_of(forest.estimators_), thread_count(forest.n_jobs)
    if any(bag.bootstrap is None for bag in bags):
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
        answers = member.raw_predictions(cells, 1, in_bag[index : index + 1])
        out = np.flatnonzero(~np.isnan(answers[:, 0]) & (weights > 0))
        sums[out] += answers[out]
        n_votes[out] += 1
        means = sums[out] / n_votes[out, None]
        if member.classes:
            losses[out] = (member.likeliest(means) != y[out]).mean(axis=1)
        else:
            losses[out] = ((means - y[out]) ** 2).mean(axis=1)
        totals[index] = (losses * weights).sum(), (weights * (n_votes > 0)).sum(), np.count_nonzero(n_votes)
    return totals
