"""Bar charts: the importance of each column, and the bias and variance of some estimators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator

from bosco.diagnostics.decomposition import BiasVariance, bias_variance
from bosco.estimators.trees import DecisionTree
from bosco.explaining.attribution.importance import held_out_importance, oob_importance
from bosco.explaining.display.colours import BLUE, FAINT, INK, ORANGE
from bosco.explaining.display.outline import check_count
from bosco.plots.canvas import chart, check_given, literal, wrapped
from bosco.table import figure

_LETTERS = 32  # in a line of a bar's name


def _bar_name(name: Any) -> str:
    """An estimator's settings, which tell it from the others, go below its class."""
    if not isinstance(name, BaseEstimator):
        return literal(name, _LETTERS)
    kind, _, settings = " ".join(repr(name).split()).removesuffix(")").partition("(")
    return "\n".join([kind, *filter(None, wrapped(literal(settings, 3 * _LETTERS), _LETTERS))])


def _bar_chart(ax: Axes | None, x_label: str, names: list[Any]) -> Axes:
    labels = [_bar_name(name) for name in names]
    pitch = 0.3 + 0.17 * max(label.count("\n") for label in labels)
    ax = chart(ax, x_label, "", size=(6.4, 1.3 + pitch * len(names)))
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def plot_importance(
    model: Any, X: Any = None, y: Any = None, *, max_features: int = 20, ax: Axes | None = None
) -> Axes:
    """Plot the permutation importance of the columns, largest first.

    Whiskers show two standard errors either side. A bar is grey if its whisker reaches 0.

    Parameters
    ----------
    model : estimator or dict
        A fitted Bosco forest or tree, or the table of `oob_importance` or `held_out_importance`.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        For a forest, its training rows. For a single tree, rows that were held out. A table needs none.
    y : array-like or None, default=None
        Their class labels or target values.
    max_features : int, default=20
        The most columns to show.
    ax : matplotlib.axes.Axes or None, default=None
        The axes to draw on. None is an empty figure that is open, or else a new one.

    Returns
    -------
    ax : matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import bosco
    >>> from matplotlib.figure import Figure
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> forest = bosco.RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    >>> ax = bosco.plot_importance(forest, X, y, ax=Figure().subplots())
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['x0', 'x1']
    """
    check_count(max_features, "max_features", 1)
    check_given(model, X, y)
    if isinstance(model, Mapping):
        table, rows = model, ""
    elif isinstance(model, DecisionTree):
        table, rows = held_out_importance(model, X, y), " on held-out rows"
    else:
        table, rows = oob_importance(model, X, y), " out of bag"
    order = np.argsort(-table["importance"], kind="stable")[:max_features]
    sizes, margins = table["importance"][order], 2 * table["std_error"][order]
    ax = _bar_chart(ax, f"Rise in error{rows} when the column is shuffled", table["feature"][order].tolist())
    colours = np.where(sizes > margins, BLUE, FAINT).tolist()
    whiskers = {"ecolor": INK, "linewidth": 1}
    ax.barh(range(len(order)), sizes, 0.7, xerr=margins, color=colours, error_kw=whiskers)
    ax.axvline(0, color=INK, linewidth=0.8)
    if len(order) < (n_columns := len(table["feature"])):
        ax.set_title(f"The first {len(order)} of {n_columns:,} columns", loc="left", size="medium")
    return ax


def plot_bias_variance(
    estimators: Any,
    X: Any = None,
    y: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    *,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot test error as a bar in two parts, bias and variance.

    Parameters
    ----------
    estimators : dict, list, estimator or BiasVariance
        A dict from names to estimators, or to results of `bias_variance`. A list, or just one, will do
        too. Estimators need the data, and results do not.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        The training rows.
    y : array-like or None, default=None
        Their class labels or target values.
    X_test : {array-like, sparse matrix, dataframe} or None, default=None
        The test rows.
    y_test : array-like or None, default=None
        Their class labels or target values.
    ax : matplotlib.axes.Axes or None, default=None
        The axes to draw on. None is an empty figure that is open, or else a new one.
    **options : dict
        Passed to `bias_variance` for each estimator.

    Returns
    -------
    ax : matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import bosco
    >>> from matplotlib.figure import Figure
    >>> X = [[i, i % 2] for i in range(20)]
    >>> y = [0] * 10 + [1] * 10
    >>> X_test, y_test = [[2.5, 0], [16.5, 1]], [0, 1]
    >>> tree = bosco.DecisionTreeClassifier()
    >>> result = bosco.bias_variance(tree, X, y, X_test, y_test, n_rounds=5, random_state=0)
    >>> ax = bosco.plot_bias_variance({"tree": result}, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'Test error'
    """
    if isinstance(estimators, Mapping):
        named = list(estimators.items())
    else:
        listed = estimators if type(estimators) in (list, tuple) else [estimators]
        named = [("" if isinstance(one, BiasVariance) else one, one) for one in listed]
    if not named:
        raise ValueError("There is no estimator to draw.")
    for _, one in named:
        check_given(one, X, y, X_test, y_test)
    errors, biases, variances = np.array(
        [
            one if isinstance(one, BiasVariance) else bias_variance(one, X, y, X_test, y_test, **options)
            for _, one in named
        ]
    ).T
    ax = _bar_chart(ax, "Test error", [name for name, _ in named])
    ax.barh(range(len(named)), biases, 0.7, color=BLUE, label="Bias, with the noise")
    bars = ax.barh(range(len(named)), variances, 0.7, left=biases, color=ORANGE, label="Variance")
    ax.bar_label(bars, [figure(error, 3) for error in errors], padding=3)
    ax.set_xlim(0, 1.12 * errors.max() or 1)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderaxespad=0)
    return ax
