"""`plot_splits`: the gain of every split that was open to a node."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from bosco.data import Column
from bosco.explaining.display.colours import FAINT, INK, PALETTE
from bosco.explaining.display.outcomes import Outcomes
from bosco.explaining.display.wording import Wording
from bosco.explaining.split_tables.scored import SplitTable
from bosco.explaining.split_tables.splits import split_table
from bosco.model import Between
from bosco.plots.canvas import chart, label_axis, literal
from bosco.table import figure

NAMED, MOST_DRAWN = 6, 40  # columns
_FEW_CUTS = 30  # each gets a dot


def plot_splits(
    tree: Any,
    X: Any,
    y: Any,
    node: int = 0,
    *,
    feature: str | int | None = None,
    sample_weight: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the gain of every split in a node's `split_table`.

    Numbers get curves, categories get dots, and the chosen split gets a star. A dashed curve sends
    missing values left.

    One column that is not a category, or numeric columns on a like scale, are drawn against the
    threshold. Others are drawn against the share of rows that a split sends left.

    Parameters
    ----------
    tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    X : {array-like, sparse matrix, dataframe} of shape (n_samples, n_features)
        The rows that the tree, or its forest, was fitted on.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their class labels or target values.
    node : int, default=0
        The node's number in `tree_`. The root is 0.
    feature : str, int or None, default=None
        The name or position of the one column to draw. None draws the best 40 at most.
    sample_weight : float, array-like of shape (n_samples,) or None, default=None
        The weights that it was fitted with.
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
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> bosco.plot_splits(tree, X, y, ax=Figure().subplots()).get_xlabel()
    'Threshold'
    """
    table = split_table(tree, X, y, node, sample_weight=sample_weight)
    schema, conditions = tree.tree_.model.schema, table.conditions
    best = {conditions.locate(row)[0].index: row for row in table.best_rows()}
    if feature is not None:
        best = {index: row for index, row in best.items() if feature in (index, schema.column(index).name)}
    if not best:
        raise ValueError(
            f"Node {node} has no split to draw{'' if feature is None else f' on the column {feature!r}'}."
        )
    row_ranges = {index: list[slice]() for index in list(best)[:MOST_DRAWN]}
    for part, rows in conditions.part_rows():
        if part.index in row_ranges:
            row_ranges[part.index].append(rows)
    columns = [schema.column(index) for index in row_ranges]
    by_threshold = columns[0].kind != "category"
    if len(columns) > 1:
        by_threshold = all(column.kind == "number" for column in columns) and _share_a_scale(
            table, row_ranges
        )
    places = table["threshold"] if by_threshold else table["n_left"] / (table["n_left"] + table["n_right"])
    x_label = "Threshold" if by_threshold else "Rows sent left"
    ax = chart(ax, x_label, f"Gain: the fall in {Outcomes(tree).measure}", size=(7.6, 4.2))
    _draw_gains(ax, table, places, columns, list(row_ranges.values()))
    for row in best.values():
        if table["chosen"][row]:
            gain, words = table["gain"][row], literal(conditions.words(row, Wording(max_levels=3)))
            ax.plot(places[row], gain, "*", color=PALETTE[0], markersize=15, markeredgecolor=INK, zorder=4)
            title = f"★ {words}: chosen at node {node}, with gain {figure(gain, 3)}"
            ax.set_title(title, loc="left", size="medium")
    ax.set_ylim(0, ax.get_ylim()[1] * 1.03)
    if by_threshold:
        label_axis(ax.xaxis, columns[0])
    else:
        ax.set_xlim(0, 1)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _draw_gains(
    ax: Axes, table: SplitTable, places: np.ndarray, columns: list[Column], row_ranges: list[list[slice]]
) -> None:
    """Draw a curve for each range of the table's rows, and a legend of the best columns."""
    keys, names = [], []
    for rank, (column, slices) in enumerate(zip(columns, row_ranges, strict=True)):
        for rows in slices:
            first = table.conditions.condition(rows.start)
            (line,) = ax.plot(
                places[rows],
                table["gain"][rows],
                color=PALETTE[rank] if rank < NAMED else FAINT,
                linestyle=("--" if first.missing else "-") if isinstance(first, Between) else "",
                linewidth=1.5 if rank < NAMED else 0.7,
                marker="o" if rows.stop - rows.start <= _FEW_CUTS or column.kind == "category" else "",
                markersize=4 if rank < NAMED else 2,
                zorder=3 - rank / MOST_DRAWN,
            )
            if rank <= NAMED and rows is slices[0]:
                keys.append(line)
                names.append(literal(column.name, 24) if rank < NAMED else "other columns")
    if any(line.get_linestyle() == "--" for line in ax.lines):
        keys.append(Line2D([], [], color=INK, linestyle="--"))
        names.append("missing sent left")
    ax.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _share_a_scale(table: SplitTable, row_ranges: dict[int, list[slice]]) -> bool:
    """Whether each column's thresholds span over a quarter of the range of all the thresholds."""
    cuts = [table["threshold"][slices[0]] for slices in row_ranges.values()]
    lows, highs = np.array([(own[0], own[np.isfinite(own)].max(initial=-np.inf)) for own in cuts]).T
    return bool((highs - lows).min() > (highs.max() - lows.min()) / 4)
