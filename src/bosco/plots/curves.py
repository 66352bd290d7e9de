"""Error against size: a tree's leaves, its depth, and a forest's number of trees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from sklearn.base import clone, is_classifier

from bosco.diagnostics.curves import complexity_curve, oob_curve
from bosco.engine.criteria import CRITERIA
from bosco.explaining.display.colours import BLUE, GREY, INK, ORANGE, PALETTE
from bosco.explaining.display.outline import view_of
from bosco.plots.canvas import chart, check_given, literal
from bosco.table import counted, figure

_FEW_POINTS = 40  # each gets a dot


def _error_chart(ax: Axes | None, x_label: str, model: Any, criterion: str = "squared_error") -> Axes:
    """`model` may be a table, which does not say what its error is."""
    classifies = not isinstance(model, Mapping) and is_classifier(model)
    y_label = "Wrong labels" if classifies else CRITERIA[criterion].loss_title
    ax = chart(ax, x_label, "Error" if isinstance(model, Mapping) else y_label)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    if classifies:
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
        ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    return ax


def _draw_errors(ax: Axes, sizes: np.ndarray, table: Mapping[str, Any], best: int, words: str) -> None:
    """Training and cross-validated error, with a ring around the `best`."""
    error, band = table["cv_error"], table["std_error"]
    dots: dict[str, Any] = {"marker": "o" if len(sizes) <= _FEW_POINTS else "", "markersize": 4}
    ax.fill_between(sizes, error - band, error + band, color=ORANGE, alpha=0.2, linewidth=0)
    ax.plot(sizes, error, color=ORANGE, label="Cross-validated, ± one standard error", **dots)
    ax.plot(sizes, table["train_error"], "--", color=BLUE, label="Training", **dots)
    ax.plot(sizes[best], error[best], "o", markersize=11, color=INK, fillstyle="none", label=words)
    ax.set_ylim(0, ax.get_ylim()[1] * 1.15)


def plot_pruning(
    tree: Any, X: Any = None, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot the error of each subtree that cost-complexity pruning can leave, against its leaves.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. With `ccp_alpha="cv"` or `"1se"` it has the errors in `pruning_table_`. Any other
        needs X and y.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        Training rows. If given, a clone of the tree is cross-validated on them.
    y : array-like or None, default=None
        Their class labels or target values.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each row. None is equal weights.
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
    >>> tree = bosco.DecisionTreeClassifier(ccp_alpha="cv").fit(X, y)
    >>> bosco.plot_pruning(tree, ax=Figure().subplots()).get_xlabel()
    'Leaves'
    """
    view_of(tree)
    if X is not None:
        alpha = tree.ccp_alpha if isinstance(tree.ccp_alpha, str) else "cv"
        tree = clone(tree).set_params(ccp_alpha=alpha).fit(X, y, sample_weight)
    if not hasattr(tree, "pruning_table_"):
        raise ValueError(
            "This tree has no pruning_table_. Pass X and y, or fit it with ccp_alpha='cv' or '1se'."
        )
    table, ax = tree.pruning_table_, _error_chart(ax, "Leaves", tree, tree.criterion)
    chosen = int(np.abs(table["alpha"] - tree.ccp_alpha_).argmin())
    size = counted(table["leaves"][chosen], "leaf", "leaves")
    _draw_errors(ax, table["leaves"], table, chosen, f"Chosen: {size}, alpha = {figure(tree.ccp_alpha_, 3)}")
    losses, spreads, what = table["cv_error"], table["std_error"], "error"
    if "cv_brier" in table:
        losses, spreads, what = table["cv_brier"], table["brier_std_error"], "Brier score"
        ax.plot(table["leaves"], losses, color=GREY, linewidth=1.5, label="Cross-validated Brier score")
    limit = losses.min() + spreads[losses.argmin()]
    ax.axhline(limit, color=GREY, linestyle=":", linewidth=1, label=f"Lowest {what} + one standard error")
    if table["leaves"].max() > 20:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if table["leaves"].max() < 2000 else (1,)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False)
    return ax


def plot_complexity(
    tree: Any, X: Any = None, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot a tree's training and cross-validated error against its depth.

    Parameters
    ----------
    tree : DecisionTreeClassifier, DecisionTreeRegressor or dict
        A tree, fitted or not, as `complexity_curve` takes it. Or the table of that function.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        The training rows. A table needs none.
    y : array-like or None, default=None
        Their class labels or target values.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each row. None is equal weights.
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
    >>> tree = bosco.DecisionTreeClassifier()
    >>> bosco.plot_complexity(tree, X, y, ax=Figure().subplots()).get_xlabel()
    'Depth'
    """
    check_given(tree, X, y)
    table = tree if isinstance(tree, Mapping) else complexity_curve(tree, X, y, sample_weight)
    ax = _error_chart(ax, "Depth", tree, getattr(tree, "criterion", "squared_error"))
    best = int(table["cv_error"].argmin())
    _draw_errors(ax, table["depth"], table, best, f"Lowest error: depth {table['depth'][best]}")
    ax.legend(frameon=False)
    return ax


def plot_oob_curve(
    forest: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a forest's out-of-bag error against its number of trees.

    To compare forests, draw each on the same `ax` with a `label`.

    Parameters
    ----------
    forest : estimator or dict
        A Bosco forest, fitted with `bootstrap=True`. Or the table of `oob_curve`.
    X : {array-like, sparse matrix, dataframe} or None, default=None
        The rows that the forest was fitted on, in the same order. A table needs none.
    y : array-like or None, default=None
        Their class labels or target values.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weight of each row. None is equal weights.
    label : str or None, default=None
        The curve's name in the legend.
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
    >>> bosco.plot_oob_curve(forest, X, y, ax=Figure().subplots()).get_xlabel()
    'Trees'
    """
    check_given(forest, X, y)
    table = forest if isinstance(forest, Mapping) else oob_curve(forest, X, y, sample_weight)
    ax = _error_chart(ax, "Trees", forest)
    ax.set_ylabel(f"{ax.get_ylabel()}, out of bag")
    colour = PALETTE[len(ax.lines) % len(PALETTE)]
    ax.plot(table["n_trees"], table["oob_error"], color=colour, label=label and literal(label))
    if label:
        ax.legend(frameon=False)
    return ax
