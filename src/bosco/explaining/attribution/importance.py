"""Permutation importance: how much worse the trees do on unseen rows when one column is shuffled.

A tree's loss is its squared error, or for classes half its Brier score, which is its error rate
where leaves are pure or votes are hard. Each row's rise in loss is averaged over the trees. The
importance is the mean of those over the rows, and its standard error comes from their spread.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bosco.cores import thread_count
from bosco.data import Matrix
from bosco.engine.analysis.importance import add_rises, new_shuffle
from bosco.engine.threads import parallel_loop
from bosco.estimators.base import model_of
from bosco.estimators.ensemble import Forest, bags_of
from bosco.estimators.held_out import are_training_rows
from bosco.explaining.display.naming import own_names
from bosco.fitting.bagging import groups_of, in_bag_bits, read_training_again
from bosco.fitting.factory import SEED_LIMIT
from bosco.model import UNSEEN, Model
from bosco.model.chunks import by_rows, dense_rows
from bosco.model.tree import first_classes
from bosco.table import Table

# Rows are shuffled within random chunks, whose size must not depend on the number of threads.
N_CHUNKS, FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 16, 512, 1 << 14, 1 << 21
MOST_JOBS = 128  # each keeps sums by column
FEWEST_PARTS = 32
SHUFFLES = 10  # of each held-out row, at least, over all the trees


def oob_importance(forest: Any, X: Any, y: Any, *, random_state: Any = 0) -> Table:
    """Compute a forest's permutation importance on its out-of-bag rows.

    Each tree is tried on the rows that it left out, with one column shuffled at a time. The importance
    is the mean rise in a tree's loss: its squared error, or half its Brier score.

    Parameters
    ----------
    forest : estimator
        A Bosco forest, fitted with `bootstrap=True`.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows that the forest was fitted on, in the same order.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    random_state : int, RandomState instance or None, default=0
        The seed of the shuffles.

    Returns
    -------
    table : dict of ndarray
        A row for each column of X, in their order: its name as `feature`, its `importance`, and the
        `std_error` of that.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> forest = bosco.RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> table = bosco.oob_importance(forest, X, y)
    >>> str(table["feature"][table["importance"].argmax()])
    'x0'
    """
    model = model_of(forest)
    if not isinstance(forest, Forest):
        raise TypeError(
            "oob_importance needs a forest: a single tree has no out-of-bag rows. "
            "Use held_out_importance(tree, X_test, y_test)."
        )
    bags, n_threads = bags_of(forest.estimators_), thread_count(forest.n_jobs)
    if not all(bag.sampler for bag in bags):
        raise ValueError(
            "This forest was grown without a bootstrap, so no row is out of bag. "
            "Fit it with bootstrap=True, or use held_out_importance(forest, X_test, y_test)."
        )
    matrix, truth = read_training_again(model, bags, X, y, type(forest).__name__)
    rows = np.arange(len(truth)) if bags[0].rows is None else bags[0].rows
    trial = _Trial(model, by_rows(matrix), truth, in_bag_bits(bags, n_threads), n_repeats=1)
    if (groups := groups_of(bags)) is not None:
        by_row = np.zeros(len(truth), np.int32)
        by_row[rows] = groups
        trial = replace(trial, groups=by_row)
    return trial.importance(rows, random_state, n_threads)


def held_out_importance(
    model: Any, X: Any, y: Any, *, n_repeats: int | None = None, random_state: Any = 0
) -> Table:
    """Compute the permutation importance of a tree or a forest on held-out rows.

    The importance is the mean rise in a tree's loss: its squared error, or half its Brier score. The
    table is like that of `oob_importance`.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        Rows that the model was not fitted on.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    n_repeats : int or None, default=None
        How many times each tree shuffles each column. None is often enough to make at least 10 shuffles
        over all the trees.
    random_state : int, RandomState instance or None, default=0
        The seed of the shuffles.

    Returns
    -------
    table : dict of ndarray
        A row for each column of X, in their order: its name as `feature`, its `importance`, and the
        `std_error` of that.

    Raises
    ------
    ValueError
        If many of the rows are training rows.

    Examples
    --------
    >>> import bosco
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> X_test, y_test = [[2.5, 0], [16.5, 1]], [0, 1]
    >>> table = bosco.held_out_importance(tree, X_test, y_test)
    >>> (table["importance"] > 0).tolist()
    [True, False]
    """
    fitted = model_of(model)
    if n_repeats is None:
        n_repeats = -(-SHUFFLES // len(fitted.trees))
    if not isinstance(n_repeats, Integral) or n_repeats < 1:
        raise ValueError(f"n_repeats must be a whole number of at least 1; got {n_repeats!r}.")
    matrix = fitted.encode(X, type(model).__name__)
    truth, rows = fitted.task.encode(y, matrix.shape[0]), np.arange(matrix.shape[0])
    _check_held_out(model, matrix, truth)
    if fitted.classes:
        # Every tree is wrong about a class that it never saw, whichever column is shuffled.
        rows = rows[(truth != UNSEEN).all(axis=1)]
    if not len(rows):
        raise ValueError(f"y holds none of the model's classes, such as {fitted.classes[0].tolist()[0]!r}.")
    trial = _Trial(fitted, by_rows(matrix), truth, None, int(n_repeats))
    return trial.importance(rows, random_state, thread_count(model.n_jobs))


def _check_held_out(model: Any, matrix: Matrix, truth: np.ndarray) -> None:
    if are_training_rows(model, matrix, truth):
        has_out_of_bag = getattr(model, "bootstrap", False) and not hasattr(model, "n_shards_")
        raise ValueError(
            "Many of these are the rows that the model was fitted on, where even noise looks important. "
            f"Pass rows that were held out{', or use oob_importance' * bool(has_out_of_bag)}."
        )


@dataclass(frozen=True)
class _Trial:
    model: Model
    matrix: Matrix
    truth: np.ndarray  # rows x outputs
    in_bag: np.ndarray | None  # trees x rows, packed into bits
    n_repeats: int

    groups: np.ndarray | None = None  # of every row

    def importance(self, rows: np.ndarray, random_state: Any, n_threads: int) -> Table:
        self.model.combination.require_mean("Importance by tree")
        random, width = check_random_state(random_state), self.matrix.shape[1]
        size = min(max(FEWEST_ROWS, len(rows) // N_CHUNKS), MOST_ROWS, max(16, MOST_CELLS // width))
        chunks = np.array_split(random.permutation(rows), -(-len(rows) // size) or 1)
        seeds, n_jobs = random.randint(SEED_LIMIT, size=len(chunks)).tolist(), min(len(chunks), MOST_JOBS)
        unit = 1.0 if self.model.classes else float(np.ptp(self.truth[rows])) or 1.0
        counts, (sums, squares) = np.zeros(n_jobs), np.zeros((2, n_jobs, width))
        # Rows of a group rise together, so the standard error comes from sums over whole groups.
        n_parts = (
            0
            if self.groups is None
            else min(self.groups.max() + 1, max(FEWEST_PARTS, MOST_CELLS // n_jobs // width))
        )
        by_part = np.zeros((n_jobs, n_parts, width + 1))  # the last column counts the rows

        def shuffle_chunks(jobs: Iterator[int], stop: np.ndarray) -> None:
            for job in jobs:
                for chunk, seed in zip(chunks[job::n_jobs], seeds[job::n_jobs], strict=True):
                    if stop[0]:
                        return
                    tried, rises = self._rises(chunk, seed, unit, stop)
                    if self.groups is not None:
                        np.add.at(
                            by_part[job], self.groups[tried] % n_parts, np.c_[rises, np.ones(len(rises))]
                        )
                    counts[job] += len(rises)
                    sums[job] += rises.sum(axis=0)
                    squares[job] += np.square(rises).sum(axis=0)

        parallel_loop(shuffle_chunks, range(n_jobs if len(rows) > 1 else 0), n_threads, brief=False)
        if not (n_rows := counts.sum()):
            raise ValueError("No column can be shuffled: no tree has two rows that it was not fitted on.")
        means = sums.sum(axis=0) / n_rows
        variances = np.maximum(squares.sum(axis=0) - n_rows * means**2, 0) / (n_rows - 1)
        if n_parts:
            totals = by_part.sum(axis=0)
            variances = (
                np.square(totals[:, :-1] - totals[:, -1:] * means).sum(axis=0)
                * n_parts
                / (n_parts - 1)
                / n_rows
            )
        return Table(
            feature=np.array(own_names(self.model.schema)),
            importance=means * unit * unit,
            std_error=np.sqrt(variances / n_rows) * unit * unit,
        )

    def _rises(
        self, chunk: np.ndarray, seed: int, unit: float, stop: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows that some tree was tried on, and those x columns: the mean rise in loss."""
        model, forest, n_rows = self.model, self.model.packed, len(chunk)
        truth = self.truth[chunk] + first_classes(model.trees[0].n_classes)
        shuffle = new_shuffle(
            forest, dense_rows(self.matrix, chunk), truth.astype(np.float64, order="C"), unit
        )
        tries, everyone = np.zeros(n_rows, np.int64), np.arange(n_rows, dtype=np.int32)
        places, bits = chunk >> 3, (128 >> (chunk & 7)).astype(np.uint8)
        for draw in range(len(model.trees) * self.n_repeats):
            if stop[0]:
                break
            index, unseen = draw // self.n_repeats, everyone
            if self.in_bag is not None:
                unseen = everyone.compress(self.in_bag[index][places] & bits == 0)
            if len(unseen) > 1:
                add_rises(forest, forest.trees[index], shuffle, unseen, seed, draw)
                tries[unseen] += 1
        return chunk[tries > 0], shuffle.rises[tries > 0] / (tries[tries > 0, None] * model.n_outputs)
