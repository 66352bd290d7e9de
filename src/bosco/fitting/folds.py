"""Cross-validation of nested subtrees: one tree for each fold gives the error of them all.

The table is ranked once, and a fold's tree gives its held-out rows weight 0. Whatever a fit works
out from its rows is worked out again for the fold, so it is the tree of a plain fit on those rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bosco.cores import thread_count
from bosco.data import read_weights
from bosco.engine.threads import parallel_loop
from bosco.fitting.factory import SEED_LIMIT, TreeFactory
from bosco.fitting.planning import plan, plan_for_rows
from bosco.fitting.training import Training, balancing_weights, read_training
from bosco.model import Model, Tree
from bosco.model.chunks import by_rows
from bosco.model.losses import NodeLosses, by_step
from bosco.model.seen import SeenRows

N_FOLDS = 10


def _seed_of(random_state: Any) -> int:
    """A number is the seed itself, as in a forest, so a member's clone regrows it from its draw."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(SEED_LIMIT))


def deal_folds(
    y: np.ndarray, by_class: bool, n_folds: int, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. Every class is spread evenly, and with too few rows or groups each is a fold."""
    if groups is not None:
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        return deal_folds(y[firsts], by_class, n_folds, seed)[places]
    if len(y) < 2:
        raise ValueError("Cross-validation needs at least 2 rows with a weight above 0, but got 1 sample.")
    order, folds = np.random.default_rng(seed).permutation(len(y)), np.empty(len(y), np.intp)
    if by_class:
        order = order[np.argsort(y[order, 0], kind="stable")]
    folds[order] = np.arange(len(y)) % n_folds
    return folds


class TreeFit:
    """A single tree's parameters and data, ready to grow on all the rows or on the folds."""

    def __init__(self, estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> None:
        estimator._validate_params()
        self.estimator, self.X, self.y, self.sample_weight = estimator, X, y, sample_weight
        self.n_threads = thread_count(estimator.n_jobs)
        self.training = read_training(estimator, X, y, sample_weight, groups=groups)
        self.factory = self._factory(self.training, self.n_threads)
        shuffles = self.factory.problem.settings.shuffles
        self.seed = _seed_of(estimator.random_state) if shuffles else 0

    def _factory(self, training: Training, n_threads: int) -> TreeFactory:
        """Its trees are not pruned."""
        problem = plan(self.estimator, training, n_threads, in_forest=False, borrows=True)
        seen = SeenRows.of(training.matrix, training.y)
        return TreeFactory(problem, training.task, training.weights, seen=seen)

    def grow(self) -> Tree:
        return self.factory.grow_one(self.seed, self.n_threads)

    def model(self, tree: Tree) -> Model:
        return Model(self.training.schema, self.training.task, [tree])

    def errors(
        self,
        tree: Tree,
        steps: np.ndarray,
        fold_steps: Callable[[Tree], np.ndarray],
        n_folds: int = N_FOLDS,
        with_brier: bool = False,
    ) -> dict[str, np.ndarray]:
        """Columns with a row for each of the ever smaller subtrees that `steps` make (see `by_step`)."""
        training, n_steps = self.training, int(steps[0]) + 1
        folds = deal_folds(training.y, bool(training.task.classes), n_folds, self.seed, training.groups)
        scored, moments = NodeLosses.of(tree, training.y, training.weights), dict[int, np.ndarray]()
        given_rows = np.arange(training.n_rows) if training.rows is None else training.rows

        def score_folds(jobs: Iterator[int], stop: np.ndarray) -> None:
            for fold in jobs:
                factory, read_as = self._fold(folds != fold, given_rows)
                if (grown := factory.tree_maker(stop)(self.seed)) is None:
                    return
                held = np.flatnonzero(folds == fold)
                model = Model(read_as.schema, read_as.task, [grown])
                matrix = by_rows(read_as.given_matrix)[given_rows[held]]
                losses = scored.by_node(model, matrix, held)
                if with_brier:
                    losses = np.hstack([losses, scored.brier_by_node(model, matrix, held)])
                moments[fold] = by_step(grown, fold_steps(grown), n_steps, losses)

        parallel_loop(score_folds, range(folds.max() + 1), *self.factory.threading_plan(self.n_threads))
        total, *brier = np.hsplit(np.sum([moments[fold] for fold in sorted(moments)], axis=0), 1 + with_brier)
        cv_error, std_error = scored.errors(total)
        own = by_step(tree, steps, n_steps, scored.by_node(self.model(tree), training.matrix))
        return {
            "leaves": by_step(tree, steps, n_steps, np.ones((tree.n_nodes, 1)))[:, 0].astype(np.intp),
            "train_error": scored.errors(own)[0],
            "cv_error": cv_error,
            "std_error": std_error,
        } | (
            dict(zip(("cv_brier", "brier_std_error"), scored.errors(brier[0]), strict=True)) if brier else {}
        )

    def _fold(self, kept: np.ndarray, given_rows: np.ndarray) -> tuple[TreeFactory, Training]:
        """The factory of a fit on the kept rows, and the table as that fit reads it."""
        estimator, training, n_given = self.estimator, self.training, self.training.given_matrix.shape[0]
        given = read_weights(self.sample_weight, n_given)
        weights = kept * (1.0 if given is None else given[given_rows])
        if self._cuts_depend_on_levels():
            all_weights = np.zeros(n_given)
            all_weights[given_rows] = weights
            training = read_training(estimator, self.X, self.y, all_weights)
            return self._factory(training, 1), training
        if isinstance(getattr(estimator, "class_weight", None), str):
            weights *= balancing_weights(training.y, kept)
        elif training.weights is not None:
            weights = kept * training.weights
        problem = plan_for_rows(self.factory.problem, estimator, training, kept)
        return replace(self.factory, problem=problem, weights=weights), training

    def _cuts_depend_on_levels(self) -> bool:
        """Whether cuts fall between levels' numbers. Those depend on which levels a fold has."""
        as_codes = self.estimator.categorical_features is None
        has_levels = any(column.levels for _, column in self.training.schema.described)
        return bool(self.factory.problem.ordered.any()) or (as_codes and has_levels)
