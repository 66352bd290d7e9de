"""Each parameter described once, for the docstrings of all the estimators that take it."""

import inspect
import textwrap
from typing import TypeVar

Estimator = TypeVar("Estimator", bound=type)

PARAMETERS = {
    "n_estimators": "The number of trees.",
    "criterion": 'What a split reduces. Classifiers: "gini", "entropy" (also "log_loss") or "gain_ratio". '
    'Regressors: "squared_error", "absolute_error" or "poisson".',
    "splitter": '"best" tries every cut of a column, and "random" one random cut.',
    "max_depth": "The most questions from the root to a leaf.",
    "min_samples_split": "The fewest rows in a node that is split. A float is a share of all rows.",
    "min_samples_leaf": "The fewest rows in a leaf. A float is a share of all rows.",
    "min_weight_fraction_leaf": "The least share of the total weight in a leaf.",
    "max_features": 'The columns tried at each node: a number, a share, "sqrt", "log2", or None for all. '
    "A column that is constant in the node does not use up a try.",
    "max_leaf_nodes": "The most leaves. With a limit, the split that gains most is always made next.",
    "min_impurity_decrease": "The least fall in impurity that a split must bring, weighted by the node's "
    "share of the rows.",
    "bootstrap": "Whether each tree draws its rows with replacement, with weights as their chances.",
    "oob_score": "Whether to score each row with the trees that did not draw it: accuracy, R2, or a "
    "metric. One whose second argument is called `y_score` or `y_proba` gets probabilities.",
    "n_jobs": "Threads. None is every core that the process may use. Results do not depend on it.",
    "random_state": "The seed of every random choice, ties included. A single tree that has none, and "
    "tries every column, breaks ties by the first column and the lowest threshold.",
    "verbose": "Whether to show a progress bar, with the time left, on standard error.",
    "warm_start": "Whether `fit` keeps the trees that it has and grows more, up to `n_estimators`.",
    "class_weight": 'A weight for each label, as a dict (a list of them for several outputs), or "balanced" '
    'to give each class the same total. Forests also take "balanced_subsample", which balances each draw.',
    "ccp_alpha": "The price of a leaf in cost-complexity pruning. A single tree also takes "
    '"cv" for the price with the lowest cross-validated error, and "1se" for the smallest tree within one '
    "standard error of that.",
    "quantiles": "Whether to keep what `predict_quantiles` and `predict_interval` need.",
    "max_samples": "How many rows each tree draws. A float is a share of the rows, and None is 1.0.",
    "monotonic_cst": "For each column, 1 if the prediction may only rise with it, -1 if only fall, or 0; or "
    "a dict by column name. With two classes it binds the probability of the second.",
    "categorical_features": 'Which columns are categories: "auto" (text and unordered categoricals), '
    '"from_dtype", None, or a mask, positions or names.',
    "multiway": "Whether a category splits into one branch for each level, in place of two subsets.",
    "voting": '"soft" averages the trees\' probabilities. "hard" gives each tree one vote.',
}


def documented(estimator: Estimator) -> Estimator:
    """Add the constructor's parameters to a class's docstring."""
    lines = [inspect.cleandoc(estimator.__doc__ or ""), "", "Parameters", "----------"]
    for name, parameter in inspect.signature(estimator).parameters.items():
        lines += [f"{name} : default={parameter.default!r}"]
        lines += textwrap.wrap(PARAMETERS[name], 88, initial_indent="    ", subsequent_indent="    ")
    estimator.__doc__ = "\n".join(lines)
    return estimator
