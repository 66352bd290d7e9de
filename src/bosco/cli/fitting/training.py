"""Fitting the model that the options ask for, and predicting rows that it never saw."""

import math
import warnings
from dataclasses import dataclass, field, replace
from itertools import count, product
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier

import bosco
from bosco.cli.errors import InputError, in_terms_of_options
from bosco.cli.fitting.scoring import find_class, headline_name
from bosco.cli.settings import ModelSettings, TaskName
from bosco.cli.terminal import progress, shows_progress
from bosco.data import EncodedTable
from bosco.diagnostics.evaluation import ClassificationEvaluation, Evaluation, RegressionEvaluation
from bosco.fitting.folds import deal_folds

SMALL_TREE_LEAVES = 16
N_FOLDS = 5
MOST_ROWS_TO_CROSS_VALIDATE = 10_000  # above this, one fold gives a narrow enough interval
SLOW_CELLS = 200_000  # a forest on fewer cells is too quick to need a progress bar
LARGE_CELLS = (
    500_000  # on more, later rows are scored by a third of the trees: as many as an out-of-bag row gets
)
SCORED_PERIODS, PRUNED_PERIODS = 10, 10
LEAF_SIZES = (1, 3, 10)


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any  # fitted on every row
    rows: np.ndarray  # that were scored, in order
    values: np.ndarray  # for each: a number, or a probability of each of the model's classes
    method: str
    tuned: dict[str, Any] = field(default_factory=dict)
    groups: np.ndarray | None = None  # of every row, if whole groups were held out
    periods: np.ndarray | None = None  # of every row, if later rows were held out
    stand_ins: list[tuple[Any, np.ndarray]] = field(default_factory=list)
    """Models of some rows, each with a mask of its held-out ones, on which to weigh the columns."""

    def evaluation(
        self, y: pl.Series, positive: str | None = None, rows: np.ndarray | None = None
    ) -> Evaluation:
        """On all the rows that were scored, or on some of them."""
        rows, values = (
            (self.rows, self.values) if rows is None else (rows, self.values[self.rows.searchsorted(rows)])
        )
        clusters = None if self.groups is None else self.groups[rows]
        if self.periods is not None:
            clusters = _periods(self.periods[rows], SCORED_PERIODS)
        classes = self.model.classes_.tolist() if is_classifier(self.model) else []
        chosen = find_class(positive, classes)
        if not classes:
            return RegressionEvaluation(y.to_numpy()[rows], values, clusters)
        labels = [*classes, *y.filter(~y.is_in(classes)).unique().sort()]  # held-out rows may have more
        truth = y.replace_strict(labels, range(len(labels)), return_dtype=pl.Int64).to_numpy()
        if chosen is None and len(labels) == 2:  # whichever rows are scored
            chosen = labels[int(2 * truth.sum() <= len(truth))]
        values = np.pad(values, [(0, 0), (0, len(labels) - len(classes))])
        return ClassificationEvaluation(truth[rows], values, clusters, labels, chosen)


def check_task(task: TaskName, settings: ModelSettings) -> None:
    if task == "regression" and "class_weight" in settings.parameters:
        raise InputError(
            "--balanced weighs classes, and the task is regression. Leave it out, or change --task."
        )


def train(
    X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings, groups: np.ndarray | None = None
) -> Trained:
    check_task(task, settings)
    if settings.family == "forest" and not settings.tune:
        verbose = shows_progress() and X.matrix.size > SLOW_CELLS
        forest = _fit_forest(X, y, task, settings, groups, verbose=int(verbose)).set_params(verbose=0)
        return Trained(forest, *_out_of_bag(forest), "out of bag", groups=groups)
    return _cross_validate(X, y, task, settings, groups)


def train_on_earlier(
    X: EncodedTable,
    y: pl.Series,
    task: TaskName,
    settings: ModelSettings,
    whole: Trained,
    times: np.ndarray,
    is_earlier: np.ndarray,
    is_later: np.ndarray,
) -> Trained:
    """The model of `whole`, scored by one like it that saw only the earlier rows."""
    earlier, ranks = (X[is_earlier], y.filter(is_earlier)), np.unique(times, return_inverse=True)[1]
    with progress("Scoring later rows", known=False):
        if settings.family == "tree":
            model = fit_tree(*earlier, task, settings, ranks[is_earlier], by_period=True)
        else:
            fewer = {"n_estimators": max(1, len(whole.model) // 3)} if X.matrix.size > LARGE_CELLS else {}
            model = _fitted(
                new_forest(task, settings, **whole.tuned | fewer), *earlier, None, settings.scheduler
            )
    values = predicted_values(model, X[is_later], whole.model)
    return replace(
        whole, rows=np.flatnonzero(is_later), values=values, periods=ranks, stand_ins=[(model, is_later)]
    )


def predicted_values(model: Any, X: EncodedTable, whole: Any) -> np.ndarray:
    """Numbers, or a probability for each class of the `whole` model, some of which this one may lack."""
    if not is_classifier(model):
        return model.predict(X)
    values = np.zeros((X.shape[0], len(whole.classes_)))
    values[:, np.isin(whole.classes_, model.classes_)] = model.predict_proba(X)
    return values


def _periods(ranks: np.ndarray, count: int) -> np.ndarray:
    """Stretches of time with about as many rows each. There are two at least."""
    periods = np.sort(ranks).searchsorted(ranks) * count // len(ranks)
    return periods if periods.any() else np.arange(len(ranks))


def _cross_validate(
    X: EncodedTable, y: pl.Series, task: TaskName, settings: ModelSettings, groups: np.ndarray | None
) -> Trained:
    """For a tree, which has no out-of-bag rows, or a tuned forest, whose out-of-bag score is optimistic."""
    candidates = _candidates(X.shape[1], settings) if settings.tune else [{}]
    classes = y.rank("dense").to_numpy()[:, None]
    folds = deal_folds(classes, task == "classification", N_FOLDS, settings.seed, groups)
    n_scored = int(folds.max()) + 1 if len(y) <= MOST_ROWS_TO_CROSS_VALIDATE else 1
    n_fits, fits_done = (n_scored + 1) * len(candidates), count(1)

    with progress("Tuning" if settings.tune else "Fitting") as advance:

        def fit_one(rows: np.ndarray, chosen: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
            fit_model = _fit_forest if settings.tune else fit_tree
            own = groups[rows] if groups is not None and np.ptp(groups[rows]) else None
            model = fit_model(X[rows], y.filter(rows), task, settings, own, **chosen)
            advance(next(fits_done) / n_fits)
            return model, chosen

        def fit(rows: np.ndarray) -> tuple[Any, dict[str, Any]]:
            """The whole procedure, pruning and tuning included, on these rows alone."""
            fits = (fit_one(rows, chosen) for chosen in candidates)
            return max(fits, key=lambda found: found[0].oob_score_) if settings.tune else next(fits)

        model, tuned = fit(np.ones(len(y), bool))
        values, trees = np.zeros((len(y), *np.shape(getattr(model, "classes_", 0)))), []
        for held in (folds == fold for fold in range(n_scored)):
            fitted, _ = fit(~held)
            values[held] = predicted_values(fitted, X[held], model)
            trees += [(fitted, held)] * (settings.family == "tree")
    rows = np.flatnonzero(folds < n_scored)
    method = f"{n_scored}-fold cross-validation" if n_scored > 1 else f"{100 // N_FOLDS}% of rows held out"
    return Trained(model, rows, values[rows], method, tuned, groups, stand_ins=trees)


def fit_tree(
    X: EncodedTable,
    y: pl.Series,
    task: TaskName,
    settings: ModelSettings,
    groups: np.ndarray | None = None,
    by_period: bool = False,
) -> Any:
    """With `by_period`, the groups are ranks in time, and pruning holds out whole stretches of them."""
    groups = _periods(groups, PRUNED_PERIODS) if by_period and groups is not None else groups
    parameters: dict[str, Any] = {"ccp_alpha": "1se", "random_state": settings.seed}
    if not {"max_depth", "ccp_alpha"} & settings.parameters.keys():
        parameters["max_leaf_nodes"] = SMALL_TREE_LEAVES
    # Row ids were set aside already, so a category that is still here is wanted.
    parameters["categorical_features"] = [
        column.name for _, column in X.schema.described if column.levels
    ] or "auto"
    kind = bosco.DecisionTreeClassifier if task == "classification" else bosco.DecisionTreeRegressor
    tree = _fitted(kind(**parameters | settings.parameters), X, y, groups)
    if (
        tree.get_n_leaves() == 1
        and "ccp_alpha" not in settings.parameters
        and headline_name(y, task) == "roc_auc"
    ):
        # With few rows of the rare class, one standard error is more than a real split gains.
        return _fitted(tree.set_params(ccp_alpha="cv"), X, y, groups)
    return tree


def new_forest(task: TaskName, settings: ModelSettings, **chosen: Any) -> Any:
    kind = bosco.RandomForestClassifier if task == "classification" else bosco.RandomForestRegressor
    return kind(random_state=settings.seed, **settings.parameters | chosen)


def _fit_forest(
    X: EncodedTable,
    y: pl.Series,
    task: TaskName,
    settings: ModelSettings,
    groups: np.ndarray | None,
    **chosen: Any,
) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")  # The score counts its rows.
        return _fitted(new_forest(task, settings, oob_score=True, **chosen), X, y, groups, settings.scheduler)


def _fitted(
    estimator: Any, X: EncodedTable, y: pl.Series, groups: np.ndarray | None, scheduler: str | None = None
) -> Any:
    with in_terms_of_options():
        if scheduler:
            return bosco.dask.fit(estimator, X, y, scheduler, groups=groups, progress=bool(estimator.verbose))
        return estimator.fit(X, y, groups=groups)


def _out_of_bag(forest: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows that some tree left out, and what those trees predict."""
    values = forest.oob_decision_function_ if is_classifier(forest) else forest.oob_prediction_
    rows = np.flatnonzero(~np.isnan(values.reshape(len(values), -1)[:, 0]))
    if len(rows) < 2:
        raise InputError("Too few rows were left out of the trees to give a score. Raise --trees.")
    return rows, values[rows]


def _candidates(n_columns: int, settings: ModelSettings) -> list[dict[str, Any]]:
    """The combinations of parameters to try. One that the user gave is not tuned."""
    counts = sorted({math.isqrt(n_columns), math.ceil(n_columns / 2), n_columns})
    grid = {"max_features": counts, "min_samples_leaf": list(LEAF_SIZES)}
    grid = {name: values for name, values in grid.items() if name not in settings.parameters}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
