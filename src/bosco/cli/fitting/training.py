"""Fitting the model that the options ask for, and predicting rows that it never saw."""

import math
import warnings
from dataclasses import dataclass, field
from itertools import count, product
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

import bosco
from bosco.cli.errors import InputError, in_terms_of_options
from bosco.cli.settings import ModelSettings, TaskName
from bosco.cli.terminal import progress, shows_progress
from bosco.data import EncodedTable
from bosco.fitting.folds import deal_folds

SMALL_TREE_LEAVES = 16
N_FOLDS = 5
MOST_ROWS_TO_CROSS_VALIDATE = 10_000  # above this, one fold gives a narrow enough interval
SLOW_CELLS = 200_000  # a forest on fewer cells is too quick to need a progress bar
LEAF_SIZES = (1, 3, 10)


@dataclass(frozen=True)
class Trained:
    model: Any  # fitted on every row
    truth: np.ndarray  # of the rows that were scored
    predicted: np.ndarray
    method: str
    tuned: dict[str, Any]
    fold_trees: list[tuple[Any, np.ndarray]] = field(default_factory=list)
    """For a single tree: the tree of each fold, with a mask of its held-out rows."""


def check_task(task: TaskName, settings: ModelSettings) -> None:
    if task == "regression" and "class_weight" in settings.parameters:
        raise InputError(
            "--balanced weighs classes, and the task is regression. Leave it out, or change --task."
        )


def train(X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings) -> Trained:
    check_task(task, settings)
    if settings.family == "forest" and not settings.tune:
        verbose = shows_progress() and X.matrix.size > SLOW_CELLS
        forest = _fit_forest(X, y, task, settings, verbose=int(verbose)).set_params(verbose=0)
        return Trained(forest, *_out_of_bag(forest, y), "out of bag", {})
    return _cross_validate(X, y, task, settings)


def _cross_validate(X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings) -> Trained:
    """For a tree, which has no out-of-bag rows, or a tuned forest, whose out-of-bag score is optimistic."""
    candidates = _candidates(X.shape[1], settings) if settings.tune else [{}]
    folds = deal_folds(y.rank("dense").to_numpy()[:, None], task == "classification", N_FOLDS, settings.seed)
    n_scored = min(N_FOLDS, len(y)) if len(y) <= MOST_ROWS_TO_CROSS_VALIDATE else 1
    n_fits, fits_done = (n_scored + 1) * len(candidates), count(1)

    with progress("Tuning" if settings.tune else "Fitting") as advance:

        def fit_one(rows: np.ndarray, chosen: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
            fit_model = _fit_forest if settings.tune else fit_tree
            model = fit_model(X[rows], y.filter(rows), task, settings, **chosen)
            advance(next(fits_done) / n_fits)
            return model, chosen

        def fit(rows: np.ndarray) -> tuple[Any, dict[str, Any]]:
            """The whole procedure, pruning and tuning included, on these rows alone."""
            fits = (fit_one(rows, chosen) for chosen in candidates)
            return max(fits, key=lambda found: found[0].oob_score_) if settings.tune else next(fits)

        model, tuned = fit(np.ones(len(y), bool))
        predicted, fold_trees = [], []
        for held in (folds == fold for fold in range(n_scored)):
            fitted, _ = fit(~held)
            predicted.append(fitted.predict(X[held]))
            if settings.family == "tree":
                fold_trees.append((fitted, held))
    truth = [y.filter(folds == fold).to_numpy() for fold in range(n_scored)]
    method = f"{n_scored}-fold cross-validation" if n_scored > 1 else f"{100 // N_FOLDS}% of rows held out"
    return Trained(model, np.concatenate(truth), np.concatenate(predicted), method, tuned, fold_trees)


def fit_tree(X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings) -> Any:
    parameters: dict[str, Any] = {"ccp_alpha": "1se", "random_state": settings.seed}
    if not {"max_depth", "ccp_alpha"} & settings.parameters.keys():
        parameters["max_leaf_nodes"] = SMALL_TREE_LEAVES
    # Row ids were set aside already, so a category that is still here is wanted.
    parameters["categorical_features"] = [
        column.name for _, column in X.schema.described if column.levels
    ] or "auto"
    kind = bosco.DecisionTreeClassifier if task == "classification" else bosco.DecisionTreeRegressor
    return _fitted(kind(**parameters | settings.parameters), X, y)


def new_forest(task: TaskName, settings: ModelSettings, **chosen: Any) -> Any:
    kind = bosco.RandomForestClassifier if task == "classification" else bosco.RandomForestRegressor
    return kind(random_state=settings.seed, **settings.parameters | chosen)


def _fit_forest(X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings, **chosen: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")  # The score counts its rows.
        return _fitted(new_forest(task, settings, oob_score=True, **chosen), X, y, settings.scheduler)


def _fitted(estimator: Any, X: EncodedTable, y: pl.Series, scheduler: str | None = None) -> Any:
    with in_terms_of_options():
        if scheduler:
            return bosco.dask.fit(estimator, X, y, scheduler, progress=bool(estimator.verbose))
        return estimator.fit(X, y)


def _out_of_bag(forest: Any, y: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The targets of the rows that some tree left out, and what those trees predict."""
    if is_classifier(forest):
        shares = forest.oob_decision_function_
        known, predicted = ~np.isnan(shares[:, 0]), forest.classes_[shares.argmax(axis=1)]
    else:
        known, predicted = ~np.isnan(forest.oob_prediction_), forest.oob_prediction_
    if known.sum() < 2:
        raise InputError("Too few rows were left out of the trees to give a score. Raise --trees.")
    return y.to_numpy()[known], predicted[known]


def _candidates(n_columns: int, settings: ModelSettings) -> list[dict[str, Any]]:
    """The combinations of parameters to try. One that the user gave is not tuned."""
    counts = sorted({math.isqrt(n_columns), math.ceil(n_columns / 2), n_columns})
    grid = {"max_features": counts, "min_samples_leaf": list(LEAF_SIZES)}
    grid = {name: values for name, values in grid.items() if name not in settings.parameters}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
