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
    """Draw the columns' permutation importance, largest first, with two standard errors either side.

    Give a forest with its training data, a single tree with rows that were held out, or the table of
    `oob_importance` or `held_out_importance`. A bar is grey if its whisker reaches 0.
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
    sizes, reach = table["importance"][order], 2 * table["std_error"][order]
    ax = _bar_chart(ax, f"Rise in error{rows} when the column is shuffled", table["feature"][order].tolist())
    colours = np.where(sizes > reach, BLUE, FAINT).tolist()
    ax.barh(
        range(len(order)), sizes, 0.7, xerr=reach, color=colours, error_kw={"ecolor": INK, "linewidth": 1}
    )
    ax.axvline(0, color=INK, linewidth=0.8)
    if len(order) < len(table["feature"]):
        ax.set_title(
            f"The first {len(order)} of {len(table['feature']):,} columns", loc="left", size="medium"
        )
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
    """Draw test error as a bar in two parts, bias and variance.

    `estimators` is a dict from names to results of `bias_variance`, or to estimators, which need the
    data and take its `options`. A list, or just one, will do too.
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
